"""A cheap first look at which objects resemble each other, which bounds all the careful comparisons."""

import cv2
import numpy as np

from nextview.features.subspace import spread_sample
from nextview.geometry import Array, view_gap, wrap
from nextview.model.gallery import Gallery

MOST_RIVALS, MOST_COMPARED = 7, 40
_SIDE, _SAMPLES, _TURNS = 20, 12, 3


class Rivals:
    """`near[o]` lists up to MOST_COMPARED other objects, the most like `o` first."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self.thumbnails = np.stack([thumbnail(gallery.image(v), gallery.mask(v)) for v in range(len(gallery))])
        count = len(gallery.names)
        signatures = np.stack([np.append(part.mean(0), part.std(0)) for part in map(self._of, range(count))])
        apart = squared_distances(signatures, signatures) + np.diag(np.full(count, np.inf))
        self.near = apart.argsort(1, kind="stable")[:, : min(count - 1, MOST_COMPARED)]
        for index, near in enumerate(self.near):
            own = self._of(index)
            own = own[spread_sample(len(own), _SAMPLES)]
            gaps = [np.sqrt(squared_distances(own, self._of(other)).min(1)).mean() for other in near]
            self.near[index] = near[np.argsort(gaps, kind="stable")]

    def counterparts(self, index: int, other: int) -> Array:
        """For each view of one object, the view of the other that is most like it; of equals, the nearest in angle."""
        gallery = self.gallery
        own, theirs = gallery.views_of(index)[:, None], gallery.views_of(other)
        angles = view_gap(
            gallery.azimuths[own], gallery.elevations[own], gallery.azimuths[theirs], gallery.elevations[theirs]
        )
        distances = np.sqrt(squared_distances(self._of(index), self._of(other)))
        return theirs[((distances + 1) * (1 + 0.1 * angles)).argmin(1)]

    def pairs(self, index: int, other: int, most: float) -> tuple[Array, Array, Array]:
        """Views of two objects from the same viewpoints, to within `most` if any are, and the angles left between.

        The objects may have been stood facing different ways, so this takes the turn that makes them most alike.
        """
        gallery = self.gallery
        own, theirs = gallery.views_of(index), gallery.views_of(other)
        distances = np.sqrt(squared_distances(self._of(index), self._of(other)))
        votes = wrap(gallery.azimuths[theirs[distances.argmin(1)]] - gallery.azimuths[own])
        turns, counts = np.unique(np.rint(np.degrees(votes)), return_counts=True)
        options = []
        for turn in np.radians([0, *turns[np.argsort(-counts, kind="stable")[:_TURNS]]]):
            azimuths, elevations = gallery.azimuths[own, None] + turn, gallery.elevations[own, None]
            gaps = view_gap(azimuths, elevations, gallery.azimuths[theirs], gallery.elevations[theirs])
            columns = gaps.argmin(1)
            rows = np.flatnonzero(
                (gaps.argmin(0)[columns] == np.arange(len(own))) & (gaps.min(1) <= max(most, gaps.min()))
            )
            cost = (np.median(distances[rows, columns[rows]]) + 1) * (1.05 if turn else 1)
            options.append((cost, own[rows], theirs[columns[rows]], gaps[rows, columns[rows]]))
        return min(options, key=lambda option: option[0])[1:]

    def _of(self, index: int) -> Array:
        return self.thumbnails[self.gallery.views_of(index)].astype(np.float32)


def thumbnail(image: Array, mask: Array) -> Array:
    masked = cv2.merge([*cv2.split(cv2.bitwise_and(image, image, mask=(mask > 127).view(np.uint8))), mask // 2])
    return cv2.resize(masked, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA).ravel()


def squared_distances(first: Array, second: Array) -> Array:
    centre = first.mean(0)
    first, second = first - centre, second - centre
    return np.maximum(np.square(first).sum(1)[:, None] + np.square(second).sum(1) - 2 * first @ second.T, 0)
