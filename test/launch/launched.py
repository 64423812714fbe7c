"""What the launch tests share. Importing it skips the test where the launch tools are missing."""

import pytest

pytest.importorskip("launch_ros", reason="needs the launch tools of a ROS 2 installation")

from ament_index_python import get_package_share_path
from launch import LaunchDescription
from launch.actions import IncludeLaunchDescription
from launch_testing.actions import ReadyToTest

from nextview_ros.launcher import keep_local


def description(name, **arguments):
    """A test description that runs one of our launch files, on this machine alone."""
    keep_local()
    path = get_package_share_path("nextview_bringup") / "launch" / f"{name}.launch.py"
    patience = {"sigterm_timeout": 30}  # A busy machine may be slow to end the nodes.
    given = [(key, str(value)) for key, value in (arguments | patience).items()]
    return LaunchDescription([ReadyToTest(), IncludeLaunchDescription(str(path), launch_arguments=given)])


def executables(proc_info):
    return {name.rpartition("-")[0] for name in proc_info.process_names()}
