"""A camera driver with the habits of real ones, which watches the loopback gantry's joints."""

import os
import threading
import time
from collections import deque
from dataclasses import dataclass, replace
from xml.etree import ElementTree

import cv2
import numpy as np
from builtin_interfaces.msg import Time
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image, JointState
from std_msgs.msg import Header

from nextview import render
from nextview_ros import transport
from nextview_ros.messages import fill, image_message

TOPIC = "test_camera"
ONE_FRAME = """
import sys, time, cv2, rclpy
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import Image
from std_msgs.msg import Header
from nextview_ros.messages import image_message
rclpy.init()
node = rclpy.create_node("driver")
publisher = node.create_publisher(Image, sys.argv[1], qos_profile_sensor_data)
while not publisher.get_subscription_count():
    time.sleep(0.01)
print("matched", flush=True)
picture = cv2.imread(input())
publisher.publish(image_message(picture, Header(stamp=node.get_clock().now().to_msg())))
print("sent", flush=True)
sys.stdin.read()
"""
"""A best-effort driver, which sends the one picture whose path it is told."""
FIGURES = render.toy_figures()


def default_transports(folder):
    """The environment of a driver in the tests' sandbox that has the transports of ROS, not nextview's."""
    profile = ElementTree.parse(os.environ[transport.profile_variable()])
    rtps = profile.find(".//{*}rtps")
    for name in "defaultUnicastLocatorList", "userTransports", "useBuiltinTransports":
        rtps.remove(rtps.find("{*}" + name))
    ElementTree.register_namespace("", "http://www.eprosima.com")
    profile.write(folder / "driver.xml")
    return os.environ | {transport.profile_variable(): str(folder / "driver.xml")}


def raw(pixels, encoding, padding=0, **fields):
    """An Image of these samples, with `padding` bytes of junk after each row."""
    rows = np.pad(np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1), [(0, 0), (0, padding)])
    size = {"height": pixels.shape[0], "width": pixels.shape[1], "step": rows.shape[1]}
    return fill(Image(), size | fields, encoding=encoding, data=rows)


def compressed(image, ending, label):
    return fill(CompressedImage(), format=label, data=cv2.imencode(ending, image)[1])


def framed(image, width, height):
    """The same scene from a camera with another sensor."""
    side = min(width, height)
    margins = [(height - side) // 2] * 2 + [(width - side) // 2] * 2
    return cv2.copyMakeBorder(cv2.resize(image, (side, side)), *margins, cv2.BORDER_REPLICATE)


def plain(image):
    return image_message(image, Header())


@dataclass(frozen=True)
class Habits:
    encode: object = plain
    still: object = None
    """A picture to show wherever the rig is."""
    reliable: bool = True
    lag: float = 0.0
    stamp: object = lambda exposed, now: exposed
    frozen: str = ""
    """"frame" repeats the last message, and "picture" stamps it afresh."""
    mute: bool = False


class Camera:
    """Publishes at up to 30 Hz. A frame's frame_id holds the pan and tilt from which it was really taken."""

    def __init__(self, graph, shown="quiver"):
        self.node, self.shown, self.habits, self.sent = graph.node, shown, Habits(), 0
        self._poses, self._publishers, self._done = deque(maxlen=500), {}, threading.Event()
        self._rng, self._message, self._rendered = np.random.default_rng(0), None, (None, None)
        self.node.create_subscription(JointState, "joint_states", self._on_joints, 10)
        self._thread = threading.Thread(target=self._run, daemon=True)
        self._thread.start()

    def behave(self, **habits):
        """Take these habits in place of the last ones, and wait until a frame shows them."""
        self.habits, sent = Habits(**habits), self.sent
        while self.sent < sent + 2:
            assert self._thread.is_alive()
            time.sleep(0.01)

    def change(self, **habits):
        self.habits = replace(self.habits, **habits)

    def close(self):
        self._done.set()
        self._thread.join()

    def _on_joints(self, state):
        joints = dict(zip(state.name, state.position, strict=True))
        self._poses.append((state.header.stamp.sec + state.header.stamp.nanosec / 1e9, joints["pan"], joints["tilt"]))

    def _run(self):
        while not self._done.wait(1 / 30):
            habits, now = self.habits, time.time()
            poses = [pose for pose in self._poses.copy() if pose[0] <= now - habits.lag]
            if not poses:
                continue
            exposed, pan, tilt = poses[-1]
            if not habits.frozen:
                self._message = habits.encode(self._picture(pan, tilt) if habits.still is None else habits.still)
                self._message.header.frame_id = f"{pan} {tilt}"
            if habits.frozen != "frame":
                whole, part = divmod(habits.stamp(exposed, now), 1)
                self._message.header.stamp = Time(sec=int(whole), nanosec=int(part * 1e9))
            publisher = self._publisher(type(self._message), habits.reliable)
            if not habits.mute:
                publisher.publish(self._message)
            self.sent += 1

    def _picture(self, pan, tilt):
        if self._rendered[0] != (place := (round(pan, 2), round(tilt, 2))):
            self._rendered = place, render.render(FIGURES[self.shown], pan, tilt)[0]
        return cv2.add(self._rendered[1], self._rng.integers(0, 3, self._rendered[1].shape, np.uint8))

    def _publisher(self, kind, reliable):
        if (kind, reliable) not in self._publishers:
            while self._publishers:
                self.node.destroy_publisher(self._publishers.popitem()[1])
            policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
            topic, qos = TOPIC if kind is Image else f"{TOPIC}/compressed", QoSProfile(depth=10, reliability=policy)
            self._publishers[kind, reliable] = self.node.create_publisher(kind, topic, qos)
        return self._publishers[kind, reliable]
