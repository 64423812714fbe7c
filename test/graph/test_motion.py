"""The motion node and each rig's loopback twin, as real processes."""

import contextlib
import math
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from math import radians
from pathlib import Path

import numpy as np
import pytest
from conductor import RIGS, Conductor, made, quick_rig
from geometry_msgs.msg import PoseArray, PoseStamped
from harness import of, wait_for
from pytest import approx
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image, JointState, LaserScan
from std_msgs.msg import Float64MultiArray, String

from nextview_ros.topics import MOTION_RESULT, latched

URDF = """<?xml version="1.0"?><robot name="rig">
  <joint name="pan" type="revolute"><limit lower="-0.5" upper="1.0" velocity="2" effort="1"/></joint>
  <joint name="tilt" type="revolute"><limit lower="-1" upper="0.6" velocity="9" effort="1"/></joint>
</robot>"""


@pytest.fixture
def stand():
    with Conductor() as conductor:
        yield conductor


@pytest.fixture(scope="module")
def gantry(tmp_path_factory):
    with Conductor() as conductor:
        yield conductor.start_rig(quick_rig(tmp_path_factory.mktemp("rig"), "gantry", timeout=2))


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    with Conductor() as conductor:
        path = quick_rig(tmp_path_factory.mktemp("rig"), "base", timeout=2, base={"stamped": True})
        yield conductor.start_rig(path, motion={"peer_timeout": 2.0})


def test_nothing_is_commanded_before_a_move_or_past_a_limit(gantry):
    gantry.wait_still()
    gantry.commands.clear()
    first = gantry.begin("reflect")
    assert made(first) == (0, 0) and not gantry.commands
    assert np.degrees(first.band) == approx((0, 85)) and np.degrees(first.sector) == approx((-200, 200), abs=0.2)
    result = gantry.move(230, 100)
    assert made(result) == approx((170, 70), abs=1) and result.met_pan and result.met_elevation and result.measured
    gantry.begin("stop")
    assert made(gantry.move(90, -90)) == approx((30, -70), abs=1)
    assert made(gantry.move(-200, 0))[0] == approx(-200, abs=1)
    assert (np.degrees(gantry.setpoints()) >= (-200, 0)).all() and (np.degrees(gantry.setpoints()) <= (200, 85)).all()


def test_untidy_joint_states_are_merged_by_name(gantry):
    gantry.set("loopback", untidy=True)
    gantry.begin()
    assert made(gantry.move(-40, 20)) == approx((-40, 20), abs=1)
    assert "wheel" in gantry.states[-1].name and math.isnan(gantry.states[-1].velocity[0])
    gantry.set("loopback", untidy=False)


def test_a_stuck_joint_fails_the_move_and_is_held_where_it_is(gantry):
    start = gantry.begin()
    gantry.set("loopback", stuck="pan")
    assert "'pan' is stuck" in gantry.failure(120)
    gantry.wait_still()
    gantry.set("loopback", stuck="")
    gantry.wait_still()
    assert gantry.positions("pan")[-1] == approx(start.pan, abs=0.05)
    gantry.begin()
    assert made(gantry.move(20))[0] == approx(20, abs=1)


def test_silent_joints_name_their_topic(gantry):
    gantry.set("loopback", silent=["joints"])
    message = gantry.begin().error.message
    gantry.set("loopback", silent=[])
    assert "no position of joint 'pan' arrives on joint_states" in message and "loopback is on" in message


@pytest.mark.parametrize(("name", "move", "joints"), [("turntable", (400, 0), [-400]), ("ptu", (50, 20), [50, -20])])
def test_arrays_and_joint_states_command_a_rig_too(stand, tmp_path, name, move, joints):
    stand.start_rig(quick_rig(tmp_path, name)).begin()
    assert made(stand.move(*move)) == approx(move, abs=1)
    assert [math.degrees(stand.positions(joint.name)[-1]) for joint in stand.rig.joints] == approx(joints, abs=1)


def test_limits_come_from_the_robots_description(stand, tmp_path):
    stand.start_rig(quick_rig(tmp_path, "gantry", pan={"limits_deg": None}, timeout=2))
    assert "limits of joint 'pan' are unknown" in stand.begin().error.message and not stand.commands
    stand.node.create_publisher(String, "robot_description", latched()).publish(String(data=URDF))
    assert stand.begin().band == approx((0, 0.6))
    assert made(stand.move(170, 80)) == approx(np.degrees((1.0, 0.6)), abs=1)
    assert (stand.setpoints() <= (1.0, 0.6)).all()


