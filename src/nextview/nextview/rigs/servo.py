"""The setpoints that move joints. Arrays have shape (joints,), in radians or, for a linear joint, metres."""

from collections import deque
from typing import NamedTuple

import numpy as np

from nextview.geometry import Array
from nextview.rigs.joints import Readings

RAMP = 0.25
"""Seconds in which a setpoint reaches its full speed."""
LEAD = 0.5
"""The most seconds by which a joint and its readings may lag, and still be driven at full speed."""
NUDGE = 0.04
"""Seconds of full speed by which a setpoint may lead a joint that stands still. A servo whose time constant is longer
than this closes that gap at less than full speed."""
REACTION = 0.2
"""Seconds allowed for a command to take effect."""


class Segment(NamedTuple):
    """Setpoints that go from `start` to `end` at an even rate, in `duration` seconds from now."""

    start: Array
    end: Array
    duration: float


class Servo:
    """Setpoints that ease towards their targets, within the joints' limits and speeds.

    Only the next short segment is ever commanded, so the joints halt by themselves when the commands cease. A setpoint
    leads its joint by no more than a nudge and the joint's own travel in the last LEAD seconds. So a stuck joint is not
    forced, and has no gap to leap when it comes free.
    """

    def __init__(self, readings: Readings) -> None:
        self._readings, joints = readings, readings.joints
        self.low, self.high = np.transpose([joint.limits for joint in joints])
        self.speeds = np.array([joint.speed for joint in joints])
        self.tolerances = np.array([joint.tolerance for joint in joints])
        self._nudges = np.maximum(NUDGE * self.speeds, self.tolerances)
        here = self.clamp(readings.positions)
        self.segment, self._velocities = Segment(here, here, 0.0), np.zeros(len(joints))
        self._tracks = [deque([each]) for each in zip(readings.times, readings.positions, strict=True)]

    def clamp(self, positions: Array) -> Array:
        """The nearest positions within the limits."""
        return np.clip(positions, self.low, self.high)

    def step(self, targets: Array, dt: float) -> Segment:
        """The next segment towards the targets, `dt` seconds after the last."""
        old, acceleration = self.segment.end, self.speeds / RAMP
        gap = self.clamp(targets) - old
        wanted = np.sign(gap) * np.minimum(self.speeds, np.sqrt(2 * acceleration * np.abs(gap)))
        self._velocities += np.clip(wanted - self._velocities, -acceleration * dt, acceleration * dt)
        new = old + np.clip(self._velocities * dt, np.minimum(gap, 0), np.maximum(gap, 0))
        positions, (rates, travels) = self._readings.positions, self._motion()
        lead = self._nudges + LEAD * rates  # The latest readings stop a setpoint; only all of them may take it back.
        new = np.clip(new, np.minimum(old, positions - lead), np.maximum(old, positions + lead))
        return self._aim(new, self._nudges + travels, dt)

    def hold(self, fresh: Array, dt: float) -> Segment:
        """The segment that stops the joints, `dt` seconds after the last. `fresh` marks those whose reading is recent.

        A joint that moves has passed its reading, and is held where it will be rather than sent back.
        """
        self._velocities[:] = 0
        return self._aim(self.segment.end, np.where(fresh, REACTION * self._motion()[0], np.inf), dt)

    def _aim(self, setpoints: Array, lead: Array, dt: float) -> Segment:
        """From where the last segment has got to, at no more than full speed. Both ends are within `lead`."""
        start, end, duration = self.segment
        reached = end if dt >= duration else start + (end - start) * dt / duration
        positions = self._readings.positions
        start, end = (self.clamp(np.clip(each, positions - lead, positions + lead)) for each in (reached, setpoints))
        self.segment = Segment(start, end, max(dt, float(np.max(np.abs(end - start) / self.speeds))))
        return self.segment

    def _motion(self) -> tuple[Array, Array]:
        """Each joint's speed between its last two positions, and the span of its positions over LEAD seconds.

        A driver may repeat a position until it has measured the next, so a repeat only bounds the speed.
        """
        rates, travels = np.zeros((2, len(self._tracks)))
        for index, track in enumerate(self._tracks):
            time, position = self._readings.times[index], self._readings.positions[index]
            if time > track[-1][0] and position != track[-1][1]:
                track.append((time, position))
            while len(track) > 1 and time - track[1][0] >= LEAD:
                track.popleft()
            if len(track) > 1:
                (before, was), (since, latest) = track[-2], track[-1]
                rates[index] = abs(latest - was) / max(since - before, time - since)
                travels[index] = np.ptp([each for _, each in track])
        return rates, travels
