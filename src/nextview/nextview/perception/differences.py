"""Where two look-alikes, posed in one place, would differ in a picture. What they have in common cancels."""

import numpy as np

from nextview.geometry import Array
from nextview.model.objects import SPACING
from nextview.model.projection import Projection
from nextview.perception.light import agreement

DIFFERENT = 0.2
"""A sample is distinguishing if the other object has no colour near it that agrees even this well."""
_AROUND = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
CELLS = 128


def neighbours(one: Projection, other: Projection, focal: float) -> tuple[Array, Array]:
    """For each of one's surface samples, the other's that show within about a spacing of it.

    Gives their flat indices (9, n, m), and whether there is any at each.
    """
    cell = (focal * other.extras[SPACING, :, :1] / other.depths[:, :1]) * 1.05
    origin = np.median(other.pixels, 2, keepdims=True) - cell * CELLS / 2
    starts = np.arange(len(cell))[:, None] * CELLS**2

    def cells(pixels: Array) -> Array:
        x, y = ((pixels - origin) / cell).clip(1, CELLS - 2).astype(np.intp)
        return starts + y * CELLS + x

    grid = np.full(len(cell) * CELLS**2, -1, np.int32)
    grid[cells(other.pixels)] = np.arange(other.depths.size).reshape(other.depths.shape)
    found = grid.take(cells(one.pixels) + (_AROUND @ (1, CELLS))[:, None, None])
    return found, found >= 0


def best_agreement(colours: Array, others: Array, near: tuple[Array, Array]) -> Array:
    """(n, m): how well colours (3, n, m) agree with the likest of their neighbours among `others` (3, n, m)."""
    return (agreement(others.reshape(3, -1).take(near[0], 1), colours[:, None]) * near[1]).max(0)


def distinguishing(one: Projection, other: Projection, near: tuple[Array, Array]) -> Array:
    """(n, m): how plainly each of one's samples shows what the other lacks: 0 if not, else how squarely it faces."""
    differs = (best_agreement(one.colours, other.colours, near) < DIFFERENT) & (one.extras[SPACING] > 0)
    return differs * (2 * -one.directions[2] - 0.5).clip(0, 1)
