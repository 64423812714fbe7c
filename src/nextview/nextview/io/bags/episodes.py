"""Any bag as episodes to fuse again: those that it recorded, those of its settled views, or one for each frame."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count, groupby, islice
from typing import Any, NamedTuple

import numpy as np

from nextview.errors import InputError
from nextview.features.viewbased.framing import Crop, Framing
from nextview.geometry import Array, wrap
from nextview.io import wire
from nextview.io.bags.frames import Camera
from nextview.io.bags.hints import BagHints
from nextview.io.bags.reader import Bag
from nextview.io.bags.recorded import Goal, Recorded
from nextview.io.bags.settled import Route, find_route, settled_views
from nextview.io.decoding import decode_image
from nextview.model.model import ModelData
from nextview.settings import Settings
from nextview.tracking.belief import Estimate

MOST_VIEWS = 1000
"""Settled views in one episode, unless `max_views` says fewer."""


class Motion(NamedTuple):
    """The fields of a MotionResult that bear on a belief."""

    band: Sequence[float]
    sector: Sequence[float] = ()
    step: int = 0
    azimuth: float = 0.0
    elevation: float = 0.0
    measured: bool = True
    met_pan: bool = False
    met_elevation: bool = False


class Look(NamedTuple):
    """One view: when it was received, the move that led to it, and what the bag says was believed after it."""

    time: float
    crop: Crop
    motion: Motion
    recorded: Array | None = None
    """The probability of each of the model's objects, then of none; None if the bag's objects are others."""


@dataclass(frozen=True)
class Episode:
    """`result`, `error` and `seconds` are those of the recorded episode, where there was one."""

    id: str
    settings: Settings
    looks: list[Look]
    truth: str = ""
    alone: bool = False
    """A single frame, of a bag that does not tell where the camera was."""
    result: Estimate | None = None
    error: str = ""
    seconds: float | None = None


def read_episodes(bag: Bag, model: ModelData, hints: BagHints, changes: Mapping[str, Any]) -> Iterator[Episode]:
    """One episode at a time, cropped for `model`. `changes` replace the recorded settings, or else the defaults."""
    if recorded := Recorded.find(bag, hints):
        return _recorded_episodes(recorded, model, hints, changes)
    camera = Camera(bag, hints.topic)
    settings = replace(Settings(max_views=MOST_VIEWS, elevation_range=model.gallery.band), **changes)
    try:
        route = find_route(bag, camera, hints)
    except InputError as error:
        if hints.poses or hints.rig or hints.centre:
            raise
        bag.notes["route"] = f"each frame is judged alone, since {error}"
        return _single_frames(camera, model.framing, settings, hints.name or "")
    return _settled_episodes(camera, route, model.framing, settings, hints.name or "")


def _recorded_episodes(
    recorded: Recorded, model: ModelData, hints: BagHints, changes: Mapping[str, Any]
) -> Iterator[Episode]:
    bag, goals = recorded.bag, [goal for goal in recorded.goals.values() if not goal.start.teaching]
    if not goals:
        only_orbits = "holds only teaching orbits, which are for `nextview teach` and `nextview evaluate`"
        raise bag.refusal(only_orbits if recorded.goals else "holds no episode")
    whole = 0
    for goal in goals:
        if goal.end is not None and (looks := _looks(recorded, goal, model, changes)):
            whole += 1
            try:
                settings = wire.read_settings(goal.start, looks[0].motion)
                result = wire.read_estimate(goal.end.estimate)
            except (ValueError, TypeError) as error:
                raise bag.refusal(f"has an episode that is damaged, or from another version ({error})") from None
            yield Episode(
                goal.start.id,
                replace(settings, **changes),
                looks,
                goal.truth or hints.name or "",
                result=result,
                error=goal.end.error.message,
                seconds=goal.ended - goal.began,
            )
    if not whole:
        raise bag.refusal(f"holds no whole episode: each of its {len(goals)} lacks its result or its views")
    if whole < len(goals):
        bag.notes["cut"] = f"left out {len(goals) - whole} of {len(goals)} episodes, which lack their result or views"


def _looks(recorded: Recorded, goal: Goal, model: ModelData, changes: Mapping[str, Any]) -> list[Look]:
    """All the views that the result rests on, or none. The recorded crops serve a model with the same window."""
    start, topics = goal.start, recorded.bag.topics
    cropped = Framing(*start.framing) == model.framing and recorded.sibling("view") in topics
    if not cropped and recorded.sibling("frame") not in topics:
        raise recorded.bag.refusal(f"lacks {recorded.sibling('frame')}, which a model with another window needs")
    roi = (start.roi.x_offset, start.roi.y_offset, start.roi.width, start.roi.height) if start.roi.width else None
    beliefs = {
        message.step: np.append(message.probabilities, message.unknown)
        for _, message in recorded.steps("belief", start.id)
        if tuple(message.names) == model.names
    }
    looks: list[Look] = []
    for time, view in recorded.steps("view" if cropped else "frame", start.id):
        if view.step == len(looks) < goal.end.estimate.views:
            image = decode_image(view.image)
            motion = Motion(*(getattr(view.motion, name) for name in Motion._fields))
            motion = motion._replace(band=changes.get("elevation_range") or motion.band)
            crop = Crop(image, view.located) if cropped else model.framing.crop(image, roi)
            looks.append(Look(time, crop, motion, beliefs.get(view.step)))
    return looks if len(looks) == goal.end.estimate.views else []


def _settled_episodes(
    camera: Camera, route: Route, framing: Framing, settings: Settings, name: str
) -> Iterator[Episode]:
    """A new episode begins when the true object changes, and when the budget of views is spent."""
    numbers, rest = count(1), Motion(settings.elevation_range or ())
    for truth, views in groupby(settled_views(camera, route), key=lambda timed: timed[1].name):
        while True:
            looks, last = [], None
            for step, (time, view) in enumerate(islice(views, settings.max_views)):
                last = last or view
                turn, rise = float(wrap(view.azimuth - last.azimuth)), view.elevation - last.elevation
                motion = rest._replace(step=step, azimuth=turn, elevation=rise)
                looks.append(Look(time, framing.crop(view.image), motion))
                last = view
            if not looks:
                break
            yield Episode(str(next(numbers)), settings, looks, truth or name)


def _single_frames(camera: Camera, framing: Framing, settings: Settings, name: str) -> Iterator[Episode]:
    usable = False
    for number, (time, message) in enumerate(camera.messages(), 1):
        if (image := camera.picture(message)) is not None:
            usable = True
            look = Look(time, framing.crop(image), Motion(settings.elevation_range or ()))
            yield Episode(str(number), settings, [look], name, alone=True)
    if not usable:
        raise camera.nothing_usable()
