import logging
from pathlib import Path

import pytest

import nextview

logging.getLogger("nextview").propagate = True  # for caplog: importing ROS's launch turns it off in every new logger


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
