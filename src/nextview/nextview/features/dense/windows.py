"""The coarse search: every taught view against every shift and scale of the picture, in a few matrix products.

Under a view's mask, the correlation of edges and the squared difference of colours are both linear in the picture's
cells and their squares. The weights of all views lie near a small subspace, so each window is projected once and a
view then costs a short dot product.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextview.features.base import Arrays
from nextview.features.dense.maps import COLOUR, EDGES, SIZE, shrink
from nextview.geometry import Array
from nextview.subspace import principal_axes

CELLS = 16
TERMS = {"edges": 160, "energy": 24, "colour": 48}
"""The dimensions kept of each linear term."""
NARROW, USUAL, WIDE = range(3)
SEARCHES = ((np.ones(1), 2), (1.1 ** np.arange(-2, 3), 3), (1.1 ** np.arange(-6, 6), 4))
"""Scales, and the shift each way in half cells: among taught views, for a live view, and for one cut round a region."""
COLOUR_WEIGHTS = np.array([0.5, 1, 1], np.float32)
_BLOCK = 512


def _cells(maps: Array, scale: float, reach: int) -> tuple[Arrays, float]:
    """Each term's cells at half-cell steps, `reach` beyond the window on all sides, and the scale really used."""
    side = 2 * round(CELLS / scale)
    pad = CELLS + reach - side // 2
    edges, colour = (
        cv2.resize(part, (side, side), interpolation=cv2.INTER_LINEAR)
        for part in (maps[0], maps[1])  # fmt: skip
    )
    if pad >= 0:
        edges, colour = (cv2.copyMakeBorder(part, *[pad] * 4, cv2.BORDER_REPLICATE) for part in (edges, colour))
    else:
        edges, colour = edges[-pad:pad, -pad:pad], colour[-pad:pad, -pad:pad]
    edges, colour = (cv2.blur(part, (2, 2))[1:, 1:] for part in (edges, colour))
    squares = cv2.transform(colour * colour, np.ones((1, 3), np.float32))
    energy = cv2.transform(edges * edges, np.ones((1, 4), np.float32))
    return {"edges": edges, "energy": energy[..., None], "colour": np.dstack([colour, squares])}, 2 * CELLS / side


def _smoothed(maps: Array) -> Array:
    edges, colour = (
        np.ascontiguousarray(maps[..., EDGES]),
        cv2.transform(np.ascontiguousarray(maps[..., COLOUR]), np.diag(COLOUR_WEIGHTS)),
    )
    return [cv2.blur(edges, (3, 3)) - 0.015, cv2.blur(colour, (3, 3))]


def view_weights(maps: Array, mask: Array, blind: Array | bool = False) -> Arrays:
    """The weights of each term for one taught view, and the constant of its colour difference."""
    cells = {term: part[::2, ::2] for term, part in _cells(_smoothed(maps), 1, 0)[0].items()}
    inside, around = (
        cv2.resize(part * ~np.asarray(blind), (CELLS, CELLS), interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)
        for part in (shrink(mask), cv2.dilate(shrink(mask), np.ones((3, 3))))
    )
    inside, around = inside**4 + 1e-4 * inside + 1e-12, around**2 + 1e-12
    size = (around.sum() / 80) ** 0.15  # A small template matches clutter more easily.
    inside, around = inside / inside.sum(), around / around.sum()
    edges = cells["edges"] * around * size / np.sqrt((cells["energy"] * around).sum() + 1e-4)
    colour = np.dstack([-2 * cells["colour"][..., :3] * inside, inside])
    constant = (cells["colour"][..., 3:] * inside).sum(keepdims=True)
    weights = {"edges": edges, "energy": around, "colour": colour, "constant": constant}
    return {term: part.ravel().astype(np.float32) for term, part in weights.items()}


def fit_bases(samples: list[Arrays]) -> Arrays:
    return {f"{term}_basis": principal_axes(np.stack([s[term] for s in samples]), n) for term, n in TERMS.items()}


def compress(views: Iterable[Arrays], bases: Arrays) -> Arrays:
    rows = [
        {term: bases[f"{term}_basis"] @ view[term] for term in TERMS} | {"constant": view["constant"]} for view in views
    ]
    return {term: np.stack([row[term] for row in rows]) for term in rows[0]}


@dataclass(frozen=True)
class Windows:
    """One picture's windows, projected. `placements` holds each one's scale and its shift (x, y) in map pixels."""

    terms: Arrays
    placements: Array

    @classmethod
    def of(cls, maps: Array, bases: Arrays, search: int) -> Self:
        scales, reach = SEARCHES[search]
        smoothed = _smoothed(maps)
        pyramid, true_scales = zip(*(_cells(smoothed, scale, reach) for scale in scales), strict=True)
        terms = {}
        for term in TERMS:
            stack = np.stack([cells[term] for cells in pyramid])
            if stack.shape[-1] == 4:  # Copying four channels as one number is several times quicker.
                stack = stack.view(np.complex128)
            windows = sliding_window_view(stack[..., 0], (2 * CELLS - 1,) * 2, (1, 2))[..., ::2, ::2]
            terms[term] = (
                np.ascontiguousarray(windows).reshape(-1, CELLS**2).view(np.float32) @ bases[f"{term}_basis"].T
            )
        shifts = np.arange(-reach, reach + 1) * SIZE / (2 * CELLS)
        scale, y, x = (part.ravel() for part in np.meshgrid(true_scales, shifts, shifts, indexing="ij"))
        return cls(terms, np.stack([scale, x * scale, y * scale], 1).astype(np.float32))

    def search(self, templates: Arrays, views: Array) -> tuple[Array, Array]:
        """Each view's best score, and the placement that gave it."""
        scores, best = np.empty(len(views), np.float32), np.empty(len(views), int)
        for start in range(0, len(views), _BLOCK):
            part = slice(start, start + _BLOCK)
            edges, energy, colour = (templates[term][views[part]] @ self.terms[term].T for term in TERMS)
            edges /= np.sqrt(np.abs(energy, out=energy) + 0.002, out=energy)
            colour += templates["constant"][views[part]] + 0.03
            edges -= np.sqrt(np.maximum(colour, 0.03, out=colour), out=colour)
            best[part] = edges.argmax(1)
            scores[part] = edges[np.arange(len(edges)), best[part]]
        return scores, self.placements[best]
