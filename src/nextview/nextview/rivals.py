"""A cheap first look at which objects resemble each other, which bounds all the careful comparisons."""

import cv2
import numpy as np

from nextview.gallery import Gallery
from nextview.geometry import Array, view_gap
from nextview.subspace import spread_sample

MOST_RIVALS, MOST_COMPARED = 7, 40
_SIDE, _SAMPLES = 20, 12


class Rivals:
    """`near[o]` lists up to MOST_COMPARED other objects, the most like `o` first."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self.thumbnails = np.stack([_thumbnail(gallery.image(v), gallery.mask(v)) for v in range(len(gallery))])
        count = len(gallery.names)
        signatures = np.stack([np.append(part.mean(0), part.std(0)) for part in map(self._of, range(count))])
        apart = _squared_distances(signatures, signatures) + np.diag(np.full(count, np.inf))
        self.near = apart.argsort(1, kind="stable")[:, : min(count - 1, MOST_COMPARED)]
        for index, near in enumerate(self.near):
            own = self._of(index)
            own = own[spread_sample(len(own), _SAMPLES)]
            gaps = [np.sqrt(_squared_distances(own, self._of(other)).min(1)).mean() for other in near]
            self.near[index] = near[np.argsort(gaps, kind="stable")]

    def counterparts(self, index: int, other: int) -> Array:
        """For each view of one object, the view of the other that is most like it; of equals, the nearest in angle."""
        gallery = self.gallery
        own, theirs = gallery.views_of(index)[:, None], gallery.views_of(other)
        angles = view_gap(
            gallery.azimuths[own], gallery.elevations[own], gallery.azimuths[theirs], gallery.elevations[theirs]
        )
        distances = np.sqrt(_squared_distances(self._of(index), self._of(other)))
        return theirs[((distances + 1) * (1 + 0.1 * angles)).argmin(1)]

    def _of(self, index: int) -> Array:
        return self.thumbnails[self.gallery.views_of(index)].astype(np.float32)


def _thumbnail(image: Array, mask: Array) -> Array:
    masked = cv2.merge([*cv2.split(cv2.bitwise_and(image, image, mask=(mask > 127).view(np.uint8))), mask // 2])
    return cv2.resize(masked, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).ravel()


def _squared_distances(first: Array, second: Array) -> Array:
    centre = first.mean(0)
    first, second = first - centre, second - centre
    return np.maximum(np.square(first).sum(1)[:, None] + np.square(second).sum(1) - 2 * first @ second.T, 0)
