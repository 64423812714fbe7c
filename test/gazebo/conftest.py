"""These tests run the real Gazebo, headless, on this machine alone."""

import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

if find_spec("nextview_msgs") and find_spec("rclpy"):
    sys.path.append(str(Path(__file__).parents[1] / "graph"))
else:
    collect_ignore_glob = ["test_*.py"]


@pytest.fixture(scope="module")
def gazebo():
    """Skips without Gazebo; else gives the module a partition of its own."""
    from nextview.errors import InputError
    from nextview_gazebo.session import keep_gazebo_local
    from nextview_gazebo.world import bridge

    try:
        bridge()
    except InputError as error:
        pytest.skip(str(error))
    keep_gazebo_local()
