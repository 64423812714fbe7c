"""replay.launch.py plays a bag through the live nodes, records that too, and ends by itself."""

import shutil
import sys
import tempfile
import unittest
from pathlib import Path

import pytest
from launched import description, executables

sys.path.append(str(Path(__file__).parents[1] / "unit"))

from bagging import FIGURES, NAMES, episode_events, record

import nextview
from nextview.io.bags.episodes import read_episodes
from nextview.io.bags.hints import BagHints
from nextview.io.bags.reader import Bag
from nextview.render import orbit

launch_testing = pytest.importorskip("launch_testing")


@pytest.mark.launch_test
def generate_test_description():
    folder = Path(tempfile.mkdtemp(prefix="nextview-"))
    model = nextview.teach(orbit({name: FIGURES[name] for name in NAMES[:2]}, (0.5, 0.5)))
    model.save(folder / "toys.nextview")
    record(folder / "1e3", episode_events(model, NAMES[1], 0))
    arguments = {"model": folder / "toys.nextview", "bag": folder / "1e3", "record_to": folder / "again"}
    return description("replay", **arguments), {"folder": folder, "model": model}


class WhileRunning(unittest.TestCase):
    def test_the_beliefs_are_the_recorded_ones(self, proc_output):
        proc_output.assertWaitFor("the beliefs are the recorded ones", timeout=120, stream="stdout")


@launch_testing.post_shutdown_test()
class Afterwards(unittest.TestCase):
    def test_all_ended_well_and_none_could_move(self, proc_info):
        launch_testing.asserts.assertExitCodes(proc_info)
        assert executables(proc_info) == {"player", "features", "fusion", "display", "recorder"}

    def test_the_replay_was_recorded(self, folder, model):
        self.addCleanup(shutil.rmtree, folder)
        with Bag(folder / "again") as bag:
            (episode,) = read_episodes(bag, model, BagHints(), {})
            assert bag.remarks == []
        assert (episode.truth, episode.result.views) == (NAMES[1], len(episode.looks))
        assert all(look.recorded is not None for look in episode.looks)
