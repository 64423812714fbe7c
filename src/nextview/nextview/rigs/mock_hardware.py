"""Stand-ins for hardware, with lag, hard limits, noise and faults. The loopback node puts them on ROS topics."""

import math
from collections.abc import Sequence
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from nextview.errors import InputError
from nextview.geometry import TURN, Array, wrap
from nextview.rigs.config import Rig
from nextview.rigs.gantry import joint_viewpoint
from nextview.rigs.poses import Pose2D, Viewpoint, camera_pose, viewpoint
from nextview.sim.stages import Stage

LAG = 0.05
"""The time constant, in seconds, with which joints and wheels follow their commands."""
CYCLE = 0.01
"""Seconds between a controller's updates: the default of ros2_control."""
NOISE = 0.02
"""The standard deviation of a joint's readings, as a share of its tolerance."""
COMMAND_TIMEOUT = 0.5
SCAN_RAYS, SCAN_RANGE = 360, (0.05, 8.0)
POST_RADIUS = 0.1
"""To a scanner, the object and each obstacle are posts of this radius."""
FOCAL = 1.7
"""The camera's focal length, in picture heights."""
MOVER_SPEED, MOVER_ERROR = math.radians(240), math.radians(1)


class JointsTwin:
    """Servos behind their controllers. They start at the position nearest to 0, and one named in `stuck` does not move.

    A servo closes on its reference with the time constant `lag`, at whatever speed that takes. Each method takes the
    indices of one controller's joints, and values in that order.
    """

    def __init__(self, rig: Rig, rng: np.random.Generator) -> None:
        self._joints, self._rng = rig.joints, rng
        self._low, self._high = np.transpose([joint.limits or (-math.inf, math.inf) for joint in rig.joints])
        self.positions = np.clip(0.0, self._low, self._high)
        self.stuck, self.lag, self._time = "", LAG, 0.0
        self._speeds = np.full(len(rig.joints), np.inf)
        self._references = [([0.0], [position]) for position in self.positions]

    def command(self, indices: Sequence[int], positions: Sequence[float], speeds: Sequence[float] = ()) -> None:
        """Take positions at once, as a forward controller does, or with top speeds, as flir_ptu does."""
        self.follow(indices, [0.0], [positions])
        self._speeds[list(indices)] = speeds if len(speeds) else np.inf

    def follow(self, indices: Sequence[int], times: Sequence[float], points: ArrayLike) -> None:
        """Take a trajectory: `points` (n, indices) at n rising `times`, in seconds from now.

        As in joint_trajectory_controller with its defaults, it replaces the last, and the way to a first point that
        is not yet due starts from the measured position, not from the last reference.
        """
        for index, values in zip(indices, np.transpose(points).tolist(), strict=True):
            start = [(0.0, self.positions[index])] if times[0] > 0 else []
            knots = [*start, *zip(times, values, strict=True)]
            self._references[index] = [self._time + time for time, _ in knots], [value for _, value in knots]

    def advance(self, dt: float) -> None:
        """Let time pass, in cycles of the controller."""
        cycles, free = math.ceil(dt / CYCLE), [joint.name != self.stuck for joint in self._joints]
        for _ in range(cycles):
            self._time += (cycle := dt / cycles)
            references = np.clip([np.interp(self._time, *each) for each in self._references], self._low, self._high)
            change = (references - self.positions) * _follow(cycle, self.lag)
            self.positions = self.positions + np.clip(change, -self._speeds * cycle, self._speeds * cycle) * free

    def read(self) -> Array:
        """What the encoders say."""
        return self._rng.normal(self.positions, [NOISE * joint.tolerance for joint in self._joints])

    @property
    def angles(self) -> list[float]:
        """Each joint's true angle on the rig."""
        return [joint.angle(float(position)) for joint, position in zip(self._joints, self.positions, strict=True)]


class BaseTwin:
    """A differential base that loses the share `slip` of its motion. `obstacles` are discs: x, y and radius."""

    def __init__(self, pose: Pose2D, centre: Sequence[float]) -> None:
        self.pose, self.centre = pose, centre
        self.velocity = self._wanted = np.zeros(2)
        self.slip = self._age = 0.0
        self.obstacles = np.empty((0, 3))

    def command(self, speed: float, turn: float, age: float = 0.0) -> None:
        """Take a velocity whose stamp is `age` seconds old. As in diff_drive_controller, it lapses by that age."""
        if age < COMMAND_TIMEOUT:
            self._wanted, self._age = np.array([speed, turn]), age

    def advance(self, dt: float) -> None:
        """Let time pass."""
        wanted = self._wanted * (1 - self.slip) * (self._age < COMMAND_TIMEOUT)
        self._age += dt
        self.velocity = self.velocity + (wanted - self.velocity) * _follow(dt)
        forward, turn = (self.velocity * dt).tolist()
        x, y, yaw = self.pose
        self.pose = Pose2D(x + forward * math.cos(yaw + turn / 2), y + forward * math.sin(yaw + turn / 2), yaw + turn)

    def place_posts(self, angles: Sequence[float], radius: float) -> None:
        """Make the obstacles posts on a circle round the centre."""
        posts = [[*Pose2D(self.centre[0], self.centre[1], angle).place((radius, 0)), POST_RADIUS] for angle in angles]
        self.obstacles = np.reshape(posts, (-1, 3))

    def scan(self, scanner: Sequence[float]) -> Array:
        """Ranges to the obstacles and the object, in SCAN_RAYS even steps from straight behind a scanner's pose."""
        discs = np.vstack([self.obstacles, [*self.centre[:2], POST_RADIUS]])
        offsets = discs[:, :2] - self.pose.place(scanner[:2])
        angles = self.pose.yaw + scanner[2] - math.pi + np.arange(SCAN_RAYS) * TURN / SCAN_RAYS
        along = np.stack([np.cos(angles), np.sin(angles)], axis=-1) @ offsets.T
        inside = discs[:, 2] ** 2 - (offsets**2).sum(axis=1) + along**2
        return np.where((along > 0) & (inside > 0), along - np.sqrt(np.abs(inside)), np.inf).min(axis=1)


