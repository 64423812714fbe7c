"""Objects of very different sizes are each looked for in a window of their own size: a pane.

A live crop then spans all the panes, finely enough for the smallest. Most models have one pane, which is the crop.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextview.framing import CROP_SIZE, Crop, Framing, cut
from nextview.geometry import Array

MOST_PANES, MOST_ZOOM = 4, 4
ALIKE, UNLIKE = 1.4, 2.0
"""Objects share the largest one's pane if it is up to ALIKE times their size, and do not if it is over UNLIKE."""


@dataclass(frozen=True)
class Panes:
    windows: tuple[Framing, ...]
    """From the largest objects' to the smallest ones'."""
    of_views: Array
    whole: Framing

    @classmethod
    def around(cls, boxes: Array, elevations: Array, starts: Array) -> Self:
        """For views with these boxes and elevations. Each object's views run from one of `starts` to the next."""
        extents = (boxes[:, 2:] - boxes[:, :2]).max(1)
        panes = np.repeat(size_classes(np.maximum.reduceat(extents, starts[:-1])), np.diff(starts))
        windows = tuple(Framing.around(boxes[panes == n], elevations[panes == n]) for n in range(panes.max() + 1))
        if len(windows) == 1:
            return cls(windows, panes, windows[0])
        centres, sides = np.array([(w.x, w.y) for w in windows]), np.array([[w.side] for w in windows])
        low, high = (centres - sides / 2).min(0), (centres + sides / 2).max(0)
        (x, y), side = ((low + high) / 2).tolist(), float((high - low).max())
        size = round(CROP_SIZE * np.clip(side / sides.min(), ALIKE, MOST_ZOOM))
        return cls(windows, panes, Framing(x, y, side, float(np.median(extents / sides[panes, 0])), size))

    def window_of(self, view: int) -> Framing:
        return self.windows[self.of_views[view]]

    def split(self, crop: Crop) -> list[Crop]:
        """Each pane's picture. A crop of CROP_SIZE is already framed for whichever object it shows, and stays whole."""
        if (size := len(crop.image)) == CROP_SIZE:
            return [crop]
        unit, x, y = size / self.whole.side, self.whole.x, self.whole.y
        places = [(size / 2 + (w.x - x) * unit, size / 2 + (w.y - y) * unit, w.side * unit) for w in self.windows]
        return [Crop(cut(crop.image, *place)) for place in places]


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
