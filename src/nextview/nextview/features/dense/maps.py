"""Maps of edge orientation and log colour, on which a change of light has little effect or only adds a constant."""

import cv2
import numpy as np

from nextview.geometry import Array

SIZE = 96
CENTRE = (SIZE - 1) / 2
EDGES, COLOUR, RELIEF, ENERGY = slice(0, 4), slice(4, 7), slice(7, 10), 10
"""The channels: four edge orientations; log brightness and two log colour ratios; signed fine pattern; edge energy."""
CHANNELS = 11
STEPS = np.array([100] * 4 + [40, 40, 40] + [60] * 3 + [25], np.float32)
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
    """(SIZE, SIZE, CHANNELS) int8."""
    root = cv2.GaussianBlur(cv2.LUT(shrink(image), _ROOT), (5, 5), 0.7)
    across = cv2.Sobel(root, -1, 1, 0, ksize=1, scale=0.5)
    down = cv2.Sobel(root, -1, 0, 1, ksize=1, scale=0.5)
    straight, diagonal = (cv2.transform(part, _MEAN) for part in (across * across - down * down, 2 * across * down))
    energy = np.sqrt(straight * straight + diagonal * diagonal)
    local_energy = cv2.GaussianBlur(energy, (11, 11), 2.5)
    gain = 1 / np.sqrt(local_energy + _NOISE**2)
    edges = orientation_bins(straight, diagonal, gain / np.sqrt(energy + 1e-12))
    grey = cv2.transform(root, _MEAN)
    relief = [cv2.transform(across, _MEAN), cv2.transform(down, _MEAN), grey - cv2.GaussianBlur(grey, (9, 9), 2)]
    roughness = 0.5 * np.log(local_energy / _NOISE**2 + 1)
    maps = cv2.merge([*cv2.split(edges), *cv2.split(colours(image)), *(part * gain for part in relief), roughness])
    maps = maps.reshape(SIZE, -1) * np.tile(STEPS, SIZE)
    return np.rint(maps.clip(-127, 127, out=maps), out=maps).astype(np.int8).reshape(SIZE, SIZE, CHANNELS)


def unpack(maps: Array) -> Array:
    """float32 values from stored ones, for any array whose last axis is the channels."""
    rows = maps.reshape(-1, maps.shape[-2] * CHANNELS)
    return (rows * np.tile(1 / STEPS, maps.shape[-2])).reshape(maps.shape)


def orientation_bins(straight: Array, diagonal: Array, gain: Array | float) -> Array:
    """Four smooth bins from an edge's doubled angle, less their common part, which any busy texture has."""
    bins = cv2.merge([np.maximum(part * gain, 0) for part in (straight, diagonal, -straight, -diagonal)])
    return cv2.transform(cv2.GaussianBlur(bins, (5, 5), 1.1), np.eye(4, dtype=np.float32) - 0.75 / 4)
