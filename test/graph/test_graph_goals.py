"""Goals, answers and what a user sees of them, with one running graph."""

import json
import math
import time
from importlib.util import find_spec

import numpy as np
import pytest
from harness import Graph, failure, of, wait_for
from nextview_msgs.action import Recognize
from nextview_msgs.msg import Episode, Error
from rcl_interfaces.srv import DescribeParameters
from sensor_msgs.msg import Image
from trajectory_msgs.msg import JointTrajectory
from visualization_msgs.msg import Marker, MarkerArray

from nextview.geometry import direction, wrap
from nextview.io.decoding import decode_image
from nextview_ros import annotation, topics
from nextview_ros.launcher import rig_path


@pytest.fixture(scope="module")
def running(model_file):
    with Graph() as graph:
        graph.commands = graph.listen("joint_trajectory", JointTrajectory)
        graph.beliefs, graph.episodes = graph.listen(topics.BELIEF), graph.listen(topics.EPISODE)
        graph.start("display")
        graph.start_nodes(model_file, planner={"step_timeout": 50, "confidence": 0.99, "elevation_range_deg": [0, 70]})
        yield graph


@pytest.fixture
def live(running):
    assert not running.set("loopback", object="lamp", empty=False, noise=1.5, azimuth_deg=100)
    assert not running.set("planner", elevation_range_deg=[0, 70], sector_deg=[], planner="information")
    return running


def test_nothing_moves_until_a_goal_is_sent_and_doctor_finds_no_fault(live, model_file):
    status, said = live.run("doctor", "--model", model_file, "--rig", "loopback", "--wait", 30)
    assert status == 0, said
    assert said.count("ok   ") == 4 and "4 objects" in said and "any pan" in said
    assert not live.commands


def test_doctor_names_each_fault_and_moves_nothing(live, tmp_path):
    rig, commands = tmp_path / "rig.yaml", len(live.commands)
    rig.write_text(rig_path("loopback").read_text().replace("joint: tilt", "joint: tlit"))
    status, said = live.run("doctor", "--model", rig, "--rig", rig, "--camera", "image_rwa", "--wait", 2)
    faults = [line for line in said.splitlines() if line.startswith("FIX")]
    assert status == 1 and len(faults) == 3, said
    assert f"{live.namespace}/image_raw" in faults[1] and "tlit" in faults[2]
    assert len(live.commands) == commands


def test_the_answer_its_pose_and_its_feedback_and_the_last_episode_agree(live):
    steps = []
    result = live.client.send(Recognize, steps.append, truth="lamp").result()
    estimate, last = result.estimate, wait_for(lambda: of(live.beliefs, result.episode)[result.estimate.views - 1 :])[0]
    assert (estimate.outcome, estimate.name) == ("recognized", "lamp")
    assert abs(wrap(estimate.azimuth - last.motion.pan - math.radians(100))) < 0.15
    assert estimate.elevation == pytest.approx(last.motion.view_elevation, abs=0.15)
    assert [step.step for step in steps[: estimate.views - 1]] == list(range(estimate.views - 1))
    assert len(last.particles) <= 4 * 2000
    ended = wait_for(
        lambda: [each for each in live.episodes if (each.id, each.state) == (result.episode, Episode.FINISHED)]
    )
    assert (ended[0].estimate, ended[0].truth) == (estimate, "lamp")


def test_the_command_prints_each_step_and_saves_a_picture(live, tmp_path):
    status, said = live.run("recognize", "--picture", tmp_path / "episode.png")
    assert status == 0 and "view  1:" in said and "view  2:" in said and "recognized lamp" in said, said
    assert (tmp_path / "episode.png").stat().st_size > 10_000
    status, said = live.run("recognize", "--picture", tmp_path / "episode.doc")
    assert status == 2 and "must end in .png or .jpg" in said and "view  1:" not in said


def test_the_command_takes_a_region_and_refuses_an_empty_one(live):
    assert live.run("recognize", "--roi", 10, 20, 30, 40, "--max-views", 1, "--json")[0] == 1
    region = wait_for(lambda: live.episodes[-1].roi.width and live.episodes[-1].roi, "the episode")
    assert (region.x_offset, region.y_offset, region.width, region.height) == (10, 20, 30, 40)
    assert "a region is" in live.run("recognize", "--roi", 0, 0, 0, 0)[1]


def test_an_answer_that_comes_while_its_request_is_still_being_sent_is_not_lost(live, monkeypatch):
    """rclpy notes a request only after sending it, and a busy machine can stall a thread between the two."""

    class Stalling(dict):
        def __setitem__(self, key, value):
            time.sleep(0.3)
            super().__setitem__(key, value)

    monkeypatch.setattr(live.client._actions[Recognize], "_pending_goal_requests", Stalling())
    monkeypatch.setattr(live.client, "connect_timeout", 15)
    assert live.client.recognize(max_views=1).views == 1


