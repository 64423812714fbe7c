"""The saliency map, and the foci of interest on it. They see each descriptor's entropy, never which object it means."""

import cv2
import numpy as np

from nextview.geometry import Array
from nextview.papers.attention.descriptors import Descriptors

FOCI = 5
THRESHOLD = 0.2
"""The entropy in bits below which a pixel is informative."""
CELL = 7
"""The side in pixels of the square that a descriptor stands for."""
INHIBITION = 0.1
"""The radius round a focus in which there is no other, as a share of the image's shorter side."""


def saliency_map(image: Descriptors, bits: Array) -> Array:
    """The lowest entropy of the descriptors at each pixel, and infinity where there is none."""
    lowest = np.full(image.shape, np.inf, np.float32)
    np.minimum.at(lowest, (image.points[:, 1], image.points[:, 0]), bits.astype(np.float32))
    return cv2.erode(lowest, np.ones((CELL, CELL), np.uint8), borderType=cv2.BORDER_REPLICATE)


def find_foci(image: Descriptors, bits: Array) -> Array:
    """Indices of up to FOCI descriptors, most salient first.

    The map is thresholded, and the distance transform gives each point's depth within the informative regions. The
    winner has the largest log(1 + THRESHOLD / entropy) sqrt(1 + depth), and inhibits a return to its surroundings.
    """
    mask = np.pad(saliency_map(image, bits) < THRESHOLD, 1).astype(np.uint8)
    depth = cv2.distanceTransform(mask, cv2.DIST_L2, 5)[image.points[:, 1] + 1, image.points[:, 0] + 1]
    strength = np.log1p(THRESHOLD / np.maximum(bits, 1e-12)) * np.sqrt(1 + depth)
    foci: list[int] = []
    while len(foci) < FOCI and strength.any():
        foci.append(int(strength.argmax()))
        strength[np.hypot(*(image.points - image.points[foci[-1]]).T) <= INHIBITION * min(image.shape)] = 0
    return np.array(foci, int)
