"""Following a camera through a bag's joint states, odometry, poses or transforms.

A track hears messages and keeps a state: a vector of radians and metres that is constant while the camera stands still.
"""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np
from scipy.spatial.transform import Rotation

from nextview.errors import InputError
from nextview.geometry import Array, wrap
from nextview.geometry.units import turns_look_like_degrees
from nextview.rigs.config import Rig
from nextview.rigs.gantry import joint_viewpoint
from nextview.rigs.joints import Readings
from nextview.rigs.poses import nearest_turn, viewpoint

OFF_AIM = math.radians(15)
"""A camera that points further than this from the object's centre is not looking at it."""
NEAR = 0.05
"""Metres from the centre, in plan, within which a camera's position says nothing of its azimuth."""
SIDES = (0.0, math.pi / 2, -math.pi / 2)
"""A camera that is fixed to a base looks ahead, left or right."""


class Track(Protocol):
    topics: list[str]
    description: str
    """Where the viewpoints come from, for the user to check."""

    def hear(self, time: float, message: Any) -> Array | None:
        """The state after a message, once every part of it has been heard."""

    def viewpoints(self, states: Array) -> Array:
        """The pan and elevation (n, 2) of each state; NaN where the camera looks elsewhere."""


class JointTrack:
    """A gantry or a turntable, whose joints are the viewpoint."""

    def __init__(self, topics: list[str], rig: Rig) -> None:
        self.topics, self._rig, self._readings = topics, rig, Readings(rig.joints)
        self._raw_pans: dict[int, float] = {}
        """The first joint's position in each second, as given. `Readings` would fold degrees into turns."""
        tilt = f"{math.degrees(rig.band[0]):g} degrees" if rig.band else f"joint {rig.joints[1].name!r}"
        self.description = f"a {rig.kind} on joint {rig.joints[0].name!r}, with an elevation of {tilt}"

    def hear(self, time: float, message: Any) -> Array | None:
        self._readings.hear(time, message.name, message.position)
        pan = dict(zip(message.name, message.position, strict=False)).get(self._rig.joints[0].name, math.nan)
        if math.isfinite(pan):
            self._raw_pans.setdefault(int(time), pan)
        return np.array(joint_viewpoint(self._rig, self._readings.angles)) if _heard(self._readings) else None

    def viewpoints(self, states: Array) -> Array:
        if turns_look_like_degrees(list(self._raw_pans.values())):
            raise InputError(f"the positions of joint {self._rig.joints[0].name!r} look like degrees, not radians")
        return states


