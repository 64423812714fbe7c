"""Planners that ignore what has been seen, to compare the others with."""

import numpy as np

from nextview.geometry import TURN, Move, wrap
from nextview.geometry.limits import Reach
from nextview.planning.viewbased.planner import Planner
from nextview.tracking.belief import Belief

_STRIDES = (0.381966, 0.414214)
"""Shares of the sector and of the band. Being irrational, they fill both evenly however many views are taken."""


def _towards(belief: Belief, reach: Reach, across: float, up: float) -> Move:
    """The move to the place these shares of the way along the sector and up the band."""
    low, high = reach.sector or (0, TURN)
    turn = low + across * (high - low) - belief.pan
    rise = reach.band[0] + up * np.ptp(reach.band) - belief.elevation if np.ptp(reach.band) else 0.0
    return Move(turn if reach.sector else wrap(turn), rise)


class RandomPlanner(Planner):
    """Draws uniformly over the reachable azimuths and elevations."""

    def plan(self, belief: Belief, reach: Reach) -> Move:
        return _towards(belief, reach, *self.rng.random(2))


class SweepPlanner(Planner):
    """Takes large, even steps."""

    def plan(self, belief: Belief, reach: Reach) -> Move:
        low, high = reach.sector or (0, TURN)
        start = -low / (high - low) if high > low else 0
        return _towards(belief, reach, (start + belief.views * _STRIDES[0]) % 1, belief.views * _STRIDES[1] % 1)