class MoverTwin:
    """Someone who carries the camera round the centre to about where they are asked."""

    def __init__(self, rig: Rig, centre: Sequence[float], rng: np.random.Generator) -> None:
        assert rig.band is not None
        assert rig.mover is not None
        self._band, self._distance, self._centre, self._rng = rig.band, rig.mover.distance, centre, rng
        self.view = self._goal = Viewpoint(sum(rig.sector) / 2 if rig.sector else 0.0, rig.band[0])

    @property
    def pose(self) -> tuple[Array, Array]:
        """The camera's position and quaternion."""
        return camera_pose(self.view, self._centre, self._distance)

    @property
    def moving(self) -> bool:
        """Whether the goal still lies ahead."""
        return self.view != self._goal

    def command(self, position: ArrayLike) -> None:
        """Set out for a camera position."""
        pan, elevation = self._rng.normal(viewpoint(position, self._centre, self.view.pan), MOVER_ERROR)
        self._goal = Viewpoint(float(pan), float(np.clip(elevation, *self._band)))

    def stop(self) -> None:
        """Stay here."""
        self._goal = self.view

    def advance(self, dt: float) -> None:
        """Let time pass."""
        here = np.array(self.view)
        self.view = Viewpoint(*np.clip(self._goal, here - MOVER_SPEED * dt, here + MOVER_SPEED * dt).tolist())


class Twin:
    """The parts that a rig's file calls for. A base starts on its circle, with the object on its left."""

    def __init__(self, rig: Rig, rng: np.random.Generator) -> None:
        if rig.centre is None and (rig.base or rig.mover):
            raise InputError("a loopback rig puts the object at the `centre` of the rig's file, which has none")
        self.rig, self._centre = rig, rig.centre or ()
        self.joints = JointsTwin(rig, rng) if rig.joints else None
        self.mover = MoverTwin(rig, self._centre, rng) if rig.mover else None
        self.base = None
        if rig.base:
            angle = sum(rig.sector) / 2 if rig.sector else -math.pi / 2
            x, y = Pose2D(self._centre[0], self._centre[1], angle).place((rig.base.radius[1], 0)).tolist()
            self.base = BaseTwin(Pose2D(x, y, angle + math.pi / 2), self._centre)

    def advance(self, dt: float) -> None:
        """Let time pass."""
        for part in (self.joints, self.base, self.mover):
            if part:
                part.advance(dt)

    def look(self) -> tuple[Viewpoint, tuple[float, float]]:
        """The true viewpoint, and the angles by which the object lies right of and below the camera's axis."""
        if self.mover:
            return self.mover.view, (0.0, 0.0)
        assert self.joints is not None
        if not (self.base and self.rig.base):
            return joint_viewpoint(self.rig, self.joints.angles), (0.0, 0.0)
        (pan, tilt, *lift), head = self.joints.angles, self.rig.base.head
        view = viewpoint([*self.base.pose.place(head[:2]), head[2] + sum(lift)], self._centre)
        aside = float(wrap(self.base.pose.yaw + pan - view.pan - math.pi))
        return view, (aside * math.cos(view.elevation), view.elevation - tilt)


class CameraTwin:
    """Pictures of a stage. The stage is asked again only once the viewpoint has changed."""

    def __init__(self, stage: Stage, rng: np.random.Generator) -> None:
        self._look, self._first, self._rng = lru_cache(maxsize=1)(stage.look), stage.names[0], rng

    def shoot(self, name: str, azimuth: float, elevation: float, miss: tuple[float, float], noise: float) -> Array:
        """The object, off centre by the angles `miss` (right, down), under Gaussian noise of `noise` grey levels.

        With no name the table is empty, and the picture is the colour of the backdrop's corner.
        """
        image = self._look(name or self._first, round(azimuth, 3), round(elevation, 3)).image
        image = image if name else np.full_like(image, image[0, 0])
        height, width = image.shape[:2]
        shift = np.column_stack([np.eye(2), FOCAL * height * np.tan(np.clip(miss, -1, 1))])
        aimed = cv2.warpAffine(image, shift, (width, height), borderMode=cv2.BORDER_REPLICATE)
        return cv2.add(aimed, noise * self._rng.standard_normal(image.shape, np.float32), dtype=cv2.CV_8U)


def _follow(dt: float, lag: float = LAG) -> float:
    return 1 - math.exp(-dt / lag)
