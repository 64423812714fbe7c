"""Joints: JointState in, and one of three kinds of command out."""

from rclpy.duration import Duration
from rclpy.node import Node
from sensor_msgs.msg import JointState
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory, JointTrajectoryPoint

from nextview.rigs.config import Rig
from nextview.rigs.driver import Command
from nextview.rigs.jointed import JointedDriver
from nextview_ros.rigs.link import Feed, Link, sensed

COMMAND_TYPES = {"trajectory": JointTrajectory, "array": Float64MultiArray, "joint_state": JointState}
HORIZON = Duration(seconds=0.1).to_msg()
"""A trajectory's length: a little over two ticks, so that the next one comes before it ends."""


class JointLink(Link):
    """Every command names all the joints, in the rig's order."""

    def __init__(self, node: Node, rig: Rig) -> None:
        states = Feed(rig.joint_states_topic, JointState, sensed(depth=10), self._hear)
        super().__init__(node, rig, rig.command_topic, COMMAND_TYPES[rig.command], [states])

    def send(self, command: Command) -> None:
        if command.joints is None:
            return
        names, positions = [joint.name for joint in self.rig.joints], command.joints.tolist()
        if self.rig.command == "trajectory":  # with no stamp it starts on arrival, whatever the controller's clock says
            point = JointTrajectoryPoint(positions=positions, time_from_start=HORIZON)
            self.publisher.publish(JointTrajectory(joint_names=names, points=[point]))
        elif self.rig.command == "array":
            self.publisher.publish(Float64MultiArray(data=positions))
        else:
            speeds = [joint.speed for joint in self.rig.joints]
            self.publisher.publish(JointState(name=names, position=positions, velocity=speeds))

    def _hear(self, driver: JointedDriver, now: float, states: JointState) -> None:
        driver.readings.hear(now, states.name, states.position)
