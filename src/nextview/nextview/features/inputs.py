"""Checking the images and masks that callers give."""

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.geometry import Array

MOST_PIXELS = 64_000_000
SPECK = 0.01
"""A separate part of a mask with less than this share of the largest one's pixels is taken for a flaw."""


def checked_image(image: Array) -> Array:
    """The image as BGR, from BGR, BGRA or grey."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8:
        raise InputError(f"an image must be a uint8 array, not {getattr(image, 'dtype', type(image).__name__)}")
    if image.ndim < 2 or image.shape[2:] not in ((), (1,), (3,), (4,)) or min(image.shape[:2]) < 8:
        raise InputError(f"an image must be (height, width, 3) and at least 8 pixels a side, not {image.shape}")
    if image.shape[0] * image.shape[1] > MOST_PIXELS:
        raise InputError(f"the image is {image.shape[1]}x{image.shape[0]}; the limit is {MOST_PIXELS:,} pixels")
    if image.shape[2:] == (3,):
        return image
    return cv2.cvtColor(image, cv2.COLOR_BGRA2BGR if image.shape[2:] == (4,) else cv2.COLOR_GRAY2BGR)


def checked_mask(mask: Array, image: Array) -> Array:
    """The mask as 255 where it is over half its highest value, and 0 elsewhere."""
    mask = np.asarray(mask)
    if mask.shape[:2] != image.shape[:2]:
        raise InputError(f"the mask's shape is {mask.shape[:2]}, but the image's is {image.shape[:2]}")
    if mask.ndim == 3:
        mask = mask.max(2)
    if not mask.any():
        raise InputError("the mask is empty: the object must be white on black")
    inside = mask > mask.max() / 2
    if _is_backdrop(inside):
        raise InputError("the mask covers the picture's edge, as if inverted: the object must be white on black")
    return inside.view(np.uint8) * np.uint8(255)


def _is_backdrop(inside: Array) -> bool:
    """Whether a region (height, width) lies as a backdrop does, even one that an object cuts through to the edge.

    A backdrop holds most of the corners; or most of the edge, and more of that than of the whole picture.
    """
    corners = inside[[0, 0, -1, -1], [0, -1, 0, -1]].sum()
    edge = np.concatenate([inside[0], inside[-1], inside[:, 0], inside[:, -1]]).mean()
    return bool((corners > 2 or (edge > 0.5 and edge > inside.mean())) and not inside.all())


def bounds(mask: Array) -> tuple[int, int, int, int]:
    """The box (x, y, width, height) round a checked mask, without its specks."""
    x, y, width, height = cv2.boundingRect(mask)
    parts = cv2.connectedComponentsWithStats(mask[y : y + height, x : x + width])[2][1:]
    parts = parts[parts[:, 4] >= SPECK * parts[:, 4].max()]
    (left, top), (right, bottom) = parts[:, :2].min(0).tolist(), (parts[:, :2] + parts[:, 2:4]).max(0).tolist()
    return x + left, y + top, right - left, bottom - top
