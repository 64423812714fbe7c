"""What the five nodes share: following the planner's episode, signs of life, faults and diagnostics."""

import threading
import traceback
import uuid
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from nextview_msgs.msg import Episode, Error, Heartbeat
from rclpy.node import Node
from rclpy.publisher import Publisher
from std_msgs.msg import Header

from nextview.errors import InputError
from nextview.settings import setting
from nextview_ros import topics
from nextview_ros.parameters import Parameters
from nextview_ros.process import every
from nextview_ros.simtime import SimTime
from nextview_ros.topics import Topic

BEAT = 0.25
"""Seconds between heartbeats."""


class Fault(Exception):
    """Ends the episode with one of the codes of nextview_msgs/Error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


def as_error(error: Exception, code: int) -> Error:
    """The message for an exception. Bad input gets `code`; anything unforeseen is printed with its traceback."""
    if isinstance(error, Fault | InputError):
        return Error(code=error.code if isinstance(error, Fault) else code, message=str(error))
    traceback.print_exception(error)
    return Error(code=Error.INTERNAL, message=f"{type(error).__name__}: {error}")


@dataclass(frozen=True)
class Liveness:
    peer_timeout: float = setting(2.0, "Seconds without a node's heartbeat before it counts as lost", range=(0.5, 600))


class GraphNode(Node):
    """A node with a heartbeat and diagnostics. They come from a thread of their own, so long work is not death."""

    heartbeat_topic = topics.STATUS

    def __init__(self, role: str) -> None:
        super().__init__(role)
        self.role, self.instance = role, uuid.uuid4().hex[:12]
        self.sim_time = SimTime(self)
        self.episode, self.running, self.error = Episode(), False, Error()
        self._reports = {"state": (DiagnosticStatus.OK, "ready")}
        self._heartbeats = self.publisher(self.heartbeat_topic)
        self._diagnostics = self.create_publisher(DiagnosticArray, "/diagnostics", 10)
        self._closed = threading.Event()
        self._pulse = threading.Thread(target=self._pulsate, daemon=True)
        self._first = every(self, 0.01, self._come_alive)

    def publisher(self, topic: Topic) -> Publisher:
        return self.create_publisher(topic.type, topic.name, topic.qos)

    def subscribe(self, topic: Topic, callback: Callable[[Any], None]) -> Any:
        return self.create_subscription(topic.type, topic.name, callback, topic.qos)

    def header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg())

    def report(self, subject: str, message: str, level: bytes = DiagnosticStatus.OK) -> None:
        """Set what /diagnostics says on a subject. A new problem is also logged."""
        if level != DiagnosticStatus.OK and self._reports.get(subject) != (level, message):
            self.get_logger().warning(message)
        self._reports = self._reports | {subject: (level, message)}

    def beat(self) -> None:
        episode = self.episode.id if self.running or self.error.code else ""
        self._heartbeats.publish(
            Heartbeat(header=self.header(), node=self.role, instance=self.instance, episode=episode, error=self.error)
        )

    def close(self) -> None:
        """Called before the process ends."""
        self._closed.set()
        if self._pulse.is_alive():
            self._pulse.join()

    def _come_alive(self) -> None:
        """The first heartbeat waits for the first spin, when the node is whole."""
        self.destroy_timer(self._first)
        self._pulse.start()

    def _pulsate(self) -> None:
        beats = 0
        while not self._closed.wait(BEAT if beats else 0):
            self.beat()
            if beats % 4 == 0:
                name = self.get_fully_qualified_name()
                statuses = [
                    DiagnosticStatus(level=level, name=f"{name}: {subject}", message=message, hardware_id=name)
                    for subject, (level, message) in self._reports.items()
                ]
                self._diagnostics.publish(DiagnosticArray(header=self.header(), status=statuses))
            beats += 1


@dataclass
class _Feed:
    callback: Callable[[Any], object]
    step: int = 0
    early: deque[Any] = field(default_factory=lambda: deque(maxlen=topics.DEPTH))
    """Messages that may have overtaken their Episode, which comes on another topic."""


class Follower(GraphNode):
    """A node that serves the planner's episodes. Subclasses fill in `on_start` and `on_stop`, and `follow` topics.

    An `active` node works the hardware: it acts only while the episode runs and the planner's heartbeat comes, and
    follows /clock for that long. The others answer every message of the latest episode, which is what a replay needs.
    """

    error_code = Error.INTERNAL
    """The code with which this node reports an InputError."""

    def __init__(self, role: str, active: bool = False) -> None:
        super().__init__(role)
        self._active, self._feeds, self._quiet = active, list[_Feed](), 0.0
        self.subscribe(topics.EPISODE, self._on_episode)
        if active:
            self._patience = Parameters(self, Liveness).value.peer_timeout
            self.subscribe(topics.HEARTBEAT, self._on_heartbeat)
            self._watchdog = every(self, BEAT, self._watch)
            self._watchdog.cancel()

    def accept(self, episode: Episode) -> bool:
        """Whether to serve an episode that has just been announced."""
        return True

    def on_start(self) -> None:
        """`self.episode` is new."""

    def on_stop(self) -> None:
        """The episode is over: by its result, a fault, a lost planner, another episode, or the end of the process."""

    def follow(self, topic: Topic, callback: Callable[[Any], object]) -> None:
        """Call back with this episode's steps 0, 1, 2... each once. An exception ends the episode, not the node."""
        feed = _Feed(callback)
        self._feeds.append(feed)
        self.subscribe(topic, lambda message: self._offer(feed, message))

    def fail(self, code: int, message: str) -> None:
        """Stop, and have the planner end the episode with this error."""
        self.error = Error(code=code, message=message)
        self._stop()
        self.beat()
        self.report("state", message, DiagnosticStatus.ERROR)

    def guard(self, callback: Callable[..., object], *arguments: Any) -> None:
        """Call, and turn an exception into the episode's failure."""
        try:
            callback(*arguments)
        except Exception as exception:
            error = as_error(exception, self.error_code)
            self.fail(error.code, error.message)

    def close(self) -> None:
        if self.running:
            self.fail(Error.PEER, f"the {self.role} node was shut down")
        super().close()

    def _on_episode(self, episode: Episode) -> None:
        if episode.state == Episode.RUNNING and not self.accept(episode):
            return
        self._stop()
        if episode.state != Episode.RUNNING or self._closed.is_set():
            return
        self.error, self._quiet = Error(), 0.0
        self.episode, self.running = episode, True
        self.report("state", "ready")
        if self._active:
            self.sim_time.follow()
            self._watchdog.reset()
        self.guard(self.on_start)
        for feed in self._feeds:
            feed.step = 0
            for _ in range(len(feed.early)):
                self._offer(feed, feed.early.popleft())

    def _offer(self, feed: _Feed, message: Any) -> None:
        if message.episode != self.episode.id:
            feed.early.append(message)
        elif message.step == feed.step and not self.error.code and (self.running or not self._active):
            feed.step += 1
            self.guard(feed.callback, message)

    def _stop(self) -> None:
        if self.running:
            self.running = False
            self.on_stop()
            if self._active:
                self._watchdog.cancel()
                self.sim_time.rest()

    def _on_heartbeat(self, heartbeat: Heartbeat) -> None:
        if heartbeat.episode == self.episode.id:
            self._quiet = 0.0

    def _watch(self) -> None:
        """Counts ticks, not time, so that a stall of this node is not taken for the planner's silence."""
        self._quiet += BEAT
        if self._quiet > self._patience:
            self.fail(Error.PEER, f"the {self.role} node had no heartbeat from the planner for {self._patience:g} s")
