"""These tests run real node processes on the real rclpy, on this machine alone."""

import os

import pytest
from skips import require_ros

require_ros()
from nextview_ros.launcher import keep_local  # noqa: E402

keep_local()
# The last two make each of some 200 processes start sooner.
os.environ.update(ROS_PYTHON_CHECK_FIELDS="1", OPENBLAS_NUM_THREADS="1", PYTHONDONTWRITEBYTECODE="")


@pytest.fixture
def graph():
    """An empty namespace with a client in it."""
    from harness import Graph

    with Graph() as graph:
        yield graph


@pytest.fixture(scope="session")
def model_file(toy_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toys.nextview"
    toy_model.save(path)
    return path
