"""What every link has."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from nextview.rigs.config import Rig
from nextview.rigs.driver import Command, RigError


class Feed(NamedTuple):
    """A topic to listen to. `hear` takes the driver, the time and a message."""

    topic: str
    type: Any
    qos: QoSProfile
    hear: Callable[[Any, float, Any], None]


def sensed(depth: int = 1) -> QoSProfile:
    """Best effort, which matches every publisher."""
    return QoSProfile(depth=depth, reliability=ReliabilityPolicy.BEST_EFFORT)


class Link(ABC):
    """One peer's topics: `publisher` carries the commands that move it, and `feeds` its answers."""

    frame = ""
    """The frame in which the peer last reported its place, if it does."""

    def __init__(self, node: Node, rig: Rig, topic: str, kind: Any, feeds: list[Feed]) -> None:
        self.node, self.rig, self.feeds = node, rig, feeds
        self.publisher = node.create_publisher(kind, topic, 10)

    def check(self) -> None:
        """Raise RigError unless the peer takes commands."""
        if not self.publisher.get_subscription_count():
            cause = likely_cause(self.node, self.publisher.topic, self.publisher.msg_type, publishing=True)
            raise RigError(f"no controller takes commands: {cause}")

    @abstractmethod
    def send(self, command: Command) -> None:
        """Publish this peer's part of a command."""

    def begin(self) -> None:  # noqa: B027
        """Forget what an earlier episode left unanswered."""


def likely_cause(node: Node, topic: str, kind: Any, publishing: bool) -> str:
    """Why a topic has no peer, or a silent one, as far as the ROS graph shows."""
    name = node.resolve_topic_name(topic)
    peers = (node.get_subscriptions_info_by_topic if publishing else node.get_publishers_info_by_topic)(name)
    ours, theirs = f"{kind.__module__.split('.')[0]}/msg/{kind.__name__}", {peer.topic_type for peer in peers}
    if not peers:
        verb = "subscribes to" if publishing else "publishes"
        return f"nothing {verb} {name}; check that the driver runs, and the topic's name in the rig's file"
    if ours not in theirs:
        return f"{name} carries {', '.join(sorted(theirs))}, but the rig's file calls for {ours}"
    return f"{peers[0].node_name} is on {name}; check that it is active, and its names and QoS"
