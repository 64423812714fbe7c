"""What a laser scan shows, and where it shows nothing."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from nextview.geometry import Array, wrap

CONE = math.radians(45)
"""The rays within this angle of a direction are those that watch it."""


class Scan(NamedTuple):
    """Rays in the scanner's frame. A range is infinite where the way is clear, and NaN where nothing is known."""

    angles: Array
    ranges: Array

    @classmethod
    def read(cls, ranges: ArrayLike, first: float, increment: float, shortest: float, longest: float) -> Self:
        """From a LaserScan's fields, by REP 117. What is too near to measure may touch the scanner, so is put there."""
        given = np.asarray(ranges, float)
        if not longest > shortest:  # A driver that leaves its limits at 0 would have every return lie beyond them.
            shortest, longest = 0.0, math.inf
        cases = [np.isneginf(given), (given > longest) | np.isposinf(given), (given >= shortest) & (given > 0)]
        return cls(first + increment * np.arange(len(given)), np.select(cases, [0.0, math.inf, given], math.nan))

    def points(self) -> Array:
        """The returns, (n, 2)."""
        hit = np.isfinite(self.ranges)
        return self.ranges[hit, None] * np.stack([np.cos(self.angles[hit]), np.sin(self.angles[hit])], axis=-1)

    def towards(self, direction: float) -> Array:
        """The ranges of the rays that watch a direction."""
        return self.ranges[np.abs(wrap(self.angles - direction)) <= CONE]

    def sees(self, direction: float) -> bool:
        """Whether some rays watch a direction, and most of them are measurements."""
        known = ~np.isnan(self.towards(direction))
        return 2 * np.count_nonzero(known) > len(known)
