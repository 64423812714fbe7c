"""Go where the remaining candidates differ, averaged over where the camera may be."""

import numpy as np

from nextview.geometry import TURN, Array, Move, view_gap, wrap
from nextview.geometry.limits import Reach
from nextview.model.viewbased.log_odds import overlap
from nextview.model.viewbased.pose_grid import COLUMNS, STEP
from nextview.planning.viewbased.planner import Planner
from nextview.planning.viewbased.prospects import prospects
from nextview.tracking.belief import Belief

HYPOTHESES, OBJECTS, FIRST_MOVES = 24, 4, 6
TRAVEL = 0.04
"""The share of the best view's worth that is paid for each radian travelled."""
LATER = 0.8
"""What a view is worth when it comes second."""


class InformationPlanner(Planner):
    """Needs no training. It weighs travel, and picks the first move of the best pair of moves."""

    def plan(self, belief: Belief, reach: Reach) -> Move:
        turns, rises = _moves(belief, reach)
        gains = self._gains(belief, reach, turns, rises)
        pans, heights = belief.path[-1, 0] + turns, belief.path[-1, 1] + rises
        # A rig that keeps ending up at the same place, as one with detents does, must be sent further from it.
        visits = overlap(view_gap(*belief.path.T[..., None], *belief.path.T) * 2).sum(1, keepdims=True)
        gains *= np.prod(1 - overlap(view_gap(pans, heights, *belief.path.T[..., None]) / (1.5 * visits)), axis=0)
        worth = gains.max(1, keepdims=True)
        elevations = belief.elevation + rises
        price = TRAVEL * gains.sum(0).max()
        first = gains.sum(0) - price * _travel(reach, turns, elevations, 0.0, belief.elevation)

        # The second view earns only what the first has left of each doubt.
        options = np.unique([*np.argsort(-first)[:FIRST_MOVES], *(gains - price * np.abs(turns) / 4).argmax(1)])
        left = 1 - gains[:, options] / np.maximum(worth, 1e-12)
        onward = _travel(reach, turns, elevations, turns[options, None], elevations[options, None])
        second = (LATER * left.T @ gains - price * onward).max(1).clip(0)
        best = options[(first[options] + second).argmax()]
        return Move(turns[best], rises[best])

    def _gains(self, belief: Belief, reach: Reach, turns: Array, rises: Array) -> Array:
        """(doubts, moves): the expected probability of error that each move removes."""
        elevations, columns = belief.grid_elevations, np.rint(turns / STEP).astype(int)
        steps, level = np.unique(rises, return_inverse=True)
        ends = reach.fold_elevation(elevations[:, None], steps)
        rows = np.abs(ends[..., None] - elevations).argmin(-1)[:, level] * 2 * COLUMNS + columns % COLUMNS
        gains: list[Array] = []
        for index, grid in zip(belief.grid_objects[:OBJECTS].tolist(), belief.grid, strict=False):
            mass = np.cumsum(grid, dtype=np.float64)
            if gains and mass[-1] < 0.03 * belief.probabilities.max():
                break
            picks = np.searchsorted(mass, (np.arange(HYPOTHESES) + 0.5) / HYPOTHESES * mass[-1])
            cells, counts = np.unique(picks, return_counts=True)
            doubts, removed = prospects(self.model, belief, index)
            landing = rows[cells // COLUMNS] + cells[:, None] % COLUMNS
            expected = counts.astype(np.float32) @ np.tile(removed, 2).reshape(len(doubts), -1).take(landing, axis=1)
            gains.append((mass[-1] + 1e-30) / HYPOTHESES * doubts[:, None] * expected)
        total = np.concatenate(gains)
        return total / max(total.max(), 1e-300)


def _moves(belief: Belief, reach: Reach) -> tuple[Array, Array]:
    """Every move on the grid that stays in the sector, and in the band from the likeliest elevation."""
    turns = wrap(np.arange(COLUMNS) * STEP)
    if reach.sector is not None:
        low, high = np.subtract(reach.sector, belief.pan)
        turns = np.unique(np.clip(np.arange(1 - COLUMNS, COLUMNS) * STEP, max(low, -TURN), min(high, TURN)))
    heights = np.clip(belief.grid_elevations, *reach.band)
    heights = np.unique([*heights[::2], heights[-1]])
    rises = heights - belief.elevation if np.ptp(reach.band) else np.zeros(1)
    return np.tile(turns, len(rises)), np.repeat(rises, len(turns))


def _travel(reach: Reach, turns: Array, elevations: Array, turn: Array | float, elevation: Array | float) -> Array:
    """Radians of joint travel. A limited pan cannot take the short way round."""
    pan = turns - turn if reach.sector is not None else wrap(turns - turn)
    return np.hypot(pan, elevations - elevation)
