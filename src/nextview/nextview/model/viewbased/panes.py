"""Where in a live frame each taught object is looked for.

Objects of very different sizes each get a window of their own size: a pane. Where the objects did not keep to one
place, the window is tried at each spot where they stood. A live crop spans all of these, finely enough for the
smallest. Most models have one pane at one spot, and that is the crop.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextview.features.subspace import spread_sample
from nextview.features.viewbased.framing import CROP_SIZE, Crop, Framing, cut
from nextview.geometry import Array, view_gap

MOST_PANES, MOST_SPOTS, MOST_ZOOM = 4, 16, 4
ALIKE, UNLIKE = 1.4, 2.0
"""Objects share the largest one's pane if it is up to ALIKE times their size, and do not if it is over UNLIKE."""
MARGIN = 1.35
"""A window's side over that of the largest object in it, which leaves room for errors of aim."""
SPOT_REACH = 0.12
"""How far from a spot an object is still found, as a share of the window's side."""


@dataclass(frozen=True)
class Pane:
    window: Framing
    loose: bool
    """Whether the objects moved about the frame, so that each taught view is centred on its own box."""
    spots: Array
    """The centres (x, y) at which the window is tried. The first is its own."""

    @classmethod
    def around(cls, boxes: Array, shaky: bool) -> Self:
        """For views with these boxes (left, top, right, bottom)."""
        extents, middles = _extents(boxes), _middles(boxes)
        low, high = boxes[:, :2].min(0), boxes[:, 2:].max(0)
        if loose := shaky or (high - low).max() > 1.6 * extents.max():
            centre, side = np.median(middles, axis=0), MARGIN * extents.max()
        else:
            centre, side = (low + high) / 2, max(MARGIN * extents.max(), 1.1 * (high - low).max())
        if side > 0.85 and max(-low.min(), high.max()) < 0.501:
            centre, side = np.zeros(2), 1.0
        window = Framing(float(centre[0]), float(centre[1]), float(side), float(np.median(extents) / side))
        return cls(window, bool(loose), _cover(middles, centre, SPOT_REACH * side) if loose else centre[None])

    def centre_for(self, box: Array) -> Array:
        """The centre of the window that shows a taught view."""
        return _middles(box) if self.loose else self.spots[0]


@dataclass(frozen=True)
class Panes:
    each: tuple[Pane, ...]
    """From the largest objects' to the smallest ones'."""
    of_views: Array
    whole: Framing

    @classmethod
    def around(cls, boxes: Array, angles: Array, starts: Array) -> Self:
        """For views with these boxes and (azimuth, elevation). An object's run from one of `starts` to the next."""
        objects = list(zip(np.split(boxes, starts[1:-1]), np.split(angles, starts[1:-1]), strict=True))
        classes = size_classes(np.array([np.quantile(_extents(own), 0.9) for own, _ in objects]))
        panes, shaky = np.repeat(classes, np.diff(starts)), np.array([is_shaky(*own) for own in objects])
        each = tuple(Pane.around(boxes[panes == n], shaky[classes == n].mean() >= 0.25) for n in np.unique(panes))
        if len(each) == len(each[0].spots) == 1:
            return cls(each, panes, each[0].window)
        sides = np.array([pane.window.side for pane in each])
        corners = np.vstack([pane.spots + way * pane.window.side for pane in each for way in (-0.5, 0.5)])
        (x, y), side = ((corners.min(0) + corners.max(0)) / 2).tolist(), float(np.ptp(corners, axis=0).max())
        size = round(CROP_SIZE * np.clip(side / sides.min(), ALIKE, MOST_ZOOM))
        return cls(each, panes, Framing(x, y, side, float(np.median(_extents(boxes) / sides[panes])), size))

    def of(self, view: int) -> Pane:
        return self.each[self.of_views[view]]

    def split(self, crop: Crop) -> list[list[Crop]]:
        """Each pane's picture at each of its spots."""
        size = len(crop.image)
        unit, middle = size / self.whole.side, np.array([self.whole.x, self.whole.y])
        places = [(size / 2 + (pane.spots - middle) * unit, pane.window.side * unit) for pane in self.each]
        return [[Crop(cut(crop.image, x, y, side)) for x, y in spots] for spots, side in places]


def size_classes(sizes: Array) -> Array:
    """Each size's pane. They part at the widest gap allowed, so that look-alikes stay together."""
    panes = np.zeros(len(sizes), int)
    for pane in range(1, MOST_PANES):
        left = np.sort(sizes[panes == pane - 1])
        if left[0] * UNLIKE >= left[-1]:
            break
        allowed = (left[:-1] * ALIKE < left[-1]) & (left[1:] * UNLIKE >= left[-1])
        panes[sizes <= left[(allowed * left[1:] / left[:-1]).argmax()]] = pane
    return panes


def is_shaky(boxes: Array, angles: Array) -> bool:
    """Whether an object jumps between neighbouring views by more than its turning explains, as it does in the hand."""
    if len(boxes) < 3:
        return False
    tried, middles = spread_sample(len(boxes), 24), _middles(boxes)
    gaps = view_gap(*angles[tried].T[..., None], *angles.T)
    before, step = gaps.argsort(1)[:, 1], np.sort(gaps)[:, 1]
    beyond = view_gap(*(2 * angles[tried] - angles[before]).T[..., None], *angles.T)
    jumps = np.linalg.norm(middles[tried] - (middles[before] + middles[beyond.argmin(1)]) / 2, axis=1)
    explained = 0.08 * step**2 + 0.1 * beyond.min(1)
    return bool(np.median(jumps / _extents(boxes).max() - explained) > 0.01)


def _cover(places: Array, first: Array, reach: float) -> Array:
    """`first`, and then a few of the places, each within reach of as many as can be of those left."""
    spots, places = [first], places[spread_sample(len(places), 1000)]
    while len(spots) < MOST_SPOTS and len(places := places[np.abs(places - spots[-1]).max(1) > reach]):
        near = np.abs(places[:, None] - places).max(2) < reach
        spots.append(places[near[near.sum(1).argmax()]].mean(0))
    return np.array(spots)


def _extents(boxes: Array) -> Array:
    return (boxes[:, 2:] - boxes[:, :2]).max(1)


def _middles(boxes: Array) -> Array:
    return (boxes[..., :2] + boxes[..., 2:]) / 2
