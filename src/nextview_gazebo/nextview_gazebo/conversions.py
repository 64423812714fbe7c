"""Gazebo's messages as ROS messages, and back, for the types that the robots use."""

from typing import Any

from builtin_interfaces.msg import Time
from nav_msgs.msg import Odometry
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Header

from nextview_ros.messages import fill


def _header(message: Any) -> Header:
    stamp = message.header.stamp
    return Header(stamp=Time(sec=stamp.sec, nanosec=stamp.nsec), frame_id=_entry(message, "frame_id"))


def _entry(message: Any, key: str) -> str:
    return next((entry.value[0] for entry in message.header.data if entry.key == key), "")


def _copy(source: Any, target: Any, fields: str = "xyz") -> None:
    for field in fields:
        setattr(target, field, getattr(source, field))


def _copy_twist(source: Any, target: Any) -> None:
    _copy(source.linear, target.linear)
    _copy(source.angular, target.angular)


def _clock(message: Any) -> Clock:
    return Clock(clock=Time(sec=message.sim.sec, nanosec=message.sim.nsec))


def _image(message: Any) -> Image:
    """The robots' cameras give 8-bit RGB."""
    size = {"width": message.width, "height": message.height, "step": message.step}
    return fill(Image(), size, header=_header(message), encoding="rgb8", data=memoryview(message.data))


def _joint_state(message: Any) -> JointState:
    return JointState(
        header=_header(message),
        name=[joint.name for joint in message.joint],
        position=[joint.axis1.position for joint in message.joint],
        velocity=[joint.axis1.velocity for joint in message.joint],
    )


def _odometry(message: Any) -> Odometry:
    odometry = Odometry(header=_header(message), child_frame_id=_entry(message, "child_frame_id"))
    _copy(message.pose.position, odometry.pose.pose.position)
    _copy(message.pose.orientation, odometry.pose.pose.orientation, "xyzw")
    _copy_twist(message.twist, odometry.twist.twist)
    return odometry


def _fill_trajectory(trajectory: Any, message: Any) -> None:
    message.joint_names.extend(trajectory.joint_names)
    for point in trajectory.points:
        due = {"sec": point.time_from_start.sec, "nsec": point.time_from_start.nanosec}
        message.points.add(positions=point.positions, velocities=point.velocities, time_from_start=due)


TO_ROS = {
    ("rosgraph_msgs/msg/Clock", "gz.msgs.Clock"): _clock,
    ("sensor_msgs/msg/Image", "gz.msgs.Image"): _image,
    ("sensor_msgs/msg/JointState", "gz.msgs.Model"): _joint_state,
    ("nav_msgs/msg/Odometry", "gz.msgs.Odometry"): _odometry,
}
"""Each returns the ROS message."""
TO_GAZEBO = {
    ("trajectory_msgs/msg/JointTrajectory", "gz.msgs.JointTrajectory"): _fill_trajectory,
    ("geometry_msgs/msg/Twist", "gz.msgs.Twist"): _copy_twist,
}
"""Each fills the empty Gazebo message that it is given."""
