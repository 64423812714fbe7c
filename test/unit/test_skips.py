"""A green run means that the tests ran."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
FORMS = {
    "in a test": "def test_it(): pytest.skip({reason!r})",
    "by a mark": "@pytest.mark.skipif(True, reason={reason!r})\ndef test_it(): pass",
    "of a module": "pytest.importorskip('no_such_module', reason={reason!r})",
}


def run_pytest(*words, ci="", hidden=()):
    program = f"import sys, pytest; sys.modules.update(dict.fromkeys({hidden})); sys.exit(pytest.main())"
    environment = os.environ | {"CI": ci, "PYTHONPATH": f"{TESTS}:{os.environ.get('PYTHONPATH', '')}"}
    command = [sys.executable, "-c", program, "-p", "no:cacheprovider", *map(str, words)]
    return subprocess.run(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


@pytest.mark.parametrize("form", FORMS)
def test_only_a_listed_skip_passes_in_ci(tmp_path, form):
    (tmp_path / "test_other.py").write_text("def test_other(): pass")
    browser, data = "Chromium is not installed", "the public data sets are not in ../shared/data"
    for ci, reason, passes in ("true", browser, False), ("true", data, True), ("", browser, True):
        (tmp_path / "test_it.py").write_text("import pytest\n" + FORMS[form].format(reason=reason))
        done = run_pytest("-q", "-p", "skips", tmp_path, ci=ci)
        assert (done.returncode == 0, "CI must run this test" not in done.stdout) == (passes, passes), done.stdout


@pytest.mark.parametrize("folder", ["graph", "gazebo"])
def test_without_rclpy_the_tests_of_the_nodes_do_not_vanish(folder):
    done = run_pytest("--collect-only", "-q", TESTS / "unit" / "test_wire.py", TESTS / folder, hidden=["rclpy"])
    assert done.returncode != 0 and "need ROS 2" in done.stdout, done.stdout
