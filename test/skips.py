"""A pytest plugin: in CI, a test may be skipped only for want of something that cannot be installed there."""

import os
from importlib.util import find_spec

import pytest

UNOBTAINABLE = (
    "the launch tools of a ROS 2 installation",
    "vision_msgs is not installed",
    "cv_bridge's compiled part",
    "the public data sets",
)
"""Words of the reasons that are allowed. The first three come only with ROS's own packages; the data is not ours."""


def require_ros():
    """For the tests of the nodes, which are never skipped: whoever has no ROS asks for test/unit."""
    if missing := [name for name in ("rclpy", "nextview_msgs") if not find_spec(name)]:
        raise pytest.UsageError(f"these tests need ROS 2, but {missing[0]} is missing: run `make test`")


@pytest.hookimpl(hookwrapper=True)
def pytest_make_collect_report():
    fail_if_skipped((yield).get_result())


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    fail_if_skipped((yield).get_result())


def fail_if_skipped(report):
    if os.environ.get("CI") and report.skipped and not hasattr(report, "wasxfail"):
        reason = report.longrepr[2]
        if not any(words in reason for words in UNOBTAINABLE):
            report.outcome, report.longrepr = "failed", f"CI must run this test (see test/skips.py). {reason}"
