"""Keeping a goal no longer than its sender wants it."""

import time

from nextview_msgs.msg import Error, Lease

from nextview_ros.node import Fault

RENEW = 0.1
"""Seconds between queries."""
MISSES = 3
"""Queries that must go unanswered for a lease to end, so that a stall of the planner is not taken for a lost client."""


class GoalLease:
    """A goal's right to move the rig, which its sender renews by answering queries.

    An answer counts from when its query was sent, on the planner's steady clock. So the hosts' clocks need not agree,
    and nothing that has waited in a queue, be it the goal or an answer, can grant a lease. A goal that names no sender
    always has one.
    """

    def __init__(self, sender: str, timeout: float) -> None:
        self.sender, self._timeout = sender, timeout
        self._term = timeout - 2 * RENEW  # This leaves time to see that it is over, and to stop the rig.
        self._since, self._granted, self._missed = time.monotonic(), not sender, 0

    @property
    def held(self) -> bool:
        """Whether a move may start now."""
        return not self.sender or (self._granted and time.monotonic() - self._since < self._term)

    def query(self) -> Lease:
        """The message to send now."""
        self._missed += 1
        return Lease(sender=self.sender, asked=time.monotonic())

    def hear(self, answer: Lease) -> Fault | None:
        """Take any client's answer. Returns the goal's end, if its sender has withdrawn it."""
        if not self.sender or answer.sender != self.sender:
            return None
        if not answer.wanted:
            return Fault(Error.CANCELED, "the goal was canceled")
        self._since, self._granted, self._missed = max(self._since, answer.asked), True, 0
        return None

    def fault(self) -> Fault | None:
        """The goal's end, if its sender is gone."""
        if self._missed >= MISSES and time.monotonic() - self._since >= self._term:
            return Fault(Error.PEER, f"the goal's sender was lost: no answer within {self._timeout:g} s")
        return None