def test_a_missing_or_mismatched_driver_is_explained(stand, tmp_path):
    stand.start("motion", {"rig": quick_rig(tmp_path, "turntable", timeout=1.5)})
    stand.results = stand.listen(MOTION_RESULT)
    topic = "position_controller/commands"
    assert f"nothing subscribes to {stand.namespace}/{topic}" in stand.begin().error.message
    stand.listen(topic, Float64MultiArray)
    assert f"nothing publishes {stand.namespace}/joint_states" in stand.begin().error.message
    states = stand.node.create_publisher(JointState, "joint_states", 1)
    stand.node.create_timer(0.05, lambda: states.publish(JointState(name=["turntable_joint"], position=[0.0])))
    assert "'table' arrives on joint_states, which names turntable_joint" in stand.begin().error.message


def test_a_clock_that_never_starts_is_explained(stand, tmp_path):
    stand.start_rig(quick_rig(tmp_path, "gantry", timeout=2), motion={"use_sim_time": True})
    assert "/clock is missing" in stand.begin().error.message


def test_a_base_drives_arcs_both_ways_within_its_limits(base):
    base.begin("reflect", sector=(radians(-40), radians(60)))
    result = base.move(75, 50)
    assert made(result) == approx((45, 30.2), abs=3) and result.met_pan and result.met_elevation
    assert made(base.move(-30, -20)) == approx((-30, -20), abs=3)
    assert np.hypot(*base.places().T) == approx(1, abs=0.1)
    assert (np.abs(base.velocities()) <= (base.rig.base.speed, base.rig.base.turn_speed)).all()
    wait_for(lambda: base.velocities()[-1] == (0, 0), "a last command of zero")
    assert abs(base.positions("head_pan")[-1]) == approx(math.pi / 2, abs=0.2)


def test_a_slipping_base_fails_the_move(base):
    base.begin()
    base.set("loopback", slip=0.97)
    message = base.failure(-150)
    base.set("loopback", slip=0.0)
    assert "stuck or slipping" in message
    wait_for(lambda: base.velocities()[-1] == (0, 0), "a last command of zero")


def test_a_base_whose_odometry_ceases_is_stopped(base):
    base.begin()
    base.ask(-300)
    base.wait_moving()
    base.set("loopback", silent=["odometry"])
    message = base.answer().error.message
    base.set("loopback", silent=[])
    assert "no odometry arrives on odom" in message and base.velocities()[-1] == (0, 0)


def test_a_scanner_that_gives_only_nan_moves_nothing(base):
    base.wait_still()
    base.set("loopback", silent=["scan"])
    base.twists.clear()
    scans = base.node.create_publisher(LaserScan, "scan", qos_profile_sensor_data)
    failed = LaserScan(angle_increment=radians(1), range_max=8.0, ranges=[math.nan] * 360)
    timer = base.node.create_timer(0.1, lambda: scans.publish(failed))
    message = base.begin().error.message
    timer.cancel()
    base.set("loopback", silent=[])
    assert "most rays of scan ahead of the base" in message and not base.twists


def test_a_centre_in_another_frame_or_far_away_moves_nothing(base):
    base.wait_still()
    base.twists.clear()
    for frame, expected in [("map", "in 'map', but the rig measures in 'odom'"), ("odom", "from the object's centre")]:
        assert expected in base.begin(centre={"header": {"frame_id": frame}, "point": {"x": 9}}).error.message
    assert not base.twists


@pytest.mark.parametrize("way_out", ["end", "SIGINT", "SIGTERM", "SIGKILL", "lost planner"])
def test_every_way_out_stops_the_base_and_the_next_episode_works(base, way_out):
    made(base.begin())
    base.ask(-3000)
    base.wait_moving()
    if way_out.startswith("SIG"):
        base.stop("motion", how=getattr(signal, way_out))
    elif way_out == "end":
        base.end()
    else:
        base.beating = False
    base.wait_still()
    assert way_out == "SIGKILL" or base.velocities()[-1] == (0, 0)
    assert "Traceback" not in base.log("motion")
    if way_out.startswith("SIG"):
        assert base.processes["motion"].returncode == (-signal.SIGKILL if way_out == "SIGKILL" else 0)
        base.restart("motion")
    made(base.begin())


@pytest.fixture(scope="module")
def turntable():
    with Conductor() as conductor:
        yield conductor.start_rig(RIGS / "turntable.yaml")


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_joints_stop_when_their_node_ends(turntable, how):
    start = turntable.begin()
    turntable.ask(3000)
    turntable.wait_moving()
    turntable.stop("motion", how=how)
    turntable.restart("motion")
    turntable.wait_still()
    assert turntable.positions("table")[-1] == approx(turntable.setpoints()[-1, 0], abs=0.01)
    assert abs(turntable.positions("table")[-1] + start.pan) < radians(300)


@pytest.fixture(scope="module")
def arm():
    with Conductor() as conductor:
        conductor.requests = conductor.listen("mover/goal", PoseArray)
        yield conductor.start_rig(RIGS / "external.yaml")


