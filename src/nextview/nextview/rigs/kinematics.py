"""The kinematics of a base with a head and a lift, round one object."""

import math
from collections.abc import Sequence

import numpy as np

from nextview.rigs.arcs import Polar
from nextview.rigs.config import Interval, Rig
from nextview.rigs.driver import RigError
from nextview.rigs.poses import Pose2D, Viewpoint, nearest_turn, viewpoint

OFF_AIM = math.radians(3)
"""How far the object may lie beyond the head's limits and still be in the middle of the picture."""
OFF_SECTOR = math.radians(5)
"""How far outside its sector a base may start."""


class Orbit:
    """Where a base must stand for a viewpoint, and how its head must then point.

    The base stands side-on to the object. A lift sets the elevation; without one, the radius does.
    """

    def __init__(self, rig: Rig, centre: Sequence[float]) -> None:
        assert rig.base is not None
        self._rig, self._base = rig, rig.base
        self._rise = rig.base.head[2] - centre[2]
        self._lifts = rig.joints[2].span if len(rig.joints) > 2 else (0.0, 0.0)
        self._sides = [side for side in (1.0, -1.0) if self._faces(side)]
        if len(self._sides) < (1 if rig.base.reverse else 2):
            raise RigError("the head must pan 90 degrees to both sides or, if the base may `reverse`, to one")

    def check_start(self, at: Polar) -> None:
        """Refuse a place from which the circle cannot be reached safely."""
        base, sector = self._base, self._rig.sector
        if not base.safety_distance <= at.radius <= 2 * base.radius[1]:
            raise RigError(
                f"the base is {at.radius:.2f} m from the object's centre: bring it between {base.safety_distance} m "
                f"and {2 * base.radius[1]} m of it, or correct the centre, which is in the odometry's frame"
            )
        if sector and not sector[0] - OFF_SECTOR <= at.angle <= sector[1] + OFF_SECTOR:
            raise RigError(f"the base is at {math.degrees(at.angle):.0f} degrees round the object, outside sector_deg")

    def camera(self, at: Polar, lift: float) -> list[float]:
        """The camera's position, from the centre."""
        x, y = at.radius * math.cos(at.angle), at.radius * math.sin(at.angle)
        return [*Pose2D(x, y, at.angle + math.pi - at.bearing).place(self._base.head[:2]), self._rise + lift]

    def viewpoint(self, at: Polar, lift: float) -> Viewpoint:
        """The camera's viewpoint."""
        return viewpoint(self.camera(at, lift), (0, 0, 0), at.angle)

    def band(self, radii: Interval) -> Interval:
        """The elevations that lift or radius can give, and from which the head can still tilt to the object."""
        ends = [
            [self.viewpoint(_side_on(radius, side), lift).elevation for radius in radii for lift in self._lifts]
            for side in self._sides
        ]
        low, high = np.min(ends, axis=1).mean(), np.max(ends, axis=1).mean()
        tilt = self._rig.joints[1].span
        if low > tilt[1] or high < tilt[0]:
            raise RigError("the head cannot tilt to the object's centre from the base's circle")
        return max(float(low), tilt[0]), min(float(high), tilt[1])

    def station(self, at: Polar, target: Viewpoint, radii: Interval) -> tuple[float, float, float]:
        """The base's angle, radius and side (1 with the object on its left) for a viewpoint."""
        side = math.copysign(1, at.bearing)
        turn = target.pan - self.viewpoint(at, 0).pan
        travels = abs(turn) > self._rig.joints[0].tolerance
        if side not in self._sides or (travels and not self._base.reverse and turn * side < 0):
            side = -side
        choices = np.linspace(*radii, 65 if radii[0] < radii[1] else 1)
        misses = [abs(self.viewpoint(_side_on(radius, side), 0).elevation - target.elevation) for radius in choices]
        radius = float(choices[np.argmin(misses)])
        angle = target.pan - self.viewpoint(_side_on(radius, side), 0).pan
        if not travels or (not self._base.reverse and (angle - at.angle) * side < 0):
            angle = at.angle
        return angle, radius, side

    def aim(self, at: Polar, lift: float, elevation: float, pan: float) -> tuple[float, float, float]:
        """The head's pan and tilt that face the object now, and the lift that gives `elevation` from here."""
        view = self.viewpoint(at, lift)
        wanted_lift = math.tan(elevation) * math.hypot(*self.camera(at, lift)[:2]) - self._rise
        return self._head_pan(at, pan), view.elevation, wanted_lift

    def check_aim(self, aim: Sequence[float]) -> None:
        """Refuse a view for which the head's limits keep the object out of the middle."""
        for joint, angle in zip(self._rig.joints[:2], aim, strict=False):
            if not joint.span[0] - OFF_AIM <= angle <= joint.span[1] + OFF_AIM:
                raise RigError(f"joint {joint.name!r} cannot turn to the object from where the base had to stop")

    def _head_pan(self, at: Polar, present: float) -> float:
        low, high = self._rig.joints[0].span
        pan = at.bearing + self.viewpoint(at, 0).pan - at.angle
        return nearest_turn(pan, (low + high) / 2 if math.isfinite(low) else present)

    def _faces(self, side: float) -> bool:
        low, high = self._rig.joints[0].span
        return low - OFF_AIM <= self._head_pan(_side_on(self._base.radius[0], side), 0) <= high + OFF_AIM


def _side_on(radius: float, side: float) -> Polar:
    return Polar(0.0, radius, side * math.pi / 2)
