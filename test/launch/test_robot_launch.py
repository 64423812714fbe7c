"""robot.launch.py serves goals in its namespace, reads a parameter file, and starts a dead node again."""

import os
import shutil
import signal
import tempfile
import unittest
from pathlib import Path

import pytest
from launched import description

import nextview
from nextview import render
from nextview_ros.client import Client, GoalFailed
from nextview_ros.share import config_path

launch_testing = pytest.importorskip("launch_testing")


@pytest.mark.launch_test
def generate_test_description():
    model = Path(tempfile.mkdtemp(prefix="nextview-")) / "toys.nextview"
    solids = {"plain": render.toy_figures()["plain"], "duck": render.toy_strangers()["duck"]}
    nextview.teach(render.orbit(solids, (0.4, 0.4))).save(model)
    arguments = {"namespace": "cell/one", "rig": "loopback", "loopback": "true", "params": config_path("nextview.yaml")}
    return description("robot", model=model, **arguments), {"model": model}


class WhileRunning(unittest.TestCase):
    def test_goals_work_before_and_after_a_node_dies(self, proc_info, proc_output):
        with Client("cell/one", connect_timeout=120, peer_timeout=20) as client:
            estimate = client.recognize()
            assert (estimate.outcome, estimate.name) == ("recognized", "plain")
            (fusion,) = (each for each in proc_info.processes() if each.name.startswith("fusion"))
            pid = fusion.process_details["pid"]
            with pytest.raises(GoalFailed, match="fusion"):  # So high a confidence takes several views.
                client.recognize(lambda seen: seen.step or os.kill(pid, signal.SIGKILL), confidence=0.999999)
            assert client.recognize().name == "plain"


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_all_ended_well(self, proc_info, model):
        self.addCleanup(shutil.rmtree, model.parent)
        launch_testing.asserts.assertExitCodes(proc_info)
