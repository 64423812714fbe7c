"""Telling a frame exposed after the rig had settled from an older one. Times are seconds on the node's clock."""

import math

AGES = (-1.0, 3.0)
"""If the youngest frame is not between these ages on arrival, the camera's clock is not ours."""
BLIND_LAG = 0.5
"""The least lag that is allowed for when the stamps cannot be used as they are."""
JUMP = 1.0
"""Stamps that go back by more than this are a looped bag or a reset."""
NOISY_RUN = 2
"""A camera whose still frames differ this often in a row has sensor noise, so for it a repeat is a freeze."""


def clock_problem(stamp: float, age: float) -> str:
    """What is wrong with a camera's stamps, given its youngest frame's age; empty if nothing is."""
    if not stamp:
        return "the camera's stamps are zero"
    if not AGES[0] < age < AGES[1]:
        return f"the camera's stamps are {abs(age):.0f} s {'behind' if age > 0 else 'ahead of'} this node's clock"
    return ""


class Freshness:
    """Follows one episode's frames. `lag` is how much older than its stamp a frame's picture may be."""

    def __init__(self, lag: float) -> None:
        self.lag, self.problem, self.jumped = lag, "", False
        self.settled: float | None = None
        """When the rig settled, while a frame is wanted."""
        self._youngest, self._stamp, self._changes = math.inf, 0.0, 0
        self._sample: bytes | None = None

    def objection(self, stamp: float, now: float, sample: bytes | None) -> str:
        """Why this frame must not be used; empty if it may be. `sample` is some of its bytes, if they are to hand."""
        previous, self._stamp = self._stamp, stamp
        self.jumped = 0 < stamp < previous - JUMP
        self._youngest = min(self._youngest, now - stamp)
        self.problem = clock_problem(stamp, self._youngest)
        if self.settled is None:
            self._sample = None
            return "no frame is wanted"
        if sample is not None and (self.lag or self.problem) and (doubt := self._doubt(sample)):
            return doubt
        if self.problem and stamp and not 0 < previous < stamp:
            return "the stamps stand still, so the camera is frozen"
        if self._exposure(stamp, now) <= self.settled:
            return "it may have been exposed before the rig settled"
        return ""

    def _exposure(self, stamp: float, now: float) -> float:
        """The earliest that the picture can have been taken."""
        if self.problem:
            return (stamp + self._youngest if stamp else now) - max(self.lag, BLIND_LAG)
        return min(stamp, now) - self.lag

    def _doubt(self, sample: bytes) -> str:
        """Unless stamps are exposure times, only noise shows that a picture is live. The first view looks for it."""
        previous, self._sample = self._sample, sample
        if self._changes >= NOISY_RUN:
            return "the picture is frozen" if previous in (None, sample) else ""
        if previous is not None and self._changes >= 0:
            self._changes = self._changes + 1 if sample != previous else -1  # -1: it has no noise, as in a simulator.
        return "too few frames came to tell that the picture is live" if 0 <= self._changes < NOISY_RUN else ""
