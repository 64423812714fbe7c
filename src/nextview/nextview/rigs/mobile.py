"""A mobile base that circles the object, with a pan-tilt head that stays on it and an optional lift."""

import math
from collections.abc import Sequence

import numpy as np

from nextview.geometry import wrap
from nextview.rigs import arcs
from nextview.rigs.arrival import Progress
from nextview.rigs.config import Interval, Rig
from nextview.rigs.driver import STALE, Command, RigError
from nextview.rigs.jointed import JointedDriver
from nextview.rigs.kinematics import Orbit
from nextview.rigs.poses import Pose2D, Viewpoint, nearest_turn
from nextview.rigs.scans import Scan
from nextview.rigs.servo import REACTION

STANDOFF = 0.1
"""The base stops this many metres short of its clearance, which leaves it free to turn round."""
OFF_COURSE = 0.2
"""Metres off its arc at which a base has been pushed, or its odometry has jumped."""
REST = (0.0, 0.0)


class MobileDriver(JointedDriver):
    """Everything is measured in the odometry's frame, which, unlike a map's, does not jump."""

    def __init__(self, rig: Rig, centre: Sequence[float] | None = None) -> None:
        super().__init__(rig, centre)
        assert rig.base is not None
        self._base = rig.base
        self._pose, self._points = Pose2D(0.0, 0.0, 0.0), np.empty((0, 2))
        self._pose_time = self._scan_time = -math.inf
        self._blind = ""
        """Where the base would drive but the latest scan shows nothing."""
        self._velocity = REST
        self._unseen = 0.0
        """Metres commanded since the odometry last changed."""
        self._angle = sum(rig.sector) / 2 if rig.sector else 0.0
        self._sector = rig.sector or (-math.inf, math.inf)
        self._radii = rig.base.radius

    def hear_odometry(self, now: float, pose: Pose2D) -> None:
        """Take the base's pose."""
        if np.isfinite(pose).all():
            driven = abs(self._velocity[0]) * min(now - self._pose_time, STALE)
            self._unseen = self._unseen + driven if pose[:2] == self._pose[:2] else 0.0
            self._pose, self._pose_time = pose._replace(yaw=nearest_turn(pose.yaw, self._pose.yaw)), now

    def hear_scan(self, now: float, scan: Scan) -> None:
        """Take a scan. It must show the way ahead and, if the base reverses and the scanner looks there, behind."""
        scanner = Pose2D(*self._base.scanner)
        ways = {"ahead of": -scanner.yaw}
        if self._base.reverse and scan.towards(math.pi - scanner.yaw).size:
            ways["behind"] = math.pi - scanner.yaw
        self._blind = next((way for way, direction in ways.items() if not scan.sees(direction)), "")
        if now - self._pose_time <= STALE:
            self._points, self._scan_time = self._pose.place(scanner.place(scan.points())), now

    def silence(self, now: float) -> RigError | None:
        if now - self._pose_time > STALE:
            return RigError(f"no odometry arrives on {self._base.odometry_topic}", self._base.odometry_topic)
        if self._base.scan_topic and now - self._scan_time > STALE:
            return RigError(f"no scan arrives on {self._base.scan_topic}", self._base.scan_topic)
        if self._blind:
            return RigError(
                f"most rays of {self._base.scan_topic} {self._blind} the base are missing, NaN or below range_min: "
                "check the scanner and its yaw, and that its driver gives +inf where nothing is in range"
            )
        return super().silence(now)

    def begin(self) -> None:
        super().begin()
        self._orbit = Orbit(self.rig, self.centre)
        self._orbit.check_start(self._at())
        if (gap := self._gap()) < self._base.clearance:
            raise RigError(
                f"something is {gap:.2f} m from the base's centre, within its clearance of {self._base.clearance} m: "
                f"move it or, if it is part of the robot, filter it out of {self._base.scan_topic}"
            )

    def viewpoint(self) -> Viewpoint:
        return self._orbit.viewpoint(self._at(), self._lift())

    def distance(self) -> float:
        return math.hypot(*self._orbit.camera(self._at(), self._lift()))

    def reach(self) -> tuple[Interval, Interval]:
        offset = self.viewpoint().pan - self._at().angle
        return self._orbit.band(self._radii), (self._sector[0] + offset, self._sector[1] + offset)

    def start(self, target: Viewpoint) -> None:
        at = self._at()
        self._set_out(still=[arcs.NEAR / 2, arcs.NEAR / 2, self.rig.joints[0].tolerance / 2])
        self._elevation, self.blocked, self._unseen = target.elevation, False, 0.0
        angle, self._radius, side = self._orbit.station(at, target, self._radii)
        angle = float(np.clip(angle, min(self._sector[0], at.angle), max(self._sector[1], at.angle)))
        self._legs = arcs.route(at, angle, self._radius, side, self._base.reverse)
        self._travel = np.sign(angle - at.angle)
        self._leg_progress = Progress(self.rig.timeout)

    def step(self, now: float, dt: float) -> Command | None:
        at, lift = self._at(), self._lift()
        aim = self._orbit.aim(at, lift, self._elevation, self.readings.angles[0])
        targets = self._targets(aim)
        if self._legs:
            wanted = self._follow(at, dt)
            self._velocity = REST if wanted is None else arcs.slew(self._base, self._velocity, wanted, dt)
            return Command(self._drive(targets, now, dt), self._velocity)
        if self._settled(targets, self._pose_time, self._pose):
            self._orbit.check_aim(aim)
            self._driven = False
            self._look_round(at)
            return None
        self._watch(targets, dt)
        return Command(self._drive(targets, now, dt))

    def halt(self, now: float) -> Command:
        """Stop at once, as fast as the base's own controller brakes."""
        was_moving, self._velocity = self._velocity != REST, REST
        return super().halt(now)._replace(velocity=REST if was_moving else None)

    def _at(self) -> arcs.Polar:
        x, y = self._pose.x - self.centre[0], self._pose.y - self.centre[1]
        self._angle = nearest_turn(math.atan2(y, x), self._angle)
        return arcs.Polar(self._angle, math.hypot(x, y), float(wrap(self._angle + math.pi - self._pose.yaw)))

    def _lift(self) -> float:
        return sum(self.readings.angles[2:])

    def _gap(self) -> float:
        """The distance from the base's centre to the nearest scanned point."""
        return float(np.min(np.hypot(*(self._points - self._pose[:2]).T), initial=math.inf))

    def _follow(self, at: arcs.Polar, dt: float) -> tuple[float, float] | None:
        """The velocity that the present leg wants, or None to stand still at once. The next leg begins only at rest."""
        leg, base = self._legs[0], self._base
        self._guard(leg, at)
        left, free = arcs.remaining(leg, at), self._free(leg, at)
        near = arcs.NEAR_HEADING if leg.kind == "turn" else arcs.NEAR
        if self._unseen > OFF_COURSE or self._leg_progress.stalled(left / arcs.top_speed(base, leg, at.radius), dt):
            raise RigError(
                f"the base is stuck or slipping: {base.odometry_topic} shows almost none of the motion that is "
                f"commanded on {base.velocity_topic}"
            )
        if min(left, free) > near:
            return arcs.steer(base, leg, at, self._radius, min(left, free), self._velocity[0])
        if self._velocity != REST and (free > near or self._gap() >= base.clearance):
            return REST
        self._legs, self._leg_progress = self._legs[1:], Progress(self.rig.timeout)
        if left > near + arcs.NEAR:
            self._give_up(at)
        return None

    def _guard(self, leg: arcs.Leg, at: arcs.Polar) -> None:
        """Raise while the base can still stop outside its safety distance."""
        speed = abs(self._velocity[0])
        inward = max(self._velocity[0] * math.cos(at.bearing), 0.0)
        if at.radius - inward * (REACTION + speed / self._base.acceleration / 2) < self._base.safety_distance:
            raise RigError(f"the base was stopped {at.radius:.2f} m from the object, to keep its safety distance")
        if leg.kind == "arc" and abs(at.radius - self._radius) > OFF_COURSE:
            raise RigError(
                f"the base is {abs(at.radius - self._radius):.2f} m off its arc: it slid, or odometry jumped"
            )

    def _free(self, leg: arcs.Leg, at: arcs.Polar) -> float:
        """How much of a leg the scan shows to be clear, in the leg's units.

        None is, while anything is within the clearance: on whichever side it is, the base's corners can swing into it.
        """
        points, clearance = self._points - self.centre[:2], self._base.clearance
        if self._gap() < clearance:
            return 0.0
        if leg.kind == "turn":
            return math.inf
        if leg.kind == "line":
            return arcs.free_line(points, at, leg.sense, clearance + STANDOFF)
        return arcs.free_arc(points, at, clearance + STANDOFF)[int(leg.sense > 0)] * at.radius

    def _give_up(self, at: arcs.Polar) -> None:
        """End a move at an obstacle, and keep the rest of the episode from asking for the same."""
        self._legs, self.blocked = [], True
        (near, far), (first, last) = self._radii, self._sector
        if not near - OFF_COURSE <= at.radius <= far + OFF_COURSE:
            raise RigError(f"an obstacle keeps the base {at.radius:.2f} m from the object, off its circle")
        if abs(at.radius - self._radius) > arcs.OFF_RADIUS and near < far:
            here = float(np.clip(at.radius, near, far))
            self._radii = (here, far) if self._radius < here else (near, here)
        elif self._travel:
            self._sector = (min(first, at.angle), at.angle) if self._travel > 0 else (at.angle, max(last, at.angle))

    def _look_round(self, at: arcs.Polar) -> None:
        """Narrow the sector to what the scan shows to be clear. A barred circle can never be driven right round."""
        back, forth = arcs.free_arc(self._points - self.centre[:2], at, self._base.clearance + STANDOFF)
        first, last = max(self._sector[0], at.angle - back), min(self._sector[1], at.angle + forth)
        first = last - math.tau if math.isinf(first) and math.isfinite(last) else first
        last = first + math.tau if math.isinf(last) and math.isfinite(first) else last
        self._sector = (min(first, at.angle), max(last, at.angle))
