"""Picking settled views from bags that nextview did not record.

Here a frame is a small picture whose pixels hold the viewpoint at which it was exposed, so that each picked view can be
checked against the angles that it is given.
"""

from pathlib import Path

import numpy as np
import pytest
from bagging import header, image, joints, make, pose, write
from scipy.spatial.transform import Rotation

from nextview.errors import InputError
from nextview.geometry import direction, wrap
from nextview.io.bags.hints import BagHints
from nextview.io.bags.sweep import read_views
from nextview.rigs.poses import Viewpoint, camera_pose

RIGS = Path(__file__).parents[2] / "config" / "rigs"
PLACES = np.radians([(0, 20), (70, 45), (200, 30), (130, 10), (275, 40)])
CENTRE = np.array([0.0, 1.0, 0.4])
OPTICAL_TO_BODY = Rotation.from_matrix([[0, -1, 0], [0, 0, -1], [1, 0, 0]])


def stop_and_go(places=PLACES, dwell=1.0):
    """The viewpoint at any time, and the length of the route, with a second between stops."""
    times = np.cumsum([0, *[dwell, 1.0] * len(places)])[:-1]
    return lambda time: [np.interp(time, times, np.repeat(angles, 2)) for angles in np.transpose(places)], times[-1]


def frame(viewpoint, stamp):
    return image(np.resize(np.array(viewpoint).view(np.uint8), (8, 8, 3)), stamp)


def route_events(telemetry, route=None, lag=0.0, stamp=lambda exposed: exposed):
    where, length = route or stop_and_go()
    events = [(topic, t, message) for t in np.arange(0, length, 0.04) for topic, message in telemetry(t, *where(t))]
    events += [("/camera/image", t + lag, frame(where(t), stamp(t))) for t in np.arange(0.01, length, 0.1)]
    return sorted(events, key=lambda event: event[1])


def views_of(tmp_path, events, **hints):
    return list(read_views(write(tmp_path / "mug", events), BagHints(**hints)))


def assert_labelled(views, places=None, offset=(0, 0), within=0.5):
    """Each view's angles are those at which its frame was exposed, and those are the places, if given."""
    exposed = np.array([view.image.ravel()[:16].view(float) for view in views])
    given = np.array([(view.azimuth, view.elevation) for view in views])
    assert np.degrees(np.abs(wrap(given - exposed - offset))).max() < within
    if places is not None:
        np.testing.assert_allclose(exposed, places, atol=1e-9)


def gantry(time, pan, tilt):
    yield "/joint_states", joints(time, tilt_joint=tilt, pan_joint=pan)


def split_and_noisy(time, pan, tilt):
    noise = np.random.default_rng(round(time * 100)).normal(0, 0.002, 2)
    yield "/joint_states", joints(time, ptu_pan=wrap(pan + noise[0]))
    yield "/joint_states", joints(time, ptu_tilt=tilt + noise[1], ptu_pan=np.nan)
    yield "/ptu/cmd", joints(time, ptu_pan=0.0, ptu_tilt=0.0)


def optical_pose(pan, tilt):
    position, quaternion = camera_pose(Viewpoint(pan, tilt), CENTRE, 0.5)
    return position, Rotation.from_quat(quaternion)


def optical_poses(time, pan, tilt):
    yield "/pose", make("geometry_msgs/PoseStamped", header=header(time), pose=pose(*optical_pose(pan, tilt)))
    yield "/goal_pose", make("geometry_msgs/PoseStamped", header=header(time))


def body_poses(time, pan, tilt):
    position, rotation = optical_pose(pan, tilt)
    body = {"pose": pose(position, rotation * OPTICAL_TO_BODY)}
    yield "/pose", make("geometry_msgs/PoseWithCovarianceStamped", header=header(time), pose=body)


