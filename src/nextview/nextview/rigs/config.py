"""A rig's file. Once read, angles are radians, lengths metres and times seconds."""

import math
import re
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path

from nextview.rigs.joints import Controller, Joint
from nextview.rigs.sections import REQUIRED, Section, read_yaml

Interval = tuple[float, float]
LIFT_TOLERANCE = 0.005
SAFETY_MARGIN = 0.1
"""How far outside its safety distance a base's circle must lie, to leave it room to steer and brake."""

_JOINTED = "kind command command_topic joint_states_topic pan tilt tolerance_deg settle timeout"
KEYS = {
    "gantry": f"{_JOINTED} elevation_deg".split(),
    "turntable": f"{_JOINTED} elevation_deg".split(),
    "base": f"{_JOINTED} lift base centre sector_deg".split(),
    "external": ["kind", "frame", "centre", "distance", "elevation_deg", "sector_deg", "measured", "patience"],
}
BASE_KEYS = (
    *("velocity_topic", "stamped", "odometry_topic", "scan_topic", "scanner", "clearance", "head", "radius"),
    *("safety_distance", "speed", "acceleration", "turn_speed_deg", "turn_acceleration_deg", "reverse"),
)
TOPIC = re.compile(r"/?[A-Za-z_]\w*(/[A-Za-z_]\w*)*", re.ASCII)


@dataclass(frozen=True)
class Base:
    """A differential-drive base. `head` and `scanner` are in its own frame: x forward, y left, z above the floor."""

    velocity_topic: str
    stamped: bool
    odometry_topic: str
    scan_topic: str
    scanner: tuple[float, ...]
    clearance: float
    head: tuple[float, ...]
    radius: Interval
    safety_distance: float
    speed: float
    acceleration: float
    turn_speed: float
    turn_acceleration: float
    reverse: bool


@dataclass(frozen=True)
class Mover:
    """Someone else who moves the camera, `distance` from the object, in at most `patience` seconds a move."""

    frame: str
    distance: float
    patience: float


@dataclass(frozen=True)
class Rig:
    """Any rig. `joints` are pan, then tilt and lift where it has them, which is the order of every command."""

    kind: str
    joints: tuple[Joint, ...] = ()
    joint_states_topic: str = ""
    band: Interval | None = None
    sector: Interval | None = None
    centre: tuple[float, ...] | None = None
    base: Base | None = None
    mover: Mover | None = None
    measured: bool = True
    settle: float = 0.0
    timeout: float = 5.0

    @property
    def controllers(self) -> dict[Controller, list[int]]:
        """The indices of the joints that each controller moves."""
        each = [joint.controller for joint in self.joints]
        return {controller: [index for index, its in enumerate(each) if its == controller] for controller in each}


def load_rig(path: str | PathLike[str]) -> Rig:
    """Read and check a rig's file."""
    every_key = sorted({key for keys in KEYS.values() for key in keys})
    node = read_yaml(Path(path))
    kind = Section(Path(path), node, every_key).choice("kind", list(KEYS))
    top = Section(Path(path), node, KEYS[kind])
    rig = Rig(
        kind,
        sector=top.interval("sector_deg") if "sector_deg" in top else None,
        centre=top.numbers("centre", [3]) if "centre" in top else None,
    )
    if kind == "external":
        mover = Mover(top.text("frame"), top.positive("distance"), top.positive("patience", 120))
        return replace(rig, mover=mover, band=_band(top, [1, 2]), measured=top.flag("measured", True))
    rig = replace(
        rig,
        joints=_joints(top, kind),
        joint_states_topic=_topic(top, "joint_states_topic", "joint_states"),
        settle=top.positive("settle", 0.2),
        timeout=top.positive("timeout", rig.timeout),
    )
    if kind == "base":
        return replace(rig, base=_base(top.section("base", BASE_KEYS), "lift" in top))
    if ("tilt" in top) == ("elevation_deg" in top):
        raise top.error("give either tilt, or the elevation_deg of a camera that does not tilt", "elevation_deg")
    return rig if "tilt" in top else replace(rig, band=_band(top, [1]))


