"""Recording live nodes, and replaying the bag both offline and through live nodes."""

import resource
import signal
import subprocess
import sys
from dataclasses import fields

import numpy as np
import pytest
import yaml
from ament_index_python import get_package_share_path
from harness import PATIENCE, RELAXED, Graph, of, wait_for
from mcap.reader import make_reader
from mcap_ros2.decoder import DecoderFactory
from nextview_msgs.msg import View, ViewAction
from rclpy.serialization import deserialize_message
from rosbags.highlevel import AnyReader
from std_msgs.msg import Header
from trajectory_msgs.msg import JointTrajectory

from nextview.evaluation.bag_replay import fuse, judge
from nextview.extras import install_command
from nextview.io import wire
from nextview.io.bags.episodes import read_episodes
from nextview.io.bags.hints import BagHints
from nextview.io.bags.reader import Bag
from nextview.io.bags.sweep import read_views
from nextview.io.viewtable import read_views as read_table
from nextview_ros import topics
from nextview_ros.launcher import rig_path
from nextview_ros.messages import image_message
from nextview_ros.recorder import RECORDED


def wait_for_recorder(graph, label="recorder"):
    wait_for(lambda: "recording to" in graph.log(label), "the recorder to start")
    heard = graph.node.get_subscriptions_info_by_topic
    wait_for(lambda: any(info.node_name == "recorder" for info in heard(f"{graph.namespace}/frame")), "discovery")


def wait_until_saved(graph, path, episodes):
    """Until the bag, which is still being written, holds the results of so many episodes."""

    def saved():
        with Bag(path) as bag:
            messages = bag.messages([f"{graph.namespace}/episode"])
            return sum(message.state == message.FINISHED for _, _, message in messages) == episodes

    wait_for(saved, "the recorder to save")


@pytest.fixture(scope="module")
def live(model_file, toy_model, tmp_path_factory):
    """Five nodes, which have served two Recognize goals and a Teach goal before a recorder, and still run."""
    folder = tmp_path_factory.mktemp("recording")
    with Graph() as graph:
        graph.bag, graph.album = folder / "007", folder / "album"
        graph.start("recorder", {"bag": graph.bag})
        graph.start_nodes(model_file, planner={"seed": 3, "elevation_range_deg": [10.0, 70.0]})
        graph.beliefs = graph.listen(topics.BELIEF)
        wait_for_recorder(graph)
        graph.truths, graph.results = toy_model.names[:2], []
        for name in graph.truths:
            graph.set("loopback", object=name)
            graph.results.append(graph.client.recognize(max_views=4))
        spacing = {"azimuth_step": np.pi / 2, "elevation_step": np.pi}
        graph.client.teach("orbited", folder=str(graph.album), capture_only=True, **spacing)
        wait_until_saved(graph, graph.bag, 3)
        graph.stop("recorder")
        assert graph.processes["recorder"].returncode == 0
        yield graph


def assert_same_beliefs(beliefs, messages):
    assert len(beliefs) == len(messages) > 0
    for belief, message in zip(beliefs, messages, strict=True):
        for spec in fields(belief):
            np.testing.assert_array_equal(getattr(belief, spec.name), getattr(wire.read_belief(message), spec.name))


def test_a_live_episode_replays_to_the_same_beliefs(live, toy_model):
    with Bag(live.bag) as bag:
        episodes = list(read_episodes(bag, toy_model, BagHints(), {}))
        assert bag.remarks == []
    assert tuple(episode.truth for episode in episodes) == live.truths
    assert sum(len(episode.looks) for episode in episodes) > 2
    for episode, result in zip(episodes, live.results, strict=True):
        beliefs = list(fuse(toy_model, episode))
        assert_same_beliefs(beliefs, of(live.beliefs, episode.id))
        assert judge(toy_model, episode, beliefs)[-1].estimate == episode.result == result


def test_a_recorded_orbit_holds_the_views_that_teaching_saved(live):
    table = read_table(live.album / "views.csv")
    assert len(table) == 8
    for recorded, kept in zip(read_views(live.bag), table, strict=True):
        assert recorded.name == kept.name
        assert (recorded.azimuth, recorded.elevation) == pytest.approx((kept.azimuth, kept.elevation), abs=1e-3)
        np.testing.assert_array_equal(recorded.image, kept.image)


