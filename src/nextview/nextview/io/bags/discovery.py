"""Which of a bag's topics tell where the camera was."""

import math
import re

from nextview.errors import InputError
from nextview.io.bags.frames import Camera
from nextview.io.bags.hints import BagHints
from nextview.io.bags.reader import Bag
from nextview.io.bags.trajectory import JointTrack, PoseTrack, Track
from nextview.rigs.config import Rig, load_rig
from nextview.rigs.joints import Joint

POSES = ("geometry_msgs/msg/PoseStamped", "geometry_msgs/msg/PoseWithCovarianceStamped")
TF = ("tf2_msgs/msg/TFMessage", "tf/msg/tfMessage")
ODOMETRY, JOINTS = "nav_msgs/msg/Odometry", "sensor_msgs/msg/JointState"
TYPES_OF_RIG: dict[str, list[tuple[str, ...]]] = {
    "gantry": [(JOINTS,)],
    "turntable": [(JOINTS,)],
    "base": [(ODOMETRY,)],
    "external": [POSES, TF],
}
NOT_MEASURED = re.compile(r"cmd|command|goal|target|desired|setpoint|initial|amcl|tf_static")
"""Topics that say where the rig should be, or that jump."""
AXES = {"table": "(turn)?table|platter", "pan": "pan|azimuth|yaw", "tilt": "tilt|elevation|pitch"}
"""The words in a joint's name that tell what it does, where no rig's file does."""


def find_track(bag: Bag, camera: Camera, hints: BagHints) -> Track:
    """Camera poses serve best, then odometry, joint states and transforms. Raises InputError if none will do."""
    rig = load_rig(hints.rig) if hints.rig else None
    kinds = TYPES_OF_RIG[rig.kind] if rig else [POSES, (ODOMETRY,), (JOINTS,), TF]
    if hints.poses:
        every = bag.named(*(kind for group in kinds for kind in group))
        return _track(bag, camera, [bag.choose(every, hints.poses, "pose", "--poses")], rig, hints)
    problems = []
    for names in filter(None, (_measured(bag, *group) for group in kinds)):
        try:
            return _track(bag, camera, names, rig, hints)
        except InputError as problem:
            problems.append(problem)
    missing = f"has none of the pose topics of a {rig.kind} rig" if rig else "has no joint states, odometry or poses"
    raise problems[0] if problems else bag.refusal(missing)


def _track(bag: Bag, camera: Camera, names: list[str], rig: Rig | None, hints: BagHints) -> Track:
    kind, centre = bag.topics[names[0]].type, hints.centre or (rig.centre if rig else None)
    if kind == JOINTS:
        return JointTrack(names, _checked(bag, rig, names) if rig else _guess_gantry(bag, _joint_names(bag, names)))
    if kind in TF:
        frame = "".join(message.header.frame_id for message in bag.first(camera.topic, 1))
        return PoseTrack([*names, *sorted({*bag.named(*TF)} - {*names})], Rig("external"), centre, frame)
    likely = [name for name in names if re.search(r"cam|mover/pose$|/odom$", name)]
    name = bag.choose(likely if len(likely) == 1 else names, None, "pose", "--poses")
    if kind != ODOMETRY:
        return PoseTrack([name], Rig("external"), centre)
    joints = _measured(bag, JOINTS)
    head = _checked(bag, rig, joints) if rig else Rig("base", _guess_joints(_joint_names(bag, joints), "pan", "tilt"))
    return PoseTrack([name, *(joints if head.joints else [])], head, centre)


def _measured(bag: Bag, *types: str) -> list[str]:
    return [name for name in bag.named(*types) if not NOT_MEASURED.search(name)]


def _joint_names(bag: Bag, topics: list[str]) -> list[str]:
    """From enough messages to hear each publisher of a shared topic."""
    return sorted({name for topic in topics for message in bag.first(topic, 300) for name in message.name})


def _checked(bag: Bag, rig: Rig, topics: list[str]) -> Rig:
    names = _joint_names(bag, topics)
    for joint in rig.joints:
        if joint.name not in names:
            raise bag.refusal(f"has no states of the rig's joint {joint.name!r}; it has {', '.join(names) or 'none'}")
    return rig


def _guess_joints(names: list[str], *axes: str) -> tuple[Joint, ...]:
    """The joint of each axis, for as long as exactly one has a fitting name. An arm's shoulder is no pan axis."""
    joints = []
    for axis in axes:
        word = re.compile(rf"(?<![a-z])({AXES[axis]})(?![a-z])", re.IGNORECASE)
        fitting = [name for name in names if word.search(re.sub("pan_?tilt|shoulder_pan", "", name))]
        if len(fitting) != 1:
            break
        joints.append(Joint(fitting[0], (-math.inf, math.inf), speed=0.0, tolerance=0.0))
    return tuple(joints)


def _guess_gantry(bag: Bag, names: list[str]) -> Rig:
    """Joints among many others are a robot's own, and a head only aims: neither carries the camera round an object."""
    for kind, axis in ("turntable", "table"), ("gantry", "pan"):
        joints = _guess_joints(names, axis, "tilt")
        if joints and (kind == "turntable" or len(names) <= 3) and "head" not in joints[0].name:
            return Rig(kind, joints, band=None if joints[1:] else (0.0, 0.0))
    raise bag.refusal(f"has joints whose names do not say how they move the camera ({', '.join(names)}): give --rig")
