"""These tests run the real Gazebo, headless, on this machine alone."""

import sys
from pathlib import Path

import pytest
from skips import require_ros

require_ros()
sys.path.append(str(Path(__file__).parents[1] / "graph"))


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
