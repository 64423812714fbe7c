"""Following /clock only while the time is needed."""

from rclpy.node import Node
from rclpy.wait_for_message import wait_for_message
from rosgraph_msgs.msg import Clock

FIRST_TICK = 1.0
"""Seconds for which `follow` waits to be told the time."""


class SimTime:
    """With use_sim_time, rclpy wakes a node for every tick of /clock, which at 1 kHz takes a good part of a core.

    This takes that subscription away, so that the node's clock stands still, and gives it back from `follow` to `rest`.
    """

    def __init__(self, node: Node) -> None:
        self._node = node
        self.rest()

    def rest(self) -> None:
        """Stop receiving /clock."""
        for subscription in [each for each in self._node.subscriptions if each.msg_type is Clock]:
            self._on_tick, self._qos = subscription.callback, subscription.qos_profile
            self._node.destroy_subscription(subscription)

    def follow(self) -> None:
        """Bring the clock up to date, and keep it so. With no tick it reads zero, as before a simulator starts."""
        self.rest()
        if self._node.get_parameter("use_sim_time").value:
            self._node.create_subscription(Clock, "/clock", self._on_tick, self._qos)
            _, tick = wait_for_message(Clock, self._node, "/clock", qos_profile=self._qos, time_to_wait=FIRST_TICK)
            self._on_tick(tick or Clock())
