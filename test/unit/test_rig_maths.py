"""Properties of the rigs' geometry, setpoints and judges."""

import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx
from scipy.spatial.transform import Rotation

from nextview.errors import InputError
from nextview.geometry import direction, wrap
from nextview.model.views import View
from nextview.rigs import arcs, hand
from nextview.rigs.arrival import Progress, Settling
from nextview.rigs.joints import Controller, Joint, Readings, described
from nextview.rigs.mock_hardware import FOCAL, CameraTwin
from nextview.rigs.poses import Viewpoint, camera_pose, viewpoint, yaw_of
from nextview.rigs.scans import Scan
from nextview.rigs.servo import NUDGE, Servo
from nextview.sim.stages import ViewBank

quick = settings(max_examples=40)
angles = st.floats(-10, 10)
PAN = Joint("pan", (-1.0, 2.0), speed=0.5, tolerance=0.01)
TABLE = Joint("table", (-math.inf, math.inf), speed=1.0, tolerance=0.01)


@quick
@given(angles, st.floats(-1.5, 1.5))
def test_a_camera_pose_faces_the_centre_upright_and_gives_its_viewpoint_back(pan, elevation):
    position, quaternion = camera_pose(Viewpoint(pan, elevation), (1, 2, 3), 0.7)
    right, down, forward = Rotation.from_quat(quaternion).as_matrix().T
    assert position + 0.7 * forward == approx((1, 2, 3))
    assert forward == approx(-direction(pan, elevation), abs=1e-9)
    assert right[2] == approx(0, abs=1e-9) and down[2] < 0
    assert viewpoint(position, (1, 2, 3), near=pan + 3) == approx((pan, elevation), abs=1e-9)


@quick
@given(angles, st.floats(-1, 1), st.floats(-1, 1))
def test_yaw_ignores_pitch_roll_and_the_quaternions_length(yaw, pitch, roll):
    quaternion = Rotation.from_euler("ZYX", [yaw, pitch, roll]).as_quat()
    assert wrap(yaw_of(-2 * quaternion) - yaw) == approx(0, abs=1e-9)


@quick
@given(st.lists(st.tuples(angles, st.floats(0, 0.1)), max_size=60), st.floats(-1.1, 2.1), st.booleans())
def test_setpoints_keep_to_limits_and_speed_and_near_a_stuck_joint(steps, start, stuck):
    readings, now = Readings([PAN]), 0.0
    readings.hear(now, ["pan"], first := np.clip([start], *PAN.limits))
    servo = Servo(readings)
    for target, dt in steps:
        before, (begin, after, duration) = servo.segment.end, servo.step(np.array([target]), dt)
        assert -1 <= after[0] <= 2 and abs(after - before) <= PAN.speed * dt + 1e-12
        assert abs(after - begin) <= PAN.speed * duration + 1e-12
        assert not stuck or abs(after - first) <= NUDGE * PAN.speed + 1e-12
        readings.hear(now := now + dt, ["pan"], first if stuck else after)


def test_readings_are_merged_by_name_and_skip_what_is_no_reading():
    readings = Readings([replace(PAN, controller=Controller("joint_state", "ptu/cmd")), TABLE])
    readings.hear(1.0, ["wheel", "table"], [9.0, 3.0])
    readings.hear(2.0, ["table", "pan"], [-3.0, 0.5])
    readings.hear(3.0, ["pan", "table"], [-1.0, math.nan])
    readings.hear(4.0, ["pan"], [])
    assert readings.positions == approx([0.5, math.tau - 3]) and readings.times.tolist() == [2, 2]


def test_a_description_only_ever_tightens():
    urdf = """\n<?xml version="1.0"?><robot>
      <joint name="pan" type="revolute">
        <limit lower="-3" upper="1.5" velocity="0.2"/><safety_controller soft_upper_limit="1.4"/></joint>
      <joint name="table" type="continuous"><limit velocity="9"/></joint>
      <ros2_control><joint name="pan"/></ros2_control></robot>"""
    other = replace(PAN, name="other")
    pan, table, kept = described([PAN, replace(TABLE, limits=None), other], urdf)
    assert (pan.limits, pan.speed, table, kept) == ((-1.0, 1.4), 0.2, TABLE, other)
    for broken in ("<robot>", urdf.replace("1.5", "${pi}"), urdf.replace("1.5", "-2"), urdf.replace("1.5", "nan")):
        with pytest.raises(InputError, match="robot_description"):
            described([PAN], broken)