def goals(arm):
    return [request for request in list(arm.requests) if request.poses]


def doctors_verdict(graph, wait=30):
    """Its last line, which is about the rig. Its camera is a file that is no video, and so is not waited for."""
    return graph.run("doctor", "--rig", "external", "--video", __file__, "--wait", wait)[1].splitlines()[-1]


def test_an_external_mover_is_advised_believed_and_stopped(arm):
    assert made(arm.begin("reflect")) == (0, 0) and not goals(arm)
    result = arm.move(150, 70)
    assert made(result) == approx((90, 40), abs=5) and result.met_pan and result.met_elevation
    first = wait_for(lambda: goals(arm), "the goal")[0]
    place = first.poses[0].position
    assert (place.x, place.y, place.z) == approx(
        (0.5, -0.35 * math.cos(radians(55)), 0.1 + 0.35 * math.sin(radians(55)))
    )

    arm.set("loopback", silent=["mover"])
    arm.ask(-60)
    wait_for(lambda: len(goals(arm)) == 2, "the second goal")
    stale = arm.node.create_publisher(PoseStamped, "mover/pose", 1)
    wait_for(stale.get_subscription_count, "the motion node")
    stale.publish(PoseStamped(header=first.header, pose=first.poses[0]))
    assert "not checked while an episode runs" in doctors_verdict(arm) and arm.requests[-1].poses
    arm.node.destroy_publisher(stale)
    arm.end()
    wait_for(lambda: not arm.requests[-1].poses, "the stop")
    assert len(of(arm.results, arm.episode.id)) == 2
    arm.set("loopback", silent=[])
    assert doctors_verdict(arm).startswith("ok   rig: it answers a stop")


def test_a_mover_that_gets_a_goal_and_its_stop_together_stays_where_it_is(arm):
    start, sent = arm.begin(), len(goals(arm))
    arm.processes["loopback"].send_signal(signal.SIGSTOP)
    try:
        arm.ask(-120 if start.pan > math.pi else 120)
        wait_for(lambda: len(goals(arm)) > sent, "the goal")
        arm.end()
        wait_for(lambda: not arm.requests[-1].poses, "the stop")
    finally:
        arm.processes["loopback"].send_signal(signal.SIGCONT)
    images = arm.listen("image_raw", Image)
    wait_for(lambda: len(images) > 8, "the time that the move would take")
    stop = arm.requests[-1]
    assert arm.begin().pan == approx(start.pan, abs=radians(30))
    wait_for(lambda: arm.requests[-1].header.stamp != stop.header.stamp, "an opening stop with a stamp of its own")


def test_a_mover_that_could_miss_a_stop_or_ignores_it_gets_no_goal(stand):
    stand.start_rig(RIGS / "external.yaml", loopback=None)
    stand.node.create_publisher(PoseStamped, "mover/pose", 1)
    stand.requests = stand.listen("mover/goal", PoseArray, qos_profile_sensor_data)
    assert "FIX  rig: the mover could miss a stop" in doctors_verdict(stand, wait=2)
    stand.listen("mover/goal", PoseArray)
    with ThreadPoolExecutor() as pool:
        verdict = pool.submit(doctors_verdict, stand, wait=2)
        wait_for(lambda: stand.requests or verdict.done(), "the doctor's stop")
        assert "gets no answer on mover/pose" in stand.begin().error.message
    assert "FIX  rig: a stop (no poses) on mover/goal gets no answer" in verdict.result()
    assert stand.requests and not goals(stand)


def test_a_person_is_told_how_to_turn_the_table(stand):
    stand.start_rig(RIGS / "hand.yaml", loopback=None)
    words = [*stand.processes["motion"].args]
    words[0] = Path(words[0]).with_name("hand")
    words[-2:] = ["-p", f"rig:={RIGS / 'hand.yaml'}"]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as hand:
        try:
            assert "0 mark" in hand.stdout.readline()
            made(stand.begin())
            for turn, advice in [(100.2, "100 degrees clockwise, to its 100"), (-130, "counter-clockwise, to its 330")]:
                stand.ask(turn, 10)
                assert advice in hand.stdout.readline()
                hand.stdin.write("\n")
                assert made(stand.answer()) == approx((round(turn), 0), abs=1e-6) and not stand.answer().measured
        finally:
            hand.send_signal(signal.SIGINT)
            with contextlib.suppress(subprocess.TimeoutExpired):
                hand.wait(30)
            hand.kill()
    assert hand.returncode == 0


def test_a_bad_rig_file_is_one_line(stand, tmp_path):
    path = quick_rig(tmp_path, "gantry", pan={"limit_deg": [0, 1]})
    assert stand.start("motion", {"rig": path}).wait(60) == 2
    assert stand.log("motion").count("\n") == 1 and "did you mean limits_deg" in stand.log("motion")
