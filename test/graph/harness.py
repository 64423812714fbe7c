"""Real node processes for tests, each set in a namespace of its own."""

import time
import uuid

import pytest
from rcl_interfaces.srv import SetParametersAtomically
from rclpy.parameter import Parameter

from nextview_ros import topics
from nextview_ros.client import Client, GoalFailed
from nextview_ros.launcher import NODES, Launcher, node_parameters, rig_path

PATIENCE = 90.0
"""Seconds that a test waits for what must happen. Only a failing test waits that long."""
RELAXED = {"peer_timeout": 15.0}
"""For nodes whose loss a test is not about: a busy machine must not look like a dead node."""


def wait_for(condition, what="the condition", timeout=PATIENCE):
    """The first true value of `condition()`."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(0.01)
    return value


class Graph(Launcher):
    """A Launcher with a Client, whose `node` a test may use to play a camera or a rig."""

    def __init__(self, peer_timeout=20.0, verbose=True):
        super().__init__(f"/test_{uuid.uuid4().hex[:8]}")
        self.client = Client(self.namespace, connect_timeout=PATIENCE, peer_timeout=peer_timeout)
        self.node, self._setters, self._verbose = self.client.node, {}, verbose
        self._beats = [self.listen(topic) for topic in (topics.STATUS, topics.HEARTBEAT)]

    def start_nodes(self, model, rig="loopback", without=(), **changes):
        """The five nodes and the loopback rig. A keyword gives one node more parameters: planner={"seed": 1}."""
        rig = rig_path(rig)
        parameters = node_parameters(model, rig, camera={"lag": 0.0, **RELAXED}, planner=RELAXED, motion=RELAXED)
        parameters["loopback"] = {"rig": rig}
        for name in parameters:
            if name not in without:
                self.start(name, parameters[name] | changes.get(name, {}))
        self.wait_alive(*(name for name in NODES if name not in without))
        return self

    def wait_alive(self, *roles):
        """Until each of these nodes has sent a new heartbeat."""
        for beats in self._beats:
            beats.clear()

        def alive():
            for label, process in self.processes.items():
                assert label not in roles or process.poll() is None, f"{label} exited:\n{self.log(label)}"
            return {beat.node for beats in self._beats for beat in list(beats)} >= set(roles)

        wait_for(alive, f"heartbeats of {roles}")

    def listen(self, topic, kind=None, qos=100):
        """A list that collects a topic's messages: listen(topics.BELIEF), or listen("joint_states", JointState)."""
        name, kind, qos = topic if kind is None else (topic, kind, qos)
        messages = []
        self.node.create_subscription(kind, name, messages.append, qos)
        return messages

    def set(self, node, **values):
        """Set parameters on a running node. Returns the reason for a refusal, or "" if all were taken."""
        if node not in self._setters:
            self._setters[node] = self.node.create_client(SetParametersAtomically, f"{node}/set_parameters_atomically")
        wait_for(self._setters[node].service_is_ready, f"the parameters of {node}")
        parameters = [Parameter(name, value=value).to_parameter_msg() for name, value in values.items()]
        future = self._setters[node].call_async(SetParametersAtomically.Request(parameters=parameters))
        wait_for(future.done, f"{node} to answer")
        return future.result().result.reason

    def run(self, command, *arguments):
        """One of our commands, to its end. Returns its exit status and all that it printed."""
        label = f"{command}-{len(self.processes)}"
        process = self.start(command, label=label, arguments=[str(argument) for argument in arguments])
        return process.wait(PATIENCE), self.log(label)

    def __exit__(self, *exception):
        try:
            if exception[0] is None and self._verbose:  # pytest shows these if a test that shared the graph has failed.
                self.print_logs()
            super().__exit__(*exception)
        finally:
            self.client.close()


def failure(call, *codes):
    """The message of the GoalFailed, with one of these codes, that `call()` must raise."""
    with pytest.raises(GoalFailed) as caught:
        call()
    assert caught.value.code in codes, caught.value
    return str(caught.value)


def of(messages, episode):
    """The messages of one episode."""
    return [message for message in list(messages) if message.episode == episode]
