"""Objects that look the same but for a few marks.

Twins share one score for their overall appearance, so that nothing but their marks can tell them apart: not noise,
and not which of them happened to be taught from nearer the camera. `nextview.teaching.viewbased.pairing` finds them.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nextview.features.viewbased.dense.feature import Picture
from nextview.features.viewbased.dense.marks import CONTEXT_POINTS, MARK_POINTS
from nextview.features.viewbased.dense.spotting import look_for
from nextview.geometry import Array
from nextview.model.gallery import Gallery

DISTINCT = 0.5
"""A mark that fits some view of a twin better than this proves nothing."""
MOST_NATS = 7.0
"""The most evidence that marks give in one view."""


@dataclass(frozen=True)
class Twins:
    families: Array
    """For each object, the first object among its twins: itself, if it has none."""
    sizeless: Array
    """The same, taking as twins also those that differ only in size, which a picture cut round a region hides."""
    proxies: Array
    """For each view, the view whose appearance stands for it."""
    holders: Array
    """Pairs (mark, view that shows it)."""
    frames: Array
    """For each mark, the proxy in whose pixels it lies. Sorted."""
    mistaken: Array
    """For each mark, the best that it fits any taught view of a twin that lacks it."""
    points: Array
    colours: Array
    backed: Array
    size: Array
    added: Array
    """For each mark, `Mark.is_added`."""

    @cached_property
    def members(self) -> dict[int, set[int]]:
        """For each proxy with marks, the views that it stands for."""
        members = defaultdict(set)
        for view in np.flatnonzero(self.marked[self.proxies]).tolist():
            members[int(self.proxies[view])].add(view)
        return members

    @cached_property
    def marked(self) -> Array:
        """For each view, whether any mark lies in it."""
        return np.bincount(self.frames, minlength=len(self.proxies)) > 0

    @classmethod
    def none(cls, gallery: Gallery) -> Self:
        return cls.of(np.arange(len(gallery.names)), np.arange(len(gallery)), [])

    @classmethod
    def of(cls, families: Array, proxies: Array, marks: list[tuple[int, dict[str, Array], set[int]]]) -> Self:
        count, tables = MARK_POINTS + CONTEXT_POINTS, [arrays for _, arrays, _ in marks]
        return cls(
            families,
            families,
            proxies,
            np.array([(m, view) for m, (*_, views) in enumerate(marks) for view in sorted(views)], int).reshape(-1, 2),
            np.array([frame for frame, *_ in marks], int),
            np.zeros(len(marks), np.float32),
            np.array([table["points"] for table in tables], np.uint8).reshape(-1, count, 2),
            np.array([table["colours"] for table in tables], np.float32).reshape(-1, 2, count, 3),
            np.array([table["backed"] for table in tables], bool).reshape(-1, count),
            np.array([table["size"] for table in tables], np.float32),
            np.array([table["added"] for table in tables], bool),
        )

    def look(self, picture: Picture, proxies: Array) -> tuple[Array, Array, Array]:
        """The marks that lie in these scored views, and how well each and its rival fit the picture."""
        first, last = np.searchsorted(self.frames, [proxies, proxies + 1])
        if not (marked := last > first).any():
            return np.empty(0, int), np.empty(0), np.empty(0)
        marks = np.concatenate([np.arange(*ends) for ends in zip(first[marked], last[marked], strict=True)])
        tables = {name: getattr(self, name)[marks] for name in ("points", "colours", "backed")}
        return marks, *look_for(picture.canvas, tables, *picture.placed(self.frames[marks]))

    def evidence(self, marks: Array, fits: Array, rival_fits: Array) -> dict[int, float]:
        """The log-likelihood ratio, from what `look` gave, of each view that holds one of these marks.

        Seeing a mark counts once it fits better than any twin did; missing one, only if its rival is plainly there.
        Seeing one that is not `added` is only missing what the other twins have.
        """
        mistaken = self.mistaken[marks]
        seen = np.clip(((fits - mistaken) / (1 - mistaken) - 0.25) / 0.2, 0, 1)
        missed = np.clip((np.minimum(mistaken + 0.22, 0.38) - fits) / 0.13, 0, 1) * np.clip(
            (rival_fits - 0.45) / 0.3, 0, 1
        )
        views: dict[int, float] = defaultdict(float)
        for mark, nats in zip(marks.tolist(), (MOST_NATS * self.size[marks] * (seen - missed)).tolist(), strict=True):
            holders = set(self.holders_of(mark).tolist())
            if nats > 0 and not self.added[mark]:
                holders, nats = self.members[int(self.frames[mark])] - holders, -nats
            for view in holders:
                views[view] += nats
        return views

    def tested(self, mistaken: Array) -> Self:
        """With each mark's `mistaken`, and without the marks that are of no use.

        Those are the ones that a twin could be taken for, and the plain side of a place whose other side stands out.
        """
        centres, distinct = self.points[:, :MARK_POINTS].mean(1), mistaken < DISTINCT
        patch, rim = np.split(self.colours[:, 0], [MARK_POINTS], axis=1)
        salience = np.median(np.linalg.norm(rim - patch.mean(1, keepdims=True), axis=-1), axis=1) * distinct
        kept = distinct.copy()
        for mark in np.flatnonzero(kept):
            others = slice(*np.searchsorted(self.frames, self.frames[mark] + np.arange(2)))
            same_place = np.abs(centres[others] - centres[mark]).max(1) < 3
            kept[mark] = not (same_place & (salience[others] > 2 * salience[mark])).any()
        holders = self.holders[kept[self.holders[:, 0]]]
        holders[:, 0] = np.cumsum(kept)[holders[:, 0]] - 1
        tables = {
            name: getattr(self, name)[kept] for name in ("frames", "points", "colours", "backed", "size", "added")
        }
        return replace(self, holders=holders, mistaken=mistaken[kept], **tables)

    def holders_of(self, mark: int) -> Array:
        return self.holders[slice(*np.searchsorted(self.holders[:, 0], [mark, mark + 1])), 1]

    def identical(self, index: int, objects: Array) -> Array:
        """The twins that hold just the marks that this object does. `objects` gives each view's object."""
        owners, family = objects[self.holders[:, 1]], np.flatnonzero(self.families == self.families[index])
        own = self.holders[owners == index, 0]
        return family[[np.array_equal(self.holders[owners == other, 0], own) for other in family]]

    def contrast(self, view: int, twin: int) -> float:
        """The evidence that marks can give for a view against its twin."""
        marks = range(*np.searchsorted(self.frames, [self.proxies[view], self.proxies[view] + 1]))
        sizes = [
            self.size[mark] for mark in marks if (view in self.holders_of(mark)) != (twin in self.holders_of(mark))
        ]
        return MOST_NATS * min(float(sum(sizes)), 1)
