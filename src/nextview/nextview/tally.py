"""The evidence of an episode's views, added up so that nearby and repeated views count for less."""

import numpy as np

from nextview import evidence
from nextview.evidence import UNKNOWN_PRIOR, Calibration
from nextview.geometry import Array, Move, view_gap
from nextview.twins import MOST_NATS

SAME_PICTURE = 12
"""Thumbnails whose pixels all differ by less than this are the same picture, but for noise."""


class Tally:
    def __init__(self, calibration: Calibration, objects: int, candidates: Array) -> None:
        self.calibration = calibration
        self.prior = np.full(objects, -np.inf)
        self.prior[candidates] = 0
        self.path = np.empty((0, 2))
        """The pan and the rise of each view, relative to the first."""
        self.glimpses: list[Array] = []
        self.crowds = np.empty(0)
        """How many views share each view's place, itself included. Together they count as one."""
        self.record: list[Array] = []
        """For each view and object: the evidence of its appearance, of its marks, and of its being there at all."""
        self.standing = self.prior
        """Each object's log odds, up to a constant."""
        self.chances = np.exp(self.prior) / len(candidates)
        """Each object's probability, given that this is one of them."""
        self.unknown = UNKNOWN_PRIOR

    def visit(self, move: Move, glimpse: Array) -> float:
        """Note the move to a new view, and return how new the view is, from 0 to 1.

        The same picture again is no new view, whatever the rig claims to have done.
        """
        self.path = np.vstack([self.path, self.path[-1:].sum(0) + move])
        self.glimpses.append(glimpse.astype(np.int16).ravel())
        changes = np.abs(np.array(self.glimpses) - self.glimpses[-1]).max(1)
        overlaps = evidence.overlap(view_gap(*self.path.T, *self.path[-1]))
        overlaps = np.maximum(overlaps, np.exp(-((changes / SAME_PICTURE) ** 4)))
        self.crowds = np.append(self.crowds + overlaps[:-1], overlaps.sum())
        return float(1 - overlaps[:-1].max(initial=0))

    def add(self, likeness: Array, marks: Array, familiarity: Array) -> None:
        """Count the latest view's evidence, one value of each kind for each object."""
        shares = 1 / self.crowds
        gain, correlation = self.calibration.identity
        self.record.append(
            np.stack([evidence.relative(likeness, gain), (marks - marks.max()).clip(-MOST_NATS), familiarity])
        )
        appearance, marks, familiarity = np.stack(self.record, 1)
        self.standing = (
            self.prior + evidence.pooled(appearance, shares, correlation, evidence.IDENTITY_BOUNDS) + shares @ marks
        )
        odds = np.exp(self.standing - self.standing.max())
        self.chances = odds / odds.sum()
        known = self.chances @ np.exp(
            evidence.pooled(familiarity, shares, self.calibration.familiarity[-1], evidence.FAMILIARITY_BOUNDS)
        )
        self.unknown = float(UNKNOWN_PRIOR / (UNKNOWN_PRIOR + (1 - UNKNOWN_PRIOR) * known))
