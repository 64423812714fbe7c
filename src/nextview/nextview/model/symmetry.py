"""The turns that leave an object looking the same, in words that a program can use."""

from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from nextview.geometry import TURN, Array
from nextview.geometry.rigid import unit

ROUND = 16
"""An object that looks the same at this many turns about an axis is taken to at all."""
SLACK, WIDEST_GAP = np.radians(8), np.radians(100)
"""How far a registered turn may be from an exact one; and how far apart those about a round axis may be."""


class Symmetry(NamedTuple):
    axis: tuple[float, float, float]
    """A unit vector in the object's own frame. The axis runs through the object's middle."""
    order: int
    """It looks the same after each 1 / order of a full turn; 0 means after any turn."""


def symmetries_of(poses: Array) -> tuple[Symmetry, ...]:
    """From the poses (n, 4, 4) that lay an object on itself; those of the highest order first."""
    vectors, found = Rotation.from_matrix(poses[:, :3, :3]).as_rotvec() if len(poses) else np.empty((0, 3)), []
    while len(vectors):
        axis = unit(vectors[np.linalg.norm(vectors, axis=1).argmax()])
        about = np.abs(unit(vectors) @ axis) > np.cos(np.radians(12))
        order = _order(np.linalg.norm(vectors[about], axis=1))
        axis = unit(np.sign(vectors[about] @ axis) @ vectors[about])
        x, y, z = (axis * np.sign(axis[np.abs(axis).argmax()])).round(3).tolist()
        if order != 1:
            found.append(Symmetry((x, y, z), order))
        vectors = vectors[~about]
    found.sort(key=lambda symmetry: -(symmetry.order or ROUND))
    if found and found[0].order == 0:
        # Beside a round axis, one half turn gives all the others, and any lesser turn makes a ball.
        return tuple(each if each.order == 2 else each._replace(order=0) for each in found[:2])
    return tuple(found)


def _order(angles: Array) -> int:
    """From the sizes (n,), 0 to pi, of the turns about one axis; 1 for no symmetry.

    A small turn lays most of any object on itself, so the turns count only if they go the whole way round.
    """
    circle = np.sort(np.r_[0, angles, TURN - angles, TURN])
    if (len(angles) + 1 >= ROUND or angles.min() < TURN / ROUND) and np.diff(circle).max() < WIDEST_GAP:
        return 0
    misses = {n: np.abs(circle[:, None] - np.arange(n) * TURN / n).min(0).max() for n in range(1, ROUND)}
    return max(n for n, miss in misses.items() if miss < SLACK)
