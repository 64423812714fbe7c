"""Finding objects that are copies of each other at another size."""

import cv2
import numpy as np
from scipy.sparse.csgraph import connected_components

from nextview.features.subspace import spread_sample
from nextview.geometry import Array
from nextview.model.gallery import Gallery
from nextview.teaching.viewbased.rivals import squared_distances, thumbnail

LEAST_RATIO, TRIED_RIVALS, TRIED_VIEWS, MOST_VIEWS = 1.05, 8, 12, 120
NOISE = 6.0
"""Thumbnails that differ by this many grey levels a pixel may be of one thing, resampled."""


def sizeless_families(gallery: Gallery, families: Array) -> Array:
    """`families`, joined where two objects, once scaled alike, are as near as one's own neighbouring views."""
    objects = np.arange(len(families))
    views = [own[spread_sample(len(own), MOST_VIEWS)] for own in map(gallery.views_of, objects)]
    boxes = [np.array([gallery.views[view].box for view in own]) for own in views]
    sizes = np.log([(own[:, 2:] - own[:, :2]).max(1).mean() for own in boxes])
    unlike = np.abs(sizes[:, None] - sizes) > np.log(LEAST_RATIO)
    if not unlike.any():
        return families
    pictures = [np.stack([_filling(gallery.image(view), gallery.mask(view)) for view in own]) for own in views]
    signatures = np.stack([np.append(own.mean(0), own.std(0)) for own in pictures])
    joined = objects == families[:, None]
    for index, near in enumerate(np.where(unlike, squared_distances(signatures, signatures), np.inf).argsort(1)):
        own = pictures[index].astype(np.float32)
        tried = own[spread_sample(len(own), TRIED_VIEWS)]
        neighbours = np.sort(squared_distances(tried, own), axis=1)[:, min(1, len(own) - 1)]
        most = NOISE**2 * own.shape[1] + np.median(neighbours) / 4
        for other in near[unlike[index, near]][:TRIED_RIVALS]:
            joined[index, other] |= np.median(squared_distances(tried, pictures[other]).min(1)) < most
    groups = connected_components(joined, directed=False)[1]
    return np.unique(groups, return_index=True)[1][groups]


def _filling(image: Array, mask: Array) -> Array:
    """A thumbnail that the object just fills."""
    x, y, width, height = cv2.boundingRect((mask >= mask.max() / 2).view(np.uint8))
    size, middle = (max(width, height),) * 2, (x + (width - 1) / 2, y + (height - 1) / 2)
    return thumbnail(*(cv2.getRectSubPix(picture, size, middle) for picture in (image, mask)))
