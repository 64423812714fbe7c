"""The pilot flies each rig's twin in simulated time."""

import math
from dataclasses import replace
from math import radians
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from nextview.geometry import TURN, Move, wrap
from nextview.geometry.limits import Reach
from nextview.rigs import mock_hardware
from nextview.rigs.config import load_rig
from nextview.rigs.driver import Command, RigError
from nextview.rigs.pilot import TICK, Arrival, Pilot
from nextview.rigs.poses import Pose2D
from nextview.rigs.scans import Scan

RIGS = Path(__file__).parents[2] / "config" / "rigs"
ANY_BAND = (-math.pi / 2, math.pi / 2)
few = settings(max_examples=12)
moves = st.lists(st.tuples(st.floats(-3.1, 3.1), st.floats(-1.6, 1.6)), min_size=2, max_size=2)
rules = st.sampled_from(["reflect", "stop", "persist"])


class Bench:
    """A pilot wired to a twin, with `delay` ticks of lag in the commands."""

    def __init__(self, rig, band=ANY_BAND, sector=None, rule="stop", delay=1):
        self.rig, self.twin = rig, mock_hardware.Twin(rig, np.random.default_rng(0))
        self.pilot = Pilot(rig, Reach(band, sector, rule))
        self.now, self.sent, self.poses, self.misses, self.mute = 0.0, [], [], [], set()
        self.queue, self.track = [Command()] * delay, []

    def tick(self, seconds=TICK):
        self.now += seconds
        for _ in range(round(seconds / mock_hardware.CYCLE)):
            self.twin.advance(mock_hardware.CYCLE)
            self.track += [self.twin.joints.positions] if self.twin.joints else []
        self.hear(self.pilot.driver, self.twin)
        outcome = self.pilot.step(self.now)
        self.send(Command() if isinstance(outcome, Arrival) else outcome)
        return outcome

    def hear(self, driver, twin):
        if twin.joints and "joints" not in self.mute:
            driver.readings.hear(self.now, [joint.name for joint in self.rig.joints], twin.joints.read())
        if twin.base and "odom" not in self.mute:
            self.poses.append(twin.base.pose)
            self.misses.append(twin.look()[1])
            driver.hear_odometry(self.now, twin.base.pose._replace(yaw=float(wrap(twin.base.pose.yaw))))
            if self.rig.base.scan_topic and "scan" not in self.mute and len(self.poses) % 3 == 1:
                ranges = twin.base.scan(self.rig.base.scanner)
                driver.hear_scan(self.now, Scan.read(ranges, -math.pi, TURN / len(ranges), *mock_hardware.SCAN_RANGE))
        if twin.mover and not twin.mover.moving and "mover" not in self.mute:
            driver.hear_pose(twin.mover.pose[0])

    def send(self, command):
        self.sent.append(command)
        if command.goal:
            self.twin.mover.command(command.goal[0])
        self.queue.append(command)
        command = self.queue.pop(0)
        if command.joints is not None:
            start, end, duration = command.joints
            for controller, indices in self.rig.controllers.items():
                if controller.kind == "trajectory":
                    self.twin.joints.follow(indices, [0, duration], [start[indices], end[indices]])
                else:
                    speeds = [self.rig.joints[index].speed for index in indices if controller.kind == "joint_state"]
                    self.twin.joints.command(indices, end[indices], speeds)
        if command.velocity:
            self.twin.base.command(*command.velocity)

    def go(self, azimuth=0.0, elevation=0.0, ticks=20_000):
        self.pilot.ask(Move(azimuth, elevation))
        return self.run(ticks)

    def run(self, ticks=20_000):
        return next((outcome for _ in range(ticks) if isinstance(outcome := self.tick(), Arrival)), None)

    @property
    def radii(self):
        return np.hypot(*(np.array(self.poses)[:, :2] - self.rig.centre[:2]).T)

    @property
    def paces(self):
        """Each joint's true velocity in each cycle of its controller, as a share of its `speed`: (cycles, joints)."""
        return np.diff(self.track, axis=0) / mock_hardware.CYCLE / [joint.speed for joint in self.rig.joints]

    def gap(self, x, y, radius):
        return np.hypot(*(np.array(self.poses)[:, :2] - (x, y)).T).min() - radius

    def check_limits(self):
        positions = np.array([command.joints.end for command in self.sent if command.joints is not None])
        for joint, column in zip(self.rig.joints, positions.T, strict=len(positions) > 0):
            assert joint.limits[0] <= column.min() and column.max() <= joint.limits[1]
            assert np.abs(np.diff(column)).max(initial=0) <= joint.speed * TICK + joint.tolerance
        if base := self.rig.base:
            velocities = np.array([command.velocity or (0, 0) for command in self.sent])
            assert (np.abs(velocities) <= (base.speed, base.turn_speed)).all()
            accelerations = np.abs(np.diff(velocities, axis=0)) / TICK - 1e-6
            assert (accelerations <= (base.acceleration, base.turn_acceleration)).all()
            assert self.radii.min() >= base.safety_distance


