"""teach.launch.py orbits an object, makes the model, and ends by itself."""

import shutil
import tempfile
import unittest
from pathlib import Path

import pytest
from launched import description

import nextview

launch_testing = pytest.importorskip("launch_testing")

NAME = "-1e3 'on' $(x)"


@pytest.mark.launch_test
def generate_test_description():
    model = Path(tempfile.mkdtemp(prefix="nextview-")) / "my shelf.nextview"
    steps = {"azimuth_step_deg": 45, "elevation_step_deg": 60}
    return description("teach", model=model, object=NAME, rig="loopback", loopback="true", **steps), {"model": model}


class WhileRunning(unittest.TestCase):
    def test_teaching_ends(self, proc_info):
        proc_info.assertWaitForStartup("teach", timeout=60)
        proc_info.assertWaitForShutdown("teach", timeout=300)


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_the_model_holds_the_object(self, proc_info, model):
        self.addCleanup(shutil.rmtree, model.parent)
        launch_testing.asserts.assertExitCodes(proc_info)
        taught = nextview.load(model)
        assert (taught.names, len(taught.gallery)) == ((NAME,), 8 * 3)
