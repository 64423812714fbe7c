"""The saliency map and a scan path, drawn over the image."""

from itertools import pairwise

import cv2
import numpy as np

from nextview.geometry import Array

SIDE = 384
RING = 13


def draw_attention(image: Array, saliency: Array, objects: int, fixations: Array) -> Array:
    """A BGR picture whose longer side is SIDE. Informative places glow, and the fixations are numbered from 1.

    `saliency` is the map of entropy in bits over so many `objects`, and `fixations` (n, 2) are in the map's pixels.
    """
    scale = SIDE / max(saliency.shape)
    size = (round(saliency.shape[1] * scale), round(saliency.shape[0] * scale))
    information = cv2.resize(np.clip(1 - saliency / np.log2(max(objects, 2)), 0, 1).astype(np.float32), size)
    heat = cv2.applyColorMap((255 * information).astype(np.uint8), cv2.COLORMAP_INFERNO)
    picture = cv2.addWeighted(cv2.resize(image, size, interpolation=cv2.INTER_AREA), 0.5, heat, 0.5, 0)
    centres = (fixations + 0.5) * scale
    for start, end in pairwise(centres):
        length = float(np.hypot(*(end - start)))
        inset = (end - start) * RING / length
        for colour, width in (((0, 0, 0), 4), ((255, 255, 255), 2)):
            ends = _pixel(start + inset), _pixel(end - inset)
            cv2.arrowedLine(picture, *ends, colour, width, cv2.LINE_AA, tipLength=8 / max(length - 2 * RING, 8))
    for number, centre in enumerate(centres, 1):
        cv2.circle(picture, _pixel(centre), RING, (0, 0, 0), 4, cv2.LINE_AA)
        cv2.circle(picture, _pixel(centre), RING, (255, 255, 255), 2, cv2.LINE_AA)
        for colour, width in (((0, 0, 0), 3), ((255, 255, 255), 1)):
            corner = _pixel(np.add(centre, (-5, 5)))
            cv2.putText(picture, str(number), corner, cv2.FONT_HERSHEY_SIMPLEX, 0.5, colour, width, cv2.LINE_AA)
    return picture


def _pixel(point: Array) -> tuple[int, int]:
    return int(point[0]), int(point[1])
