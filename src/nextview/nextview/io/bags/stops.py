"""Where a camera stood still. Times are seconds on the clock of whoever recorded the bag."""

import math
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from nextview.geometry import Array

STILL, DWELL = 0.015, 0.2
"""A camera has settled when its state has kept within STILL radians and metres for DWELL seconds."""
LAG = 0.3
"""How old a frame is taken to be on arrival, where its stamp does not say."""
SPARSE = 0.5
"""A pose with no other within this many seconds was reported on arriving somewhere."""
EARLY = 0.02
"""A frame may be received this long before the pose that belongs to it."""
STRIDE = 0.08
"""Radians or metres between the views of an orbit that never stops."""
LONG_MOVE = math.radians(200)
"""No viewpoint is further than half a turn away, so moves that average more are such an orbit."""


class Sample(NamedTuple):
    time: float
    stamp: float
    """The message's own, on the robot's clock; 0 if it has none."""
    state: Array
    name: str
    """The true object, if the bag tells."""


class Stop(NamedTuple):
    """Frames received from `start` to `end` show the `sample`'s state, and the one nearest to `aim` does so best."""

    start: float
    end: float
    aim: float
    sample: Sample
    settled: bool = False
    moving: bool = False

    def admits(self, time: float, stamp: float) -> bool:
        """Whether a frame was both exposed and received during the stop."""
        if not self.settled:
            return self.start <= time <= self.end
        age = (time - stamp) - (self.sample.time - self.sample.stamp)
        clocks_agree = stamp and self.sample.stamp and -0.1 < age < 2
        return self.start + (max(age, 0) if clocks_agree else LAG) <= time <= self.end


def find_stops(samples: Iterable[Sample]) -> list[Stop]:
    """The stops in order, or places along the way too if the camera circled without stopping."""
    stops: list[Stop] = []
    passed: list[Sample] = []
    anchor, before, total, count = None, -math.inf, np.zeros(()), 0
    for sample, after in _with_next_time(samples):
        if not passed or _distance(sample, passed[-1]) >= STRIDE:
            passed.append(sample)
        if anchor is None or sample.name != anchor.name or _distance(sample, anchor) > STILL:
            anchor, total, count = sample, np.zeros(()), 0
        if min(sample.time - before, after - sample.time) > SPARSE and not count:
            stops.append(Stop(sample.time - EARLY, min(after - EARLY, sample.time + 2), sample.time + LAG, sample))
        elif count or _dwelt(anchor, sample, passed[0].stamp):
            if count:
                stops.pop()
            total, count = total + sample.state, count + 1
            margin = min(0.15, (sample.time - anchor.time) / 4)  # the last instants may be the next move's first
            mean = sample._replace(state=total / count)
            stops.append(Stop(anchor.time, sample.time, sample.time - margin, mean, settled=True))
        before = sample.time
    travel = sum(_distance(*pair) for pair in pairwise(passed))
    if stops and travel < LONG_MOVE * max(len(stops) - 1, 1):
        return stops
    return _along_the_way(stops, passed)


def _dwelt(anchor: Sample, sample: Sample, first_stamp: float) -> bool:
    """If the robot's clock runs, time must pass on it too: a simulator that stalls during a move has not stopped."""
    stalled = sample.stamp != first_stamp and abs(sample.stamp - anchor.stamp) < DWELL / 2
    return sample.time - anchor.time >= DWELL and not stalled


def _with_next_time(samples: Iterable[Sample]) -> Iterable[tuple[Sample, float]]:
    held = None
    for sample in samples:
        if held is not None:
            yield held, sample.time
        held = sample
    if held is not None:
        yield held, math.inf


def _distance(sample: Sample, other: Sample) -> float:
    return float(np.abs(sample.state - other.state).max())


def _along_the_way(stops: list[Stop], passed: list[Sample]) -> list[Stop]:
    """The stops, and between them a place at each stride, which lasts until the next."""
    places = [Stop(sample.time - EARLY, sample.time + EARLY, sample.time, sample, moving=True) for sample in passed]
    merged: list[Stop] = []
    for stop in sorted(stops + places, key=lambda stop: stop.start):
        if merged and merged[-1].moving:
            merged[-1] = merged[-1]._replace(end=stop.start)
        elif merged and stop.moving and stop.aim <= merged[-1].end:
            continue
        merged.append(stop)
    return merged
