"""The topics between the nodes. Names are relative, so a namespace keeps two graphs apart."""

from typing import Any, NamedTuple

from nextview_msgs.msg import Belief, Episode, Heartbeat, Lease, MotionResult, Observation, View, ViewAction
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy


class Topic(NamedTuple):
    name: str
    type: Any
    qos: QoSProfile


def latched(depth: int = 1) -> QoSProfile:
    """Reliable, and kept for a subscriber that is discovered late."""
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


DEPTH = 10
_BEATS = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)

EPISODE = Topic("episode", Episode, latched(DEPTH))
VIEW_ACTION = Topic("view_action", ViewAction, latched(DEPTH))
MOTION_RESULT = Topic("motion_result", MotionResult, latched(DEPTH))
FRAME = Topic("frame", View, latched(2))
VIEW = Topic("view", View, latched(DEPTH))
OBSERVATION = Topic("observation", Observation, latched(DEPTH))
BELIEF = Topic("belief", Belief, latched(DEPTH))
HEARTBEAT = Topic("heartbeat", Heartbeat, _BEATS)
"""The planner's."""
STATUS = Topic("status", Heartbeat, _BEATS)
"""The other nodes' heartbeats."""
LEASE_QUERY = Topic("lease_query", Lease, _BEATS)
LEASE_ANSWER = Topic("lease_answer", Lease, _BEATS)
