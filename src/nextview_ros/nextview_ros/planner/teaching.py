"""Serving a Teach goal."""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from nextview_msgs.action import Teach
from nextview_msgs.msg import Error, MotionResult, View

from nextview import wire
from nextview.errors import InputError
from nextview.files.decoding import decode_image
from nextview.files.orbiting import STEP, Album, Spacing
from nextview.geometry import Array, Move
from nextview.limits import beyond
from nextview.teaching.segment import find_object
from nextview_ros.messages import fill
from nextview_ros.node import Fault
from nextview_ros.planner.run import Run


def teach(run: Run, handle: Any, result: Teach.Result) -> None:
    """Take the views that the album lacks, and then bring the model file up to date."""
    goal, node = handle.request, run.node
    spacing = Spacing(goal.azimuth_step or STEP, goal.elevation_step or STEP)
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
    if wanted and (known := album.landmark(origin, first.motion.sector)):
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
        result.model = album.teach(node.file.path, node.options.features).digest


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
