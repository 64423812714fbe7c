"""A recorded orbit as a bank of views, to teach from or to evaluate on."""

import logging
import os
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from nextview.geometry import TURN, view_gap
from nextview.io.bags.frames import Camera
from nextview.io.bags.hints import BagHints
from nextview.io.bags.paths import plain_name
from nextview.io.bags.reader import Bag
from nextview.io.bags.recorded import Recorded
from nextview.io.bags.settled import SAME_PLACE, find_route, settled_views
from nextview.io.decoding import decode_image
from nextview.model.views import View


def read_views(path: str | os.PathLike[str], hints: BagHints | None = None) -> Iterator[View]:
    """The views, one at a time and without masks. Azimuths are the rig's, so the object must not have been moved."""
    hints, names = hints or BagHints(), set()
    with Bag(path) as bag:
        recorded = Recorded.find(bag, hints)
        for view in _taught(recorded) if recorded else _settled(bag, hints):
            names.add(view.name)
            if hints.name and len(names) > 1:
                raise bag.refusal(f"shows several objects ({', '.join(sorted(names))}), so --name cannot name it")
            name = hints.name or view.name or plain_name(bag.path.resolve().name)
            if abs(view.elevation) > np.pi / 2 + SAME_PLACE:
                raise bag.refusal(
                    f"puts the camera at an elevation of {np.degrees(view.elevation):.0f}°: "
                    "give --rig, unless its angles are degrees in place of radians"
                )
            elevation = float(np.clip(view.elevation, -np.pi / 2, np.pi / 2))  # noise takes a reading past overhead
            yield View(name, view.azimuth % TURN, elevation, view.image)
        for remark in bag.remarks:
            logging.getLogger("nextview").warning("%s: %s", bag.path.name, remark)


def _settled(bag: Bag, hints: BagHints) -> Iterator[View]:
    camera = Camera(bag, hints.topic)
    return (view for _, view in settled_views(camera, find_route(bag, camera, hints)))


def _taught(recorded: Recorded) -> Iterator[View]:
    """The frames of Teach goals. Each has its own angles, so those of an orbit that was cut short are good too."""
    kept = _kept_steps(recorded)
    if not kept:
        raise recorded.bag.refusal("holds no frames of a teaching orbit: record one with teach.launch.py record:=true")
    for name, frame in _orbits(recorded):
        if (frame.episode, frame.step) in kept:
            yield View(name, frame.motion.pan, frame.motion.view_elevation, decode_image(frame.image))


def _kept_steps(recorded: Recorded) -> set[tuple[str, int]]:
    """The episode and step of each view that teaching kept.

    A goal that resumes looks once more from an earlier place, at step 1, to check that the object has not moved. One
    that comes to such a place later has started again, as after moving the object, and replaces the earlier goals.
    """
    taken: defaultdict[str, dict[tuple[str, int], tuple[float, float]]] = defaultdict(dict)
    checks = {}
    for name, frame in _orbits(recorded):
        key, place = (frame.episode, frame.step), (frame.motion.pan, frame.motion.view_elevation)
        earlier = {step: at for step, at in taken[name].items() if step[0] != frame.episode}
        if earlier and view_gap(*place, *np.transpose([*earlier.values()])).min() < SAME_PLACE:
            if frame.step == 1:
                checks[frame.episode] = {key: place}
                continue
            own = {step: at for step, at in taken[name].items() if step not in earlier}
            taken[name] = checks.get(frame.episode, {}) | own
        taken[name][key] = place
    return {step for steps in taken.values() for step in steps}


def _orbits(recorded: Recorded) -> Iterator[tuple[str, Any]]:
    """Each frame of a Teach goal with the object's name, but for step 0 and blocked moves, which are off the orbit.

    An orbit that was begun after a finished one, and never finished itself, is left out: the earlier one stands.
    """
    goals = {episode: goal for episode, goal in recorded.goals.items() if goal.start.teaching}
    finished = {goal.truth: goal.began for goal in goals.values() if goal.end and goal.end.state == goal.end.FINISHED}
    recorded.rewind()
    for episode, goal in goals.items():
        for _, frame in recorded.steps("frame", episode) if goal.began <= finished.get(goal.truth, np.inf) else ():
            if frame.step and not frame.motion.blocked:
                yield goal.truth, frame
