"""The hardware's end of the joints' and the base's topics."""

import math
from typing import Any

import numpy as np
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState, LaserScan
from std_msgs.msg import Header

from nextview.geometry import TURN
from nextview.rigs.config import Base, Rig
from nextview.rigs.twins import SCAN_RANGE, SCAN_RAYS, BaseTwin, JointsTwin
from nextview_ros.loopback.options import Scene
from nextview_ros.rigs.joints import COMMAND_TYPES

SCAN_EVERY = 3
"""Ticks between scans."""


class JointsPort:
    """A controller. As real ones do, it rejects a command that lacks a joint, and reads arrays by index."""

    def __init__(self, node: Node, rig: Rig, twin: JointsTwin, rng: np.random.Generator) -> None:
        self._node, self._command, self._twin, self._rng = node, rig.command, twin, rng
        self._names = [joint.name for joint in rig.joints]
        self._states = [node.create_publisher(JointState, rig.joint_states_topic, 10) for _ in self._names]
        node.create_subscription(COMMAND_TYPES[rig.command], rig.command_topic, self._obey, 1)

    def publish(self, header: Header, scene: Scene) -> None:
        self._twin.stuck, positions = scene.stuck, self._twin.read().tolist()
        if not scene.sends("joints"):
            return
        if not scene.untidy:
            self._states[0].publish(JointState(header=header, name=self._names, position=positions))
            return
        for index in self._rng.permutation(len(positions)):
            pairs = [("wheel", self._rng.normal()), (self._names[index], positions[index])]
            names, values = zip(*pairs[:: self._rng.choice([-1, 1])], strict=True)
            self._states[index].publish(JointState(header=header, name=names, position=values, velocity=[math.nan] * 2))

    def _obey(self, message: Any) -> None:
        if self._command != "trajectory":
            positions = list(message.data if self._command == "array" else message.position)
        elif sorted(message.joint_names) == sorted(self._names) and message.points:
            by_name = dict(zip(message.joint_names, message.points[-1].positions, strict=False))
            positions = [by_name[name] for name in self._names if name in by_name]
        else:
            positions = []
        if len(positions) == len(self._names):
            self._twin.command(positions)
        else:
            self._node.get_logger().error(f"rejected a command that does not give all of {', '.join(self._names)}")


class BasePort:
    """A base with a laser scanner."""

    def __init__(self, node: Node, base: Base, twin: BaseTwin) -> None:
        self._base, self._twin, self._ticks = base, twin, 0
        self._odometry = node.create_publisher(Odometry, base.odometry_topic, 10)
        self._scans = base.scan_topic and node.create_publisher(LaserScan, base.scan_topic, qos_profile_sensor_data)
        node.create_subscription(TwistStamped if base.stamped else Twist, base.velocity_topic, self._obey, 1)

    def publish(self, header: Header, scene: Scene) -> None:
        self._twin.slip, self._ticks = scene.slip, self._ticks + 1
        self._twin.place_posts(scene.obstacles or (), self._base.radius[1])
        if scene.sends("odometry"):
            odometry = Odometry(header=Header(stamp=header.stamp, frame_id="odom"), child_frame_id="base_link")
            pose, twist = odometry.pose.pose, odometry.twist.twist
            pose.position.x, pose.position.y, yaw = self._twin.pose
            pose.orientation.z, pose.orientation.w = math.sin(yaw / 2), math.cos(yaw / 2)
            twist.linear.x, twist.angular.z = self._twin.velocity.tolist()
            self._odometry.publish(odometry)
        if self._scans and scene.sends("scan") and self._ticks % SCAN_EVERY == 0:
            step, ranges = TURN / SCAN_RAYS, self._twin.scan(self._base.scanner).tolist()
            scan = LaserScan(header=header, angle_min=-math.pi, angle_max=math.pi - step, angle_increment=step)
            scan.ranges, (scan.range_min, scan.range_max) = ranges, SCAN_RANGE
            self._scans.publish(scan)

    def _obey(self, message: Any) -> None:
        twist = message.twist if self._base.stamped else message
        self._twin.command(twist.linear.x, twist.angular.z)
