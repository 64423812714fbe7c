"""Teaching on the rig, with one running graph that begins with no model."""

import math
import signal

import numpy as np
import pytest
from harness import Graph, failure, wait_for
from nextview_msgs.action import Teach
from nextview_msgs.msg import Error

import nextview
from nextview import render
from nextview.files.viewtable import read_views
from nextview.geometry import wrap

SOLIDS = render.toy_figures() | render.toy_strangers()
STEP = math.radians(20)
NAME = '=duck, "1e3" ü/..'


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with Graph() as graph:
        graph.model = tmp_path_factory.mktemp("taught") / "shelf.nextview"
        graph.table = graph.model.with_name("shelf.nextview.views") / "views.csv"
        ring, camera = {"elevation_range_deg": [25, 25]}, {"frame_timeout": 2}
        graph.start_nodes(graph.model, planner=ring, camera=camera)
        yield graph


def saved(graph, name):
    return [row for row in read_views(graph.table).rows if row.name == name] if graph.table.exists() else []


def assert_true_angles(rows, solid):
    """Each picture is more like a rendering from its own row's angles than from any other row's."""
    renderings = np.array([render.render(SOLIDS[solid], row.azimuth, row.elevation)[0] for row in rows], int)
    for index, row in enumerate(rows):
        assert np.abs(renderings - row.read().image).mean(axis=(1, 2, 3)).argmin() == index


def test_without_a_model_recognising_is_refused(live):
    assert str(live.model) in failure(live.client.recognize, Error.MODEL)


def test_an_empty_table_is_refused_at_the_first_view(live):
    live.set("loopback", empty=True)
    assert "in the view from pan 0" in failure(lambda: live.client.teach("nothing"), Error.CAMERA)
    assert not live.table.exists()
    live.set("loopback", empty=False)


def test_teaching_resumes_after_a_cancel_a_failed_capture_and_a_killed_planner(live):
    live.set("loopback", object="duck")

    def until(count):
        goal = live.client.send(Teach, name=NAME, azimuth_step=STEP)
        wait_for(lambda: len(saved(live, NAME)) >= count, f"{count} views")
        return goal

    goal = until(3)
    goal.cancel()
    failure(goal.result, Error.CANCELED)
    first = saved(live, NAME)

    live.set("loopback", azimuth_deg=120)
    assert "does not look as it did" in failure(lambda: live.client.teach(NAME, azimuth_step=STEP), Error.BAD_GOAL)
    assert saved(live, NAME) == first
    live.set("loopback", azimuth_deg=0)

    goal = until(len(first) + 2)
    live.set("loopback", silent=["image"])
    failure(goal.result, Error.CAMERA)
    live.set("loopback", silent=[])

    goal = until(len(saved(live, NAME)) + 2)
    live.stop("planner", how=signal.SIGKILL)
    live.restart("planner")
    failure(goal.result, Error.PEER)
    assert not live.model.exists()

    result, rows = live.client.teach(NAME, azimuth_step=STEP), saved(live, NAME)
    assert (result.views, result.table, result.model) == (18, str(live.table), nextview.load(live.model).digest)
    assert rows[: len(first)] == first
    assert sorted(round(row.azimuth / STEP) % 18 for row in rows) == list(range(18))
    assert_true_angles(rows, "duck")


def test_running_nodes_take_the_new_model(live):
    pids = [process.pid for process in live.processes.values()]
    live.set("loopback", object="robot")
    status, said = live.run("teach", "robot", "--azimuth-step-deg", 20)
    assert status == 0 and "taught robot from 18 views" in said, said
    for name, shown in ((NAME, "duck"), ("robot", "robot")):
        live.set("loopback", object=shown, azimuth_deg=130)
        estimate = live.client.recognize()
        assert (estimate.outcome, estimate.name) == ("recognized", name)
    assert [process.pid for process in live.processes.values()][: len(pids)] == pids


def test_restart_takes_every_view_again_and_spares_the_other_objects(live):
    before, digest = saved(live, "robot"), nextview.load(live.model).digest
    live.set("loopback", object="robot", azimuth_deg=0)
    result = live.client.teach("robot", restart=True, capture_only=True, azimuth_step=math.pi / 2)
    assert (result.views, result.model, nextview.load(live.model).digest) == (4, "", digest)
    assert np.abs(wrap(np.diff([row.azimuth for row in saved(live, "robot")]))) == pytest.approx(math.pi / 2, abs=0.05)
    assert all(row.image.exists() for row in before) and len(saved(live, NAME)) == 18


def test_a_bad_goal_is_named_and_the_nodes_end_cleanly(live):
    assert "name" in failure(lambda: live.client.teach(" "), Error.BAD_GOAL)
    assert "from 1 to 180" in failure(lambda: live.client.teach("x", azimuth_step=15), Error.BAD_GOAL)
    live.stop()
    assert {process.returncode for process in live.processes.values()} == {0}
