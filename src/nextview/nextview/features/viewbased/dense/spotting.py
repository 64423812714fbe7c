"""Looking for marks in a picture.

Arrays run over (colour channels,) marks, the two versions (the mark and its rival), shifts and points. Colours are in
tolerances.
"""

import numpy as np

from nextview.features.base import Arrays
from nextview.features.viewbased.dense.illumination import Light
from nextview.features.viewbased.dense.maps import COLOUR
from nextview.features.viewbased.dense.marks import CONTEXT_POINTS, MARK_POINTS, TOLERANCE
from nextview.features.viewbased.dense.parts import Canvas, Slides, homogeneous, locate
from nextview.geometry import Array

TRIED_SHIFTS = 12
_PATCH, _RIM = slice(0, MARK_POINTS), slice(MARK_POINTS, None)
_INVERTED = (np.arange(MARK_POINTS + CONTEXT_POINTS) >= [[MARK_POINTS], [0]])[:, None]
"""The points of each version that, if not backed, must be unlike the mark."""
_SLIDES = Slides(4, 1, 0.008)
_PER_TOLERANCE = 1 / TOLERANCE[:, None, None]


def look_for(canvas: Canvas, marks: Arrays, warps: Array, light: Light) -> tuple[Array, Array]:
    """The share of each mark that the picture shows, and the share of its rival, at the best small shift for each.

    A point fits a colour within about half the distance from mark to rival. A covered place fits neither.
    """
    versions = marks["colours"].transpose(1, 3, 0, 2)
    expected = np.stack([light.on(colour) * _PER_TOLERANCE for colour in versions], 2)[:, :, :, None]
    unbacked = ~marks["backed"][:, None, None]
    inverted = unbacked & _INVERTED
    found, costs = _likeliest_shifts(canvas, locate(homogeneous(marks["points"]), warps), expected, ~inverted)

    leeway = np.clip(np.square(expected[:, :, :1] - expected[:, :, 1:]).sum(0) / 4, 0.3, 4)
    leeway[..., _RIM], leeway[unbacked] = 2, 1
    leeway = leeway + 0.25 * np.exp(-2 * TOLERANCE[0] * expected[0]).clip(max=16)  # Dark colours are noisy.
    alike = _alike(found, expected, leeway)
    alike = np.where(inverted, 1 - alike, alike)

    # Only a rim that stands out shows that a patch is in its place, and is not just more of its colour. Seen from
    # between two taught views the rim is not quite as taught, but it still bounds the patch.
    patch = expected[..., _PATCH].mean(-1, keepdims=True), leeway[..., _PATCH].mean(-1, keepdims=True)
    standing = 1 - _alike(expected[..., _RIM], *patch)
    standing[:, :1][unbacked[..., _RIM]] = 1
    rim = np.maximum(alike[..., _RIM], 0.85 * standing * (1 - _alike(found[..., _RIM], *patch)))
    weights = np.square(standing) + 0.02
    placed = (rim @ (weights / weights.sum(-1, keepdims=True)).swapaxes(2, 3))[..., 0]
    fits = alike[..., _PATCH].mean(-1) * np.clip((placed - 0.4) / 0.35, 0, 1) * (1 - costs)
    pattern = _correlation(found[:, :, 0], expected[:, :, 0], ~inverted[:, 0])
    return (fits[:, 0] * np.clip((pattern - 0.1) / 0.55, 0, 1)).max(-1), fits[:, 1].max(-1)


def _likeliest_shifts(canvas: Canvas, index: Array, expected: Array, known: Array) -> tuple[Array, Array]:
    """The picture's colours at the few shifts where each version's `known` points differ least, and their costs."""
    found = canvas.read(index[:, None] + _SLIDES.steps[:, None], COLOUR) * _PER_TOLERANCE[..., None]
    weights, expected = known[:, :, 0].astype(np.float32), expected[:, :, :, 0]
    squares = weights @ np.square(found).sum(0).swapaxes(1, 2) - 2 * (weights * expected @ found.swapaxes(2, 3)).sum(0)
    squares += (weights * np.square(expected)).sum((0, 3))[..., None]
    best = np.argsort(np.log(squares.clip(0) + 1) + 2 * _SLIDES.costs)[..., :TRIED_SHIFTS]
    return found[:, np.arange(len(best))[:, None, None], best], _SLIDES.costs[best]


def _correlation(found: Array, expected: Array, known: Array) -> Array:
    """Of the two patterns about their means. It tells a red mark from the red body beside it. Two plain ones agree."""
    shares = (known / known.sum(-1, keepdims=True)).astype(np.float32).swapaxes(1, 2)
    found, expected = (colours - colours @ shares for colours in (found, expected))
    pairs = ((found, expected), (found, found), (expected, expected))
    both, first, second = (((one * other).sum(0) @ shares)[..., 0] + 0.1 for one, other in pairs)
    return np.asarray(both / np.sqrt(first * second))


def _alike(first: Array, second: Array, leeway: Array) -> Array:
    """From 1 for the same colour to 0, and a half at a squared distance of `leeway`."""
    return 1 / (1 + np.square(np.square(first - second).sum(0) / leeway))
