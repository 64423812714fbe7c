"""`nextview replay`, and `teach` from a bag, as a user runs them. None of this needs ROS."""

import json
import tracemalloc
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np
import pytest
from bagging import FIGURES, NAMES, changed, episode_events, header, image, joints, make, picture, record, write

import nextview
from nextview.cli.main import main
from nextview.io.bags.episodes import read_episodes
from nextview.io.bags.hints import BagHints
from nextview.io.bags.reader import Bag
from nextview.io.bags.sweep import read_views
from nextview.render import render, toy_strangers


@pytest.fixture(scope="module")
def model_path(toy_model, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toys.nextview"
    toy_model.save(path)
    return path


@pytest.fixture(scope="module")
def episodes(toy_model):
    return [episode_events(toy_model, name, 20 * number, seed=number) for number, name in enumerate(NAMES[:3])]


@pytest.fixture(scope="module")
def events(episodes):
    return [event for episode in episodes for event in episode]


@pytest.fixture
def replay(model_path, capsys, caplog):
    """The reports of a replay that must succeed."""

    def run(bag, *words, model=model_path):
        assert main(["replay", str(model), str(bag), "--json", *words]) == 0, capsys.readouterr().err
        return [json.loads(line) for line in capsys.readouterr().out.splitlines()]

    return run


@pytest.fixture
def refusal(model_path, capsys, caplog):
    """The one line with which a replay must fail."""

    def run(bag, *words, model=model_path):
        assert main(["replay", str(model), str(bag), *words]) == 2
        out, error = capsys.readouterr()
        assert (out, error.count("\n"), caplog.text) == ("", 1, "")
        return error

    return run


@pytest.fixture(scope="module")
def other_model(tmp_path_factory):
    """Two of the figures, from further away, so that its window is another."""
    places = [(np.radians(azimuth), elevation) for azimuth in range(0, 360, 30) for elevation in (0.3, 0.8)]
    views = [nextview.View(n, *at, *render(FIGURES[n], *at, distance=11)) for n in NAMES[:2] for at in places]
    path = tmp_path_factory.mktemp("model") / "other.nextview"
    nextview.teach(views).save(path)
    return path


def test_a_recording_replays_to_the_recorded_beliefs(tmp_path, events, replay):
    reports = replay(record(tmp_path / "run", events))
    assert [report["truth"] for report in reports] == NAMES[:3]
    for report in reports:
        assert report["recorded"]["difference"] == 0
        assert all(report[key] == report["recorded"][key] for key in ("outcome", "name", "azimuth", "views"))
        assert len(report["steps"]) == report["views"] >= 3


def test_the_text_tells_each_step_and_both_results(tmp_path, episodes, model_path, capsys):
    assert main(["replay", str(model_path), str(record(tmp_path / "run", episodes[0]))]) == 0
    first, *steps, replayed, recorded, last = capsys.readouterr().out.splitlines()
    assert first == f"episode {NAMES[0]}-0 of {NAMES[0]}"
    assert [line.split(":")[0].split() for line in steps] == [["view", str(n + 1)] for n in range(len(steps))]
    assert replayed.replace("replayed", "recorded") == recorded
    assert last == "  the beliefs are the recorded ones"


def test_topics_may_be_heard_in_any_order_and_twice(tmp_path, events, replay):
    delays = {"/episode": 0.02, "/view": 30, "/belief": -15}
    shuffled = [(topic, time + delays.get(topic, 0), message) for topic, time, message in events]
    twice = sorted(shuffled + shuffled, key=lambda event: event[1])
    reports = replay(write(tmp_path / "run", twice, "sqlite3"))
    assert [report["recorded"]["difference"] for report in reports] == [0, 0, 0]


def test_settings_can_be_changed(tmp_path, episodes, replay):
    (report,) = replay(record(tmp_path / "run", episodes[0]), "--candidates", *NAMES[1:])
    assert report["recorded"]["difference"] > 0.1
    assert all(step["probabilities"][NAMES[0]] == 0 for step in report["steps"])


def test_another_model_is_given_the_whole_frames(tmp_path, episodes, toy_model, other_model, replay, refusal):
    model = nextview.load(other_model)
    assert model.framing != toy_model.framing
    (report,) = replay(record(tmp_path / "run", episodes[0]), model=other_model)
    recognizer = nextview.Recognizer(model, elevation_range=toy_model.gallery.band)
    for step, frame in zip(report["steps"], [m for topic, _, m in episodes[0] if topic == "/frame"], strict=True):
        recognizer.observe(
            frame.image.data.reshape(192, 192, 3), measured=(frame.motion.azimuth, frame.motion.elevation)
        )
        assert list(step["probabilities"].values()) == pytest.approx(recognizer.belief.probabilities)
    assert report["recorded"]["difference"] is None

    crops = record(tmp_path / "crops", [event for event in episodes[0] if event[0] != "/frame"])
    error = refusal(crops, model=other_model)
    assert "lacks /frame, which a model with another window needs" in error


def test_a_power_loss_costs_only_the_last_episode(tmp_path, events, replay, caplog):
    file = record(tmp_path / "run", events, close=False) / "run.mcap"
    assert len(replay(file.parent)) == 3
    file.write_bytes(cut := file.read_bytes()[:-30_000])
    assert [report["recorded"]["difference"] for report in replay(file.parent)] == [0, 0]
    assert "run.mcap is cut short" in caplog.text
    assert "left out 1 of 3 episodes" in caplog.text
    assert (list(file.parent.iterdir()), file.read_bytes()) == ([file], cut)


def test_an_episode_that_lacks_a_view_is_left_out(tmp_path, episodes, replay, caplog):
    holed = [event for event in episodes[1] if getattr(event[2], "step", None) != 1]
    reports = replay(record(tmp_path / "run", episodes[0] + holed + episodes[2]))
    assert [report["truth"] for report in reports] == [NAMES[0], NAMES[2]]
    assert "left out 1 of 3 episodes" in caplog.text


def test_old_episodes_heard_late_are_not_given_the_present_truth(tmp_path, episodes, replay):
    heard = [(topic, 100 + number / 1000, message) for number, (topic, _, message) in enumerate(episodes[0])]
    assert [report["truth"] for report in replay(record(tmp_path / "run", heard))] == [None]


def test_two_graphs_in_one_bag(tmp_path, episodes, replay, refusal):
    both = [(f"/{side}{topic}", *rest) for side, each in zip("ab", episodes, strict=False) for topic, *rest in each]
    bag = record(tmp_path / "run", both)
    assert "give --topic with one of /a/episode, /b/episode" in refusal(bag)
    for topic in "/b/episode", "b/view":
        assert [report["truth"] for report in replay(bag, "--topic", topic)] == [NAMES[1]]


def test_a_bag_without_a_whole_episode_is_refused(tmp_path, episodes, refusal):
    error = refusal(record(tmp_path / "run", episodes[0][:-1], close=False))
    assert "holds no whole episode" in error
    assert "cut short" in error


def test_settings_that_cannot_be_read_are_refused(tmp_path, episodes, refusal):
    events = changed(episodes[0], "/episode", settings='{"speed": 3}')
    assert "from another version" in refusal(record(tmp_path / "run", events))


def test_memory_does_not_grow_with_the_bag(tmp_path, episodes, toy_model):
    def peak(count):
        copies = []
        for number in range(count):
            copy = changed(episodes[0], "/episode", id=str(number))
            for topic in "/frame", "/view", "/belief":
                copy = changed(copy, topic, episode=str(number))
            copies += [(topic, time + 20 * number, message) for topic, time, message in copy]
        with Bag(write(tmp_path / str(count), copies)) as bag:
            tracemalloc.start()
            assert sum(1 for _ in read_episodes(bag, toy_model, BagHints(), {})) == count
            _, most = tracemalloc.get_traced_memory()
            tracemalloc.stop()
        return most

    assert peak(60) < peak(12) + 2e6  # the longer bag is larger by over 30 MB


def gantry_events(name, places, began=0):
    """A second at each place, with a frame of something else during each move."""
    events = []
    for number, (pan, tilt) in enumerate(places):
        times = began + 1.5 * number + np.arange(0, 1.01, 0.1)
        events += [("/joint_states", time, joints(time, pan=pan, tilt=tilt)) for time in times]
        events.append(("/image_raw", times[7], image(picture(name, pan + 1, tilt), times[7])))
        events.append(("/image_raw", times[-1] + 0.2, image(picture(NAMES[0], 0.0, 0.0), times[-1] + 0.2)))
    return sorted(events, key=lambda event: event[1])


@pytest.mark.parametrize("storage", ["mcap", "ros1"])
def test_a_foreign_bag_is_fused_along_its_settled_views(tmp_path, toy_model, replay, caplog, storage):
    places = [(0.8 * number, 0.3 + 0.4 * (number % 3)) for number in range(8)]
    (report,) = replay(write(tmp_path / "run.bag", gantry_events(NAMES[2], places), storage))
    recognizer = nextview.Recognizer(toy_model, max_views=1000)
    for (pan, tilt), move in zip(places, np.diff(places, axis=0, prepend=places[:1]), strict=True):
        estimate = recognizer.observe(picture(NAMES[2], pan + 1, tilt), measured=move)
    assert (report["outcome"], report["name"], report["views"]) == (estimate.outcome, NAMES[2], 8)
    assert report["probability"] == pytest.approx(estimate.probability)
    assert report["azimuth"] == pytest.approx((places[-1][0] + 1) % (2 * np.pi), abs=0.2)
    assert "viewpoints are from a gantry on joint 'pan', with an elevation of joint 'tilt'" in caplog.text
    assert [report["views"] for report in replay(tmp_path / "run.bag", "--max-views", "5")] == [5, 3]


def test_images_alone_are_judged_one_by_one(tmp_path, toy_model, replay, caplog):
    pictures = [picture(name, 2.0, 0.5) for name in (NAMES[0], NAMES[0], NAMES[3])]
    events = [("/camera/image", number, image(each)) for number, each in enumerate(pictures)]
    jpeg = make("sensor_msgs/CompressedImage", format="jpeg", data=cv2.imencode(".jpg", pictures[0])[1])
    events += [("/camera/image/compressed", 0, jpeg), ("/camera/depth", 0, image(pictures[0], encoding="16UC1"))]
    reports = replay(write(tmp_path / "run", [*events, ("/camera/image", 9, image(pictures[0], step=5))]))
    alone = [nextview.Recognizer(toy_model).observe(each).probability for each in pictures]
    assert [report["probability"] for report in reports] == pytest.approx(alone)
    assert "each frame is judged alone" in caplog.text
    assert "left out 1 of the frames on /camera/image, first as the 192x192 bgr8 frame has step 5" in caplog.text
    assert len(replay(tmp_path / "run", "--topic", "camera/image/compressed")) == 1


def orbit_events(name, solid, began, places):
    """What a Teach goal says."""
    goal = make("nextview_msgs/Episode", header=header(began), id=f"{name}-{began}", state=1, teaching=True, truth=name)
    events = [("/episode", began, goal)]
    for step, (pan, elevation) in enumerate([(0.1, 0.1), *places]):
        motion, pixels = {"pan": pan, "view_elevation": elevation}, render(solid, pan, elevation)[0]
        frame = make("nextview_msgs/View", episode=goal.id, step=step, motion=motion, image=image(pixels))
        events.append(("/frame", began + step + 1, frame))
    return [*events, ("/episode", began + len(places) + 2, replace(goal, state=2))]


RING = [(np.radians(azimuth), 0.5) for azimuth in range(-180, 180, 20)]


def test_a_recorded_orbit_teaches_a_model_that_recognises(tmp_path, refusal):
    solids = dict(islice(toy_strangers().items(), 2))
    events = [e for n, (name, solid) in enumerate(solids.items()) for e in orbit_events(name, solid, 100 * n, RING)]
    bag = record(tmp_path / "orbits", events[:-1])
    assert "only teaching orbits" in refusal(bag)
    model = nextview.teach(bag)
    assert (model.names, len(model.gallery)) == (tuple(solids), 2 * len(RING))
    for name, solid in solids.items():
        estimate = nextview.Recognizer(model).observe(render(solid, 0.1, 0.5)[0])
        assert (estimate.name, estimate.probability > 0.5) == (name, True)


@pytest.mark.parametrize(
    ("second", "names"),
    [(RING[3:8], [NAMES[0]] * 4 + [NAMES[1]] * 4), (RING[:8], [NAMES[1]] * 8), (RING[3:4], [NAMES[0]] * 4)],
    ids=["resumed", "restarted", "refused"],
)
def test_a_second_goal_resumes_the_first_or_replaces_it(tmp_path, second, names):
    events = orbit_events("toy", FIGURES[NAMES[0]], 0, RING[:4]) + orbit_events("toy", FIGURES[NAMES[1]], 50, second)
    views = list(read_views(record(tmp_path / "run", events)))
    assert [view.azimuth for view in views] == pytest.approx([pan % (2 * np.pi) for pan, _ in RING[: len(names)]])
    assert all(np.array_equal(view.image, picture(n, *at)) for view, n, at in zip(views, names, RING, strict=False))


def test_episodes_are_no_orbit(tmp_path, episodes):
    with pytest.raises(nextview.InputError, match="no frames of a teaching orbit"):
        list(read_views(record(tmp_path / "run", episodes[0])))


@pytest.mark.parametrize(
    ("bag", "topic", "frames"),
    [
        *[("ros1-raw.bag", f"/spot/camera/{camera}/image", 1) for camera in ("hand_mono", "frontleft", "hand_color")],
        *[("ros1-compressed.bag", f"/spot/camera/{name}/image/compressed", 1) for name in ("hand_mono", "hand_color")],
        ("ros1-tiny.bag", "/dvs/image_raw", 4),
    ],
)
def test_public_bags_are_read_and_show_no_toy(shared_data, replay, bag, topic, frames):
    reports = replay(shared_data / "bags" / bag, "--topic", topic)
    assert len(reports) == frames
    assert all(report["outcome"] != "recognized" for report in reports)


@pytest.mark.parametrize(
    ("bag", "topic", "complaint"),
    [
        ("ros1-tiny.bag", "", "several image topics: give --topic with one of /dvs/image_raw, /dvs1/image_raw"),
        ("ros1-raw.bag", "/nothing", "has no image topic /nothing"),
        ("ros1-raw.bag", "/spot/depth/frontleft/image", "424x240 16UC1 frame is a depth image"),
        ("ros1-compressed.bag", "/spot/depth/frontleft/image/compressed", "is a depth image"),
        ("ros2-images.bag", "", "at least 8 pixels a side"),
        ("ros2-test_bag_mcap", "", "several image topics"),
        (
            "ros2-test_bag_mcap",
            "/test/sensor_msgs/image",
            "has 30 bytes of data, but 480 rows of step 1920 take 921600",
        ),
        ("ros2-test_bag_mcap", "/test/sensor_msgs/compressed_image", "10 bytes"),
    ],
)
def test_public_bags_that_cannot_be_used_say_why(shared_data, refusal, bag, topic, complaint):
    assert complaint in refusal(shared_data / "bags" / bag, *["--topic", topic] * bool(topic))


@pytest.mark.parametrize("name", ["junk.mcap", "junk.db3", "junk.bag", "junk.mcap.zstd"])
@pytest.mark.parametrize(
    "content", [b"", b"no bag at all, but long enough to have a header" * 50], ids=["empty", "text"]
)
def test_a_file_that_only_has_a_bags_name_is_refused(tmp_path, refusal, name, content):
    (tmp_path / name).write_bytes(content)
    assert f"{name} is cut short or damaged" in refusal(tmp_path / name)
