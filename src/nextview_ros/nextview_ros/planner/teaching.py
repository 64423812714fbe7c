"""Serving a Teach goal."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from nextview_msgs.action import Teach
from nextview_msgs.msg import Error, MotionResult, View

from nextview.errors import InputError
from nextview.geometry import Array, Move
from nextview.geometry.limits import beyond
from nextview.io import wire
from nextview.io.album import Album
from nextview.io.decoding import decode_image
from nextview.io.orbiting import STEP, Spacing
from nextview.io.viewtable import ViewTable
from nextview.model.roster import Roster, tidy_name
from nextview.teaching.changes import Change
from nextview.teaching.intake import take_views
from nextview.teaching.segment import find_object
from nextview_ros.messages import fill
from nextview_ros.node import Fault
from nextview_ros.planner.run import Run


def teach(run: Run, handle: Any, result: Teach.Result) -> None:
    """Take the views that the album lacks, and then put them in the model in place of any of that name.

    Until the model's file is replaced, a cancel or a fault leaves it and the album's table as they were. From then on
    the goal has succeeded, even if that table cannot be written.
    """
    goal, node = handle.request, run.node
    spacing = Spacing(goal.azimuth_step or STEP, goal.elevation_step or STEP)
    change = Change(node.file.path, [tidy_name(goal.name)], new_features=node.options.features)
    Roster(view.name for view in change.kept()[0]).admit(tidy_name(goal.name))
    album = Album(Path(goal.folder or f"{node.file.path}.views").expanduser().absolute(), goal.name, goal.restart)
    result.table = str(album.table)

    def progress(phase: str, left: int = 0) -> None:
        result.views = len(album.rows)
        handle.publish_feedback(fill(Teach.Feedback(), phase=phase, views=result.views, total=result.views + left))

    settings = node.settings.value
    settings = replace(settings, limits="stop", elevation_range=settings.elevation_range or (-math.pi / 2, math.pi / 2))
    fields = {"settings": wire.settings_text(settings), "centre": goal.centre, "truth": album.name}
    run.open(("camera", "motion"), teaching=True, **fields)
    run.command(Move(0.0, 0.0))
    first = view = run.answer()
    origin = first.motion.pan
    wanted = album.lacking(spacing.viewpoints(wire.read_reach(first.motion, settings), origin), spacing)
    if known := album.landmark(origin, first.motion.sector):
        view = _visit(run, view.motion, *known)
        album.check_unmoved(decode_image(view.image), view.motion.pan, view.motion.view_elevation)
    for done, (pan, elevation) in enumerate(wanted):
        progress(Teach.Feedback.CAPTURING, len(wanted) - done)
        if view.motion.sector and beyond(pan - origin, *view.motion.sector):
            continue  # An obstacle has narrowed the sector.
        view = _visit(run, view.motion, pan, elevation)
        if not view.motion.blocked:
            image = decode_image(view.image)
            if not goal.capture_only:
                _check_object_shows(image, pan, elevation)
            album.add(image, view.motion.pan, view.motion.view_elevation)
    run.end()
    progress(Teach.Feedback.CAPTURING if goal.capture_only else Teach.Feedback.FITTING)
    if not album.rows:
        raise Fault(Error.MOTION, "the rig could reach none of the viewpoints")
    if not goal.capture_only:
        model, backup = change.apply(take_views(ViewTable(album.rows)), check=run.check)
        result.model, result.backups = model.digest, [str(backup)] if backup else []
    try:
        album.finish()
        result.table = str(album.table)
    except (InputError, OSError) as error:
        if not result.model:
            raise
        result.table = str(album.unfinished)
        node.get_logger().warning(f"{album.name!r} is taught, but its views stay listed in {result.table}: {error}")
    result.backups = [*result.backups, *map(str, album.backups)]


def _visit(run: Run, place: MotionResult, pan: float, elevation: float) -> View:
    run.command(Move(pan - place.pan, elevation - place.view_elevation))
    return run.answer()


def _check_object_shows(image: Array, pan: float, elevation: float) -> None:
    """Stop at the first view that could not be taught, so that it is not saved, and is taken again on resuming."""
    try:
        find_object(image)
    except InputError as error:
        place = f"pan {math.degrees(pan):.0f} and elevation {math.degrees(elevation):.0f} degrees"
        raise Fault(Error.CAMERA, f"in the view from {place}, {error}") from None
