"""Where frames come from: an image topic, or a video device or file."""

import time
from collections.abc import Callable
from difflib import get_close_matches
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import cv2
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from sensor_msgs.msg import CompressedImage, Image
from std_msgs.msg import Header

from nextview.errors import InputError
from nextview.geometry import Array
from nextview.io.decoding import decode
from nextview_ros.process import every
from nextview_ros.transport import bottleneck

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}
SIDES = (cv2.CAP_PROP_FRAME_WIDTH, cv2.CAP_PROP_FRAME_HEIGHT)
RETRY = 0.5
"""Seconds between attempts to open a device that was lost."""


class Frame(NamedTuple):
    """A frame that is decoded only if `read` is called."""

    header: Header
    read: Callable[[], Array]
    sample: bytes | None = None
    """A few thousand of its bytes, which show whether it repeats the one before."""


class Source(Protocol):
    name: str

    def open(self) -> None:
        """Start giving frames. It is called again and again while an episode runs."""

    def close(self) -> None: ...

    def silence(self) -> str:
        """The likely cause, if no frame has come."""


def image_subscription(node: Node, topic: str, callback: Callable[[Any], None]) -> Any:
    """A subscription that suits the topic's publishers; None if there are none. It keeps only the newest frame.

    It is reliable wherever they allow it, since a frame is otherwise lost with any one of its packets.
    """
    publishers = [each for each in node.get_publishers_info_by_topic(topic) if each.topic_type in IMAGE_TYPES]
    if not publishers:
        return None
    reliable = all(each.qos_profile.reliability == ReliabilityPolicy.RELIABLE for each in publishers)
    qos = QoSProfile(depth=1, reliability=ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT)
    return node.create_subscription(IMAGE_TYPES[publishers[0].topic_type], topic, callback, qos)


def why_silent(node: Node, topic: str) -> str:
    """The likely cause of no image on a topic, given by its full name."""
    publishers = node.get_publishers_info_by_topic(topic)
    if not publishers:
        listed = node.get_topic_names_and_types()
        others = [name for name, kinds in listed if IMAGE_TYPES.keys() & kinds and node.count_publishers(name)]
        advice = f"; the nearest image topics are {', '.join(get_close_matches(topic, others, 4, 0))}" if others else ""
        return f"nothing publishes it: start the camera's driver, or name its topic{advice}"
    if publishers[0].topic_type not in IMAGE_TYPES:
        return f"it is a {publishers[0].topic_type}, not an Image or a CompressedImage"
    silent = f"its publisher {publishers[0].node_name} sends nothing that arrives"
    causes = "is the camera unplugged, the simulation paused, or the network or this machine overloaded?"
    return f"{silent}: {causes} If it does publish, {cause}" if (cause := bottleneck()) else f"{silent}: {causes}"


class TopicSource:
    """Subscribes only during an episode: merely receiving 1080p frames costs a good part of a core."""

    def __init__(self, node: Node, topic: str, on_frame: Callable[[Frame], object]) -> None:
        self.node, self.topic, self.on_frame, self.subscription = node, topic, on_frame, None
        self.name = node.resolve_topic_name(topic)

    def open(self) -> None:
        if self.subscription is None:
            self.subscription = image_subscription(self.node, self.name, self._receive)

    def close(self) -> None:
        if self.subscription is not None:
            self.node.destroy_subscription(self.subscription)
            self.subscription = None

    def silence(self) -> str:
        return why_silent(self.node, self.name)

    def _receive(self, message: Any) -> None:
        sample = bytes(memoryview(message.data)[:: len(message.data) // 4096 | 1])
        self.on_frame(Frame(message.header, lambda: decode(message), sample))


class VideoSource:
    """A device is drained all the time, so that its frames and exposure are current. A file plays during episodes.

    `size` is the width and height that a device must give. One that stops answering is opened again.
    """

    def __init__(
        self, node: Node, name: str, on_frame: Callable[[Frame], object], size: tuple[int, int] | None = None
    ) -> None:
        self.path, self.size = Path(name).expanduser(), size
        self.node, self.name, self.on_frame, self.is_file = node, str(self.path), on_frame, self.path.is_file()
        self.capture, self._problem, self._retry_at = self._connect(), "", 0.0
        rate = self.capture.get(cv2.CAP_PROP_FPS)
        self.timer = every(node, (1 if self.is_file else 0.5) / (rate if rate > 0 else 30), self._grab)
        self.close()

    def open(self) -> None:
        if self.timer.is_canceled():
            self.timer.reset()

    def close(self) -> None:
        if self.is_file:
            self.timer.cancel()

    def silence(self) -> str:
        return "the file has ended" if self.is_file else f"is the camera still plugged in? {self._problem}".strip()

    def _connect(self) -> cv2.VideoCapture:
        if not self.path.exists():
            raise InputError(f"there is no video device or file {self.path}")
        capture = cv2.VideoCapture(str(self.path.absolute()), cv2.CAP_ANY if self.is_file else cv2.CAP_V4L2)
        if not capture.isOpened():
            raise InputError(f"cannot open the video {self.path}: it is no video, or is in use, or may not be read")
        if self.size:
            # Over USB 2, large frames come only as MJPG, or else slowly. A device without it keeps its own format.
            capture.set(cv2.CAP_PROP_FOURCC, cv2.VideoWriter.fourcc(*"MJPG"))
            for side, pixels in zip(SIDES, self.size, strict=True):
                capture.set(side, pixels)
            if (got := tuple(round(capture.get(side)) for side in SIDES)) != self.size:
                capture.release()
                raise InputError("{} gives {}x{}, not the {}x{} of video_size".format(self.path, *got, *self.size))
        return capture

    def _grab(self) -> None:
        if self.capture.grab():
            self.on_frame(Frame(Header(stamp=self.node.get_clock().now().to_msg(), frame_id="camera"), self._read))
        elif not self.is_file and time.monotonic() > self._retry_at:
            self.capture.release()  # While it is held, Linux gives the camera another number when it comes back.
            self._retry_at = time.monotonic() + RETRY
            try:
                self.capture, self._problem = self._connect(), ""
            except InputError as error:
                self._problem = f"({error})"

    def _read(self) -> Array:
        read, image = self.capture.retrieve()
        if not read:
            raise InputError("the video frame cannot be decoded")
        return image