def shipped(name):
    return load_rig(RIGS / f"{name}.yaml")


def mobile(lift=True, sector=None, **base):
    rig = shipped("base")
    quick = {"speed": 0.7, "acceleration": 1.0, "turn_speed": 1.5, "turn_acceleration": 3.0}
    joints = [replace(joint, speed=0.4 if joint.linear else 2.5) for joint in rig.joints[: 2 + lift]]
    return replace(rig, base=replace(rig.base, **quick | base), joints=tuple(joints), sector=sector)


def on_circle(degrees, radius=1.0):
    """A place on the shipped base's circle, counted from where its twin starts."""
    return radius * math.sin(radians(degrees)), 1 - radius * math.cos(radians(degrees))


@pytest.mark.parametrize("name", ["gantry", "turntable", "ptu", "external", "hand"])
@few
@given(moves=moves, rule=rules)
def test_a_move_lands_where_the_limit_rule_says(name, moves, rule):
    bench = Bench(shipped(name), band=(radians(20), radians(60)), sector=(-1.0, 2.0), rule=rule)
    first = last = bench.go()
    for move in moves:
        pan = np.clip(last.viewpoint.pan - first.viewpoint.pan, *last.reach.sector)
        elevation = np.clip(last.viewpoint.elevation, *last.reach.band)
        expected, arrival = last.reach.land(pan, elevation, Move(*move)), bench.go(*move)
        assert arrival.move == pytest.approx(expected.move, abs=radians(5 if bench.rig.mover else 1.2))
        assert (arrival.met_pan, arrival.met_elevation) == expected[1:]
        assert arrival.viewpoint == pytest.approx(bench.twin.look()[0], abs=radians(0.2))
        last = arrival
    if bench.rig.joints:
        bench.check_limits()


def test_a_turntable_turns_against_the_viewpoint_and_through_whole_turns():
    bench = Bench(shipped("turntable"))
    assert bench.go().reach == Reach((radians(30), radians(30)), None, "stop")
    for _ in range(3):
        assert bench.go(3.0, 0.4).met_elevation
    assert bench.twin.joints.positions == pytest.approx([-9.0], abs=0.02)


def test_the_reach_is_the_overlap_of_the_joints_and_the_episode():
    arrival = Bench(shipped("ptu"), band=(0.0, radians(50)), sector=(-1.0, 4.0)).go()
    assert np.degrees(arrival.reach.band) == pytest.approx((5, 50))
    assert arrival.reach.sector == pytest.approx((-1.0, radians(155)), abs=0.01)


