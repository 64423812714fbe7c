"""All of a rig's links together, with the robot's description."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from rclpy.node import Node
from std_msgs.msg import String

from nextview.rigs.config import Rig
from nextview.rigs.driver import Command, RigError
from nextview.rigs.joints import described
from nextview_ros.rigs.joints import joint_links
from nextview_ros.rigs.link import Feed, Link, likely_cause
from nextview_ros.rigs.mobile import BaseLink
from nextview_ros.rigs.mover import MoverLink
from nextview_ros.topics import latched


class Hardware:
    """Feedback is subscribed to only on request, since merely receiving it would keep an idle node busy."""

    def __init__(self, node: Node, rig: Rig) -> None:
        self._node, self._rig, self._urdf = node, rig, ""
        self._subscriptions: list[Any] = []
        self._description = node.create_subscription(String, "robot_description", self._on_description, latched())
        self.joint_links = joint_links(node, rig) if rig.joints else []
        self.links: list[Link] = [BaseLink(node, rig, rig.base)] if rig.base else []
        self.links += [MoverLink(node, rig, rig.mover)] if rig.mover else self.joint_links

    def listen(self, callback: Callable[[Feed, Any], None]) -> None:
        """Call back with every message of every feed, until `rest`. Each episode begins with this."""
        for link in self.links:
            link.begin()
        self._subscriptions = self._subscriptions or [
            self._node.create_subscription(feed.type, feed.topic, partial(callback, feed), feed.qos)
            for link in self.links
            for feed in link.feeds
        ]

    def rest(self) -> None:
        """Stop listening."""
        while self._subscriptions:
            self._node.destroy_subscription(self._subscriptions.pop())

    def ready_rig(self) -> Rig:
        """The rig within its described limits. Raises RigError while a peer that it needs is missing."""
        for joint_link in self.joint_links:
            joint_link.peer.ask()
        for link in self.links:
            link.check()
        if self._urdf and self._rig.joints:
            rig = replace(self._rig, joints=described(self._rig.joints, self._urdf))
            for link in self.links:
                link.rig = rig
            return rig
        for joint in self._rig.joints:
            if joint.limits is None or self._description.get_publisher_count():
                raise RigError(
                    f"the limits of joint {joint.name!r} are unknown, as nothing arrives on "
                    f"{self._description.topic_name}: run robot_state_publisher, or give them in the rig's file"
                )
        return self._rig

    def send(self, command: Command) -> None:
        """Publish a command, a base's part first."""
        for link in self.links:
            link.send(command)

    def explain(self, error: RigError) -> str:
        """An error's message, with the likely cause of a silent topic."""
        for feed in (feed for link in self.links for feed in link.feeds if feed.topic == error.topic):
            return f"{error}: {likely_cause(self._node, feed.topic, feed.type, publishing=False)}"
        return str(error)

    def _on_description(self, description: String) -> None:
        self._urdf = description.data
