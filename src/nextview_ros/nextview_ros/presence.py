"""How a client and the planner know that the other is still there."""

import itertools
import math
import threading
import time
import uuid

from nextview_msgs.msg import Heartbeat, Lease
from rclpy.node import Node

from nextview_ros import topics
from nextview_ros.process import Spinner
from nextview_ros.simtime import SimTime


class Presence:
    """Hears the planner's heartbeat, and answers its queries about the leases of one client's goals.

    It has a node and a thread of its own, so that a slow callback on the client's node does not end a goal. Once `stop`
    is set, no goal is wanted.
    """

    def __init__(self, client: Node, stop: threading.Event) -> None:
        self.planner = ""
        """The instance that was last heard."""
        self._heard, self._stop = -math.inf, stop
        self._prefix, self._numbers, self._wanted = f"{uuid.uuid4().hex}-", itertools.count(1), set[str]()
        node = Node(
            f"_{client.get_name()}",
            namespace=client.get_namespace(),
            context=client.context,
            enable_rosout=False,
            start_parameter_services=False,
        )
        SimTime(node)
        self._answers = node.create_publisher(Lease, topics.LEASE_ANSWER.name, topics.LEASE_ANSWER.qos)
        node.create_subscription(Lease, topics.LEASE_QUERY.name, self._on_query, topics.LEASE_QUERY.qos)
        node.create_subscription(Heartbeat, topics.HEARTBEAT.name, self._on_heartbeat, topics.HEARTBEAT.qos)
        self._spinner = Spinner(node)

    @property
    def silence(self) -> float:
        """Seconds since the planner's last heartbeat."""
        return time.monotonic() - self._heard

    def want(self) -> str:
        """The `sender` for a new goal, whose lease is renewed until it is withdrawn."""
        self._wanted.add(sender := f"{self._prefix}{next(self._numbers)}")
        return sender

    def withdraw(self, sender: str) -> None:
        """Answer no from now on."""
        self._wanted.discard(sender)

    def close(self) -> None:
        for sender in list(self._wanted):
            self.withdraw(sender)
            self._answers.publish(Lease(sender=sender, wanted=False))
        self._spinner.finish()

    def _on_query(self, query: Lease) -> None:
        if query.sender.startswith(self._prefix):
            query.wanted = query.sender in self._wanted and not self._stop.is_set()
            self._answers.publish(query)

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        self.planner, self._heard = heartbeat.instance, time.monotonic()
