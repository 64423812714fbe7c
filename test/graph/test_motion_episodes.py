"""Limits, obstacles and ways out, with the camera, features and fusion nodes behind the rig."""

import math
import signal
from dataclasses import astuple
from math import radians

import numpy as np
import pytest
from conductor import Conductor, Watched, made, quick_rig
from harness import of, wait_for
from nextview_msgs.action import Recognize
from nextview_msgs.msg import Error
from pytest import approx

from nextview.geometry import wrap
from nextview.io.wire import read_belief
from nextview_ros import topics
from nextview_ros.client import GoalFailed


@pytest.fixture(scope="module")
def gantry(model_file, tmp_path_factory):
    """All nodes but the planner, on a gantry with tight joint limits."""
    limits = {"pan": {"limits_deg": [-60, 100]}, "tilt": {"limits_deg": [20, 50]}}
    path = quick_rig(tmp_path_factory.mktemp("rig"), "gantry", timeout=2, **limits)
    with Conductor() as graph:
        graph.beliefs = graph.listen(topics.BELIEF)
        yield graph.start_nodes(model_file, path, without=["planner"], loopback={"azimuth_deg": 40}).watch(path)


@pytest.mark.parametrize(("rule", "end"), [("reflect", (70, 42)), ("stop", (100, 50))])
def test_a_move_past_the_joint_limits_shows_in_joint_states_and_belief(gantry, toy_model, rule, end):
    here = gantry.begin()
    made(gantry.move(-math.degrees(here.pan), -90))
    gantry.begin(rule, band=toy_model.gallery.band, framing=astuple(toy_model.framing))
    gantry.answer(gantry.beliefs)
    gantry.ask(130, 38)
    message = gantry.answer(gantry.beliefs)
    belief = read_belief(message)

    assert np.degrees([gantry.positions("pan")[-1], gantry.positions("tilt")[-1]]) == approx(end, abs=2)
    assert (np.degrees(gantry.setpoints()) <= (100 + 1e-9, 50 + 1e-9)).all()
    assert message.motion.met_pan and message.motion.met_elevation
    assert np.degrees(belief.path[-1]) == approx(np.subtract(end, (0, 20)), abs=2)
    assert math.degrees(belief.elevation) == approx(end[1], abs=4)
    assert abs(wrap(belief.azimuth - radians(end[0] + 40))) < radians(10)


def test_no_view_is_fused_where_a_joint_stuck(gantry, toy_model):
    gantry.set("loopback", stuck="pan")
    here = gantry.begin(band=toy_model.gallery.band, framing=astuple(toy_model.framing))
    gantry.answer(gantry.beliefs)
    assert "'pan' is stuck" in gantry.failure(-50 if here.pan > 0.5 else 50)
    gantry.wait_still()
    assert len(of(gantry.beliefs, gantry.episode.id)) == 1


@pytest.fixture(scope="module")
def robot(model_file, tmp_path_factory):
    """All five nodes on a mobile base."""
    path = quick_rig(tmp_path_factory.mktemp("rig"), "base", base={"reverse": True}, timeout=20)
    with Watched() as graph:
        yield graph.start_nodes(model_file, path, motion={"peer_timeout": 2.0}).watch(path)


def test_a_base_stops_for_an_obstacle_and_the_planner_takes_a_view_that_it_can_reach(robot, toy_model):
    actions, name = robot.listen(topics.VIEW_ACTION), toy_model.names[0]
    robot.set("loopback", object=name, azimuth_deg=90)
    robot.client.recognize(max_views=1)  # The nodes must have found each other before one is frozen.
    wait_for(lambda: robot.results, "that goal's only result")
    robot.processes["fusion"].send_signal(signal.SIGSTOP)
    try:
        goal = robot.client.send(Recognize)
        wait_for(lambda: len(robot.results) > 1, "the first view")
        robot.set("loopback", silent=["scan"])  # This holds the base, until the post stands in its way.
        heard = len(robot.odometry)
        wait_for(lambda: len(robot.odometry) > heard + 20, "the last scan to grow old")
    finally:
        robot.processes["fusion"].send_signal(signal.SIGCONT)
    asked = wait_for(lambda: [action for action in list(actions) if action.step == 1], "the first move")[0]
    assert abs(asked.azimuth) > radians(15), "the first view should not show the object's marks"
    post = -math.pi / 2 + math.copysign(radians(40), asked.azimuth)
    robot.set("loopback", obstacles_deg=[math.degrees(post)], silent=[])

    estimate = goal.result().estimate
    blocked, *later = of(robot.results, asked.episode)[1:]
    assert blocked.blocked and abs(made(blocked)[0]) < 15 and blocked.range > 0.9
    assert later and not any(result.blocked for result in later)
    for before, action in zip([blocked, *later], of(actions, asked.episode)[2:], strict=False):
        assert before.sector[0] - 0.05 <= before.pan + math.pi / 2 + action.azimuth <= before.sector[1] + 0.05
    assert (estimate.outcome, estimate.name) == ("recognized", name)
    assert np.hypot(*(robot.places() - (math.cos(post), math.sin(post))).T).min() - 0.1 > robot.rig.base.clearance
    assert np.hypot(*robot.places().T).min() > robot.rig.base.safety_distance


def test_a_cancel_or_a_killed_planner_stops_the_base_and_the_next_goal_works(robot):
    robot.set("loopback", obstacles_deg=[], empty=True, slip=0.0)
    for way_out, code in [("cancel", Error.CANCELED), ("kill", Error.PEER)]:
        robot.set("planner", planner="sweep")
        goal = robot.client.send(Recognize)
        robot.wait_moving()
        goal.cancel() if way_out == "cancel" else robot.stop("planner", how=signal.SIGKILL)
        robot.wait_still()
        assert robot.velocities()[-1] == (0, 0)
        if way_out == "kill":
            robot.restart("planner")
        with pytest.raises(GoalFailed) as failure:
            goal.result()
        assert failure.value.code == code
    assert robot.client.recognize(max_views=1).views == 1