def test_the_mcap_reader_decodes_every_message_by_the_bags_own_schemas(live):
    with (live.bag / "007.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        assert reader.get_header().profile == "ros2"
        decoded = [(channel.topic.rpartition("/")[2], each) for _, channel, _, each in reader.iter_decoded_messages()]
    assert {topic for topic, _ in decoded} == {topic.name for topic in RECORDED}
    beliefs = [list(message.probabilities) for topic, message in decoded if topic == "belief"]
    assert beliefs == [list(message.probabilities) for message in live.beliefs[: len(beliefs)]]
    results = [message.estimate.name for topic, message in decoded if topic == "episode" and message.estimate.outcome]
    assert results == [result.name for result in live.results]


def test_the_metadata_is_jazzys_with_the_type_hashes_of_ros(live):
    about = yaml.safe_load((live.bag / "metadata.yaml").read_text())["rosbag2_bagfile_information"]
    assert (about["version"], about["storage_identifier"], about["relative_file_paths"]) == (9, "mcap", ["007.mcap"])
    for topic in (each["topic_metadata"] for each in about["topics_with_message_count"]):
        package, _, name = topic["type"].split("/")
        assert topic["type_description_hash"] in (get_package_share_path(package) / "msg" / f"{name}.json").read_text()
        assert topic["offered_qos_profiles"][0]["durability"] == "transient_local"
    with AnyReader([live.bag]) as reader:
        assert sum(1 for _ in reader.messages()) == about["message_count"]


def test_the_player_gives_the_same_beliefs_and_moves_nothing(live, model_file):
    """Not even in the namespace of a live motion node, whose controller listens."""
    commands, moves = live.listen("joint_trajectory", JointTrajectory), live.listen("view_action", ViewAction)
    recorded = list(live.beliefs)
    assert live.start("player", {"bag": live.bag, "model": model_file}).wait(PATIENCE) == 0, live.log("player")
    assert live.log("player").count("the beliefs are the recorded ones") == 2
    wait_for(lambda: len(live.beliefs) == 2 * len(recorded), "the beliefs")
    assert_same_beliefs([wire.read_belief(each) for each in live.beliefs[len(recorded) :]], recorded)
    assert commands == moves == []


def test_playing_every_topic_as_ros2_bag_play_does_moves_nothing(live):
    commands, before = live.listen("joint_trajectory", JointTrajectory), len(live.beliefs)
    publishers = {f"{live.namespace}/{t.name}": live.node.create_publisher(t.type, t.name, t.qos) for t in RECORDED}
    for name in "episode", "view_action":
        wait_for(publishers[f"{live.namespace}/{name}"].get_subscription_count, "the motion node")
    with Bag(live.bag) as bag:
        for topic, _, data in bag.records([name for name in publishers if not name.endswith("belief")]):
            publisher = publishers[topic.name]
            message, count = deserialize_message(data, publisher.msg_type), len(live.beliefs)
            publisher.publish(message)
            if topic.name.endswith("/view") and count == before:
                wait_for(lambda: len(live.beliefs) > before, "the fusion node's answer")
    live.wait_alive("motion")
    live.wait_alive("motion")
    assert commands == []


def test_an_existing_bag_is_never_overwritten(live):
    before = (live.bag / "007.mcap").read_bytes()
    assert live.restart("recorder").wait(PATIENCE) == 2
    assert live.log("recorder").endswith("exists already: record to a new folder\n")
    assert (live.bag / "007.mcap").read_bytes() == before


def test_a_full_disk_ends_the_recording_but_not_the_process(graph, tmp_path):
    recorder = graph.start("recorder", {"bag": tmp_path / "run"})
    wait_for_recorder(graph)
    resource.prlimit(recorder.pid, resource.RLIMIT_FSIZE, (100_000, 100_000))
    noise = image_message(np.random.default_rng(0).integers(0, 256, (400, 400, 3), np.uint8), Header())
    graph.node.create_publisher(View, "frame", topics.FRAME.qos).publish(View(image=noise))
    wait_for(lambda: "ends here: File too large" in graph.log("recorder"), "the recorder's complaint")
    graph.stop("recorder")
    assert (recorder.returncode, "Traceback" in graph.log("recorder")) == (0, False)


def test_the_player_names_a_bag_that_it_cannot_use(graph, model_file, tmp_path):
    (tmp_path / "empty.mcap").touch()
    assert graph.start("player", {"bag": tmp_path / "empty.mcap", "model": model_file}).wait(PATIENCE) == 2
    (line,) = graph.log("player").splitlines()
    assert "empty.mcap is cut short" in line


def test_the_one_process_graph_records_and_a_kill_loses_no_episode(graph, model_file, toy_model, tmp_path):
    rig, path = rig_path("loopback"), tmp_path / "run"
    graph.start("loopback", {"rig": rig})
    graph.start("graph", {"model": model_file, "rig": rig, "lag": 0.0, "record": True, "bag": path, **RELAXED})
    wait_for_recorder(graph, "graph")
    result = graph.client.recognize(max_views=1, truth="told")
    wait_until_saved(graph, path, 1)
    graph.stop("graph", how=signal.SIGKILL)
    with Bag(path) as bag:
        (episode,) = read_episodes(bag, toy_model, BagHints(), {})
        assert bag.remarks == ["run.mcap is cut short or damaged (it ends early)"]
    assert (episode.truth, episode.result) == ("told", result)


def test_the_nodes_need_no_bag_library():
    absent = "import sys; sys.modules.update(dict.fromkeys(['rosbags', 'mcap', 'zstandard'])); "
    imports = "import nextview_ros.graph, nextview_ros.recorder as recorder; sys.exit(recorder.main())"
    done = subprocess.run([sys.executable, "-c", absent + imports], capture_output=True, text=True, timeout=PATIENCE)
    assert done.returncode == 2
    assert done.stderr == f"nextview: bags need more libraries: run {install_command('bags')}\n"
