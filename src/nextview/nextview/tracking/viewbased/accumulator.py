"""The evidence of an episode's views, added up so that nearby and repeated views count for less."""

import numpy as np

from nextview.geometry import Array, Move, view_gap
from nextview.model.viewbased import log_odds
from nextview.model.viewbased.log_odds import UNKNOWN_PRIOR, Calibration
from nextview.model.viewbased.lookalike_pairs import MOST_NATS

EXCLUDED_PRIOR = 0.004
SAME_PICTURE = 12
"""Thumbnails whose pixels all differ by less than this are the same picture, but for noise."""


class Tally:
    def __init__(self, calibration: Calibration, named: Array, searched: Array) -> None:
        """`named` flags the candidates. The others `searched` are their twins, which count as unknown if seen."""
        self.calibration, self.named = calibration, named
        self.prior = np.full(len(named), -np.inf)
        self.prior[searched] = np.log(EXCLUDED_PRIOR * named.sum() / max(len(searched) - named.sum(), 1))
        self.prior[named] = 0
        self.bounds = log_odds.identity_bounds(len(searched))
        self.path = np.empty((0, 2))
        """The pan and the rise of each view, relative to the first."""
        self.glimpses: list[Array] = []
        self.fresh = np.empty(0)
        """For each view, 1 if its picture is new and 0 if it was seen before, whatever the rig claims."""
        self.record: list[Array] = []
        """For each view and object: the evidence of its appearance, of its marks, and of its being there at all."""
        self.standing = self.prior
        """Each object's log odds, up to a constant."""
        self.chances = named / named.sum()
        """Each object's probability, given that this is one of them."""
        self.unknown = UNKNOWN_PRIOR

    def visit(self, move: Move, glimpse: Array, may_repeat: bool) -> float:
        """Note the move to a new view, and return how new the view is, from 0 to 1."""
        place, glimpse = self.path[-1:].sum(0) + move, glimpse.astype(np.int16)
        change = min((np.abs(glimpse - earlier).max() for earlier in self.glimpses), default=255)
        nearest = log_odds.overlap(view_gap(*self.path.T, *place)).max(initial=0)
        self.path, self.glimpses = np.vstack([self.path, place]), [*self.glimpses, glimpse]
        self.fresh = np.append(self.fresh, 1 if may_repeat else -np.expm1(-((change / SAME_PICTURE) ** 4)))
        return float((1 - nearest) * self.fresh[-1])

    def _shares(self, weights: Array) -> Array:
        """How much of a whole view each counts for: those at one place make one between them."""
        pans, rises = self.path.T
        return weights / np.maximum(log_odds.overlap(view_gap(pans[:, None], rises[:, None], pans, rises)) @ weights, 1)

    def add(self, likeness: Array, marks: Array, familiarity: Array) -> None:
        """Count the latest view's evidence, one value of each kind for each object."""
        shares = self._shares(self.fresh)
        gain, correlation = self.calibration.identity
        self.record.append(np.stack([log_odds.relative(likeness, gain), marks.clip(-MOST_NATS), familiarity]))
        appearance, marks, familiarity = np.stack(self.record, 1)
        self.standing = self.prior + log_odds.pooled(appearance, shares, correlation, self.bounds) + shares @ marks
        odds = np.exp(self.standing - self.standing.max())
        self.chances = odds / odds.sum()
        # A picture that fits nothing, as through a covered lens, is news from each new place, however often it comes.
        shares = self._shares(np.where(familiarity.max(1) < 0, 1, self.fresh))
        bounds = log_odds.familiarity_bounds(shares.sum(), float(self.calibration.spacing))
        known = self.chances @ np.exp(log_odds.pooled(familiarity, shares, self.calibration.familiarity[-1], bounds))
        untaught = UNKNOWN_PRIOR / (UNKNOWN_PRIOR + (1 - UNKNOWN_PRIOR) * known)
        self.unknown = float(untaught + (1 - untaught) * self.chances[~self.named].sum())