def transforms(time, pan, tilt):
    def link(parent, child, position, rotation):
        transform = pose(position, rotation, ("translation", "rotation"))
        return {"header": header(time, parent), "child_frame_id": child, "transform": transform}

    position, rotation = optical_pose(pan, tilt)
    if time == 0:
        mount = link("wrist", "camera", (0, 0, 0), OPTICAL_TO_BODY.inv())
        yield "/tf_static", make("tf2_msgs/TFMessage", transforms=[mount])
    jumping = link("map", "odom", (time // 0.5, 0, 0), Rotation.identity())
    wrist = link("odom", "wrist", position, rotation * OPTICAL_TO_BODY)
    yield "/tf", make("tf2_msgs/TFMessage", transforms=[jumping, wrist])
    yield "/joint_states", joints(time, shoulder_pan_joint=2 * pan, elbow_joint=tilt)


def odometry(time, position, yaw):
    fields = {"pose": pose((*position[:2], 0), Rotation.from_euler("z", yaw))}
    return "/odom", make("nav_msgs/Odometry", header=header(time), pose=fields)


def side_on_base(time, pan, tilt):
    yield odometry(time, CENTRE + direction(pan, 0), pan + np.pi / 2)


def base_with_head(time, pan, tilt):
    yield from side_on_base(time, pan, tilt)
    lift = np.tan(tilt) + CENTRE[2] - 0.56
    yield "/joint_states", joints(time, left_wheel=9 * pan, head_pan=np.pi / 2, head_tilt=tilt, lift=lift)


@pytest.mark.parametrize(
    ("telemetry", "hints"),
    [
        (gantry, {}),
        (split_and_noisy, {}),
        (optical_poses, {}),
        (optical_poses, {"centre": CENTRE.tolist()}),
        (body_poses, {"poses": "pose"}),
        (transforms, {}),
        (base_with_head, {}),
        (base_with_head, {"rig": RIGS / "base.yaml"}),
    ],
    ids=lambda value: getattr(value, "__name__", None) or "+".join(value),
)
def test_one_view_for_each_stop(tmp_path, telemetry, hints):
    views = views_of(tmp_path, route_events(telemetry), **hints)
    assert_labelled(views, PLACES)
    assert {view.name for view in views} == {"mug"}


@pytest.mark.parametrize("kind", ["tf2_msgs/msg/TFMessage", "tf/msg/tfMessage"])
@pytest.mark.parametrize("closed", [True, False])
def test_transforms_in_a_ros_1_bag_are_read_by_its_own_definitions(tmp_path, kind, closed):
    file = write(tmp_path / "mug.bag", route_events(transforms), "ros1", aliases={"tf2_msgs/msg/TFMessage": kind})
    if not closed:
        file.write_bytes(file.read_bytes()[:-20])
    assert_labelled(list(read_views(file, BagHints())), PLACES)


def test_a_camera_fixed_to_a_base_may_look_sideways(tmp_path):
    ring = PLACES * (1, 0)
    assert_labelled(views_of(tmp_path, route_events(side_on_base, stop_and_go(ring))), ring)


@pytest.mark.parametrize(("hints", "elevation"), [({}, 0), ({"rig": RIGS / "turntable.yaml"}, 30)])
def test_a_turntable_turns_the_viewpoint_the_other_way(tmp_path, hints, elevation):
    ring = PLACES * (1, 0) + (0, np.radians(elevation))
    events = route_events(lambda time, pan, _: [("/joint_states", joints(time, table=-pan))], stop_and_go(ring))
    assert_labelled(views_of(tmp_path, events, **hints), ring)


def test_a_rig_file_gives_signs_and_offsets(tmp_path):
    def telemetry(time, pan, tilt):
        yield "/joint_states", joints(time, ptu_pan=pan, ptu_tilt=np.radians(35) - tilt)

    assert_labelled(views_of(tmp_path, route_events(telemetry), rig=RIGS / "ptu.yaml"), PLACES)


@pytest.mark.parametrize(
    "stamp",
    [lambda exposed: exposed, lambda exposed: exposed + 0.3, lambda _: None, lambda exposed: exposed - 7200],
    ids=["honest", "on-sending", "zero", "hours-off"],
)
def test_a_lagging_camera_gives_no_frame_of_a_move(tmp_path, stamp):
    assert_labelled(views_of(tmp_path, route_events(gantry, stop_and_go(dwell=0.6), 0.3, stamp)), PLACES)


def test_a_simulator_that_stalls_has_not_stopped(tmp_path):
    events = route_events(gantry)
    pose_then = next(event for event in events if event[0] == "/joint_states" and event[1] > 1.5)
    stall = [("/camera/image", 1.9, frame((9.0, 9.0), pose_then[1])), ("/joint_states", 1.95, pose_then[2])]
    delayed = [(topic, time + 0.45 * (time > pose_then[1]), message) for topic, time, message in events]
    assert_labelled(views_of(tmp_path, sorted(delayed + stall, key=lambda event: event[1])), PLACES)


def test_stops_shorter_than_the_lag_give_nothing(tmp_path):
    with pytest.raises(InputError, match="none was taken while the camera stood still"):
        views_of(tmp_path, route_events(gantry, stop_and_go(dwell=0.4), lag=0.6))


def test_a_frozen_camera_and_corrupt_frames_are_left_out(tmp_path, caplog):
    events = []
    for topic, time, message in route_events(gantry):
        if topic == "/camera/image" and 3 < time < 5.5:
            message = frame(PLACES[1], time)
        elif topic == "/camera/image" and 6.75 < time < 6.85:
            message.step = 1
        events.append((topic, time, message))
    assert_labelled(views_of(tmp_path, events), PLACES[[0, 1, 3, 4]])
    assert "left out 2 of the frames on /camera/image, first as the camera had frozen" in caplog.text


@pytest.mark.parametrize("period", [0.1, 2.0])
def test_one_pose_with_each_frame(tmp_path, period):
    places = np.radians([(15 * step, 30) for step in range(24)])
    events = []
    for step, place in enumerate(places):
        time = step * period
        events += [("/image", time, frame(place, None)), ("/pose", time + 0.001, next(optical_poses(time, *place))[1])]
    assert_labelled(views_of(tmp_path, events), places)


def test_an_orbit_that_never_stops_is_sampled(tmp_path, caplog):
    route = (lambda time: [np.interp(time, [1, 13], [0, 2 * np.pi]), 0.5]), 14
    views = views_of(tmp_path, route_events(gantry, route))
    assert_labelled(views)
    assert np.degrees(np.diff(np.unwrap([view.azimuth for view in views]))).max() < 12
    assert len(views) > 50
    assert "taken in motion" in caplog.text


def test_stops_on_the_way_to_the_object_are_left_out(tmp_path, caplog):
    def telemetry(time, pan, tilt):
        return [odometry(time, (3, 3), 0.3)] if time < 1.5 else side_on_base(time, pan, tilt)

    ring = np.radians([(45 * step, 0) for step in range(8)])
    assert_labelled(views_of(tmp_path, route_events(telemetry, stop_and_go(ring))), ring[1:])
    assert "at 1 of its 8 stops, the camera faced away" in caplog.text


def test_the_truth_topic_names_each_object(tmp_path):
    truths = [("/truth", time, make("std_msgs/String", data=name)) for time, name in [(0, "cup"), (3.5, "jug")]]
    events = sorted(truths + route_events(gantry), key=lambda event: event[1])
    assert [view.name for view in views_of(tmp_path, events)] == ["cup"] * 2 + ["jug"] * 3
    with pytest.raises(InputError, match=r"several objects \(cup, jug\)"):
        list(read_views(tmp_path / "mug", BagHints(name="vase")))


@pytest.mark.parametrize(
    ("telemetry", "hints", "complaint"),
    [
        (lambda *_: [], {}, "has no joint states, odometry or poses"),
        (lambda t, pan, tilt: [odometry(t, (1, 1), pan)], {}, "does not circle one point"),
        (lambda t, pan, tilt: [odometry(t, (pan, tilt), 0.7)], {}, "does not circle one point"),
        (lambda t, pan, tilt: [("/js", joints(t, head_pan=pan, head_tilt=tilt))], {}, r"head_tilt\): give --rig"),
        (lambda t, pan, tilt: [("/js", joints(t, joint1=pan))], {}, r"\(joint1\): give --rig"),
        (gantry, {"rig": RIGS / "ptu.yaml"}, "no states of the rig's joint 'ptu_pan'; it has pan_joint, tilt_joint"),
        (gantry, {"poses": "/odom"}, "no pose topic /odom: give --poses with one of /joint_states"),
        (lambda t, pan, tilt: gantry(t, pan, tilt + 1), {}, "elevation of 102°: give --rig"),
        (optical_poses, {"centre": (-30, 10, 0)}, "never faces"),
    ],
)
def test_no_viewpoint_is_guessed(tmp_path, telemetry, hints, complaint):
    with pytest.raises(InputError, match=complaint):
        views_of(tmp_path, route_events(telemetry), **hints)
