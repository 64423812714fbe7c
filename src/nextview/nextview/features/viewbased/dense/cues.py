"""Measures of how well an aligned view fits the picture. Teaching learns what each is worth for the taught objects."""

import numpy as np

from nextview.features.viewbased.dense.illumination import Light
from nextview.features.viewbased.dense.maps import COLOUR, EDGES, ENERGY, RELIEF
from nextview.features.viewbased.dense.parts import Alignment, Canvas
from nextview.features.viewbased.dense.points import INSIDE, OUTLINE
from nextview.geometry import Array

_BRIGHTNESS, _HUE = slice(0, 1), slice(1, 3)


def measure(canvas: Canvas, values: Array, alignment: Alignment) -> tuple[list[Array], Light]:
    """One array (views,) for each cue, higher for more alike, and the change of light that each view implies."""
    warped, slid = canvas.read(alignment.warped), canvas.read(alignment.slid)
    cues = []
    for seen in (warped, slid):
        cues += _correlations(seen[:7, :, INSIDE], values[:7, :, INSIDE], [(EDGES, 0.004), (RELIEF, 0.02)])
        cues += _correlations(seen[EDGES, :, OUTLINE], values[EDGES, :, OUTLINE], [(EDGES, 0.03)])
    cues.append(-np.abs(slid[ENERGY, :, INSIDE] - values[ENERGY, :, INSIDE]).mean(1))

    seen, taught = slid[COLOUR, :, INSIDE], values[COLOUR, :, INSIDE]
    light = Light.between(taught, seen)
    return [*cues, *_colour(seen, light.on(taught), light), *_strain(alignment.warps)], light


def _colour(seen: Array, taught: Array, light: Light) -> list[Array]:
    """The pattern of colour, the mix of colours wherever they lie, and how far the light would have had to change."""
    residue = np.square(seen - taught)
    seen_pattern, taught_pattern = (part - part.mean(2, keepdims=True) for part in (seen, taught))
    quantiles = np.sort(seen[..., ::2]) - np.sort(taught[..., ::2])
    quarter = quantiles.shape[2] // 4
    mix = np.abs(quantiles - quantiles[..., quarter:-quarter].mean(2, keepdims=True)).mean(2)
    tint = np.square(light.offset[_HUE, :, 0]).sum(0) + 0.3 * np.square(light.gamma[:, 0] - 1)
    return [
        *(
            -np.log(0.1 + (part / (part + scale)).mean(1))
            for part, scale in ((residue[0], 0.02), (residue[1] + residue[2], 0.01))
        ),
        *_correlations(seen_pattern, taught_pattern, [(_BRIGHTNESS, 0.002), (_HUE, 0.002)]),
        -np.log(0.03 + mix[0]),
        -np.log(0.03 + mix[1] + mix[2]),
        -np.log(0.002 + tint),
        -np.sqrt(0.02 + tint),
        -np.sqrt(0.05 + np.square(light.offset[0, :, 0])),
    ]


def _strain(warps: Array) -> list[Array]:
    """How little the view had to be sheared, and resized."""
    shear = np.hypot(warps[:, 0, 0] - warps[:, 1, 1], warps[:, 0, 1] + warps[:, 1, 0])
    return [-shear, -np.minimum(np.square(np.log(np.abs(warps[:, 0, 0] + warps[:, 1, 1]) / 2)), 0.03)]


def _correlations(seen: Array, taught: Array, groups: list[tuple[slice, float]]) -> list[Array]:
    """Normalised correlation over each group of channels, given the energy below which a group counts as blank.

    It is stretched near 1, as a Gaussian log-likelihood of unknown variance is.
    """
    pairs = ((seen, taught), (seen, seen), (taught, taught))
    sums = np.stack([np.einsum("cvn,cvn->cv", *pair) for pair in pairs]) / seen.shape[2]
    results = []
    for channels, floor in groups:
        both, first, second = sums[:, channels].sum(1) + floor
        results.append(-np.log(1.15 - (both - floor / 2) / np.sqrt(first * second)))
    return results
