"""Asking a controller which joints it has, since its topic never says that a command was rejected."""

import time
from collections.abc import Sequence
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from nextview.rigs.driver import RigError

PATIENCE = 1.0
"""Seconds for which a subscriber's answer is waited for. It may be no controller, but a busy bystander."""
ASKED = ("joints", "allow_partial_joints_goal")
"""Parameters of ros2_controllers. Each has its own request: rclcpp answers with none if it lacks any."""


class WrongJoints(RigError):
    """A controller would reject our commands, or move other joints by them."""


class Inquiry:
    """One node's values of the ASKED parameters."""

    def __init__(self, node: Node, name: str) -> None:
        self.name, self.began = name, time.monotonic()
        self.client = node.create_client(GetParameters, f"{name}/get_parameters")
        self._futures: list[Any] = []

    def poll(self) -> list[Any] | None:
        """The values, with None for one that the node lacks; or None until it has answered."""
        if not self._futures and self.client.service_is_ready():
            self._futures = [self.client.call_async(GetParameters.Request(names=[name])) for name in ASKED]
        if self._futures and all(future.done() for future in self._futures):
            return [next(map(parameter_value_to_python, each.result().values), None) for each in self._futures]
        return None


class ControllerCheck:
    """Compares the joints that commands on a topic give with those of each subscriber that has a `joints` parameter."""

    def __init__(self, node: Node, topic: str, kind: str, joints: Sequence[str]) -> None:
        self._node, self._topic, self._kind, self._joints = node, topic, kind, list(joints)
        self._inquiries: dict[bytes, Inquiry] = {}
        self.confirmed = False
        """Whether, at the last check, a subscriber was known to have the right joints."""

    def check(self) -> None:
        """Raise WrongJoints, or RigError while a subscriber is still being asked."""
        self._meet()
        self.confirmed = False
        answers = [(inquiry, inquiry.poll()) for inquiry in self._inquiries.values()]
        for inquiry, answer in answers:
            if answer and isinstance(answer[0], list) and answer[0]:
                if fault := self._mismatch(answer[0], answer[1] is True):
                    raise WrongJoints(f"the controller {inquiry.name} has the joints {', '.join(answer[0])}, {fault}")
                self.confirmed = True
        for inquiry, answer in answers:
            if answer is None and not self.confirmed and time.monotonic() - inquiry.began < PATIENCE:
                raise RigError(f"{inquiry.name}, which takes {self._topic}, has not yet said which joints it has")

    def _meet(self) -> None:
        """Ask each subscription's node once. A controller that is loaded again has a new subscription."""
        peers = self._node.get_subscriptions_info_by_topic(self._topic)
        names = {
            bytes(peer.endpoint_gid): f"{peer.node_namespace.rstrip('/')}/{peer.node_name}"
            for peer in peers
            if peer.node_namespace.startswith("/")  # Or else the graph does not know its node.
        }
        for gone in self._inquiries.keys() - names.keys():
            self._node.destroy_client(self._inquiries.pop(gone).client)
        for new in names.keys() - self._inquiries.keys():
            self._inquiries[new] = Inquiry(self._node, names[new])

    def _mismatch(self, theirs: list[str], partial: bool) -> str:
        if lacked := [name for name in self._joints if name not in theirs]:
            return f"but not {', '.join(lacked)}: give each axis the command_topic of its own controller"
        ours = ", ".join(self._joints)
        if self._kind == "trajectory" and len(theirs) > len(self._joints) and not partial:
            return f"and rejects a trajectory for only {ours}: set its allow_partial_joints_goal"
        if self._kind != "trajectory" and theirs != self._joints:
            return f"but takes commands by index, and they give {ours}: make its list the same"
        return ""