def test_the_first_move_commands_nothing_unless_the_camera_is_out_of_the_band():
    bench = Bench(shipped("gantry"))
    bench.go(1.0, 1.0)
    assert not any(command.joints is not None for command in bench.sent)
    assert bench.pilot.driver.halt(bench.now) == Command()
    arrival = Bench(shipped("gantry"), band=(0.3, 1.0)).go()
    assert arrival.move == (0, 0) and arrival.viewpoint == pytest.approx((0, 0.3), abs=0.01)


def test_a_band_far_from_the_rigs_is_refused():
    with pytest.raises(RigError, match="reaches elevations of 30 to 30 degrees, but the episode needs 60 to 80"):
        Bench(shipped("turntable"), band=(radians(60), radians(80))).go()


def test_a_joint_far_outside_its_limits_is_not_moved():
    bench = Bench(shipped("gantry"))
    bench.twin.joints.positions, bench.twin.joints.stuck = np.array([0, radians(-40)]), "tilt"
    with pytest.raises(RigError, match=r"'tilt' is at -40\.0 degrees, outside its limits"):
        bench.go()
    assert not bench.sent


def test_a_joint_just_outside_its_limits_is_brought_inside():
    bench = Bench(shipped("gantry"))
    bench.twin.joints.read = lambda: [0, 0 if any(c.joints is not None for c in bench.sent) else radians(-3)]
    assert bench.go().viewpoint == (0, 0)


def test_a_base_that_ignores_tiny_speeds_still_arrives():
    bench = Bench(mobile())
    obey = bench.twin.base.command
    bench.twin.base.command = lambda speed, turn: (
        obey(speed, turn) if abs(speed) > 0.045 or abs(turn) > 0.15 else obey(0, 0)
    )
    bench.go()
    assert bench.go(-0.5).move.azimuth == pytest.approx(-0.5, abs=0.02)


def test_a_stuck_joint_fails_in_bounded_time_and_is_not_forced():
    bench = Bench(shipped("gantry"))
    bench.go()
    bench.twin.joints.stuck = "pan"
    with pytest.raises(RigError, match="'pan' is stuck"):
        bench.go(3.0, 0.2, ticks=round(6 / TICK))
    assert max(command.joints.end[0] for command in bench.sent if command.joints is not None) < radians(1.5)
    assert bench.pilot.driver.halt(bench.now).joints.end == pytest.approx([0, 0.2], abs=0.01)


def lagging(lag, delay=1, name="gantry"):
    bench = Bench(shipped(name), delay=delay)
    bench.twin.joints.lag = lag
    bench.go()
    return bench


def assert_smooth(bench):
    assert bench.paces.min() > -0.02 and bench.paces.max() < 1.1


def test_the_mock_controller_starts_a_trajectory_from_the_measured_position_as_the_real_one_does():
    joints = mock_hardware.JointsTwin(shipped("turntable"), np.random.default_rng(0))
    joints.command([0], [1.0])
    joints.advance(0.02)
    here = joints.positions[0]
    joints.follow([0], [10.0], [[1.0]])
    joints.advance(1.0)
    assert here == pytest.approx(1 - math.exp(-0.02 / joints.lag))
    assert joints.positions[0] == pytest.approx(here + 0.1 * (1 - here), abs=0.005)


@pytest.mark.parametrize("lag", [0.05, 0.1, 0.3])
@pytest.mark.parametrize("delay", [0, 2])
def test_a_lagging_servo_reaches_its_speed_and_neither_passes_it_nor_reverses(lag, delay):
    bench = lagging(lag, delay)
    assert bench.go(2.0, 0.7).move == pytest.approx((2.0, 0.7), abs=radians(1))
    assert_smooth(bench)
    assert bench.paces.max() > 0.98 and bench.now < 2.0 / radians(30) + 1.2 + 5 * lag


def test_late_ticks_do_not_make_a_servo_hurry():
    bench, rng = lagging(0.05, delay=0), np.random.default_rng(0)
    bench.pilot.ask(Move(2.0, 0.7))
    assert any(isinstance(bench.tick(rng.choice([0.01, 0.04, 0.1, 0.3])), Arrival) for _ in range(300))
    assert_smooth(bench)


