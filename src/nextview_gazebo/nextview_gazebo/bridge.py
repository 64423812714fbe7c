"""Reads ros_gz_bridge's YAML file."""

from pathlib import Path
from typing import NamedTuple

import yaml

from nextview.errors import InputError
from nextview.rigs.config import TOPIC
from nextview.rigs.sections import Section, read_yaml
from nextview_gazebo.conversions import TO_GAZEBO, TO_ROS

KEYS = ("topic_name", "ros_topic_name", "gz_topic_name", "ros_type_name", "gz_type_name", "direction")
TUNING = ("publisher_queue", "subscriber_queue", "lazy")
"""Keys that change only what the bridge costs, and that the relay passes over."""


class Topic(NamedTuple):
    ros_name: str
    gazebo_name: str
    types: tuple[str, str]
    """The ROS type, and Gazebo's."""
    to_ros: bool


def read_topics(path: Path) -> list[Topic]:
    entries = read_yaml(path)
    if not isinstance(entries, yaml.SequenceNode):
        raise InputError(f"{path} must be a list of topics, each beginning with `- `")
    return [_topic(Section(path, entry, KEYS + TUNING)) for entry in entries.value]


def _topic(entry: Section) -> Topic:
    given = [key for key in KEYS[:3] if key in entry]
    if not given or (len(given) > 1 and "topic_name" in given):
        raise entry.error("give either topic_name, or one or both of ros_topic_name and gz_topic_name")
    to_ros = entry.choice("direction", ["gz_to_ros", "ros_to_gz"]) == "gz_to_ros"
    types, known = (entry.text("ros_type_name"), entry.text("gz_type_name")), TO_ROS if to_ros else TO_GAZEBO
    if types not in known:
        choices = ", ".join(map(" with ".join, known))
        raise entry.error(f"in this direction the relay carries only {choices}; install ros_gz_bridge for more")
    if not TOPIC.fullmatch(entry.text(given[0])):
        raise entry.error(f"{entry.text(given[0])!r} is not a topic name", given[0])
    return Topic(entry.text(given[0]), entry.text(given[-1]), types, to_ros)
