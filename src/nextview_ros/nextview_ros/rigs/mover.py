"""Both ends of the conversation with an external mover. An answer repeats its request's header."""

from collections.abc import Callable

from geometry_msgs.msg import Point, Pose, PoseStamped, Quaternion
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.time import Time
from std_msgs.msg import Empty, Header

from nextview.geometry import Array
from nextview.rigs.config import Mover, Rig
from nextview.rigs.driver import Command, RigError
from nextview.rigs.external import GOAL_TOPIC, LOCATE_TOPIC, POSE_TOPIC, STOP_TOPIC, ExternalDriver
from nextview_ros.rigs.link import Feed, Link

Place = tuple[float, float, float]


def pose_message(header: Header, pose: tuple[Array, Array]) -> PoseStamped:
    """The message for a position and a quaternion."""
    position, turn = (dict(zip("xyzw", part.tolist(), strict=False)) for part in pose)
    return PoseStamped(header=header, pose=Pose(position=Point(**position), orientation=Quaternion(**turn)))


def place_of(point: Point) -> Place:
    """A point's coordinates."""
    return point.x, point.y, point.z


class MoverLink(Link):
    """Our end. Each request has a stamp of its own, so a late answer to an earlier one is ignored."""

    def __init__(self, node: Node, rig: Rig, mover: Mover) -> None:
        answers = Feed(POSE_TOPIC, PoseStamped, QoSProfile(depth=10), self._hear)
        super().__init__(node, rig, GOAL_TOPIC, PoseStamped, [answers])
        self.frame, self._asked, self._locating = mover.frame, Header(), False
        self._locate = node.create_publisher(Header, LOCATE_TOPIC, 10)
        self._stop = node.create_publisher(Empty, STOP_TOPIC, 10)

    def send(self, command: Command) -> None:
        if command.goal or (command.locate and not self._locating):
            stamp = max(self.node.get_clock().now().nanoseconds, Time.from_msg(self._asked.stamp).nanoseconds + 1)
            self._asked = Header(stamp=Time(nanoseconds=stamp).to_msg(), frame_id=self.frame)
        self._locating = command.locate
        if command.goal:
            self.publisher.publish(pose_message(self._asked, command.goal))
        elif command.locate:
            self._locate.publish(self._asked)
        elif command.stop:
            self._stop.publish(Empty())

    def _hear(self, driver: ExternalDriver, now: float, answer: PoseStamped) -> None:
        if self._asked.frame_id and answer.header.stamp == self._asked.stamp:
            if answer.header.frame_id != self.frame:
                raise RigError(f"{POSE_TOPIC} is in {answer.header.frame_id!r}, but the rig's frame is {self.frame!r}")
            driver.hear_pose(place_of(answer.pose.position))


class MoverPort:
    """The mover's end. `pose` gives the camera's pose; `go` and `stop` are called on request."""

    def __init__(
        self, node: Node, pose: Callable[[], tuple[Array, Array]], go: Callable[[Place], None], stop: Callable[[], None]
    ) -> None:
        self._pose, self._go, self._stop = pose, go, stop
        self._goal: Header | None = None
        self._answers = node.create_publisher(PoseStamped, POSE_TOPIC, 10)
        node.create_subscription(Header, LOCATE_TOPIC, self._answer, 1)
        node.create_subscription(Empty, STOP_TOPIC, self._on_stop, 10)
        node.create_subscription(PoseStamped, GOAL_TOPIC, self._on_goal, 10)

    def arrived(self) -> None:
        """Answer the open goal, if there is one."""
        if self._goal is not None:
            self._answer(self._goal)
        self._goal = None

    def _answer(self, header: Header) -> None:
        self._answers.publish(pose_message(header, self._pose()))

    def _on_goal(self, goal: PoseStamped) -> None:
        self._goal = goal.header
        self._go(place_of(goal.pose.position))

    def _on_stop(self, _: Empty) -> None:
        self._goal = None
        self._stop()
