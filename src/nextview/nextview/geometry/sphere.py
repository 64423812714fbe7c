"""Viewpoints on the sphere round an object.

Angles are in radians. Azimuth grows as the camera goes counter-clockwise seen from above, and elevation is 0 at the
horizon and pi/2 overhead.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
TURN = 2 * np.pi
GRID_AZIMUTHS = np.arange(72) * TURN / 72
"""The centres of the pose grid's columns."""


class Move(NamedTuple):
    """A change of viewpoint, in radians."""

    azimuth: float
    elevation: float


def wrap(angle: ArrayLike) -> Any:
    """The same angle in [-pi, pi)."""
    return (np.asarray(angle) + np.pi) % TURN - np.pi


def direction(azimuth: ArrayLike, elevation: ArrayLike) -> Array:
    """Unit vectors (..., 3) from the object to the camera, with z up."""
    ring = np.cos(elevation)
    return np.stack(np.broadcast_arrays(ring * np.cos(azimuth), ring * np.sin(azimuth), np.sin(elevation)), axis=-1)


def separation(azimuth: ArrayLike, elevation: ArrayLike, other_azimuth: ArrayLike, other_elevation: ArrayLike) -> Any:
    """The great-circle angle between viewpoints: how far the camera travels."""
    turn = np.cos(np.subtract(azimuth, other_azimuth))
    cosine = np.sin(elevation) * np.sin(other_elevation) + np.cos(elevation) * np.cos(other_elevation) * turn
    return np.arccos(np.clip(cosine, -1, 1))


def view_gap(azimuth: ArrayLike, elevation: ArrayLike, other_azimuth: ArrayLike, other_elevation: ArrayLike) -> Any:
    """The angle of the rotation between two upright cameras: how unlike their pictures are.

    Overhead, a change of azimuth is no travel, but it still turns the picture.
    """
    turn, rise = np.subtract(azimuth, other_azimuth), np.subtract(elevation, other_elevation)
    return 2 * np.arccos(np.minimum(np.abs(np.cos(turn / 2) * np.cos(rise / 2)), 1))


def mean_and_spread(angles: Array, weights: Array) -> tuple[float, float]:
    """The mean of the heaviest mode of weighted angles, and their root mean square distance from it.

    Two opposite modes give one of them, not the point between. Uniform angles give a spread of pi / sqrt(3).
    """
    bins = 36
    mass = np.bincount((angles % TURN * bins / TURN).astype(int) % bins, weights, bins)
    centre = (np.argmax(2 * mass + np.roll(mass, 1) + np.roll(mass, -1)) + 0.5) * TURN / bins
    offsets = wrap(angles - centre)
    near = np.abs(offsets) < np.pi / 6
    centre += np.average(offsets[near], weights=weights[near])
    return float(centre % TURN), float(np.sqrt(np.average(wrap(angles - centre) ** 2, weights=weights)))
