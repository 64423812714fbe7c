"""Objects that look the same but for a few marks.

Twin views share one score for their overall appearance, that of their `proxy`, so that nothing but their marks can
tell them apart, and noise elsewhere never does.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from nextview.features.dense import Dense
from nextview.features.dense.feature import Picture
from nextview.features.dense.light import Placement
from nextview.features.dense.marks import CONTEXT_POINTS, MARK_POINTS, Sheet, find_marks, look_for
from nextview.gallery import Gallery
from nextview.geometry import Array
from nextview.rivals import MOST_RIVALS, Rivals
from nextview.subspace import spread_sample

TWIN_OBJECTS, TWIN_VIEWS = 0.015, 0.25
"""Objects are twins if a third of their views differ in less than the first share of their pixels. Views of twins are
twins if they differ in less than the second."""
DISTINCT = 0.5
"""A mark that fits some view of a twin better than this proves nothing by being seen."""
MOST_NATS = 7.0
"""The most evidence that marks give in one view."""


@dataclass(frozen=True)
class Twins:
    families: Array
    """For each object, the first object among its twins: itself, if it has none."""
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
            proxies,
            np.array([(m, view) for m, (*_, views) in enumerate(marks) for view in sorted(views)], int).reshape(-1, 2),
            np.array([frame for frame, *_ in marks], int),
            np.zeros(len(marks), np.float32),
            np.array([table["points"] for table in tables], np.uint8).reshape(-1, count, 2),
            np.array([table["colours"] for table in tables], np.float32).reshape(-1, 2, count, 3),
            np.array([table["backed"] for table in tables], bool).reshape(-1, count),
            np.array([table["size"] for table in tables], np.float32),
        )

    @classmethod
    def find(cls, gallery: Gallery, dense: Dense, rivals: Rivals) -> Self:
        families, proxies = np.arange(len(gallery.names)), np.arange(len(gallery))
        placed: dict[int, dict[int, Placement | None]] = defaultdict(dict)
        differing: set[int] = set()

        def sheet(view: int, placement: Placement | None = None) -> Sheet:
            return Sheet.of(gallery.image(view), gallery.mask(view), placement)

        def compare(view: int, other: int) -> tuple[float, Placement | None]:
            """How far two views differ: as they lie, or failing that once aligned."""
            theirs = sheet(other)
            if (difference := sheet(view).difference(theirs)) < TWIN_OBJECTS:
                return difference, None
            placement = dense.overlay(gallery, view, other)
            return sheet(view, placement).difference(theirs), placement

        for index, near in enumerate(rivals.near[:, :MOST_RIVALS]):
            views = gallery.views_of(index)
            for other in near[near < index][:2]:
                matches = proxies[rivals.counterparts(index, other)]
                trial = [compare(views[at], matches[at])[0] for at in spread_sample(len(views), 7)]
                if np.quantile(trial, 1 / 3) < TWIN_OBJECTS:
                    families[index] = families[other]
                    for view, match in zip(views.tolist(), matches.tolist(), strict=True):
                        difference, placement = compare(view, match)
                        if difference < TWIN_VIEWS:
                            proxies[view], placed[match][view] = match, placement
                            differing |= {match} if difference else set()
                    break

        marks = []
        for proxy in sorted(differing):
            sheets = {proxy: sheet(proxy)} | {view: sheet(view, placement) for view, placement in placed[proxy].items()}
            if found := find_marks(sheets):
                marks += [(proxy, mark.arrays(), mark.holders) for mark in found]
                dense.overlook(gallery, proxy, np.any([mark.region for mark in found], axis=0))
        return cls.of(families, proxies, marks)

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

        Seeing a mark counts only if no twin could be mistaken for it; missing one, only if its rival is plainly there.
        """
        mistaken = self.mistaken[marks]
        seen = np.clip(((fits - mistaken) / (1.001 - mistaken) - 0.25) / 0.2, 0, 1) * (mistaken < DISTINCT)
        missed = np.clip((np.minimum(mistaken + 0.22, 0.38) - fits) / 0.13, 0, 1) * np.clip(
            (rival_fits - 0.45) / 0.3, 0, 1
        )
        views: dict[int, float] = defaultdict(float)
        for mark, nats in zip(marks.tolist(), (MOST_NATS * self.size[marks] * (seen - missed)).tolist(), strict=True):
            for view in self.holders_of(mark).tolist():
                views[view] += nats
        return views

    def tested(self, mistaken: Array) -> Self:
        """With each mark's `mistaken`, and without the plain marks whose place a distinct one already watches."""
        centres, distinct = self.points[:, :MARK_POINTS].mean(1), mistaken < DISTINCT
        kept = distinct.copy()
        for mark in np.flatnonzero(~distinct):
            others = slice(*np.searchsorted(self.frames, self.frames[mark] + np.arange(2)))
            kept[mark] = not (distinct[others] & (np.abs(centres[others] - centres[mark]).max(1) < 3)).any()
        holders = self.holders[kept[self.holders[:, 0]]]
        holders[:, 0] = np.cumsum(kept)[holders[:, 0]] - 1
        tables = {name: getattr(self, name)[kept] for name in ("frames", "points", "colours", "backed", "size")}
        return replace(self, holders=holders, mistaken=mistaken[kept], **tables)

    def holders_of(self, mark: int) -> Array:
        return self.holders[slice(*np.searchsorted(self.holders[:, 0], [mark, mark + 1])), 1]

    def contrast(self, view: int, twin: int) -> float:
        """The evidence that marks can give for a view against its twin."""
        marks = range(*np.searchsorted(self.frames, [self.proxies[view], self.proxies[view] + 1]))
        nats = 0.0
        for mark in marks:
            own, theirs = (one in self.holders_of(mark) for one in (view, twin))
            if own != theirs and (theirs or self.mistaken[mark] < DISTINCT):
                nats += MOST_NATS * float(self.size[mark])
        return min(nats, MOST_NATS)
