"""Finding the object in a teaching view that has no mask."""

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.geometry import Array


def find_object(image: Array, background: Array | None = None) -> Array:
    """The mask (0 or 255) of the one object on a plain background, or in front of `background`, the empty scene."""
    smooth = cv2.GaussianBlur(image, (0, 0), 1).astype(np.float32)
    rim = np.concatenate([smooth[0], smooth[-1], smooth[:, 0], smooth[:, -1]])
    empty = np.median(rim, axis=0) if background is None else cv2.GaussianBlur(background, (0, 0), 1)
    differs = (np.abs(smooth - empty).max(axis=2) > 18).astype(np.uint8)
    outlines = cv2.findContours(differs, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    if not outlines:
        raise InputError("no object stands out from the background")
    return cv2.drawContours(np.zeros_like(differs), [max(outlines, key=cv2.contourArea)], 0, (255,), cv2.FILLED)