class PoseTrack:
    """A camera that is carried. The state is its x, y and z, its heading, and how steeply it looks down.

    `head` is a base's pan, tilt and lift, as far as it has them. `frame` is the camera's own, for transforms.
    """

    def __init__(self, topics: list[str], head: Rig, centre: Sequence[float] | None, frame: str = "") -> None:
        self.topics, self._centre, self._frame = topics, centre, frame.strip("/")
        self._mount, self._readings = head.base.head if head.base else None, Readings(head.joints)
        self._links: dict[str, tuple[str, Array]] = {}
        self._pose: Array | None = None
        self._heading, self._only_a_base = 0.0, False
        self.description = ", ".join([topics[0], *(f"joint {joint.name!r}" for joint in head.joints)])

    def hear(self, time: float, message: Any) -> Array | None:
        if hasattr(message, "position"):
            self._readings.hear(time, message.name, message.position)
        elif hasattr(message, "transforms"):
            self._pose = self._follow(message.transforms)
        else:
            pose = getattr(message.pose, "pose", message.pose)
            self._pose = _matrix(pose.position, pose.orientation)
            self._only_a_base = hasattr(message, "twist") and self._mount is None
        if self._pose is None or not _heard(self._readings) or not np.isfinite(self._pose).all():
            return None
        pan, tilt, lift = [*self._readings.angles, 0.0, 0.0, 0.0][:3]
        heading, dip = _aim(self._pose[:3, :3])
        self._heading = nearest_turn(heading + pan, self._heading)
        x, y, z = self._mount or (0.0, 0.0, 0.0)
        return np.array([*self._pose[:3] @ (x, y, z + lift, 1), self._heading, dip + tilt])

    def viewpoints(self, states: Array) -> Array:
        places, headings, dips = states[:, :2], states[:, 3], states[:, 4]
        aims = [headings + side for side in (SIDES if self._only_a_base else SIDES[:1])]
        if self._centre is None and np.ptp(headings) < OFF_AIM:  # lines of sight that never cross
            across = (places - places[0]) @ (-np.sin(headings[0]), np.cos(headings[0]))
            if np.abs(across).max() < NEAR:
                return np.column_stack([headings + math.pi, dips])
        centres = [_meeting_point(places, aim) if self._centre is None else self._centre for aim in aims]
        facing = [_misses(places, aim, centre[:2]) < OFF_AIM for aim, centre in zip(aims, centres, strict=True)]
        best = int(np.argmax(np.sum(facing, axis=1)))
        if self._centre is None and not _agree(places, facing[best], centres[best]):
            raise InputError(f"by {self.description}, the camera does not circle one point: give --centre or --rig")
        if not facing[best].any():
            raise InputError(f"by {self.description}, the camera never faces {tuple(centres[best])}: correct --centre")
        pairs = zip(states, aims[best] + math.pi, strict=True)
        views = np.array([viewpoint(state[:3], centres[best], behind) for state, behind in pairs])
        overhead = np.hypot(*(places - centres[best][:2]).T) < NEAR
        views[overhead, 0] = aims[best][overhead] + math.pi
        if self._centre is None or self._only_a_base:  # one of the two heights is unknown
            views[:, 1] = dips
        return np.where(facing[best][:, None], views, np.nan)

    def _follow(self, transforms: list[Any]) -> Array | None:
        """The camera's frame in `odom`, which unlike `map` does not jump, or else in the root of the tree."""
        for link in transforms:
            matrix = _matrix(link.transform.translation, link.transform.rotation)
            self._links[link.child_frame_id.strip("/")] = link.header.frame_id.strip("/"), matrix
        frame, pose, seen = self._frame, np.eye(4), set()
        while frame in self._links and frame not in seen and not frame.endswith("odom"):
            seen.add(frame)
            frame, matrix = self._links[frame]
            pose = matrix @ pose
        return pose if seen else None


def _heard(readings: Readings) -> bool:
    return bool(np.isfinite(readings.times).all())


def _matrix(position: Any, rotation: Any) -> Array:
    """NaN for a quaternion that was never set."""
    matrix, quaternion = np.eye(4), [rotation.x, rotation.y, rotation.z, rotation.w]
    matrix[:3, 3] = position.x, position.y, position.z
    matrix[:3, :3] = Rotation.from_quat(quaternion).as_matrix() if 0.5 < math.hypot(*quaternion) < 2 else np.nan
    return matrix


def _aim(axes: Array) -> tuple[float, float]:
    """The heading and the dip of an upright camera.

    An optical frame (x right, y down, z ahead) has y or z well below the horizon; a body's (x ahead, y left) never.
    """
    right, ahead = (axes[:, 0], axes[:, 2]) if axes[2, 1:].min() < -0.5 else (-axes[:, 1], axes[:, 0])
    return math.atan2(right[1], right[0]) + math.pi / 2, math.atan2(-ahead[2], math.hypot(*ahead[:2]))


def _misses(places: Array, aims: Array, centre: Sequence[float]) -> Array:
    """The angle, in plan, by which each camera misses the centre. One that is overhead cannot miss."""
    x, y = (centre - places).T
    return np.where(np.hypot(x, y) < NEAR, 0.0, np.abs(wrap(np.arctan2(y, x) - aims)))


def _meeting_point(places: Array, aims: Array) -> Sequence[float]:
    """The point nearest to the lines of sight, in plan. Reweighting makes it the least sum of distances, not of their
    squares, so that a few stops on the way to the object do not pull it aside."""
    normals, weights = np.column_stack([-np.sin(aims), np.cos(aims)]), np.ones(len(aims))
    offsets = (normals * places).sum(axis=1)
    for _ in range(30):
        point = np.linalg.lstsq(normals * weights[:, None], offsets * weights, rcond=None)[0]
        weights = np.hypot(normals @ point - offsets, 0.01) ** -0.5
    return [*point.tolist(), 0.0]


def _agree(places: Array, facing: Array, centre: Sequence[float]) -> bool:
    """Whether most cameras face the point, and from a distance: one that pans on the spot gains no new view."""
    distant = np.hypot(*(places - centre[:2]).T) > NEAR
    return bool(facing.sum() >= min(len(places), max(3, 0.7 * len(places))) and distant.mean() >= 0.5)
