"""A launch that is asked for RViz where there is none."""

import os
from pathlib import Path

import launched  # noqa: F401
import pytest

from nextview.errors import InputError
from nextview_ros.launching import COMMON, watchers


def test_one_line_says_what_to_install_before_any_node_starts(monkeypatch):
    others = [each for each in os.environ["AMENT_PREFIX_PATH"].split(":") if not Path(each, "share/rviz2").exists()]
    monkeypatch.setenv("AMENT_PREFIX_PATH", ":".join(others))
    with pytest.raises(InputError, match=r"apt install ros-\w+-rviz2"):
        watchers(dict.fromkeys(COMMON, "") | {"rviz": "true"})