@pytest.mark.parametrize("lag", [0.05, 0.1])
@pytest.mark.parametrize(("after", "ticks"), [(0, 3), (0, 50), (30, 17), (30, 100)])
def test_a_stuck_joint_that_comes_free_does_not_leap(lag, after, ticks):
    bench = lagging(lag)
    bench.go(2.0, 0.7, ticks=after)
    bench.twin.joints.stuck = "pan"
    bench.run(ticks)
    bench.twin.joints.stuck = ""
    assert bench.run().move == pytest.approx((2.0, 0.7), abs=radians(1))
    assert_smooth(bench)


@pytest.mark.parametrize("lag", [0.05, 0.1])
def test_a_halt_stops_a_joint_without_sending_it_back(lag):
    bench = lagging(lag)
    bench.go(2.0, 1.2, ticks=30)
    here = bench.twin.joints.positions
    bench.pilot.step = bench.pilot.driver.halt
    bench.run(30)
    assert_smooth(bench)
    assert np.abs(bench.paces[-1]).max() < 0.001 and (bench.twin.joints.positions - here < radians(7)).all()


@pytest.mark.parametrize("repeated", [False, True], ids=["seldom sent", "seldom measured"])
def test_three_readings_a_second_are_enough(repeated):
    bench = lagging(0.1)
    read, latest = bench.twin.joints.read, None
    bench.twin.joints.read = lambda: latest
    bench.pilot.ask(Move(1.0, 0.0))
    for tick in range(300):
        latest = latest if tick % 8 else read()
        bench.mute = {"joints"} if tick % 8 and not repeated else set()
        if isinstance(arrival := bench.tick(), Arrival):
            break
    assert arrival.move.azimuth == pytest.approx(1.0, abs=radians(1))
    assert_smooth(bench)


def test_a_joint_that_keeps_swinging_never_arrives():
    bench = Bench(shipped("turntable"))
    bench.twin.joints.read = lambda: [radians(0.6) * math.sin(20 * bench.now)]
    with pytest.raises(RigError):
        bench.go()


@pytest.mark.parametrize(("part", "topic"), [("joints", "joint_states"), ("odom", "odom"), ("scan", "scan")])
def test_silence_halts_a_base_at_once_and_then_fails_the_move(part, topic):
    bench = Bench(mobile())
    bench.go()
    bench.go(3.0, ticks=40)
    assert bench.twin.base.velocity[0] > 0.5
    bench.mute.add(part)
    bench.run(25)
    assert abs(bench.twin.base.velocity[0]) < 1e-3
    with pytest.raises(RigError, match=f"on {topic}") as caught:
        bench.run(round(5 / TICK))
    assert caught.value.topic == topic


def test_a_move_resumes_after_a_short_silence():
    bench = Bench(mobile())
    bench.go()
    bench.go(2.0, ticks=40)
    bench.mute.add("odom")
    bench.run(50)
    bench.mute.clear()
    assert bench.run().move.azimuth == pytest.approx(2.0, abs=0.02)


def test_time_jumping_back_and_a_move_that_is_not_a_number_are_errors():
    bench = Bench(shipped("gantry"))
    bench.go(ticks=2)
    with pytest.raises(RigError, match="time jumped back"):
        bench.pilot.step(0.0)
    with pytest.raises(RigError, match="not finite"):
        bench.go(math.nan)


