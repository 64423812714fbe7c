"""Joints: JointState in, and one of three kinds of command out."""

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from nextview.rigs.config import Rig
from nextview.rigs.driver import Command
from nextview.rigs.jointed import JointedDriver
from nextview.rigs.joints import Controller
from nextview_ros.rigs.controllers import ControllerCheck
from nextview_ros.rigs.link import Feed, Link, sensed

COMMAND_TYPES = {"trajectory": JointTrajectory, "array": Float64MultiArray, "joint_state": JointState}


def joint_links(node: Node, rig: Rig) -> list["JointLink"]:
    """A link for each controller. The first also listens for the states of all the joints."""
    states = Feed(rig.joint_states_topic, JointState, sensed(depth=10), _hear)
    return [JointLink(node, rig, each, [] if number else [states]) for number, each in enumerate(rig.controllers)]


def _hear(driver: JointedDriver, now: float, states: JointState) -> None:
    driver.readings.hear(now, states.name, states.position)


class JointLink(Link):
    """Every command gives all of one controller's joints, in the rig's order."""

    def __init__(self, node: Node, rig: Rig, controller: Controller, feeds: list[Feed]) -> None:
        super().__init__(node, rig, controller.topic, COMMAND_TYPES[controller.kind], feeds)
        self._kind, self._indices = controller.kind, rig.controllers[controller]
        self._names = [rig.joints[index].name for index in self._indices]
        self.peer = ControllerCheck(node, self.publisher.topic_name, controller.kind, self._names, rig.timeout / 2)

    def check(self) -> None:
        super().check()
        self.peer.check()

    def send(self, command: Command) -> None:
        if command.joints is None:
            return
        start, end = (each[self._indices].tolist() for each in command.joints[:2])
        if self._kind == "trajectory":
            # With no stamp it starts on arrival, whatever the controller's clock says. With no point at time 0, the
            # controller would start from the measured position, and so take a lagging joint's reference back each tick.
            due = Duration(nanoseconds=max(round(1e9 * command.joints.duration), 1)).to_msg()  # Times must rise.
            points = [JointTrajectoryPoint(positions=start), JointTrajectoryPoint(positions=end, time_from_start=due)]
            self.publisher.publish(JointTrajectory(joint_names=self._names, points=points))
        elif self._kind == "array":
            self.publisher.publish(Float64MultiArray(data=end))
        else:
            speeds = [self.rig.joints[index].speed for index in self._indices]
            self.publisher.publish(JointState(name=self._names, position=end, velocity=speeds))
