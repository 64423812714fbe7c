"""Informative cells: the few places where views of two objects differ when all the rest is the same.

Any score of the whole view drowns them, so each such place is a mark with a test of its own, in `spotting`.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import permutations

import cv2
import numpy as np

from nextview.features.base import Arrays
from nextview.features.viewbased.dense.illumination import Placement
from nextview.features.viewbased.dense.maps import CENTRE, SIZE, colours, shrink
from nextview.features.viewbased.dense.points import evenly
from nextview.geometry import Array

TOLERANCE = np.array([0.4, 0.22, 0.22], np.float32)
"""A difference of brightness or colour this large, in log units, is more than shading and noise."""
MARK_POINTS, CONTEXT_POINTS = 20, 20
SMALLEST, FULL_SIZE = 5, 20
"""A mark's area in map pixels: the least that counts, and that from which it counts in full."""
PROTRUDING = 0.45
"""What a mark that sticks out counts for, since the background can pass for it."""
_BOX = np.ones((3, 3), np.uint8)


@dataclass(frozen=True)
class Sheet:
    """A taught view's colours, in tolerances, and the pixels that are the object's."""

    colours: Array
    solid: Array

    @classmethod
    def of(cls, image: Array, mask: Array, placement: Placement | None = None) -> "Sheet":
        """With the `placement` of another view on this picture, the picture is laid on that view."""
        colour, solid = colours(image), shrink(mask)
        if placement is not None:
            (warp,), light = placement
            matrix = np.column_stack([warp[:2].T, warp[2] + CENTRE - CENTRE * warp[:2].sum(0)])
            colour, solid = (
                cv2.warpAffine(part, matrix, (SIZE, SIZE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP)
                for part in ((colour - light.offset.ravel()) / light.gamma, solid)
            )
        return cls(colour / TOLERANCE, solid > 160)

    def unlike(self, other: "Sheet", slack: int = 1) -> Array:
        """This view's pixels that have nothing like them within `slack` pixels in the other."""
        low, high = (spread(other.colours, _BOX, iterations=slack) for spread in (cv2.erode, cv2.dilate))
        excess = self.colours - np.minimum(np.maximum(self.colours, low), high)
        outside = cv2.dilate(other.solid.view(np.uint8), _BOX, iterations=slack) == 0
        return self.solid & (outside | (cv2.transform(excess * excess, np.ones((1, 3))) > 0.7))

    def novelty(self, region: Array, others: Sequence["Sheet"], reach: int) -> float:
        """The share of a region whose colour the others show nowhere within `reach` pixels of it."""
        near = cv2.dilate(region.view(np.uint8), _BOX, iterations=reach) > 0
        own = evenly(self.colours[region], MARK_POINTS)
        theirs = np.concatenate([other.colours[near & other.solid] for other in others])
        return float(np.mean((np.square(own[:, None] - theirs).sum(2) < 0.7).sum(1) < SMALLEST))

    def difference(self, other: "Sheet") -> float:
        """The share of the two objects' pixels on which they differ."""
        return float((self.unlike(other) | other.unlike(self)).sum() / max((self.solid | other.solid).sum(), 1))


@dataclass
class Mark:
    """A place where the views in `holders` look one way and some twin of theirs looks another."""

    region: Array
    sheet: Sheet
    rival: Sheet
    holders: set[int] = field(default_factory=set)

    def is_added(self) -> bool:
        """Whether it is plainly something that the rival lacks, and so not what shows once that turns out of sight."""
        if self.rival.solid[self.region].mean() < 0.5:
            return True
        own, theirs = (one.novelty(self.region, [other], 3) for one, other in permutations([self.sheet, self.rival]))
        return own > theirs + 0.2

    def arrays(self) -> Arrays:
        """Points on the mark and round it, with the colours that it and its rival show there.

        Points where the rival has nothing are not `backed`. They carry the mark's colour, which must not show there.
        """
        inner, outer = (cv2.dilate(self.region.view(np.uint8), _BOX, iterations=n) > 0 for n in (1, 2))
        around = outer & ~self.region & self.sheet.solid & self.rival.solid
        if self.rival.solid[self.region].mean() < 0.5:
            around |= outer & ~inner & ~self.sheet.solid & ~self.rival.solid
        context = np.argwhere(around if around.any() else outer)
        rows, columns = np.concatenate(
            [evenly(np.argwhere(self.region), MARK_POINTS), evenly(context, CONTEXT_POINTS)]
        ).T
        backed = self.rival.solid[rows, columns]
        own = np.where(
            self.sheet.solid[rows, columns, None],
            self.sheet.colours[rows, columns],
            self.sheet.colours[self.region].mean(0),
        )
        return {
            "points": np.stack([columns, rows], 1).astype(np.uint8),
            "colours": np.stack([own, np.where(backed[:, None], self.rival.colours[rows, columns], own)]) * TOLERANCE,
            "backed": backed,
            "added": np.array(self.is_added()),
            "size": np.array(
                min(1, self.region.sum() / FULL_SIZE)
                * np.interp(backed[:MARK_POINTS].mean(), (0, 0.5), (PROTRUDING, 1))
            ),
        }


def find_marks(sheets: dict[int, Sheet], exact: bool) -> list[Mark]:
    """The marks among twin views that are laid on each other, and seen from `exact`ly one viewpoint or not."""
    marks: list[Mark] = []
    for view, sheet in sheets.items():
        for rival in (other for other in sheets.values() if other is not sheet):
            unlike = sheet.unlike(rival, 1 if exact else 3)
            count, labels = cv2.connectedComponents(cv2.dilate(unlike.view(np.uint8), _BOX))
            for region in (unlike & (labels == label) for label in range(1, count)):
                if region.sum() >= SMALLEST:
                    known = next((mark for mark in marks if _same(mark, region, sheet, rival)), None)
                    if known is None:
                        marks.append(known := Mark(region, sheet, rival))
                    known.holders.add(view)
    for mark in marks:
        mark.holders |= {view for view, sheet in sheets.items() if _agree(mark.sheet, sheet, mark.region)}
    return marks


def _agree(first: Sheet, second: Sheet, region: Array) -> bool:
    same = (np.square(first.colours[region] - second.colours[region]).sum(1) < 0.7) & second.solid[region]
    return bool((same | ~(first.solid[region] | second.solid[region])).mean() > 0.7)


def _same(mark: Mark, region: Array, sheet: Sheet, rival: Sheet) -> bool:
    shared = mark.region & region
    return shared.sum() > 0.4 * region.sum() and _agree(mark.sheet, sheet, shared) and _agree(mark.rival, rival, shared)
