"""One episode, as straight-line code on a thread of its own: open it, command a move, wait for the answer."""

import math
import threading
import time
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any

from nextview_msgs.msg import Episode, Error, MotionResult, ViewAction

from nextview.geometry import Move
from nextview_ros.messages import fill
from nextview_ros.node import Fault
from nextview_ros.planner.lease import GoalLease

if TYPE_CHECKING:
    from nextview_ros.planner.node import PlannerNode

MUSTER = 30.0
"""Seconds that a goal waits for nodes that have not been heard yet."""
POLL = 0.01
"""Seconds between looks at a peer that is waited for."""
HEAD_START = 0.02
"""The most seconds for which the node's thread stands back while the goal's thread answers a belief."""


class Run:
    """The node's callbacks put messages and faults in `inbox`; the goal's thread takes them out."""

    def __init__(self, node: "PlannerNode", episode_id: str, lease: GoalLease) -> None:
        self.node, self.id, self.lease, self.step = node, episode_id, lease, -1
        self.inbox: SimpleQueue[Any] = SimpleQueue()
        self.episode = Episode(id=episode_id)
        self.members: dict[str, str] = {}
        """The instance of each node that takes part, while the episode runs."""
        self._waiting = threading.Event()

    def hurry(self, message: Any) -> None:
        """Deliver a message that the rig is waiting on. Two busy threads would take turns at Python's one lock."""
        self._waiting.clear()
        self.inbox.put(message)
        self._waiting.wait(HEAD_START)

    def open(self, roles: tuple[str, ...], **fields: Any) -> None:
        """Wait for these nodes, and publish the Episode with these fields."""
        deadline = time.monotonic() + max(MUSTER, self.node.peers.timeout)
        while len(members := self.node.peers.present(roles)) < len(roles):
            if time.monotonic() > deadline:
                missing = " or the ".join(role for role in roles if role not in members)
                where = self.node.get_namespace()
                raise Fault(Error.PEER, f"no heartbeat from the {missing} node: does it run, in the namespace {where}?")
            self._next(time.monotonic() + POLL)
        self.check()
        self.members = members
        fill(self.episode, fields, mover=members["motion"])
        self.node.announce(self.episode, Episode.RUNNING)

    def check(self) -> None:
        """Raise the cancel or fault that has come, if any. Returns only once the goal's sender is known to want it."""
        while not self.lease.held:
            self._next(time.monotonic() + POLL)
        self._next(0.0)

    def command(self, move: Move) -> None:
        self.check()
        self.step += 1
        action = fill(ViewAction(), move._asdict(), header=self.node.header(), episode=self.id, step=self.step)
        self.node.actions.publish(action)

    def answer(self, deadline: float = math.inf) -> Any:
        """This step's Belief, or its View when teaching; None if the deadline passes.

        The motion node bounds the move itself. From its result on, the other nodes have `step_timeout`.
        """
        timeout, patience = self.node.options.step_timeout, math.inf
        self._waiting.set()
        while (message := self._next(min(deadline, patience))) is not None:
            if (message.episode, message.step) != (self.id, self.step):
                continue
            if not isinstance(message, MotionResult):
                return message
            if message.error.code:
                raise Fault(message.error.code, message.error.message)
            patience = time.monotonic() + timeout
        if patience < deadline:
            raise Fault(Error.PEER, f"step {self.step} had no answer within {timeout:g} s of the move: a node hangs")
        return None

    def end(self, error: Error | None = None) -> None:
        """Publish the last Episode, which stops the rig."""
        self._waiting.set()
        if self.episode.state in (Episode.IDLE, Episode.RUNNING):
            self.members, self.episode.error = {}, error or Error()
            self.node.announce(self.episode, Episode.FAILED if self.episode.error.code else Episode.FINISHED)

    def _next(self, deadline: float) -> Any:
        """The next message, or None at the deadline. With a deadline that has passed, it only looks for faults."""
        with suppress(Empty):
            while True:
                left = deadline - time.monotonic()
                item = self.inbox.get(timeout=None if left > 1e6 else max(left, 0))
                if isinstance(item, Fault):
                    raise item
                if left > 0:
                    return item
        return None