def _topic(section: Section, key: str, default: str = REQUIRED) -> str:
    topic = section.text(key, default)
    if topic and not TOPIC.fullmatch(topic):
        raise section.error(f"{key} is not a topic name: {topic!r}", key)
    return topic


def _band(top: Section, counts: list[int]) -> Interval:
    band = top.interval("elevation_deg", counts)
    if max(map(abs, band)) > math.pi / 2:
        raise top.error("elevation_deg must lie from -90 to 90", "elevation_deg")
    return band


def _joints(top: Section, kind: str) -> tuple[Joint, ...]:
    tolerance = top.positive("tolerance_deg", 1)
    joints = [_joint(top, "pan", tolerance)]
    if kind == "base" or "tilt" in top:
        joints.append(_joint(top, "tilt", tolerance))
    if "lift" in top:
        joints.append(_joint(top, "lift", LIFT_TOLERANCE))
    if len({joint.name for joint in joints}) < len(joints):
        raise top.error("two axes name the same joint", "tilt")
    controllers = {joint.controller for joint in joints}
    if len({controller.topic for controller in controllers}) < len(controllers):
        raise top.error("an axis with another kind of command needs a command_topic of its own", "command")
    return tuple(joints)


def _joint(top: Section, axis: str, tolerance: float) -> Joint:
    linear = axis == "lift"
    limits, speed, offset = (key if linear else f"{key}_deg" for key in ("limits", "speed", "offset"))
    keys = ["joint", limits, speed, offset, "sign", "command", "command_topic"]
    section = top.section(axis, [*keys, "continuous"] if axis == "pan" else keys)
    bounds = section.interval(limits) if limits in section else None
    if section.flag("continuous"):
        if bounds:
            raise section.error(f"a continuous joint has no {limits}", limits)
        bounds = (-math.inf, math.inf)
    return Joint(
        section.text("joint"),
        bounds,
        section.positive(speed, 0.05 if linear else 30),
        tolerance,
        float(section.choice("sign", ["1", "+1", "-1", "1.0", "-1.0"], "1")),
        section.numbers(offset, [1], [0])[0],
        linear,
        Controller(
            (section if "command" in section else top).choice("command", ["trajectory", "array", "joint_state"]),
            _topic(section if "command_topic" in section else top, "command_topic"),
        ),
    )


def _base(section: Section, has_lift: bool) -> Base:
    scanned = "scan_topic" in section
    x, y, yaw_deg = section.numbers("scanner", [3], [0, 0, 0])
    base = Base(
        velocity_topic=_topic(section, "velocity_topic", "cmd_vel"),
        stamped=section.flag("stamped"),
        odometry_topic=_topic(section, "odometry_topic", "odom"),
        scan_topic=_topic(section, "scan_topic", ""),
        scanner=(x, y, math.radians(yaw_deg)),
        clearance=section.positive("clearance", 0.35) if scanned else 0.0,
        head=section.numbers("head", [3]),
        radius=section.interval("radius", [1, 2]),
        safety_distance=section.positive("safety_distance"),
        speed=section.positive("speed", 0.2),
        acceleration=section.positive("acceleration", 0.3),
        turn_speed=section.positive("turn_speed_deg", 30),
        turn_acceleration=section.positive("turn_acceleration_deg", 60),
        reverse=section.flag("reverse"),
    )
    if not scanned and ("clearance" in section or "scanner" in section):
        raise section.error("clearance and scanner need a scan_topic, without which no obstacle is seen", "clearance")
    if base.radius[0] < max(base.safety_distance, math.hypot(*base.head[:2])) + SAFETY_MARGIN - 1e-9:
        raise section.error(f"radius must exceed safety_distance and the head's offset by {SAFETY_MARGIN} m", "radius")
    if has_lift and base.radius[0] < base.radius[1]:
        raise section.error("a base with a lift keeps one radius: give a single number", "radius")
    return base
