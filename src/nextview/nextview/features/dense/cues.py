"""Measures of how well an aligned view fits the picture. Teaching learns what each is worth for the taught objects."""

import numpy as np

from nextview.features.dense.maps import COLOUR, EDGES, ENERGY, RELIEF
from nextview.features.dense.parts import Alignment, Canvas, light_offset
from nextview.geometry import Array


def measure(canvas: Canvas, values: Array, inner: Array, alignment: Alignment) -> list[Array]:
    """One array (views,) for each cue. Higher is more alike."""
    inside = inner.astype(np.float32) / inner[0].sum()
    outline = (~inner).astype(np.float32) / (~inner[0]).sum()
    warped, slid = canvas.read(alignment.warped), canvas.read(alignment.slid)
    cues = []
    for seen in (warped, slid):
        cues += [
            _correlation(seen[..., EDGES], values[..., EDGES], inside, 0.004),
            _correlation(seen[..., EDGES], values[..., EDGES], outline, 0.03),
            _correlation(seen[..., RELIEF], values[..., RELIEF], inside, 0.02),
        ]
    differences = slid[..., COLOUR] - values[..., COLOUR]
    light = light_offset(differences, inner)
    residue = np.square(differences - light[:, None])
    mean = lambda x: (x * inside).sum(1)
    cues += [
        -np.log(0.1 + mean(residue[..., 0] / (residue[..., 0] + 0.02))),
        -np.log(0.1 + mean((residue[..., 1] + residue[..., 2]) / (residue[..., 1] + residue[..., 2] + 0.01))),
        -np.log(0.002 + np.square(light[:, 1:]).sum(1)),
        -np.sqrt(0.02 + np.square(light[:, 1:]).sum(1)),
        -np.sqrt(0.05 + np.square(light[:, 0])),
        -mean(np.abs(slid[..., ENERGY] - values[..., ENERGY])),
    ]
    a, b = (x[..., COLOUR] - inside[:, None] @ x[..., COLOUR] for x in (slid, values))
    cues += [_correlation(a[..., :1], b[..., :1], inside, 0.002), _correlation(a[..., 1:], b[..., 1:], inside, 0.002)]
    a, b = (np.sort(x[inner][:, COLOUR].reshape(len(x), -1, 3), 1) for x in (warped, values))
    d = a - b
    d = np.abs(d - d[:, 48:144].mean(1, keepdims=True)).mean(1)
    cues += [-np.log(d[:, 0] + 0.03), -np.log(d[:, 1] + d[:, 2] + 0.03)]
    w = alignment.warps
    cues += [
        -np.hypot(w[:, 0, 0] - w[:, 1, 1], w[:, 0, 1] + w[:, 1, 0]),
        -np.square(np.log(np.abs(w[:, 0, 0] + w[:, 1, 1]) / 2)),
    ]
    return cues


def _correlation(seen: Array, taught: Array, weights: Array, floor: float) -> Array:
    """Normalised correlation under weights, stretched near 1 as a log-likelihood of unknown variance is."""
    ones = np.ones(seen.shape[-1], np.float32)
    both, first, second = (
        ((a * b) @ ones * weights).sum(1) for a, b in ((seen, taught), (seen, seen), (taught, taught))
    )
    return -np.log(1.15 - (both + floor / 2) / np.sqrt((first + floor) * (second + floor)))
