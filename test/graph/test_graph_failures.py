"""Cancels, signals, deaths and bad set-ups. Each ends with a named cause, a still rig, and a graph that works again."""

import signal

import pytest
from harness import RELAXED, Graph, failure, of, wait_for
from nextview_msgs.action import Recognize
from nextview_msgs.msg import Episode, Error
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import JointState

import nextview
from nextview import render
from nextview_ros import topics
from nextview_ros.launcher import rig_path

WATCHFUL = {"peer_timeout": 2}


@pytest.fixture(scope="module")
def live(model_file, tmp_path_factory):
    """Its gantry is slow, so that a test can act during a move."""
    rig = tmp_path_factory.mktemp("rig") / "slow.yaml"
    rig.write_text(rig_path("loopback").read_text().replace("speed_deg: 540", "speed_deg: 25"))
    with Graph(peer_timeout=3) as graph:
        graph.joints, graph.beliefs = graph.listen("joint_states", JointState), graph.listen(topics.BELIEF)
        graph.results, graph.actions = graph.listen(topics.MOTION_RESULT), graph.listen(topics.VIEW_ACTION)
        graph.start_nodes(model_file, rig, planner={"planner": "sweep", **WATCHFUL}, motion=WATCHFUL)
        yield graph


def pan(graph):
    return wait_for(lambda: graph.joints)[-1].position[graph.joints[-1].name.index("pan")]


def under_way(graph):
    """A goal whose first real move has begun, and the pan at which that move would end."""
    start, asked = pan(graph), len(graph.actions)
    goal = graph.client.send(Recognize)
    wait_for(lambda: abs(pan(graph) - start) > 0.05 and len(graph.actions) == asked + 2, "the rig to move")
    return goal, start + graph.actions[-1].azimuth


def assert_stops_short(graph, target):
    def still():
        before, count = pan(graph), len(graph.joints)
        wait_for(lambda: len(graph.joints) > count + 6)
        return abs(pan(graph) - before) < 0.01

    wait_for(still, "the rig to stand still")
    assert abs(pan(graph) - target) > 0.1


def assert_works(graph):
    assert graph.client.recognize(max_views=1).views == 1


def test_a_cancel_stops_the_rig_and_the_next_goal_works(live):
    goal, target = under_way(live)
    goal.cancel()
    failure(goal.result, Error.CANCELED)
    assert_stops_short(live, target)
    assert_works(live)


def test_a_second_goal_is_refused_and_the_first_goes_on(live):
    goal, _ = under_way(live)
    episode = live.actions[-1].episode
    assert "busy" in failure(live.client.recognize, Error.BAD_GOAL)
    start = pan(live)
    wait_for(lambda: abs(pan(live) - start) > 0.1, "the first goal's move to go on")
    assert live.beliefs[-1].episode == live.actions[-1].episode == episode
    goal.cancel()
    failure(goal.result, Error.CANCELED)


def test_a_goal_out_of_time_stops_the_rig_and_is_ambiguous(live):
    start = pan(live)
    estimate = live.client.recognize(max_seconds=2)
    assert (estimate.outcome, estimate.views) == ("ambiguous", 1)
    assert_stops_short(live, start + live.actions[-1].azimuth)


def test_interrupting_the_command_cancels_its_goal(live):
    start, command = pan(live), live.start("recognize")
    wait_for(lambda: abs(pan(live) - start) > 0.05, "the rig to move")
    live.stop("recognize")
    assert command.returncode == 2 and live.log("recognize").endswith("the goal was canceled\n")
    assert_stops_short(live, start + live.actions[-1].azimuth)


@pytest.mark.parametrize(
    ("node", "how"),
    [
        ("planner", signal.SIGINT),
        ("camera", signal.SIGTERM),
        ("features", signal.SIGKILL),
        ("planner", signal.SIGKILL),
    ],
)
def test_a_lost_node_ends_the_goal_and_stops_the_rig(live, node, how):
    goal, target = under_way(live)
    live.stop(node, how=how)
    assert node in failure(goal.result, Error.PEER)
    assert_stops_short(live, target)
    assert live.processes[node].returncode == (-how if how == signal.SIGKILL else 0)
    assert "Traceback" not in live.log(node)
    live.restart(node)
    live.wait_alive(node)
    assert_works(live)