@settings(few, max_examples=20)
@given(
    moves=moves,
    start=st.tuples(st.floats(0.72, 1.9), st.floats(-3.1, 3.1)),
    head=st.sampled_from([(0, 0, 0.56), (0.12, -0.05, 0.56)]),
    reverse=st.booleans(),
    delay=st.integers(0, 4),
)
def test_a_base_reaches_its_views_within_every_limit(moves, start, head, reverse, delay):
    bench = Bench(mobile(head=head, reverse=reverse, scan_topic="", clearance=0.0), rule="reflect", delay=delay)
    bench.twin.base.pose = Pose2D(*on_circle(0, start[0]), start[1])
    last = bench.go()
    settled = len(bench.poses)
    for move in moves:
        expected, last = (
            last.reach.land(0, np.clip(last.viewpoint.elevation, *last.reach.band), Move(*move)),
            bench.go(*move),
        )
        flip = 0 if reverse or abs(move[0]) > 0.3 else 2 * head[0]
        assert last.move == pytest.approx(expected.move, abs=radians(2.5) + flip)
        view, miss = bench.twin.look()
        assert wrap(np.subtract(last.viewpoint, view)) == pytest.approx([0, 0], abs=radians(0.3))
        assert miss == pytest.approx((0, 0), abs=radians(1.1))
    bench.check_limits()
    assert np.abs(bench.radii[settled:] - 1).max() < 0.09
    assert np.abs(bench.misses[settled:]).max() < radians(30)
    assert reverse or min(command.velocity[0] for command in bench.sent if command.velocity) >= 0


def test_the_shipped_base_has_the_band_of_its_lift_until_the_head_binds():
    rig = shipped("base")
    assert np.degrees(Bench(rig).go().reach.band) == pytest.approx((9.1, 49.2), abs=0.1)
    pan, tilt, lift = rig.joints
    bench = Bench(replace(rig, joints=(pan, replace(tilt, limits=(0, radians(30))), lift)))
    assert np.degrees(bench.go().reach.band) == pytest.approx((9.1, 30), abs=0.1)
    arrival = bench.go(0.3, 1.0)
    assert arrival.met_elevation and arrival.viewpoint.elevation == pytest.approx(radians(30), abs=0.01)
    bench.check_limits()


@pytest.mark.parametrize("reverse", [False, True])
def test_without_a_lift_the_radius_sets_the_elevation(reverse):
    bench = Bench(mobile(lift=False, head=(0, 0, 1.2), radius=(0.8, 1.6), reverse=reverse))
    assert np.degrees(bench.go().reach.band) == pytest.approx((26.6, 45), abs=0.1)
    for azimuth, elevation, radius in [(1.0, 1.0, 0.8), (-1.0, radians(-10), 0.8 / math.tan(radians(35)))]:
        assert bench.go(azimuth, elevation).move.azimuth == pytest.approx(azimuth, abs=0.03)
        assert bench.radii[-1] == pytest.approx(radius, abs=0.03)
    bench.check_limits()


def test_a_head_that_pans_to_one_side_needs_a_base_that_reverses():
    rig = mobile(reverse=True)
    rig = replace(rig, joints=(replace(rig.joints[0], limits=(radians(-100), radians(20))), *rig.joints[1:]))
    bench = Bench(rig)
    bench.go()
    assert bench.go(1.0).move.azimuth == pytest.approx(1.0, abs=0.02)
    assert bench.twin.look()[1] == pytest.approx((0, 0), abs=0.02)
    with pytest.raises(RigError, match="both sides"):
        Bench(replace(rig, base=replace(rig.base, reverse=False))).go()


@pytest.mark.parametrize(("rule", "ends"), [("stop", 40), ("reflect", 10), ("persist", 0)])
def test_a_base_keeps_to_its_sector(rule, ends):
    bench = Bench(mobile(sector=(radians(140), radians(220))), rule=rule)
    assert np.degrees(bench.go().reach.sector) == pytest.approx((-40, 40))
    arrival = bench.go(radians(70))
    assert arrival.met_pan and math.degrees(arrival.move.azimuth) == pytest.approx(ends, abs=1)
    assert max(abs(math.atan2(pose.y - 1, -pose.x)) for pose in bench.poses) <= radians(40)


