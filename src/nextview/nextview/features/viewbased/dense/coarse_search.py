"""The coarse search: every taught view against every shift and scale of the picture, in a few matrix products.

Under a view's mask, the correlation of edges and the squared difference of colours are both linear in the picture's
cells and their squares. The weights of all views lie near a small subspace, so each window is projected once, and a
view then costs a short dot product.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nextview.features.base import Arrays
from nextview.features.subspace import principal_axes
from nextview.features.viewbased.dense.maps import CENTRE, COLOUR, EDGES, SIZE, shrink
from nextview.geometry import Array

CELLS = 13
TERMS = {"edges": 144, "energy": 20, "colour": 40}
"""The dimensions kept of each linear term."""
COLOUR_WEIGHTS = np.array([0.5, 1, 1], np.float32)[:, None, None]
_HALF_CELL = SIZE / CELLS / 2
_BLOCK = 1024


class Search:
    """A set of windows: these scales, each shifted by up to `reach` half cells each way."""

    def __init__(self, scales: Iterable[float], reach: int) -> None:
        zooms = np.array(list(scales))[:, None, None]
        side, shifts = 2 * (CELLS + reach) - 1, np.arange(2 * reach + 1)
        rows, columns = (np.indices((side, side)) - side // 2)[:, None] * zooms * _HALF_CELL
        self.lattice = (np.stack([columns, rows], -1).reshape(-1, side, 2).astype(np.float32) + CENTRE - 0.5) / 2
        """Where the cells' centres lie in the maps at half size, one scale below another."""
        zoom, y, x = (part.reshape(-1, 1) for part in np.meshgrid(range(len(zooms)), shifts, shifts, indexing="ij"))
        down, across = 2 * np.indices((CELLS, CELLS)).reshape(2, -1)
        self.cells = (zoom * side + y + down) * side + x + across
        """For each window, its cells' places in the flattened lattice."""
        placements = np.hstack([np.ones_like(x), (x - reach) * _HALF_CELL, (y - reach) * _HALF_CELL])
        self.placements = (zooms[zoom, 0, 0] * placements).astype(np.float32)
        """For each window, its scale and its shift (x, y) in map pixels."""

    def terms(self, maps: Array) -> Arrays:
        """(windows, values) of each linear term."""
        edges, colour = (self._sample(planes) for planes in (maps[EDGES], maps[COLOUR] * COLOUR_WEIGHTS))
        edges -= 0.015
        energy, squares = (np.square(part) @ np.ones((part.shape[1], 1), np.float32) for part in (edges, colour))
        terms = {"edges": edges, "energy": energy, "colour": np.hstack([colour, squares])}
        return {term: values.take(self.cells, axis=0).reshape(len(self.cells), -1) for term, values in terms.items()}

    def _sample(self, planes: Array) -> Array:
        half = cv2.resize(cv2.merge(list(planes)), (SIZE // 2, SIZE // 2), interpolation=cv2.INTER_AREA)
        smooth = cv2.GaussianBlur(half, (5, 5), 1.1)
        return cv2.remap(smooth, self.lattice, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE).reshape(
            -1, len(planes)
        )


NARROW, USUAL, WIDE = range(3)
SEARCHES = (Search([1], 2), Search(1.13 ** np.arange(-1, 2), 2), Search(1.13 ** np.arange(-5, 5), 4))
"""Among taught views, for a live view, and for one that was cut round a region."""
_STILL = Search([1], 0)


def view_weights(maps: Array, mask: Array, blind: Array | bool = False) -> Arrays:
    """The weights of each term for one taught view, and the constant of its colour difference."""
    cells = {term: values.reshape(CELLS**2, -1) for term, values in _STILL.terms(maps).items()}
    inside, around = (
        cv2.resize(part * ~np.asarray(blind), (CELLS, CELLS), interpolation=cv2.INTER_AREA).reshape(-1, 1) / 255
        for part in (shrink(mask), cv2.dilate(shrink(mask), np.ones((3, 3))))
    )
    inside, around = inside**4 + 1e-4 * inside + 1e-12, around**2 + 1e-12
    size = (around.mean() / 0.3) ** 0.15  # A small view matches clutter more easily.
    inside, around = inside / inside.sum(), around / around.sum()
    weights = {
        "edges": cells["edges"] * around * size / np.sqrt((cells["energy"] * around).sum() + 1e-4),
        "energy": around,
        "colour": np.hstack([-2 * cells["colour"][:, :3] * inside, inside]),
        "constant": cells["colour"][:, 3] @ inside,
    }
    return {term: values.ravel().astype(np.float32) for term, values in weights.items()}


def fit_bases(samples: list[Arrays]) -> Arrays:
    return {f"{term}_basis": principal_axes(np.stack([s[term] for s in samples]), n) for term, n in TERMS.items()}


def compress(weights: Arrays, bases: Arrays) -> Arrays:
    return weights | {term: bases[f"{term}_basis"] @ weights[term] for term in TERMS}


@dataclass(frozen=True)
class Windows:
    """One picture's windows, projected."""

    terms: Arrays
    placements: Array

    @classmethod
    def of(cls, maps: Array, bases: Arrays, search: Search) -> Self:
        terms = {term: bases[f"{term}_basis"] @ values.T for term, values in search.terms(maps).items()}
        return cls(terms, search.placements)

    def match(self, templates: Arrays, views: Array) -> tuple[Array, Array]:
        """Each view's best score, and the placement that gave it."""
        scores, best = np.empty(len(views), np.float32), np.empty(len(views), int)
        for start in range(0, len(views), _BLOCK):
            part = slice(start, start + _BLOCK)
            edges, energy, colour = (templates[term].take(views[part], 0) @ self.terms[term] for term in TERMS)
            edges /= np.sqrt(np.abs(energy, out=energy) + 0.002, out=energy)
            colour += templates["constant"][views[part]] + 0.03
            edges -= np.sqrt(np.maximum(colour, 0.03, out=colour), out=colour)
            best[part] = edges.argmax(1)
            scores[part] = edges[np.arange(len(edges)), best[part]]
        return scores, self.placements[best]
