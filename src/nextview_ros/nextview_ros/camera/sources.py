"""Where frames come from: an image topic, or a video device or file."""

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
from nextview.files.decoding import decode
from nextview.geometry import Array
from nextview_ros.process import every
from nextview_ros.transport import bottleneck

IMAGE_TYPES = {"sensor_msgs/msg/Image": Image, "sensor_msgs/msg/CompressedImage": CompressedImage}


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
    """A device is drained all the time, so that its frames and exposure are current. A file plays during episodes."""

    def __init__(self, node: Node, name: str, on_frame: Callable[[Frame], object]) -> None:
        path = Path(name).expanduser()
        if not path.exists():
            raise InputError(f"there is no video device or file {path}")
        self.node, self.name, self.on_frame, self.is_file = node, str(path), on_frame, path.is_file()
        self.capture = cv2.VideoCapture(str(path.absolute()), cv2.CAP_ANY if self.is_file else cv2.CAP_V4L2)
        if not self.capture.isOpened():
            raise InputError(f"cannot open the video {path}: it is no video, or is in use, or may not be read")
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
        return "the file has ended" if self.is_file else "is the camera still plugged in?"

    def _grab(self) -> None:
        if self.capture.grab():
            self.on_frame(Frame(Header(stamp=self.node.get_clock().now().to_msg(), frame_id="camera"), self._read))

    def _read(self) -> Array:
        read, image = self.capture.retrieve()
        if not read:
            raise InputError("the video frame cannot be decoded")
        return image
