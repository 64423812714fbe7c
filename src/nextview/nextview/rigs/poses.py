"""Between viewpoints round an object and places in a frame with z up. Quaternions are (x, y, z, w)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nextview.geometry import Array, direction, wrap


class Viewpoint(NamedTuple):
    """Where the camera is. Pan is azimuth in the rig's frame, and runs on through whole turns."""

    pan: float
    elevation: float


class Pose2D(NamedTuple):
    """A place and heading on the floor."""

    x: float
    y: float
    yaw: float

    def place(self, points: ArrayLike) -> Array:
        """Points (..., 2) of this pose's own frame, in the frame that holds the pose."""
        cos, sin = math.cos(self.yaw), math.sin(self.yaw)
        return np.asarray(points) @ np.array([[cos, sin], [-sin, cos]]) + (self.x, self.y)


def nearest_turn(angle: float, near: float) -> float:
    """The angle plus the whole turns that bring it closest to `near`."""
    return near + float(wrap(angle - near))


def viewpoint(camera: ArrayLike, centre: ArrayLike, near: float = 0.0) -> Viewpoint:
    """The viewpoint of a camera's position, with its pan within half a turn of `near`."""
    x, y, z = np.subtract(camera, centre)
    return Viewpoint(nearest_turn(math.atan2(y, x), near), math.atan2(z, math.hypot(x, y)))


def camera_pose(view: Viewpoint, centre: ArrayLike, distance: float) -> tuple[Array, Array]:
    """The position and quaternion of an upright optical frame (x right, y down, z forward) that faces the centre.

    That frame is a turn of pan + 90 degrees about z, then of -(elevation + 90 degrees) about its own x.
    """
    yaw, roll = (view.pan + math.pi / 2) / 2, -(view.elevation + math.pi / 2) / 2
    (cos_yaw, cos_roll), (sin_yaw, sin_roll) = np.cos([yaw, roll]), np.sin([yaw, roll])
    quaternion = np.array([cos_yaw * sin_roll, sin_yaw * sin_roll, sin_yaw * cos_roll, cos_yaw * cos_roll])
    return np.add(centre, distance * direction(*view)), quaternion


def yaw_of(quaternion: Sequence[float]) -> float:
    """The heading of a rotation's x axis."""
    x, y, z, w = quaternion
    return math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)
