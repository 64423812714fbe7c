"""The recorder node: writes the graph's episodes to a rosbag2, with no need of rosbag2 itself."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from ament_index_python import get_package_share_directory
from rclpy.node import Node
from std_msgs.msg import String

from nextview.errors import InputError
from nextview.settings import setting
from nextview_ros import topics
from nextview_ros.parameters import Parameters
from nextview_ros.process import every, run
from nextview_ros.simtime import SimTime

if TYPE_CHECKING:
    from nextview.io.bags.writer import Recording

RECORDED = (
    topics.EPISODE,
    topics.VIEW_ACTION,
    topics.MOTION_RESULT,
    topics.FRAME,
    topics.VIEW,
    topics.BELIEF,
    topics.Topic("truth", String, topics.latched()),
)
"""No command to a rig is among them, so that playing the bag sends none."""
BACKLOG = 100
"""Messages of each topic that may wait while the disk is slow."""
SAVE_EVERY = 0.5
"""Seconds of a recording that a power loss can take."""


@dataclass(frozen=True)
class RecorderOptions:
    bag: str = setting("", "The new folder to record to; by default, nextview_<date>-<time> in the working folder")


@dataclass(frozen=True)
class RecordOption:
    record: bool = setting(False, "Whether the one-process graph records its episodes; giving `bag` implies it")


def require_bag_libraries() -> None:
    """Refuse at the start, saying what to install. ROS does not ship them, and only recording and replay need them."""
    import_module("nextview.io.bags.reader")


class RecorderNode(Node):
    """Messages are stored as they came, without being unpacked. A full disk ends the recording, not the episode.

    An `optional` recorder, as in the one-process graph, does nothing unless its parameters ask.
    """

    PARAMETERS = (RecorderOptions, RecordOption)

    def __init__(self, optional: bool = False) -> None:
        super().__init__("recorder")
        SimTime(self)  # Never followed: a bag's times are the wall clock's.
        self._recording: Recording | None = None
        name = Parameters(self, RecorderOptions).value.bag
        if optional and not (Parameters(self, RecordOption).value.record or name):
            return
        require_bag_libraries()
        namespace = self.get_namespace().rstrip("/").replace("/", "_")
        self._path = Path(name or f"nextview{namespace}_{time.strftime('%Y_%m_%d-%H_%M_%S')}").expanduser().resolve()
        if self._path.exists():
            raise InputError(f"{self._path} exists already: record to a new folder")
        self._types: dict[str, str] = {}
        self._failed = False
        self._epoch = time.time_ns() - time.monotonic_ns()  # a wall clock that is set back would reorder the bag
        for topic in RECORDED:
            full_name = self.resolve_topic_name(topic.name)
            self._types[full_name] = f"{topic.type.__module__.partition('.')[0]}/msg/{topic.type.__name__}"
            callback = self._writer(full_name)
            self.create_subscription(topic.type, topic.name, callback, topics.latched(BACKLOG), raw=True)
        every(self, SAVE_EVERY, lambda: self._use(lambda bag: bag.save()))

    def destroy_node(self) -> None:
        """The bag is closed last, so that it holds what the other nodes said as they stopped."""
        if self._recording:
            self._use(lambda bag: bag.close())
        super().destroy_node()

    def _writer(self, topic: str) -> Callable[[bytes], None]:
        return lambda data: self._use(lambda bag: bag.write(topic, self._epoch + time.monotonic_ns(), data))

    def _use(self, action: Callable[["Recording"], None]) -> None:
        """The bag is made on first use, so that a process which refuses its parameters leaves none behind."""
        if self._failed:
            return
        self._failed = True
        self._recording = self._recording or self._open()
        try:
            action(self._recording)
            self._failed = False
        except OSError as error:
            self.get_logger().error(f"the recording in {self._path} ends here: {error.strerror}")

    def _open(self) -> "Recording":
        from nextview.io.bags.writer import Recording, message_types

        definitions = Path(get_package_share_directory("nextview_msgs")).glob("msg/*.msg")
        recording = Recording(self._path, self._types, message_types(definitions))
        self.get_logger().info(f"recording to {self._path}")
        return recording


def main() -> int:
    return run(RecorderNode)
