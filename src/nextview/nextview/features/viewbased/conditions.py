"""What every observation says about the picture as a whole, whatever the features."""

import cv2
import numpy as np

from nextview.features.base import Arrays
from nextview.features.viewbased.framing import Crop

GLIMPSE, CONDITIONS, LOCATED = "picture/glimpse", "picture/conditions", "picture/located"
_SIDE, _BORDER = 48, 6


def overview(crop: Crop) -> Arrays:
    """A thumbnail, by which a repeated picture is known; the logarithms of its noise and clutter; and `located`.

    In a noisy or cluttered picture even the right object matches less well.
    """
    image = crop.image
    small = cv2.resize(image, (_SIDE, _SIDE), interpolation=cv2.INTER_AREA)
    middle = image[len(image) // 4 : -len(image) // 4, len(image) // 4 : -len(image) // 4]
    fine, coarse = (
        np.abs(cv2.Laplacian(cv2.cvtColor(part, cv2.COLOR_BGR2GRAY), cv2.CV_32F)) for part in (middle, small)
    )
    noise = np.partition(fine.ravel(), fine.size // 3)[fine.size // 3]
    coarse[_BORDER:-_BORDER, _BORDER:-_BORDER] = 0
    clutter = coarse.sum() / (_SIDE**2 - (_SIDE - 2 * _BORDER) ** 2)
    return {
        GLIMPSE: cv2.resize(small, (_SIDE // 2, _SIDE // 2), interpolation=cv2.INTER_AREA),
        CONDITIONS: np.log(2 + np.minimum([noise, clutter], [12, 30])).astype(np.float32),
        LOCATED: np.array([crop.located]),
    }