def test_the_goal_limits_candidates_views_and_time(live):
    assert set(live.client.recognize(candidates=["lamp", "plain"], max_views=1).candidates) <= {"lamp", "plain"}
    assert live.client.recognize(max_views=1).outcome == "ambiguous"
    assert "ran out" in failure(lambda: live.client.recognize(max_seconds=1e-3), Error.BAD_GOAL)


@pytest.mark.parametrize(
    ("goal", "words"),
    [({"candidates": ["lmap"]}, "'lmap'"), ({"confidence": 99}, "confidence"), ({"max_seconds": -1}, "-1")],
)
def test_a_bad_goal_is_named_before_anything_moves(live, goal, words):
    commands = len(live.commands)
    assert words in failure(lambda: live.client.recognize(**goal), Error.BAD_GOAL)
    assert len(live.commands) == commands


@pytest.mark.parametrize(
    "scene", [{"empty": True}, {"empty": True, "noise": 40}, {"object": "robot"}, {"object": "duck"}]
)
def test_an_empty_table_or_an_untaught_object_is_unknown(live, scene):
    assert not live.set("loopback", **scene)
    assert live.client.recognize().outcome == "unknown"


def test_confidence_does_not_climb_on_one_view_seen_again(live):
    live.client.recognize(max_views=1)
    place = live.beliefs[-1].motion
    live.set("loopback", azimuth_deg=math.degrees(wrap(math.radians(250) - place.pan)))
    assert not live.set("planner", elevation_range_deg=[20, 20], sector_deg=[0, 0], planner="random")
    result = live.client.send(Recognize, max_views=10).result()
    beliefs = wait_for(lambda: of(live.beliefs, result.episode))
    assert result.estimate.outcome == "ambiguous"
    assert result.estimate.probability < max(beliefs[0].probabilities) + 0.05


def test_parameters_are_described_and_checked_while_running(live):
    assert "choose from information" in live.set("planner", planner="best")
    assert "from 0.5 to" in live.set("planner", confidence=1)
    assert "empty" in live.set("planner", elevation_range_deg=[50, 10])
    assert not live.set("planner", gamma=1)
    live.client.recognize(max_views=1)
    assert json.loads(live.episodes[-1].settings)["gamma"] == 1.0
    describer = live.node.create_client(DescribeParameters, "planner/describe_parameters")
    wait_for(describer.service_is_ready)
    (described,) = describer.call(DescribeParameters.Request(names=["max_views"])).descriptors
    assert described.description and described.integer_range[0].from_value == 1


def test_markers_and_the_annotated_image_show_the_belief(live):
    arrays, pictures = live.listen("markers", MarkerArray), live.listen("annotated", Image)
    wait_for(lambda: live.client.recognize() and arrays and pictures, "the display node's output")
    estimate = live.client.recognize()

    def last():
        drawn = {marker.ns: marker for array in list(arrays) for marker in array.markers}
        end = drawn["path"].points[-1]
        return np.allclose([end.x, end.y, end.z], 1.1 * direction(estimate.azimuth, estimate.elevation)) and drawn

    drawn = wait_for(last, "a path that ends at the estimate")
    brightest = max(zip(drawn["belief"].colors, drawn["belief"].points, strict=True), key=lambda pair: pair[0].a)[1]
    assert np.dot([brightest.x, brightest.y, brightest.z], direction(estimate.azimuth, estimate.elevation)) > 0.98
    assert drawn["answer"].text.startswith("lamp") and drawn["particles"].points
    assert any(marker.type == Marker.ARROW and marker.points for array in arrays for marker in array.markers)

    def bars():
        return [(row == annotation.TAUGHT).all(axis=1).sum() for row in decode_image(pictures[-1])[annotation.SIDE :]]

    assert wait_for(lambda: max(bars()) > 0.98 * np.ptp(annotation.BARS), "a full bar")


def test_a_long_name_stays_clear_of_the_bars():
    view, names = np.zeros((192, 192, 3), np.uint8), ("cup", "Gießkanne, grün, " * 9, "杯" * 40)
    short, *long = (annotation.annotate(view, 1, [(name, 0.5), ("unknown", 0.5)]) for name in names)
    for picture in long:
        assert 0 < np.flatnonzero((picture != short).any(axis=(0, 2))).max() < annotation.BARS[0]


@pytest.mark.skipif(not find_spec("vision_msgs"), reason="vision_msgs is not installed")
def test_the_classification_ranks_the_objects(live):
    from vision_msgs.msg import Classification

    results = live.listen("classification", Classification)
    wait_for(lambda: live.client.recognize() and results)
    wait_for(lambda: results[-1].results[0].score > 0.99)
    assert results[-1].results[0].class_id == "lamp" and len(results[-1].results) == 4
