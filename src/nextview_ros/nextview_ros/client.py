"""A small blocking client for the Recognize and Teach actions.

with Client() as client:
    estimate = client.recognize(max_views=8)
"""

import math
import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any, Self

import rclpy
from nextview_msgs.action import Recognize, Teach
from nextview_msgs.msg import Error
from rclpy.action import ActionClient
from rclpy.context import Context

from nextview.io.wire import read_estimate
from nextview.tracking.belief import Estimate
from nextview_ros.messages import fill
from nextview_ros.presence import Presence
from nextview_ros.process import Spinner

Feedback = Callable[[Any], object] | None


class GoalFailed(RuntimeError):
    """A goal ended without an answer. `code` is one of nextview_msgs/Error's."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class Client:
    """Talks to the planner in `namespace`, from a ROS context and a thread of its own.

    It waits `connect_timeout` seconds for a planner to appear, and gives a goal up after `peer_timeout` seconds with
    no heartbeat. Ctrl-C, or setting `stop`, cancels a goal. `node` is spinning, and is free for the caller's own use.

    A goal lives only while its client does: the planner keeps asking whether it is still wanted.
    """

    def __init__(
        self,
        namespace: str | None = None,
        connect_timeout: float = 30.0,
        peer_timeout: float = 5.0,
        stop: threading.Event | None = None,
    ) -> None:
        self.connect_timeout, self.peer_timeout = connect_timeout, peer_timeout
        self.stop = stop or threading.Event()
        self._context = Context()
        self._context.init(args=None if namespace is None else [])
        self.node = rclpy.create_node(f"client_{uuid.uuid4().hex[:8]}", namespace=namespace, context=self._context)
        self._actions: dict[Any, ActionClient] = {
            kind: ActionClient(self.node, kind, kind.__name__.lower()) for kind in (Recognize, Teach)
        }
        self._presence = Presence(self.node, self.stop)
        self._spinner = Spinner(self.node)

    def recognize(self, on_step: Feedback = None, **goal: Any) -> Estimate:
        """Run an episode. The keywords are the goal's fields, as for `send`; `on_step` gets each feedback."""
        return read_estimate(self.send(Recognize, on_step, **goal).result().estimate)

    def teach(self, name: str, on_view: Feedback = None, **goal: Any) -> Any:
        """Orbit and teach an object. Returns the action's result."""
        return self.send(Teach, on_view, name=name, **goal).result()

    def send(
        self, action: Any, on_feedback: Feedback = None, centre: Sequence[float] | None = None, **goal: Any
    ) -> "Goal":
        """Send a goal without waiting for its result. `centre` is the object's (x, y, z) in the frame `frame_id`.

        `roi` is its (x, y, width, height) in pixels.
        """
        if isinstance(roi := goal.get("roi"), Sequence):
            if len(roi) != 4 or min(roi[:2]) < 0 or min(roi[2:]) <= 0:
                raise GoalFailed(Error.BAD_GOAL, f"a region is x and y from 0, a width and a height, not {tuple(roi)}")
            goal["roi"] = dict(zip(("x_offset", "y_offset", "width", "height"), roi, strict=True))
        frame = goal.pop("frame_id", "odom")
        if centre is not None:
            goal["centre"] = {"header": {"frame_id": frame}, "point": dict(zip("xyz", centre, strict=True))}
        self.connect(action)
        planner, sender = self._presence.planner, self._presence.want()
        relay = on_feedback and (lambda message: on_feedback(message.feedback))
        try:
            sent = self.request(self._actions[action].send_goal_async, fill(action.Goal(), goal, sender=sender), relay)
            handle = self.wait(sent, planner, _give_up, self.connect_timeout)
            if not handle.accepted:
                raise GoalFailed(Error.BAD_GOAL, "the planner is busy with another goal")
            return Goal(self, handle, planner, partial(self._presence.withdraw, sender))
        except BaseException:
            self._presence.withdraw(sender)
            raise

    def connect(self, action: Any = Recognize) -> None:
        """Wait for a living planner."""
        deadline = time.monotonic() + self.connect_timeout
        while self.stop.is_set() or not (self._actions[action].server_is_ready() and self._presence.silence < 1):
            if self.stop.is_set():
                raise GoalFailed(Error.CANCELED, "canceled before the goal was sent")
            if time.monotonic() > deadline:
                where = f"the namespace {self.node.get_namespace()}, ROS domain {self._context.get_domain_id()}"
                raise GoalFailed(Error.PEER, f"no planner answered within {self.connect_timeout:g} s in {where}")
            time.sleep(0.02)

    def request(self, send: Callable[..., Any], *arguments: Any) -> Any:
        """Call `send` in the node's thread. rclpy drops a reply that it takes while another thread is still sending."""
        if threading.current_thread() is self._spinner or not self._spinner.is_alive():
            return send(*arguments)
        sent: Future[Any] = Future()

        def task() -> None:
            try:
                sent.set_result(send(*arguments))
            except Exception as error:
                sent.set_exception(error)

        self._spinner.executor.create_task(task)
        return sent.result()

    def wait(
        self, future: Any, planner: str, on_stop: Callable[[], object] | None = None, timeout: float = math.inf
    ) -> Any:
        """The future's result, as long as that instance of the planner lives."""
        done, deadline = threading.Event(), time.monotonic() + timeout
        future.add_done_callback(lambda _: done.set())
        while not done.wait(0.05) and not future.done():
            if self._presence.planner != planner or self._presence.silence > self.peer_timeout:
                raise GoalFailed(Error.PEER, "the planner was lost: it died, restarted or is out of reach")
            if time.monotonic() > deadline:
                raise GoalFailed(Error.PEER, f"the planner did not answer the goal within {timeout:g} s")
            if on_stop and self.stop.is_set():
                on_stop()
        return future.result()

    def close(self) -> None:
        """Withdraw any goal that still runs, and leave ROS."""
        self._presence.close()
        self._spinner.finish()
        self._context.try_shutdown()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _give_up() -> None:
    raise GoalFailed(Error.CANCELED, "the goal was canceled")


class Goal:
    """A goal that the planner has accepted."""

    def __init__(self, client: Client, handle: Any, planner: str, withdraw: Callable[[], None]) -> None:
        self._client, self._handle, self._planner, self._canceled = client, handle, planner, False
        self._withdraw = withdraw
        self._result = client.request(handle.get_result_async)

    def cancel(self) -> None:
        """Ask for the rig to stop. `result` then raises GoalFailed with the code CANCELED."""
        if not self._canceled:
            self._canceled = True
            self._client.request(self._handle.cancel_goal_async)
            self._withdraw()

    def result(self) -> Any:
        """Wait for the action's result, or raise GoalFailed."""
        try:
            response = self._client.wait(self._result, self._planner, self.cancel)
        except KeyboardInterrupt:
            self.cancel()
            self._client.wait(self._result, self._planner)
            raise
        finally:
            self._withdraw()
        if response.result.error.code:
            raise GoalFailed(response.result.error.code, response.result.error.message)
        return response.result
