"""Carries the topics of a ros_gz_bridge file, where that bridge is not installed. It needs Gazebo Ionic's bindings."""

# First, since these need a C++ runtime at least as new as the one that anything else would load.
from gz.transport14 import Node as GazeboNode  # isort: skip

import importlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rclpy.node import Node
from rclpy.publisher import Publisher

from nextview.settings import setting
from nextview_gazebo.bridge import Topic, read_topics
from nextview_gazebo.conversions import TO_GAZEBO, TO_ROS
from nextview_ros.parameters import Parameters
from nextview_ros.process import run

DEPTH = 10
PERIOD = 0.08
"""Simulated seconds for each message that is passed on. Gazebo sends its clock and joints at every step of the physics,
and merely receiving so many would cost the nodes more than the simulation itself."""


@dataclass(frozen=True)
class Options:
    config_file: str = setting("bridge.yaml", "The topics, in ros_gz_bridge's format")


class Relay(Node):
    PARAMETERS = (Options,)

    def __init__(self) -> None:
        super().__init__("relay")
        self._topics = read_topics(Path(Parameters(self, Options).value.config_file))
        self._gazebo = GazeboNode()
        for topic in self._topics:
            (self._to_ros if topic.to_ros else self._to_gazebo)(topic, *_classes(*topic.types))

    def close(self) -> None:
        for topic in self._topics:
            self._gazebo.unsubscribe(topic.gazebo_name)

    def _to_ros(self, topic: Topic, ros_type: type, gazebo_type: type) -> None:
        publisher: Publisher = self.create_publisher(ros_type, topic.ros_name, DEPTH)
        last = -1

        def forward(message: Any) -> None:
            nonlocal last
            stamp = getattr(message, "sim", message.header.stamp)
            period = (stamp.sec * 10**9 + stamp.nsec) // round(PERIOD * 1e9)
            if period != last:
                last = period
                publisher.publish(TO_ROS[topic.types](message))

        self._gazebo.subscribe(gazebo_type, topic.gazebo_name, forward)

    def _to_gazebo(self, topic: Topic, ros_type: type, gazebo_type: type) -> None:
        publisher = self._gazebo.advertise(topic.gazebo_name, gazebo_type)

        def forward(message: Any) -> None:
            TO_GAZEBO[topic.types](message, filled := gazebo_type())
            publisher.publish(filled)

        self.create_subscription(ros_type, topic.ros_name, forward, DEPTH)


def _classes(ros_type: str, gazebo_type: str) -> tuple[type, type]:
    """The classes named as in `sensor_msgs/msg/JointState` and `gz.msgs.JointTrajectory`."""
    package, _, ros_name = ros_type.split("/")
    gazebo_name = gazebo_type.removeprefix("gz.msgs.")
    snake_case = re.sub(r"\B(?=[A-Z])", "_", gazebo_name).lower()
    ros, gazebo = map(importlib.import_module, (f"{package}.msg", f"gz.msgs11.{snake_case}_pb2"))
    return getattr(ros, ros_name), getattr(gazebo, gazebo_name)


def main() -> int:
    return run(Relay)
