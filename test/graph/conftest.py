"""These tests run real node processes on the real rclpy, on this machine alone."""

import os
from importlib.util import find_spec

import pytest

if find_spec("nextview_msgs") and find_spec("rclpy"):
    from nextview_ros.launcher import keep_local

    keep_local()
    # The last two make each of some 200 processes start sooner.
    os.environ.update(ROS_PYTHON_CHECK_FIELDS="1", OPENBLAS_NUM_THREADS="1", PYTHONDONTWRITEBYTECODE="")
else:
    collect_ignore_glob = ["test_*.py"]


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
