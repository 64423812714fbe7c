"""Asking a controller which joints it has, since its topic never says that a command was rejected."""

import math
import time
from collections.abc import Sequence
from functools import partial
from typing import Any

from rcl_interfaces.srv import GetParameters
from rclpy.node import Node
from rclpy.parameter import parameter_value_to_python

from nextview.rigs.driver import RigError

ASKED = ("joints", "allow_partial_joints_goal")
"""Parameters of ros2_controllers. Each has its own request: rclcpp answers with none if it lacks any."""
AGAIN = 0.5
"""Seconds after which a request is repeated. A server that has not yet discovered its client drops the answer."""


class WrongJoints(RigError):
    """A controller would reject our commands, or move other joints by them."""


class Inquiry:
    """One node's `values` of the ASKED parameters, as they come. One that it lacks is None."""

    def __init__(self, node: Node, name: str) -> None:
        self.name, self.values = name, dict[str, Any]()
        self.client, self._sent = node.create_client(GetParameters, f"{name}/get_parameters"), -math.inf

    @property
    def answered(self) -> bool:
        return len(self.values) == len(ASKED)

    def ask(self) -> None:
        """Send the requests, if they are due."""
        if not self.answered and time.monotonic() - self._sent > AGAIN and self.client.service_is_ready():
            self._sent = time.monotonic()
            for name in ASKED:
                self.client.call_async(GetParameters.Request(names=[name])).add_done_callback(partial(self._hear, name))

    def _hear(self, name: str, answer: Any) -> None:
        self.values[name] = next(map(parameter_value_to_python, answer.result().values), None)


class ControllerCheck:
    """Compares the joints that commands on a topic give with those of each subscriber that has a `joints` parameter.

    A new subscriber is waited for only `patience` seconds, since it may be a bystander, or have no parameters.
    """

    def __init__(self, node: Node, topic: str, kind: str, joints: Sequence[str], patience: float) -> None:
        self._node, self._topic, self._kind, self._joints, self._patience = node, topic, kind, list(joints), patience
        self._inquiries: dict[bytes, Inquiry] = {}
        self._subscriptions, self._changed = set[bytes](), -math.inf

    @property
    def controllers(self) -> list[Inquiry]:
        """The subscribers that have said which joints they have."""
        return [each for each in self._inquiries.values() if each.answered and _are_names(each.values["joints"])]

    def ask(self) -> None:
        """Ask the node of each subscription, once. A controller that is loaded again has a new one."""
        peers = {bytes(peer.endpoint_gid): peer for peer in self._node.get_subscriptions_info_by_topic(self._topic)}
        if peers.keys() - self._subscriptions:
            self._changed = time.monotonic()
        self._subscriptions = set(peers)
        for gone in self._inquiries.keys() - peers.keys():
            self._node.destroy_client(self._inquiries.pop(gone).client)
        for key, peer in peers.items():
            if key not in self._inquiries and peer.node_namespace.startswith("/"):  # Its node may not be known yet.
                self._inquiries[key] = Inquiry(self._node, f"{peer.node_namespace.rstrip('/')}/{peer.node_name}")
        for inquiry in self._inquiries.values():
            inquiry.ask()

    def check(self) -> None:
        """Raise WrongJoints, or RigError while a subscriber is still being asked."""
        for controller in self.controllers:
            theirs, allows_part = (controller.values[name] for name in ASKED)
            if fault := self._mismatch(theirs, allows_part is True):
                raise WrongJoints(f"the controller {controller.name} has the joints {', '.join(theirs)}, {fault}")
        unheard = len(self._subscriptions) - sum(each.answered for each in self._inquiries.values())
        waiting = unheard and not self.controllers and time.monotonic() - self._changed < self._patience
        if waiting or not self._subscriptions:
            raise RigError(f"what takes {self._topic} has not yet said which joints it has")

    def _mismatch(self, theirs: list[str], allows_part: bool) -> str:
        if lacked := [name for name in self._joints if name not in theirs]:
            return f"but not {', '.join(lacked)}: give each axis the command_topic of its own controller"
        ours = ", ".join(self._joints)
        if self._kind == "trajectory" and len(theirs) > len(self._joints) and not allows_part:
            return f"and rejects a trajectory for only {ours}: set its allow_partial_joints_goal"
        if self._kind != "trajectory" and theirs != self._joints:
            return f"but takes commands by index, and they give {ours}: make its list the same"
        return ""


def _are_names(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], str)
