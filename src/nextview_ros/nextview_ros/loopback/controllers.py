"""Mock joint controllers, which take and reject commands by the rules of the real ones in ROS 2 Jazzy."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from rclpy.duration import Duration
from rclpy.node import Node
from trajectory_msgs.msg import JointTrajectory

from nextview.rigs.config import Rig
from nextview.rigs.joints import Controller
from nextview.rigs.mock_hardware import JointsTwin
from nextview_ros.messages import seconds
from nextview_ros.rigs.joints import COMMAND_TYPES


class MockController(Node):
    """A node of its own with a `joints` parameter, as under ros2_control, that `owner` spins.

    `advance` brings the twin up to the present, and gives that time in seconds on the hardware's clock.
    """

    def __init__(
        self, owner: Node, rig: Rig, controller: Controller, twin: JointsTwin, advance: Callable[[], float]
    ) -> None:
        self._kind, self._indices = controller.kind, rig.controllers[controller]
        self._names, self._twin, self._advance = [rig.joints[index].name for index in self._indices], twin, advance
        name = f"{owner.get_name()}_controller_{self._indices[0]}"
        super().__init__(name, namespace=owner.get_namespace(), use_global_arguments=False)
        self.declare_parameter("joints", self._names)
        self.create_subscription(COMMAND_TYPES[self._kind], owner.resolve_topic_name(controller.topic), self._obey, 1)

    def _obey(self, message: Any) -> None:
        now = self._advance()
        if objection := self._follow(message, now) if self._kind == "trajectory" else self._forward(message):
            self.get_logger().error(f"rejected a command that {objection}", throttle_duration_sec=1)

    def _forward(self, message: Any) -> str:
        """Obey an array or a JointState, both by index; or say why not."""
        positions, speeds = (message.data, ()) if self._kind == "array" else (message.position, message.velocity)
        if len(positions) != len(self._names) or len(speeds) not in (0, len(positions)):
            return f"does not give just {', '.join(self._names)}"
        self._twin.command(self._indices, positions, speeds)
        return ""

    def _follow(self, trajectory: JointTrajectory, now: float) -> str:
        """Obey a trajectory, or say why not. Only its positions are followed, on straight lines."""
        names, points = trajectory.joint_names, trajectory.points
        if sorted(names) != sorted(self._names) or {len(point.positions) for point in points} != {len(names)}:
            return f"does not give just {', '.join(self._names)}"
        delay = stamp - now if (stamp := seconds(trajectory.header)) else 0.0
        times = [delay + Duration.from_msg(point.time_from_start).nanoseconds / 1e9 for point in points]
        if times[-1] < 0:
            return "ends in the past"
        if any(later <= earlier for earlier, later in pairwise(times)):
            return "has times that do not rise"
        if any(points[-1].velocities):
            return "does not end at rest"
        indices = [self._indices[self._names.index(name)] for name in names]
        self._twin.follow(indices, times, [point.positions for point in points])
        return ""
