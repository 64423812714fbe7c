"""Both ends of the conversation with an external mover. An answer repeats its request's header.

A goal is a PoseArray of one pose, and a stop is an empty one. They share a topic, so that neither overtakes the other.
"""

from collections.abc import Callable

from geometry_msgs.msg import Point, Pose, PoseArray, PoseStamped, Quaternion
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.time import Time
from std_msgs.msg import Header

from nextview.geometry import Array
from nextview.rigs.config import Mover, Rig
from nextview.rigs.driver import Command, RigError
from nextview.rigs.external import GOAL_TOPIC, POSE_TOPIC, ExternalDriver
from nextview_ros.rigs.link import Feed, Link

Place = tuple[float, float, float]


def pose_message(pose: tuple[Array, Array]) -> Pose:
    """The message for a position and a quaternion."""
    position, turn = (dict(zip("xyzw", part.tolist(), strict=False)) for part in pose)
    return Pose(position=Point(**position), orientation=Quaternion(**turn))


def place_of(point: Point) -> Place:
    """A point's coordinates."""
    return point.x, point.y, point.z


class MoverLink(Link):
    """Our end. Each request has a stamp of its own, so a late answer to an earlier one is ignored."""

    def __init__(self, node: Node, rig: Rig, mover: Mover) -> None:
        answers = Feed(POSE_TOPIC, PoseStamped, QoSProfile(depth=10), self._hear)
        super().__init__(node, rig, GOAL_TOPIC, PoseArray, [answers])
        self.frame, self._asked = mover.frame, Header()
        self._stopping = False
        """Whether a stop awaits its answer."""

    def check(self) -> None:
        """The node that answers must take its goals reliably, or a goal could reach it and the stop be lost."""
        super().check()
        answering = self.node.get_publishers_info_by_topic(self.node.resolve_topic_name(POSE_TOPIC))
        movers = {(each.node_namespace, each.node_name) for each in answering}
        listeners = self.node.get_subscriptions_info_by_topic(self.publisher.topic_name)
        takers = [each for each in listeners if (each.node_namespace, each.node_name) in movers] or listeners
        if not any(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in takers):
            raise RigError(f"the mover could miss a stop: it must subscribe reliably to {self.publisher.topic_name}")

    def begin(self) -> None:
        self._stopping = False

    def send(self, command: Command) -> None:
        if command.goal or (command.stop and not self._stopping):  # A stop that is repeated is still one request.
            stamp = max(self.node.get_clock().now().nanoseconds, Time.from_msg(self._asked.stamp).nanoseconds + 1)
            self._asked = Header(stamp=Time(nanoseconds=stamp).to_msg(), frame_id=self.frame)
        self._stopping = command.stop
        if command.goal or command.stop:
            poses = [pose_message(command.goal)] if command.goal else []
            self.publisher.publish(PoseArray(header=self._asked, poses=poses))

    def _hear(self, driver: ExternalDriver, now: float, answer: PoseStamped) -> None:
        if self._asked.frame_id and answer.header.stamp == self._asked.stamp:
            if answer.header.frame_id != self.frame:
                raise RigError(f"{POSE_TOPIC} is in {answer.header.frame_id!r}, but the rig's frame is {self.frame!r}")
            self._stopping = False
            driver.hear_pose(place_of(answer.pose.position))


class MoverPort:
    """The mover's end. `pose` gives the camera's pose; `go` takes a goal, and `stop` must drop it at once."""

    def __init__(
        self, node: Node, pose: Callable[[], tuple[Array, Array]], go: Callable[[Place], None], stop: Callable[[], None]
    ) -> None:
        self._pose, self._go, self._stop = pose, go, stop
        self._request: Header | None = None
        self._answers = node.create_publisher(PoseStamped, POSE_TOPIC, 10)
        node.create_subscription(PoseArray, GOAL_TOPIC, self._on_request, 10)

    def arrived(self) -> None:
        """Answer the open request, if there is one."""
        if self._request is not None:
            self._answers.publish(PoseStamped(header=self._request, pose=pose_message(self._pose())))
        self._request = None

    def _on_request(self, request: PoseArray) -> None:
        busy, self._request = self._request is not None, request.header
        if request.poses:
            self._go(place_of(request.poses[0].position))
            return
        if busy:
            self._stop()
        self.arrived()
