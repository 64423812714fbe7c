"""A console that makes a person the mover: it says how to turn the object, and takes Enter for "done"."""

import math
import os
import sys
import threading

from rclpy.node import Node

from nextview.errors import InputError
from nextview.geometry import Array
from nextview.rigs.hand import advice, mark, rounded
from nextview.rigs.poses import Viewpoint, camera_pose, viewpoint
from nextview_ros.motion import RigParameters
from nextview_ros.parameters import Parameters
from nextview_ros.process import run
from nextview_ros.rigs.mover import MoverPort, Place


class HandNode(Node):
    """The object starts at the table's 0 mark, and the camera at the rig's lowest elevation."""

    PARAMETERS = (RigParameters,)

    def __init__(self) -> None:
        super().__init__("hand")
        rig = Parameters(self, RigParameters).value.load()
        if not (rig.mover and rig.band and rig.centre):
            raise InputError("hand needs a rig of kind external with a centre, such as config/rigs/hand.yaml")
        self.done, self._centre, self._distance = False, rig.centre, rig.mover.distance
        self._view = Viewpoint(0.0, rig.band[0])
        self._wanted: Viewpoint | None = None
        self._port = MoverPort(self, self._pose, self._ask, self._withdraw)
        self._entered = self.create_guard_condition(self._confirm)
        threading.Thread(target=self._read_keys, daemon=True).start()
        elevation = math.degrees(self._view.elevation)
        print(f"Set the table to its 0 mark, with the camera looking down at {elevation:.0f} degrees.", flush=True)

    def _pose(self) -> tuple[Array, Array]:
        return camera_pose(self._view, self._centre, self._distance)

    def _ask(self, place: Place) -> None:
        self._wanted = rounded(viewpoint(place, self._centre, self._view.pan))
        print(f"{advice(self._view, self._wanted)}, take your hand away, and press Enter.", flush=True)

    def _withdraw(self) -> None:
        self._wanted = None
        print(f"Stop. Put the table back to its {mark(self._view)} mark.", flush=True)

    def _confirm(self) -> None:
        if self._wanted:
            self._view, self._wanted = self._wanted, None
            self._port.arrived()

    def _read_keys(self) -> None:
        while os.read(sys.stdin.fileno(), 4096):  # A thread that waits in sys.stdin holds a lock that exit needs.
            self._entered.trigger()
        print("The console is closed. Start hand in a terminal of its own, not from a launch file.", flush=True)
        self.done = True


def main() -> int:
    return run(HandNode)
