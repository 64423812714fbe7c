"""Each robot under physics, driven by the motion node. The test plays the planner."""

import signal
from math import degrees

import numpy as np
import pytest
from conductor import Conductor, made
from harness import wait_for
from pytest import approx

from nextview_gazebo.session import start_world
from nextview_ros.launcher import rig_path


@pytest.fixture(scope="module", params=["gantry", "base"])
def robot(request, gazebo):
    with Conductor() as conductor:
        conductor.start_rig(rig_path(f"gazebo_{request.param}"), loopback=None, motion={"use_sim_time": True})
        start_world(conductor, conductor.node, request.param, speed=2.0)
        yield conductor


def elevation(robot):
    """In degrees, from Gazebo's own joints and pose."""
    if not robot.rig.base:
        return degrees(robot.positions("tilt")[-1])
    rise = robot.rig.base.head[2] + robot.positions("lift")[-1] - robot.rig.centre[2]
    return degrees(np.arctan2(rise, np.hypot(*robot.places()[-1])))


def test_one_move_past_the_top_is_stopped_and_another_reflected(robot):
    low, high = np.degrees(robot.begin("stop").band)
    assert (low, high) == approx((9, 49) if robot.rig.base else (0, 80), abs=1)
    result = robot.move(100, high - low + 25)
    assert result.met_elevation and made(result) == approx((100, high - low), abs=2)
    assert elevation(robot) == approx(high, abs=1.5)

    robot.begin("reflect")
    result = robot.move(-170, 25)
    assert result.met_elevation and made(result) == approx((-170, -25), abs=2)
    assert elevation(robot) == approx(high - 25, abs=1.5)
    if robot.rig.base:
        assert np.hypot(*robot.places().T).min() > robot.rig.base.safety_distance


def test_the_robot_stops_by_itself_when_the_motion_node_is_killed(robot):
    start = robot.begin()
    robot.ask(700)
    robot.wait_moving()
    robot.stop("motion", how=signal.SIGKILL)
    robot.wait_still()
    if robot.rig.base:
        assert wait_for(robot.velocities)[-1] == (0, 0)
        assert np.hypot(*robot.places().T).min() > robot.rig.base.safety_distance
    else:
        assert degrees(robot.positions("pan")[-1] - start.pan) < 690
