"""What becomes of a move that meets a limit. Controller, filter and planner all ask here."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from nextview.geometry import Move

SLACK = 1e-9
"""A move that ends this little past a limit, in radians, has only reached it."""


class LimitRule(StrEnum):
    """The three rules of Derichs and Niemann."""

    REFLECT = "reflect"
    """Spend the rest of the move going back, as often as needed (equation 10)."""
    STOP = "stop"
    """End at the limit (equation 8)."""
    PERSIST = "persist"
    """Stay where the move began (equation 7)."""


def beyond(position: ArrayLike, low: float, high: float) -> Any:
    """Whether each position lies outside [low, high]."""
    return (np.asarray(position) < low - SLACK) | (np.asarray(position) > high + SLACK)


def fold(position: ArrayLike, step: ArrayLike, low: float, high: float, rule: LimitRule | str) -> Any:
    """Where `step` from `position` ends, always within [low, high]. Positions and steps broadcast."""
    end = np.add(position, step)
    if rule == LimitRule.PERSIST:
        end = np.where(beyond(end, low, high), position, end)
    elif rule == LimitRule.REFLECT and high > low:
        end = high - np.abs((end - low) % (2 * (high - low)) - (high - low))
    return np.clip(end, low, high)


class Landing(NamedTuple):
    """The move that is really made, and on which axes the one asked for met a limit."""

    move: Move
    met_pan: bool
    met_elevation: bool


@dataclass(frozen=True)
class Reach:
    """The viewpoints that a rig can take, in radians, and its rule at their edges.

    `band` holds elevations; its ends are equal for a single ring. `sector` holds pans, which are azimuths in the rig's
    frame; None allows any number of turns.
    """

    band: tuple[float, float]
    sector: tuple[float, float] | None = None
    rule: LimitRule | str = LimitRule.REFLECT

    def fold_elevation(self, elevation: ArrayLike, step: ArrayLike) -> Any:
        """The elevation after a step."""
        return fold(elevation, step, *self.band, self.rule)

    def fold_pan(self, pan: ArrayLike, step: ArrayLike) -> Any:
        """The pan after a step."""
        return np.add(pan, step) if self.sector is None else fold(pan, step, *self.sector, self.rule)

    def land(self, pan: float, elevation: float, move: Move) -> Landing:
        """What becomes of a move from a known place. Each axis follows the rule by itself."""
        turn = float(self.fold_pan(pan, move.azimuth) - pan)
        rise = float(self.fold_elevation(elevation, move.elevation) - elevation)
        met_pan = self.sector is not None and bool(beyond(pan + move.azimuth, *self.sector))
        return Landing(Move(turn, rise), met_pan, bool(beyond(elevation + move.elevation, *self.band)))