@pytest.mark.parametrize(
    ("pose", "change", "message"),
    [
        ((0, 0.4, 0), {}, r"0\.60 m from the object's centre"),
        ((0, -4, 0), {}, r"5\.00 m from the object's centre"),
        ((0, 0, 0), {"centre": None}, "centre is unknown"),
        ((0, 0, 0), {"sector": (0.0, 1.0)}, "outside sector_deg"),
    ],
)
def test_a_base_in_the_wrong_place_does_not_move(pose, change, message):
    bench = Bench(mobile())
    bench.pilot = Pilot(replace(bench.rig, **change), Reach(ANY_BAND))
    bench.twin.base.pose = Pose2D(*pose)
    with pytest.raises(RigError, match=message):
        bench.go()
    assert not bench.sent


def test_a_slipping_base_fails_in_bounded_time():
    bench = Bench(mobile())
    bench.go()
    bench.twin.base.slip = 0.95
    with pytest.raises(RigError, match="stuck or slipping"):
        bench.go(3.0, ticks=round(6 / TICK))
    assert bench.pilot.driver.halt(bench.now).velocity == (0, 0)


def test_odometry_that_freezes_but_keeps_coming_stops_the_base_within_a_short_way():
    bench = Bench(mobile())
    bench.go()
    bench.go(3.0, ticks=round(2 / TICK))
    frozen, driver = bench.twin.base.pose, bench.pilot.driver
    hear = driver.hear_odometry
    driver.hear_odometry = lambda now, pose: hear(now, frozen)
    with pytest.raises(RigError, match="stuck or slipping"):
        for _ in range(round(6 / TICK)):
            bench.tick()
    assert math.dist(frozen[:2], bench.twin.base.pose[:2]) < 0.3


@pytest.mark.parametrize(("radius", "message"), [(1.3, "off its arc"), (0.69, "safety distance")])
def test_a_base_that_is_pushed_off_its_arc_stops(radius, message):
    bench = Bench(mobile())
    bench.go()
    bench.go(3.0, ticks=10)
    bench.twin.base.pose = Pose2D(*on_circle(5, radius), 0.1)
    with pytest.raises(RigError, match=message):
        bench.tick()


def test_an_obstacle_in_sight_narrows_the_sector_and_the_far_side_is_reached_the_other_way():
    bench, obstacle = Bench(mobile(scanner=(0.1, 0.0, math.pi))), (*on_circle(80), 0.1)
    bench.twin.base.obstacles = np.array([obstacle])
    first, last = np.degrees(bench.go().reach.sector)
    assert last == pytest.approx(48, abs=1.5) and -255 < first < -245
    assert bench.go(radians(80)).met_pan
    assert bench.go(radians(-270)).viewpoint.pan == pytest.approx(radians(-90 + 48 - 270), abs=0.05)
    assert bench.gap(*obstacle) > bench.rig.base.clearance
    bench.check_limits()


@few
@given(where=st.floats(70, 160), radius=st.floats(0.7, 1.3), reverse=st.booleans())
def test_a_base_stops_for_an_obstacle_that_appears_and_is_not_sent_there_again(where, radius, reverse):
    bench, obstacle = Bench(mobile(reverse=reverse)), (*on_circle(where, radius), 0.1)
    assert bench.go().reach.sector is None
    bench.go(3.1, ticks=15)
    bench.twin.base.obstacles = np.array([obstacle])
    arrival = bench.run()
    assert arrival.blocked and bench.twin.look()[1] == pytest.approx((0, 0), abs=0.02)
    assert arrival.reach.sector[1] == pytest.approx(arrival.move.azimuth, abs=0.01)
    back = bench.go(-1.0)
    assert not back.blocked and back.move.azimuth == pytest.approx(-1.0, abs=0.03)
    assert bench.gap(*obstacle) > bench.rig.base.clearance
    bench.check_limits()


