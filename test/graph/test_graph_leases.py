"""A goal lives only while its sender does, and one that has waited for a stalled planner never starts."""

import signal
import threading
import time
from contextlib import ExitStack, contextmanager

import pytest
from action_msgs.msg import GoalStatus
from conductor import Watched
from harness import failure, wait_for
from nextview_msgs.action import Recognize, Teach
from nextview_msgs.msg import Episode, Error
from rclpy.action import ActionClient

from nextview_ros import topics
from nextview_ros.client import Client, GoalFailed
from nextview_ros.launcher import rig_path
from nextview_ros.messages import seconds

PEER_TIMEOUT = 2


@pytest.fixture(scope="module")
def running(model_file, tmp_path_factory):
    """Its gantry is slow, so that a test can act during a move."""
    rig = tmp_path_factory.mktemp("rig") / "slow.yaml"
    rig.write_text(rig_path("loopback").read_text().replace("speed_deg: 540", "speed_deg: 10"))
    with Watched() as graph:
        graph.episodes, graph.folder_for_views = graph.listen(topics.EPISODE), tmp_path_factory.mktemp("views")
        planner = {"planner": "sweep", "peer_timeout": PEER_TIMEOUT}
        yield graph.start_nodes(model_file, rig, planner=planner).watch(rig)


@pytest.fixture
def live(running):
    assert next_goal(running).views == 1
    wait_for(lambda: running.episodes[-1].state == Episode.FINISHED)
    running.episodes.clear()
    running.commands.clear()
    return running


def next_goal(graph):
    """The estimate of a goal that moves nothing, sent as soon as the planner is free."""

    def attempt():
        try:
            return graph.client.recognize(max_views=1)
        except GoalFailed as error:
            assert "busy" in str(error) or "was lost" in str(error)
            time.sleep(0.2)

    return wait_for(attempt, "the planner to be free", timeout=20)


@contextmanager
def stalled_planner(graph):
    graph.processes["planner"].send_signal(signal.SIGSTOP)
    try:
        yield
    finally:
        graph.processes["planner"].send_signal(signal.SIGCONT)


def assert_never_started(graph):
    """The stale goal is reported as failed, without ever having run."""
    ended = wait_for(lambda: graph.episodes, "the planner to deal with the goal")[0]
    assert ended.state == Episode.FAILED and not graph.commands
    assert next_goal(graph).views == 1


@pytest.mark.parametrize("action", [Recognize, Teach])
@pytest.mark.parametrize("leaves", [False, True], ids=["stays", "leaves"])
def test_a_goal_that_was_given_up_never_starts(live, action, leaves):
    fields = {"name": "mug", "folder": live.folder_for_views} if action is Teach else {}
    with ExitStack() as stack:
        client = stack.enter_context(Client(live.namespace, connect_timeout=90))
        assert client.recognize(max_views=1).views == 1
        client.connect(action)
        wait_for(lambda: live.episodes[-1].state == Episode.FINISHED)
        live.episodes.clear()
        client.peer_timeout = 1
        with stalled_planner(live):
            assert "planner was lost" in failure(lambda: client.send(action, **fields), Error.PEER)
            if leaves:
                stack.close()
        assert_never_started(live)


def test_a_goal_that_was_interrupted_never_starts(live, monkeypatch):
    def interrupted(*_, **__):
        raise KeyboardInterrupt

    live.client.connect()
    with stalled_planner(live), monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(live.client, "wait", interrupted)
        live.client.send(Recognize)
    assert_never_started(live)


def test_a_goal_whose_sender_waits_out_the_stall_is_served(live):
    live.client.connect()
    with stalled_planner(live):
        threading.Timer(PEER_TIMEOUT + 0.5, live.processes["planner"].send_signal, [signal.SIGCONT]).start()
        assert live.client.recognize(max_views=1).views == 1


@pytest.mark.parametrize(
    "command", [["recognize"], ["teach", "mug", "--azimuth-step-deg", "90", "--folder"]], ids=lambda words: words[0]
)
def test_the_rig_stops_within_the_timeout_of_its_clients_death(live, command):
    client = live.start(command[0], arguments=[*command[1:], str(live.folder_for_views)] if command[1:] else [])
    wait_for(lambda: len(live.commands) > 8, "the rig to move")
    client.kill()
    killed = time.time()
    ended = wait_for(lambda: [each for each in live.episodes if each.state > Episode.RUNNING], timeout=10)[0]
    live.wait_still()
    assert "sender was lost" in ended.error.message
    assert seconds(ended.header) - killed < PEER_TIMEOUT + 0.5  # The margin is for a busy machine.


def test_closing_a_client_cancels_its_goal(live):
    with Client(live.namespace, connect_timeout=90) as client:
        client.send(Recognize)
        wait_for(lambda: len(live.commands) > 8, "the rig to move")
    wait_for(lambda: live.episodes[-1].state == Episode.FAILED, timeout=10)
    live.wait_still()


def test_a_slow_callback_does_not_cost_a_client_its_goal(live):
    returned = threading.Event()
    goal = live.client.send(Recognize, lambda _: returned.wait(PEER_TIMEOUT + 1) or returned.set())
    wait_for(returned.is_set, "the callback to return")
    goal.cancel()
    failure(goal.result, Error.CANCELED)


def test_any_action_client_is_served_without_a_lease_but_not_after_a_stall(live):
    plain = ActionClient(live.node, Recognize, "recognize")
    assert plain.wait_for_server(90)

    def send():
        return live.client.request(plain.send_goal_async, Recognize.Goal(max_views=1))

    def answer(future):
        wait_for(future.done)
        return future.result()

    handle = answer(send())
    assert answer(live.client.request(handle.get_result_async)).status == GoalStatus.STATUS_SUCCEEDED
    with stalled_planner(live):
        stale = send()
        time.sleep(PEER_TIMEOUT + 0.5)
    assert not answer(stale).accepted
    wait_for(lambda: time.sleep(0.3) or answer(send()).accepted, "a later goal to be taken")
