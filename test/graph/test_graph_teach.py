"""Teaching on the rig, with one running graph that begins with no model."""

import math
import re
import signal
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import pytest
from harness import PATIENCE, Graph, failure, wait_for
from nextview_msgs.action import Teach
from nextview_msgs.msg import Error

import nextview
from nextview import render
from nextview.cli.main import main
from nextview.geometry import wrap
from nextview.io.images import write_image
from nextview.io.viewtable import read_views
from nextview.model import storage

SOLIDS = render.toy_figures() | render.toy_strangers()
STEP, QUARTER = math.radians(20), math.pi / 2
NAME = '=duck, "1e3" ü/..'


@pytest.fixture(scope="module")
def live(tmp_path_factory):
    with Graph() as graph:
        graph.model = tmp_path_factory.mktemp("taught") / "shelf.nextview"
        graph.table = graph.model.with_name("shelf.nextview.views") / "views.csv"
        ring, camera = {"elevation_range_deg": [25, 25]}, {"frame_timeout": 2}
        graph.start_nodes(graph.model, planner=ring, camera=camera)
        yield graph


def saved(graph, name, pattern="views.csv"):
    tables = sorted(graph.table.parent.glob(pattern))
    return [row for table in tables for row in read_views(table).rows if row.name == name]


def taken(graph, name):
    """The views of an orbit that has not finished."""
    return saved(graph, name, "*/unfinished-*.csv")


def pictures(graph):
    return len(list(graph.table.parent.glob("*/*.png")))


def held(path):
    return Counter(view.name for view in storage.read(path).gallery.views)


def until_fitting(graph, name, **goal):
    fitting = threading.Event()
    sent = graph.client.send(Teach, lambda feedback: feedback.phase == "fitting" and fitting.set(), name=name, **goal)
    assert fitting.wait(PATIENCE)
    return sent


def cancel(goal):
    goal.cancel()
    failure(goal.result, Error.CANCELED)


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
        wait_for(lambda: len(taken(live, NAME)) >= count, f"{count} views")
        return goal

    cancel(until(3))
    first = taken(live, NAME)

    live.set("loopback", azimuth_deg=120)
    assert "does not look as it did" in failure(lambda: live.client.teach(NAME, azimuth_step=STEP), Error.BAD_GOAL)
    assert taken(live, NAME) == first
    live.set("loopback", azimuth_deg=0)

    goal = until(len(first) + 2)
    live.set("loopback", silent=["image"])
    failure(goal.result, Error.CAMERA)
    live.set("loopback", silent=[])

    goal = until(len(taken(live, NAME)) + 2)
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


def test_teaching_again_takes_new_views_and_keeps_the_model_that_had_the_old(live):
    live.set("loopback", object="snowman")
    first = live.client.teach("toy", azimuth_step=QUARTER / 2)
    before = live.model.read_bytes()
    live.set("loopback", empty=True)
    try:
        failure(lambda: live.client.teach("toy", azimuth_step=QUARTER / 2), Error.CAMERA)
    finally:
        live.set("loopback", empty=False, object="toadstool")
    assert live.model.read_bytes() == before
    status, said = live.run("teach", "toy", "--azimuth-step-deg", 90)
    assert (status, first.views, held(live.model)["toy"]) == (0, 8, 4), said
    assert_true_angles(saved(live, "toy"), "toadstool")
    model, table = (Path(path) for path in re.findall("is kept as (.*)", said))
    assert model.read_bytes() == before
    assert [row.name for row in read_views(table).rows].count("toy") == 8


def test_a_restart_that_is_interrupted_changes_nothing(live):
    live.set("loopback", object="snowman")
    before, count = (live.model.read_bytes(), live.table.read_bytes()), pictures(live)
    goal = live.client.send(Teach, name="robot", restart=True, azimuth_step=STEP)
    wait_for(lambda: pictures(live) >= count + 2, "two views")
    cancel(goal)
    assert (live.model.read_bytes(), live.table.read_bytes()) == before


def test_a_goal_cancelled_while_fitting_changes_nothing_and_resumes_only_on_the_same_object(live):
    before = live.model.read_bytes(), live.table.read_bytes()
    cancel(until_fitting(live, "cancelled", azimuth_step=QUARTER))
    assert (live.model.read_bytes(), live.table.read_bytes()) == before
    live.set("loopback", object="toadstool")
    assert "does not look" in failure(lambda: live.client.teach("cancelled", azimuth_step=QUARTER), Error.BAD_GOAL)


def test_only_the_object_that_was_asked_for_is_added(live):
    live.client.teach("captured", capture_only=True, azimuth_step=QUARTER)
    assert main(["teach", "-o", str(live.model), "--remove", "robot"]) == 0
    before = held(live.model)
    live.client.teach("wanted", azimuth_step=QUARTER)
    assert held(live.model) == before + Counter(wanted=4)


def test_a_change_from_python_during_the_fitting_is_kept(live):
    other, before = nextview.load(live.model), held(live.model)
    other.add(render.orbit({"beside": SOLIDS["lamp"]}, (0.4, 0.4)))
    goal = until_fitting(live, "slow", azimuth_step=STEP / 2)
    planner = psutil.Process(live.processes["planner"].pid)
    began = planner.cpu_times().user
    wait_for(lambda: planner.cpu_times().user > began + 0.4, "the planner to have read the model")
    with suppress(nextview.InputError):  # If the planner has finished after all, this is the change that is refused.
        other.save(live.model)
        before["beside"] = 1
    goal.result()
    assert held(live.model).keys() == {*before, "slow"}


def test_a_table_of_the_users_in_the_folder_is_neither_changed_nor_taught(live, tmp_path):
    write_image(tmp_path / "a.png", render.render(SOLIDS["plain"], 0, 0.4)[0])
    theirs = "image,object,azimuth_deg,elevation_deg,notes\na.png,mine,0,25,dusty\n"
    (tmp_path / "views.csv").write_text(theirs)
    result = live.client.teach("guest", folder=tmp_path, azimuth_step=QUARTER)
    assert (tmp_path / "views.csv").read_text() == theirs
    assert len(read_views(result.table)) == 4 and "mine" not in held(live.model)


def test_the_result_tells_whether_the_model_changed_when_the_table_cannot_be_written(live, tmp_path):
    (tmp_path / ".views.csv.written").mkdir()
    goal = {"folder": tmp_path, "azimuth_step": QUARTER}
    assert "cannot write" in failure(lambda: live.client.teach("unlisted", capture_only=True, **goal), Error.BAD_GOAL)
    result = live.client.teach("unlisted", **goal)
    assert result.model == nextview.load(live.model).digest
    assert held(live.model)["unlisted"] == len(read_views(result.table)) == 4


@pytest.mark.parametrize(("name", "cause"), [("Wanted", "too like"), ("CAPTURED", "too like"), ("unknown", "answer")])
def test_a_confusing_name_is_refused_before_the_rig_moves(live, name, cause):
    count = pictures(live)
    assert cause in failure(lambda: live.client.teach(name, azimuth_step=QUARTER), Error.BAD_GOAL)
    assert pictures(live) == count
    assert live.client.teach("captured", capture_only=True, azimuth_step=math.pi).views == 2


def test_a_bad_goal_is_named_and_the_nodes_end_cleanly(live):
    assert "name" in failure(lambda: live.client.teach(" "), Error.BAD_GOAL)
    assert "degrees given for radians" in failure(lambda: live.client.teach("x", azimuth_step=15), Error.BAD_GOAL)
    live.stop()
    assert {process.returncode for process in live.processes.values()} == {0}
