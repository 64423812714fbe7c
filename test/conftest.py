import logging
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import nextview

pytest_plugins = ["skips"]

logging.getLogger("nextview").propagate = True  # for caplog: importing ROS's launch turns it off in every new logger
settings.register_profile("repeatable", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
settings.load_profile("repeatable")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """One worker takes the tests with node processes in turn, which mostly wait, and the other the unit tests.

    Gazebo needs both cores, so it comes last.
    """
    items.sort(key=lambda item: "gazebo" in item.path.name)
    for item in items:
        item.add_marker(pytest.mark.xdist_group(item.path.stem if item.path.parent.name == "unit" else "ros"))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return folder


@pytest.fixture(scope="session")
def toy_model():
    """The four toy figures, with default features. Tests must leave it as it is."""
    from nextview.render import toy_views

    return nextview.teach(toy_views())