def test_settling_needs_new_readings_that_stay_put():
    settling = Settling(0.2, [0.1])
    steps = [(0, 0), (0, 0), (0.3, 0.5), (0.4, 0.55), (0.4, 0.55), (0.6, 0.45), (0.7, 0.65)]
    assert [settling.update(time, [value]) for time, value in steps] == [False] * 5 + [True, False]


@pytest.mark.parametrize(("share", "stalls"), [(0, True), (0.08, True), (0.12, False), (1, False)])
def test_progress_asks_for_a_tenth_of_full_speed(share, stalls):
    progress = Progress(2.0)
    assert any(progress.stalled(100 - share * 0.1 * tick, 0.1) for tick in range(60)) == stalls


@quick
@given(st.integers(0, 10**6), angles)
def test_free_travel_ends_exactly_at_the_clearance(seed, angle):
    def gaps(angles, radii):
        places = radii * np.exp(1j * angles)
        return np.abs(places[:, None] - points @ (1, 1j)).min(axis=1)

    at, share = arcs.Polar(angle, 1.0, 0.0), np.linspace(0, 1, 200)
    points = np.random.default_rng(seed).uniform(-2, 2, (12, 2))
    points = points[np.abs(points @ (1, 1j) - np.exp(1j * angle)) > 0.3]
    for sense, turn in zip((-1, 1), arcs.free_arc(points, at, 0.3), strict=True):
        length = arcs.free_line(points, at, sense, 0.3)
        on_arc = gaps(angle + sense * min(turn, 7) * share, 1)
        on_line = gaps(np.full(200, angle), 1 + sense * min(length, 7) * share)
        for free, along in [(turn, on_arc), (length, on_line)]:
            assert along.min() > 0.3 - 1e-9 and (math.isinf(free) or along[-1] == approx(0.3))


@pytest.mark.parametrize("shortest", [0.1, 0.0])
def test_scans_tell_returns_from_clear_rays_and_errors_and_put_too_near_at_the_scanner(shortest):
    scan = Scan.read([1.0, math.nan, -math.inf, math.inf, 0.0, 9.0, -1.0], 0.0, math.pi / 4, shortest, 8.0)
    assert scan.ranges == approx([1, math.nan, 0, math.inf, math.nan, math.inf, math.nan], nan_ok=True)
    assert scan.points() == approx(np.array([[1, 0], [0, 0]]))
    assert not Scan.read([], 0.0, 0.1, shortest, 8.0).sees(0.0)


def test_a_scanner_that_states_no_limits_still_shows_its_returns():
    assert Scan.read([0.3, math.inf, 0.0], 0.0, 0.1, 0.0, 0.0).ranges == approx([0.3, math.inf, math.nan], nan_ok=True)


def test_advice_is_for_the_table_which_turns_against_the_viewpoint():
    start, wanted = Viewpoint(0.0, 0.5), Viewpoint(math.radians(-30), math.radians(45))
    expected = "Turn the table 30 degrees counter-clockwise, to its 330 mark, raise the camera to 45 degrees"
    assert hand.advice(start, wanted) == expected


def test_the_twins_camera_shows_the_nearest_view_shifted_by_the_heads_miss():
    pictures = np.full((2, 100, 100, 3), 50, np.uint8)
    pictures[1, 49:52, 49:52] = 250
    camera = CameraTwin(
        ViewBank([View("dot", 0, 0, pictures[0]), View("dot", 3, 0, pictures[1])]), np.random.default_rng(0)
    )
    assert camera.shoot("dot", 1.0, 0.2, (0, 0), noise=4).std() == approx(4, abs=0.2)
    assert (camera.shoot("", 3.0, 0.0, (0, 0), noise=0) == 50).all()
    shifted = camera.shoot("dot", 2.0, 0.2, (0.1, -0.2), noise=0)
    assert np.argwhere(shifted[..., 0] > 150).mean(axis=0) == approx(50 + 100 * FOCAL * np.tan([-0.2, 0.1]), abs=1)
