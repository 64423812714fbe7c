"""Every process of a simulated launch is in the sandbox, and those of a real one keep the user's settings."""

import os

import launched  # noqa: F401
import pytest
from ament_index_python import get_package_share_path
from launch import LaunchContext
from launch.launch_description_sources import get_launch_description_from_python_launch_file
from launch.utilities import perform_substitutions
from launch_ros.actions import Node

from nextview.errors import InputError
from nextview_gazebo.world import bridge
from nextview_ros.transport import profile_variable

ROBOT = {"rig": "base", "model": "none.nextview", "object": "mug", "record": "true"}


def environments(name, **arguments):
    """That of each process which a launch file would start; None where it is the launch's own. None is started."""
    context, path = LaunchContext(), get_package_share_path("nextview_bringup") / "launch" / f"{name}.launch.py"
    context.launch_configurations.update(arguments)
    entities = get_launch_description_from_python_launch_file(str(path)).entities
    nodes = [each for entity in entities for each in entity.visit(context) or () if isinstance(each, Node)]
    assert len(nodes) >= 5
    return [
        node.env and dict([perform_substitutions(context, each) for each in pair] for pair in node.env)
        for node in nodes
    ]


@pytest.mark.parametrize("name", ["demo", "gazebo", "robot", "teach"])
def test_a_simulated_launch_leaves_the_users_network(name, monkeypatch):
    try:
        name == "gazebo" and bridge()
    except InputError as error:
        pytest.skip(str(error))
    monkeypatch.setenv("ROS_DISCOVERY_SERVER", "127.0.0.1:11811")
    monkeypatch.setenv(profile_variable(), "mine.xml")
    for environment in environments(name, **ROBOT, loopback="true"):
        assert environment[profile_variable()].endswith("sandbox.xml") and "ROS_DISCOVERY_SERVER" not in environment
    assert os.environ[profile_variable()] == "mine.xml", "a parent launch keeps its own"


def test_a_launch_for_a_real_robot_does_not():
    assert not any(environments("robot", **ROBOT))
