"""Maps of edge orientation and log colour, on which a change of light has little effect or only adds a constant."""

import cv2
import numpy as np

from nextview.geometry import Array

SIZE = 96
CENTRE = (SIZE - 1) / 2
EDGES, RELIEF, COLOUR, ENERGY = slice(0, 4), slice(4, 7), slice(7, 10), 10
"""The channels: four edge orientations; signed fine pattern; log brightness and two log colour ratios; edge energy."""
STEPS = np.array([100] * 4 + [60] * 3 + [40] * 3 + [25], np.float32)[:, None, None]
"""Maps are stored and sent as int8, in this many steps to the unit."""

_LEVELS = np.arange(256, dtype=np.float32)
_ROOT, _LOG = np.sqrt(_LEVELS + 8) / 8, np.log((_LEVELS + 14) / 100)
_OPPONENT = np.array([[1 / 3, 1 / 3, 1 / 3], [0, -1, 1], [-1, 0.5, 0.5]], np.float32)
_MEAN = _OPPONENT[:1]
_NOISE = 0.012
"""Edges weaker than this, in root intensity per pixel, are not raised to full contrast."""


def shrink(picture: Array) -> Array:
    return cv2.resize(picture, (SIZE, SIZE), interpolation=cv2.INTER_AREA)


def colours(image: Array) -> Array:
    """Log brightness, log red over green, and log yellow over blue. The light's gain and tint add a constant."""
    return cv2.transform(cv2.LUT(shrink(image), _LOG), _OPPONENT)


def make_maps(image: Array) -> Array:
    """(channels, SIZE, SIZE) int8."""
    image = shrink(image)
    root = cv2.GaussianBlur(cv2.LUT(image, _ROOT), (3, 3), 0.75)
    across = cv2.Sobel(root, -1, 1, 0, ksize=1, scale=0.5)
    down = cv2.Sobel(root, -1, 0, 1, ksize=1, scale=0.5)
    straight, diagonal = (cv2.transform(part, _MEAN) for part in (across * across - down * down, 2 * across * down))
    energy = np.sqrt(straight * straight + diagonal * diagonal)  # cv2.magnitude varies in its last bit.
    local_energy = cv2.GaussianBlur(energy, (11, 11), 2.5) + _NOISE**2
    gain = 1 / np.sqrt(local_energy)
    grey = cv2.transform(root, _MEAN)
    relief = [cv2.transform(across, _MEAN), cv2.transform(down, _MEAN), grey - cv2.GaussianBlur(grey, (9, 9), 2)]
    planes = [
        *orientation_bins(straight, diagonal, gain / np.sqrt(energy + 1e-12)),
        *(plane * gain for plane in relief),
        *cv2.split(colours(image)),
        0.5 * np.log(local_energy / _NOISE**2),
    ]
    return pack(np.stack(planes))


def pack(values: Array) -> Array:
    """int8 from float32, for any array of three axes whose first is the leading channels."""
    values = values * STEPS[: len(values)]
    return np.rint(values.clip(-127, 127, out=values), out=values).astype(np.int8)


def unpack(maps: Array) -> Array:
    return maps * (1 / STEPS)


def orientation_bins(straight: Array, diagonal: Array, gain: Array) -> Array:
    """Four smooth bins from an edge's doubled angle, less most of their common part, which any busy texture has."""
    straight, diagonal = straight * gain, diagonal * gain
    parts = (straight, diagonal, -straight, -diagonal)
    bins = np.stack([cv2.GaussianBlur(np.maximum(part, 0), (5, 5), 1.1) for part in parts])
    return bins - 0.75 / 4 * bins.sum(0)
