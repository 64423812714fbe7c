"""Rigs whose joints are the viewpoint: a gantry carries the camera, and a turntable turns the object."""

import math

from nextview.rigs.config import Interval, Rig
from nextview.rigs.driver import Command
from nextview.rigs.jointed import JointedDriver
from nextview.rigs.poses import Viewpoint


def pan_sense(rig: Rig) -> float:
    """Turning a table by +a moves the viewpoint by -a."""
    return -1.0 if rig.kind == "turntable" else 1.0


def joint_viewpoint(rig: Rig, angles: list[float]) -> Viewpoint:
    """The viewpoint that a gantry's or turntable's joint angles give."""
    return Viewpoint(pan_sense(rig) * angles[0], rig.band[0] if rig.band else angles[1])


class GantryDriver(JointedDriver):
    """A gantry or a turntable, with or without a tilt axis."""

    def viewpoint(self) -> Viewpoint:
        return joint_viewpoint(self.rig, self.readings.angles)

    def reach(self) -> tuple[Interval, Interval]:
        low, high = self.rig.band or self.rig.joints[1].span
        first, last = sorted(pan_sense(self.rig) * angle for angle in self.rig.joints[0].span)
        return (max(low, -math.pi / 2), min(high, math.pi / 2)), (first, last)

    def start(self, target: Viewpoint) -> None:
        self._set_out()
        self._goal = self._targets([pan_sense(self.rig) * target.pan, target.elevation])

    def step(self, now: float, dt: float) -> Command | None:
        setpoints = self._drive(self._goal, now, dt)
        if self._settled(self._goal) and setpoints is None:
            self._driven = False
            return None
        self._watch(self._goal, dt)
        return Command(joints=setpoints)
