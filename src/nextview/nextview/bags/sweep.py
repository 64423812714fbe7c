"""A recorded orbit as a bank of views, to teach from or to evaluate on."""

import logging
import os
from collections.abc import Iterator
from dataclasses import replace

from nextview.bags.frames import Camera
from nextview.bags.hints import BagHints
from nextview.bags.reader import Bag
from nextview.bags.recorded import Recorded
from nextview.bags.settled import find_route, settled_views
from nextview.decoding import decode_image
from nextview.geometry import TURN
from nextview.views import View


def read_views(path: str | os.PathLike[str], hints: BagHints | None = None) -> Iterator[View]:
    """The views, one at a time and without masks. Azimuths are the rig's, so the object must not have been moved."""
    hints, names = hints or BagHints(), set()
    with Bag(path) as bag:
        recorded = Recorded.find(bag, hints)
        for view in _taught(recorded) if recorded else _settled(bag, hints):
            names.add(view.name)
            if hints.name and len(names) > 1:
                raise bag.refusal(f"shows several objects ({', '.join(sorted(names))}), so --name cannot name it")
            name = hints.name or view.name or bag.path.resolve().name.removesuffix(".zstd").rsplit(".", 1)[0]
            yield replace(view, name=name, azimuth=view.azimuth % TURN)
        for remark in bag.remarks:
            logging.getLogger("nextview").warning("%s: %s", bag.path.name, remark)


def _settled(bag: Bag, hints: BagHints) -> Iterator[View]:
    camera = Camera(bag, hints.topic)
    return (view for _, view in settled_views(camera, find_route(bag, camera, hints)))


def _taught(recorded: Recorded) -> Iterator[View]:
    """The frames of Teach goals. Each has its own angles, so those of an orbit that was cut short are good too."""
    found = False
    for episode, goal in recorded.goals.items():
        for _, frame in recorded.steps("frame", episode) if goal.start.teaching else ():
            found = True
            yield View(goal.truth, frame.motion.pan, frame.motion.view_elevation, decode_image(frame.image))
    if not found:
        raise recorded.bag.refusal("holds no frames of a teaching orbit: record one with teach.launch.py record:=true")
