"""Small copies of the taught masks, which say where the object is once their views are laid on a picture."""

import cv2
import numpy as np

from nextview.features.viewbased.dense.maps import SIZE
from nextview.geometry import Array

SIDE = 24
BLENDED = 4
"""The best few views are averaged, since in clutter the very best is often a wrong one."""


def of(mask: Array) -> Array:
    return cv2.resize(mask, (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def blend(silhouettes: Array, placements: Array) -> Array:
    """Their mean, each at its scale and its shift (x, y) in map pixels."""
    placed = []
    for silhouette, (scale, *shift) in zip(silhouettes, placements, strict=True):
        offset = np.multiply(shift, SIDE / SIZE) + (1 - scale) * (SIDE - 1) / 2
        placed.append(cv2.warpAffine(silhouette, np.column_stack([scale * np.eye(2), offset]), (SIDE, SIDE)))
    return np.mean(placed, axis=0, dtype=np.float32)