def test_a_node_that_restarts_before_it_is_missed_ends_the_goal(graph, model_file):
    beliefs = graph.listen(topics.BELIEF)
    graph.start_nodes(model_file, planner={"peer_timeout": 300}, without=["loopback"])
    goal = graph.client.send(Recognize)
    episodes = graph.listen(topics.EPISODE)
    wait_for(lambda: episodes and episodes[-1].state == Episode.RUNNING)
    graph.processes["motion"].send_signal(signal.SIGSTOP)  # Holds the episode open, however long the restart takes.
    graph.stop("fusion", how=signal.SIGKILL)
    graph.restart("fusion")
    assert "the fusion node restarted" in failure(goal.result, Error.PEER)
    graph.processes["motion"].send_signal(signal.SIGCONT)
    assert not beliefs
    graph.start("loopback", {"rig": rig_path("loopback")})
    wait_for(lambda: graph.node.count_publishers("image_raw"))
    assert_works(graph)


def test_a_silent_or_missing_camera_is_named(live):
    assert not live.set("loopback", silent=["image"])
    assert not live.set("camera", frame_timeout=1)
    error = failure(live.client.recognize, Error.CAMERA)
    assert f"{live.namespace}/image_raw in 1 s" in error and "loopback sends nothing" in error
    assert not live.set("loopback", silent=[])
    live.start("camera", {"frame_timeout": 1, "topic": "image_rwa", **RELAXED})
    live.wait_alive("camera")
    error = failure(live.client.recognize, Error.CAMERA)
    assert "nothing publishes it" in error and f"{live.namespace}/image_raw" in error
    live.start("camera", {"lag": 0, **RELAXED})
    live.wait_alive("camera")
    assert_works(live)


def test_different_models_are_refused_naming_both(live, model_file, tmp_path):
    other = tmp_path / "other.nextview"
    nextview.teach(render.orbit({"duck": render.toy_strangers()["duck"]}, (0.4, 0.4))).save(other)
    live.start("fusion", {"model": other})
    live.wait_alive("fusion")
    error = failure(live.client.recognize, Error.MODEL)
    assert str(model_file) in error and str(other) in error
    other.write_bytes(model_file.read_bytes())
    assert_works(live)


def test_time_that_jumps_back_ends_the_episode_and_the_next_starts_afresh(graph, model_file):
    clock, now = graph.node.create_publisher(Clock, f"{graph.namespace}/clock", 10), [1000.0]

    def tick():
        now[0] += 0.02
        message = Clock()
        message.clock.sec, message.clock.nanosec = int(now[0]), int(now[0] % 1 * 1e9)
        clock.publish(message)

    graph.node.create_timer(0.02, tick)
    beliefs, remap = graph.listen(topics.BELIEF), ["--ros-args", "-r", "/clock:=clock", "--"]
    common = {"rig": rig_path("loopback"), "use_sim_time": True}
    graph.start("graph", common | {"model": model_file, "lag": 0, "peer_timeout": 15}, arguments=remap)
    graph.start("loopback", common | {"object": "lamp"}, arguments=remap)
    graph.wait_alive("camera", "features", "fusion", "planner", "motion")
    wait_for(lambda: graph.node.count_publishers("image_raw"))
    goal = graph.client.send(Recognize, lambda step: step.step or now.__setitem__(0, 5.0))
    assert "jumped back" in failure(goal.result, Error.CLOCK, Error.MOTION)
    wait_for(lambda: now[0] > 5.5)
    result = graph.client.send(Recognize).result()
    assert (result.estimate.outcome, result.estimate.name) == ("recognized", "lamp")
    assert of(beliefs, result.episode)[0].step == 0


def test_a_parameter_file_that_is_not_yaml_is_named(graph, tmp_path):
    (tmp_path / "tabs.yaml").write_text("/**:\n\tros__parameters: {lag: 0}\n")
    status, said = graph.run("camera", "--ros-args", "--params-file", tmp_path / "tabs.yaml", "--")
    assert status == 2 and "tabs.yaml" in said.splitlines()[-1] and "Traceback" not in said


def test_bad_parameters_and_files_get_one_line(graph, model_file, tmp_path):
    cut = tmp_path / "cut.nextview"
    cut.write_bytes(model_file.read_bytes()[:5000])
    cases = [
        ("planner", {"model": model_file, "confidense": 0.9}, "'confidense': the nearest is 'confidence'"),
        ("planner", {"model": model_file, "elevation_range_deg": [40, 10]}, "elevation_range is empty"),
        ("fusion", {"model": cut}, str(cut)),
        ("features", {}, "set the parameter 'model'"),
        ("camera", {"lag": "short"}, "lag must be a number"),
        ("camera", {"video": tmp_path / "none"}, "there is no video"),
    ]
    processes = [graph.start(node, given, label=str(index)) for index, (node, given, _) in enumerate(cases)]
    for index, (process, (*_, words)) in enumerate(zip(processes, cases, strict=True)):
        assert process.wait(90) == 2
        assert words in graph.log(str(index)) and graph.log(str(index)).count("\n") == 1
