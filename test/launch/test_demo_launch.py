"""demo.launch.py recognises the figure that it shows, records that, and ends by itself."""

import shutil
import tempfile
import unittest
from pathlib import Path

import pytest
from launched import description, executables

launch_testing = pytest.importorskip("launch_testing")


@pytest.mark.launch_test
def generate_test_description():
    folder = Path(tempfile.mkdtemp(prefix="nextview-"))
    return description("demo", object="lamp", picture=folder / "episode.png", bag=folder / "bag"), {"folder": folder}


class WhileRunning(unittest.TestCase):
    def test_the_answer_is_right(self, proc_output, proc_info):
        proc_output.assertWaitFor("That is right: it was lamp", timeout=900, stream="stdout")
        proc_info.assertWaitForShutdown("demo", timeout=60)


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_each_node_was_a_process_that_ended_well(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
        assert executables(proc_info) >= {"camera", "features", "fusion", "planner", "motion", "recorder"}

    def test_the_picture_and_the_bag_were_saved(self, folder):
        self.addCleanup(shutil.rmtree, folder)
        assert (folder / "episode.png").stat().st_size > 10_000
        assert sum(file.stat().st_size for file in (folder / "bag").glob("*.mcap")) > 50_000
