"""The motion node before mock controllers that follow the real ones' rules, each with a clock and joints of its own."""

import signal
from math import radians

import numpy as np
import pytest
from conductor import RIGS, Conductor, made, quick_rig
from harness import wait_for
from pytest import approx
from std_msgs.msg import Float64MultiArray
from trajectory_msgs.msg import JointTrajectory

from nextview.rigs.mock_hardware import COMMAND_TIMEOUT
from nextview_ros.messages import seconds

SPLIT = {"lift": {"command": "array", "command_topic": "torso/commands"}, "base": {"stamped": True}}


@pytest.fixture(scope="module")
def gantry():
    with Conductor() as conductor:
        yield conductor.start_rig(RIGS / "gantry.yaml")


@pytest.mark.parametrize("lag", [0.05, 0.1])
def test_a_lagging_joint_keeps_to_its_speed_and_direction_even_as_it_comes_free(gantry, lag):
    made(gantry.begin())
    gantry.set("loopback", servo_lag=lag, stuck="pan")
    gantry.states.clear()
    gantry.ask(45)
    wait_for(lambda: len(gantry.states) > 30, "the joint to have stuck")
    gantry.set("loopback", stuck="")
    assert made(gantry.answer())[0] == approx(45, abs=1)
    times, pans = np.transpose([(seconds(state.header), state.position[0]) for state in list(gantry.states)])
    noise = radians(0.15)
    assert np.diff(pans).min() > -noise
    assert (pans[3:] - pans[:-3] < 1.1 * radians(30) * (times[3:] - times[:-3]) + noise).all()


def test_no_trajectory_leaves_its_start_to_the_controller(gantry):
    """It would start from the measured position."""
    made(gantry.begin())
    made(gantry.move(-10))
    assert {command.points[0].time_from_start.nanosec for command in list(gantry.commands)} == {0}


@pytest.fixture(scope="module")
def robot(tmp_path_factory):
    """A base that takes TwistStamped, with one controller for its head and another for its lift."""
    with Conductor() as conductor:
        yield conductor.start_rig(quick_rig(tmp_path_factory.mktemp("rig"), "base", **SPLIT))


def test_each_controller_gets_just_its_own_joints(robot):
    lifts, heads = robot.listen("torso/commands", Float64MultiArray), robot.listen("joint_trajectory", JointTrajectory)
    made(robot.begin())
    assert made(robot.move(10, 20)) == approx((10, 20), abs=3)
    assert {tuple(head.joint_names) for head in list(heads)} == {("head_pan", "head_tilt")}
    assert lifts[-1].data == approx([robot.positions("lift")[-1]], abs=0.01) and "rejected" not in robot.log("loopback")


def doctor(graph, rig):
    """Its lines about the rig. Its camera is a file that is no video, and so is not waited for."""
    said = graph.run("doctor", "--rig", rig, "--video", __file__, "--wait", 30)[1]
    return [line for line in said.splitlines() if "rig: " in line]


def test_doctor_passes_the_right_controllers_and_names_a_joint_that_one_lacks(robot, tmp_path):
    assert [line[:2] for line in doctor(robot, robot.path)] == ["ok", "ok"]
    (line,) = doctor(robot, quick_rig(tmp_path, "base", base={"stamped": True}))
    assert line.startswith("FIX") and "has the joints head_pan, head_tilt, but not lift" in line


@pytest.mark.parametrize("offset", [0.6, -0.6])
def test_a_base_with_another_clock_drives_and_is_stopped_by_its_own_timeout(robot, offset):
    robot.set("loopback", clock_offset=offset)
    made(robot.begin())
    robot.ask(3000)
    robot.wait_moving()
    robot.stop("motion", how=signal.SIGKILL)
    killed = seconds(robot.odometry[-1].header)
    robot.restart("motion")
    robot.wait_still()
    moving = [seconds(each.header) for each in list(robot.odometry) if abs(each.twist.twist.linear.x) > 0.1]
    assert moving[-1] - killed < COMMAND_TIMEOUT + 0.4


@pytest.mark.parametrize(
    ("command", "theirs", "partial", "words"),
    [
        ("array", ["tilt", "pan"], False, "takes commands by index, and they give pan, tilt"),
        ("trajectory", ["tilt", "pan", "zoom"], False, "set its allow_partial_joints_goal"),
        ("trajectory", ["tilt", "pan", "zoom"], True, "no position of joint"),
    ],
)
def test_a_controller_with_other_joints_gets_no_command(tmp_path, command, theirs, partial, words):
    with Conductor() as stand:
        stand.node.declare_parameters("", [("joints", theirs), ("allow_partial_joints_goal", partial)])
        stand.start_rig(quick_rig(tmp_path, "gantry", command=command, timeout=3 if partial else 30), loopback=None)
        assert words in stand.begin().error.message and not stand.commands
