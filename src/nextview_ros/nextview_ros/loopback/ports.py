"""The hardware's end of the joints' and the base's topics."""

import math
from collections.abc import Callable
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
from nextview.rigs.mock_hardware import SCAN_RANGE, SCAN_RAYS, BaseTwin, JointsTwin
from nextview_ros.loopback.options import Scene
from nextview_ros.messages import seconds

SCAN_EVERY = 3
"""Ticks between scans."""


class JointsPort:
    """The publisher of the joints' states."""

    def __init__(self, node: Node, rig: Rig, twin: JointsTwin, rng: np.random.Generator) -> None:
        self._twin, self._rng = twin, rng
        self._names = [joint.name for joint in rig.joints]
        self._states = [node.create_publisher(JointState, rig.joint_states_topic, 10) for _ in self._names]

    def publish(self, header: Header, scene: Scene) -> None:
        self._twin.stuck, self._twin.lag, positions = scene.stuck, scene.servo_lag, self._twin.read().tolist()
        if not scene.sends("joints"):
            return
        if not scene.untidy:
            self._states[0].publish(JointState(header=header, name=self._names, position=positions))
            return
        for index in self._rng.permutation(len(positions)):
            pairs = [("wheel", self._rng.normal()), (self._names[index], positions[index])]
            names, values = zip(*pairs[:: self._rng.choice([-1, 1])], strict=True)
            self._states[index].publish(JointState(header=header, name=names, position=values, velocity=[math.nan] * 2))


class BasePort:
    """A base with a laser scanner. `advance` brings the twin up to the present, and gives that time on its clock."""

    def __init__(self, node: Node, base: Base, twin: BaseTwin, advance: Callable[[], float]) -> None:
        self._base, self._twin, self._advance, self._ticks = base, twin, advance, 0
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
        now, stamp = self._advance(), seconds(message.header) if self._base.stamped else 0.0
        twist = message.twist if self._base.stamped else message
        self._twin.command(twist.linear.x, twist.angular.z, now - stamp if stamp else 0.0)
