"""The base's command timeout. Gazebo's DiffDrive has none, and would drive on for ever if the motion node died."""

from geometry_msgs.msg import Twist
from nav_msgs.msg import Odometry
from rclpy.node import Node

from nextview_ros.messages import seconds

TIMEOUT = 0.4
"""Simulated seconds for which a velocity command holds."""
STILL = 1e-3


class Watchdog(Node):
    """Tells a base that moves with no fresh command to stop. Its clock is the odometry's stamp."""

    def __init__(self) -> None:
        super().__init__("watchdog")
        self._fresh, self._commanded = False, 0.0
        self._velocity = self.create_publisher(Twist, "cmd_vel", 1)
        self.create_subscription(Twist, "cmd_vel", self._on_command, 1, raw=True)
        self.create_subscription(Odometry, "odom", self._on_odometry, 1)

    def _on_command(self, _: bytes) -> None:
        self._fresh = True

    def _on_odometry(self, odometry: Odometry) -> None:
        now, twist = seconds(odometry.header), odometry.twist.twist
        if self._fresh:
            self._fresh, self._commanded = False, now
        if abs(now - self._commanded) > TIMEOUT and max(abs(twist.linear.x), abs(twist.angular.z)) > STILL:
            self._velocity.publish(Twist())
