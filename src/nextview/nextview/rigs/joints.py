"""Joints: their limits, their controllers, and what their driver reports."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np

from nextview.errors import InputError
from nextview.geometry import wrap

LINK_ERROR = -1.0
"""The position that flir_ptu, the driver that takes JointState commands, reports when it cannot read one."""


class Controller(NamedTuple):
    """What takes a joint's commands: their `kind` (trajectory, array or joint_state), and their topic."""

    kind: str
    topic: str


@dataclass(frozen=True)
class Joint:
    """One axis, in radians or, if linear, metres. Its angle on the rig is `sign * position + offset`.

    `limits` bound the position: infinite for a continuous joint, None until the robot's description gives them.
    """

    name: str
    limits: tuple[float, float] | None
    speed: float
    tolerance: float
    sign: float = 1.0
    offset: float = 0.0
    linear: bool = False
    controller: Controller = Controller("", "")  # noqa: RUF009

    def angle(self, position: float) -> float:
        """The angle, or height, that a position stands for."""
        return self.sign * position + self.offset

    def position(self, angle: float) -> float:
        """The position that gives an angle, or height."""
        return self.sign * (angle - self.offset)

    @property
    def span(self) -> tuple[float, float]:
        """The lowest and highest angle."""
        low, high = sorted(map(self.angle, self.limits or (-math.inf, math.inf)))
        return low, high

    def show(self, value: float) -> str:
        """A position as people read it."""
        return f"{value:.3f} m" if self.linear else f"{math.degrees(value):.1f} degrees"


def described(joints: Sequence[Joint], urdf: str) -> tuple[Joint, ...]:
    """The joints with the tighter of their own limits and speeds and those of a URDF, hard and soft."""
    try:
        elements = {element.get("name"): element for element in ElementTree.fromstring(urdf.strip()).findall("joint")}
        return tuple(_tighten(joint, elements[joint.name]) if joint.name in elements else joint for joint in joints)
    except (ElementTree.ParseError, ValueError) as error:
        raise InputError(f"robot_description cannot be used: {error}") from None


def _tighten(joint: Joint, element: ElementTree.Element) -> Joint:
    values = {key: value for child in element for key, value in child.attrib.items()}
    low, high = joint.limits or (-math.inf, math.inf)
    if element.get("type") != "continuous":
        low = float(np.max([low, float(values.get("lower", 0)), float(values.get("soft_lower_limit", low))]))
        high = float(np.min([high, float(values.get("upper", 0)), float(values.get("soft_upper_limit", high))]))
    if not low < high:
        raise ValueError(f"its limits for joint {joint.name!r} leave no travel within those of the rig's file")
    speed = float(values.get("velocity", 0))
    return replace(joint, limits=(low, high), speed=min(joint.speed, speed) if speed > 0 else joint.speed)


class Readings:
    """The latest position of each joint, merged by name from any number of publishers."""

    def __init__(self, joints: Sequence[Joint]) -> None:
        self.joints = tuple(joints)
        self.positions = np.zeros(len(joints))
        self.times = np.full(len(joints), -np.inf)
        self.other_names: set[str] = set()
        self._index = {joint.name: index for index, joint in enumerate(joints)}

    def hear(self, now: float, names: Iterable[str], positions: Iterable[float]) -> None:
        """Take one message. A continuous joint is followed through whole turns even if its driver wraps it."""
        for name, position in zip(names, positions, strict=False):
            index = self._index.get(name)
            if index is None:
                self.other_names.add(name)
            elif math.isfinite(position) and (
                position != LINK_ERROR or self.joints[index].controller.kind != "joint_state"
            ):
                if self.joints[index].limits == (-math.inf, math.inf) and self.times[index] > -np.inf:
                    position = self.positions[index] + wrap(position - self.positions[index])
                self.positions[index], self.times[index] = position, now

    @property
    def angles(self) -> list[float]:
        """Each joint's angle on the rig."""
        return [joint.angle(float(position)) for joint, position in zip(self.joints, self.positions, strict=True)]
