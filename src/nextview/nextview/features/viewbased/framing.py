"""Which part of a camera frame is looked at.

Places in a frame are measured from its centre in units of its shorter side, so that they mean the same at any
resolution and aspect.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.features.inputs import bounds, checked_image, checked_mask
from nextview.geometry import Array

CROP_SIZE = 192


@dataclass(frozen=True, eq=False)
class Crop:
    """A square BGR picture, CROP_SIZE a side, or larger if it spans several panes (`nextview.model.viewbased.panes`).

    `located` says that it was cut round a given region, so that the object's size in it is only roughly as taught.
    `silhouette` is a square map, of any size, of where the object probably is, from 0 to 255.
    """

    image: Array
    located: bool = False
    silhouette: Array | None = None


@dataclass(frozen=True)
class Framing:
    """The square window (centre x, y and side) that the taught objects stood in.

    `fill` is the share of it that they fill, and `size` the side of its crop in pixels.
    """

    x: float = 0.0
    y: float = 0.0
    side: float = 1.0
    fill: float = 0.75
    size: float = CROP_SIZE

    def crop(self, image: Array | Crop, roi: Sequence[float] | None = None, mask: Array | None = None) -> Crop:
        """Cut the window from a frame, or cut round `roi` (x, y, width, height in pixels) or the pixels of `mask`."""
        if isinstance(image, Crop):
            return image
        image = checked_image(image)
        height, width = image.shape[:2]
        if roi is not None and mask is not None:
            raise InputError("give a region or a mask, not both")
        if mask is not None:
            roi = bounds(checked_mask(mask, image))
        if roi is None:
            unit = min(height, width)
            x, y = width / 2 + self.x * unit, height / 2 + self.y * unit
            return Crop(cut(image, x, y, self.side * unit, int(self.size)))
        if np.shape(roi) != (4,) or not all(isinstance(side, Real) and np.isfinite(side) for side in roi):
            raise InputError(f"a region is four numbers (x, y, width, height), not {roi!r}")
        left, top, right, bottom = np.clip([*roi[:2], roi[0] + roi[2], roi[1] + roi[3]], 0, [width, height] * 2)
        if min(right - left, bottom - top) < 2:
            raise InputError(f"the region {tuple(roi)} is empty, or outside the {width}x{height} image")
        side = max(right - left, bottom - top) / self.fill
        return Crop(cut(image, (left + right) / 2, (top + bottom) / 2, side), located=True)


def cut(
    image: Array, x: float, y: float, side: float, size: int = CROP_SIZE, border: int = cv2.BORDER_REPLICATE
) -> Array:
    """Resample the square with this centre and side, in pixels, to `size`."""
    left, top = x - side / 2, y - side / 2
    step = int(side // size)
    if step > 1:  # Averaging whole blocks is quick, and keeps the warp from aliasing.
        first = np.clip([int(top), int(left)], 0, np.subtract(image.shape[:2], 1))
        part = image[first[0] : first[0] + int(side) + step, first[1] : first[1] + int(side) + step]
        rows, columns = part.shape[0] // step, part.shape[1] // step
        if rows and columns:
            image = cv2.resize(part[: rows * step, : columns * step], (columns, rows), interpolation=cv2.INTER_AREA)
            left, top, side = (left - first[1]) / step, (top - first[0]) / step, side / step
    scale = side / size
    warp = np.array([[scale, 0, left + (scale - 1) / 2], [0, scale, top + (scale - 1) / 2]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(image, warp, (size, size), flags=flags, borderMode=border)