@pytest.mark.parametrize("bearing", [0, 100, -100, -135, 180])
def test_something_inside_the_clearance_on_any_side_stops_the_base_at_once(bearing):
    bench = Bench(mobile(speed=0.2))
    bench.go()
    bench.go(3.0, ticks=40)
    place = bench.twin.base.pose.place(0.3 * np.array([math.cos(radians(bearing)), math.sin(radians(bearing))]))
    bench.twin.base.obstacles = np.array([[*place, 0.05]])
    bench.run(3)
    stopped = len(bench.sent) - 1
    assert bench.run().blocked and bench.go(-1.0).move.azimuth == pytest.approx(0, abs=0.01)
    assert {command.velocity for command in bench.sent[stopped:]} <= {(0, 0), None}


def failing(bench, value, rays=slice(None)):
    """Have these rays of the twin's scanner, counted in degrees from straight behind, give this value."""
    scan = bench.twin.base.scan

    def spoiled(scanner):
        ranges = scan(scanner)
        ranges[rays] = value
        return ranges

    bench.twin.base.scan = spoiled


@pytest.mark.parametrize(
    ("value", "rays", "reverse", "way"),
    [
        (math.nan, slice(None), False, "ahead of"),
        (0.0, slice(None), False, "ahead of"),
        (math.nan, slice(150, 210), False, "ahead of"),
        (math.nan, np.arange(-30, 30), True, "behind"),
    ],
)
def test_a_scanner_that_goes_blind_halts_a_base_at_once_and_then_fails_the_move(value, rays, reverse, way):
    bench = Bench(mobile(reverse=reverse))
    bench.go()
    bench.go(3.0, ticks=40)
    failing(bench, value, rays)
    bench.run(3)
    assert (0, 0) in [command.velocity for command in bench.sent[-3:]]
    stopped = len(bench.sent)
    with pytest.raises(RigError, match=f"most rays of scan {way} the base"):
        bench.run(round(6 / TICK))
    assert not any(command.velocity for command in bench.sent[stopped:])


@pytest.mark.parametrize(
    ("value", "rays"), [(math.inf, slice(None)), (math.nan, slice(None, None, 5)), (math.nan, np.arange(-60, 60))]
)
def test_open_space_stray_errors_and_a_filtered_rear_do_not_stop_a_base(value, rays):
    bench = Bench(mobile())
    failing(bench, value, rays)
    bench.go()
    assert bench.go(1.0).move.azimuth == pytest.approx(1.0, abs=0.02)


def test_an_obstacle_on_the_way_to_the_circle_or_beside_the_base_is_an_error():
    for pose, obstacle, message in [
        ((0, -0.9, 1.5), (0, -0.1, 0.1), "off its circle"),
        ((0, 0, 0), (0.3, 0, 0.1), "filter"),
    ]:
        bench = Bench(mobile())
        bench.twin.base.pose, bench.twin.base.obstacles = Pose2D(*pose), np.array([obstacle])
        with pytest.raises(RigError, match=message):
            bench.go()


def test_a_mover_is_asked_once_and_waited_for_only_so_long():
    rig = shipped("external")
    bench = Bench(replace(rig, mover=replace(rig.mover, patience=2.0)))
    bench.go()
    bench.mute.add("mover")
    with pytest.raises(RigError, match="in 2 s, no pose"):
        bench.go(1.0, ticks=60)
    assert sum(command.goal is not None for command in bench.sent) == 1
    assert bench.pilot.driver.halt(bench.now).stop


def test_a_mover_that_falls_short_is_believed_but_not_one_in_another_frame():
    bench = Bench(shipped("external"))
    bench.go()
    bench.go(2.0, ticks=5)
    bench.twin.mover.stop()
    arrival = bench.run()
    assert arrival.blocked and arrival.move.azimuth == pytest.approx(4 * TICK * mock_hardware.MOVER_SPEED)
    bench.pilot.driver.hear_pose((30.0, 0.0, 1.0))
    with pytest.raises(RigError, match="check the centre"):
        bench.pilot.driver.viewpoint()
