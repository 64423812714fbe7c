"""The settled views in a bag that nextview did not record: one frame for each place where the camera stopped."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from nextview.errors import InputError
from nextview.geometry import Array
from nextview.io.bags.discovery import find_track
from nextview.io.bags.frames import Camera
from nextview.io.bags.hints import BagHints
from nextview.io.bags.reader import Bag, stamp_of
from nextview.io.bags.stops import EARLY, Sample, Stop, find_stops
from nextview.io.bags.trajectory import Track
from nextview.model.views import View

SAME_PLACE = math.radians(2)
SPARES = 3
"""Frames kept for each stop, in case the best is corrupt."""


class Route(NamedTuple):
    """The stops at which the camera faced the object, and the pan and elevation (n, 2) of each."""

    stops: list[Stop]
    viewpoints: Array


def find_route(bag: Bag, camera: Camera, hints: BagHints) -> Route:
    """Raises InputError if the bag does not tell where the camera was."""
    track = find_track(bag, camera, hints)
    stops = find_stops(_samples(bag, track))
    if not stops:
        raise bag.refusal(f"gives the camera no pose from {track.description}")
    try:
        viewpoints = track.viewpoints(np.array([stop.sample.state for stop in stops]))
    except InputError as error:
        raise bag.refusal(f"shows no orbit: {error}") from None
    facing = np.isfinite(viewpoints[:, 0])
    bag.notes["route"] = f"viewpoints are from {track.description}" + ("" if hints.rig else "; --rig can correct that")
    if not facing.all():
        bag.notes["facing"] = f"at {np.sum(~facing)} of its {len(stops)} stops, the camera faced away from the object"
    if any(stop.moving for stop in stops):
        bag.notes["moving"] = "the camera circled without stopping, so its views were taken in motion"
    return Route([stop for stop, kept in zip(stops, facing, strict=True) if kept], viewpoints[facing])


def settled_views(camera: Camera, route: Route) -> Iterator[tuple[float, View]]:
    """Each view with its time. Its azimuth runs on through whole turns, and its name is empty if the bag has none."""
    last = None
    for index, frames in _candidates(camera, route.stops):
        time, name = frames[0][0], route.stops[index].sample.name
        pan, elevation = _viewpoint(route, index, time)
        if last and last.name == name and math.hypot(pan - last.azimuth, elevation - last.elevation) < SAME_PLACE:
            continue
        image = next((image for _, frame in frames if (image := camera.picture(frame)) is not None), None)
        if image is not None and last and np.array_equal(image, last.image):
            camera.refuse("the camera had frozen: it repeats a frame from before the move")
        elif image is not None:
            last = View(name, pan, elevation, image)
            yield time, last
    if last is None:
        raise camera.nothing_usable("none was taken while the camera stood still")


def _samples(bag: Bag, track: Track) -> Iterator[Sample]:
    name, truths = "", [name for name in bag.named("std_msgs/msg/String") if name.rpartition("/")[2] == "truth"]
    for topic, time, message in bag.messages([*track.topics, *truths[:1]]):
        if topic not in track.topics:
            name = message.data
        elif (state := track.hear(time, message)) is not None:
            stamped = getattr(message, "transforms", [message])
            yield Sample(time, max(map(stamp_of, stamped), default=0.0), state, name)


def _candidates(camera: Camera, stops: list[Stop]) -> Iterator[tuple[int, list[tuple[float, Any]]]]:
    """Each stop's index and its best frames, the best first and none yet decoded."""
    ahead = deque(enumerate(stops))
    best: list[tuple[float, Any]] = []
    for time, frame in camera.messages():
        while ahead and time > ahead[0][1].end:
            index, _ = ahead.popleft()
            if best:
                yield index, best
            best = []
        if not ahead:
            return
        if (stop := ahead[0][1]).admits(time, stamp_of(frame)):
            best = sorted([*best, (time, frame)], key=lambda timed: abs(timed[0] - stop.aim))
            best = best[: 1 if stop.moving else SPARES]
    if best:
        yield ahead[0][0], best


def _viewpoint(route: Route, index: int, time: float) -> list[float]:
    """A moving camera is some way on to the next place by the time of its frame."""
    stop, pair = route.stops[index], route.viewpoints[index : index + 2]
    share = np.interp(time, [stop.aim, stop.end + EARLY], [0, 1]) if stop.moving else 0
    return (pair[0] + share * (pair[-1] - pair[0])).tolist()
