"""A mobile base: Odometry and LaserScan in, Twist or TwistStamped out."""

from geometry_msgs.msg import Twist, TwistStamped, Vector3
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import LaserScan
from std_msgs.msg import Header

from nextview.rigs.config import Base, Rig
from nextview.rigs.driver import Command
from nextview.rigs.mobile import MobileDriver
from nextview.rigs.poses import Pose2D, yaw_of
from nextview.rigs.scans import Scan
from nextview_ros.rigs.link import Feed, Link, sensed


class BaseLink(Link):
    """Nothing is published between moves, so a multiplexer hands the base back to others.

    A stamp is left zero, which a base's controller replaces with its own time. It ages a command by the stamp, so ours
    would have it ignore every command, or drive on past its timeout, unless the two clocks agreed.
    """

    def __init__(self, node: Node, rig: Rig, base: Base) -> None:
        feeds = [Feed(base.odometry_topic, Odometry, sensed(), self._hear_odometry)]
        if base.scan_topic:
            feeds.append(Feed(base.scan_topic, LaserScan, sensed(), self._hear_scan))
        super().__init__(node, rig, base.velocity_topic, TwistStamped if base.stamped else Twist, feeds)
        self._stamped, self._own_frame = base.stamped, ""

    def send(self, command: Command) -> None:
        if command.velocity is not None:
            twist = Twist(linear=Vector3(x=command.velocity[0]), angular=Vector3(z=command.velocity[1]))
            header = Header(frame_id=self._own_frame)
            self.publisher.publish(TwistStamped(header=header, twist=twist) if self._stamped else twist)

    def _hear_odometry(self, driver: MobileDriver, now: float, odometry: Odometry) -> None:
        self.frame, self._own_frame = odometry.header.frame_id, odometry.child_frame_id
        place, turn = odometry.pose.pose.position, odometry.pose.pose.orientation
        driver.hear_odometry(now, Pose2D(place.x, place.y, yaw_of((turn.x, turn.y, turn.z, turn.w))))

    def _hear_scan(self, driver: MobileDriver, now: float, scan: LaserScan) -> None:
        rays = Scan.read(scan.ranges, scan.angle_min, scan.angle_increment, scan.range_min, scan.range_max)
        driver.hear_scan(now, rays)
