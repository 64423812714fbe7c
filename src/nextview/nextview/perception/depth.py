"""What a depth image says for and against a posed object's surface samples."""

import numpy as np

from nextview.geometry import Array
from nextview.model.projection import Projection
from nextview.perception.frame import Frame

TERMS = ("depth_agrees", "depth_beyond", "depth_flat")
DEPTH_NOISE = 0.004
"""The standard deviation of a measured depth at one metre. It grows with the square of the depth."""
SURROUND = 0.15
"""How far outside the outline the surround is read, as a share of the object's radius in the picture."""


def terms(frame: Frame, grid: Projection, rim: Projection) -> Array:
    """(TERMS, n, m), for surface samples `grid` with the outline `rim`; 0 where there is no depth.

    The measured depth is the object's; lies beyond it; or lies in the plane of its surround, as a picture of it would.
    """
    if frame.depth is None:
        return np.zeros((len(TERMS), *grid.depths.shape), np.float32)
    measured = frame.lookup(frame.depth, grid.pixels)
    agrees, flat = (_agreement(measured, each) for each in (grid.depths, _surround(frame, grid, rim)))
    return np.stack([agrees - 0.5, (1 - agrees) ** 2 * (measured > grid.depths), flat**2]) * (measured > 0)


def _agreement(measured: Array, expected: Array) -> Array:
    return 1 / (1 + ((measured - expected) / (0.003 + DEPTH_NOISE * measured**2)) ** 2 / 6)


def _surround(frame: Frame, grid: Projection, rim: Projection) -> Array:
    """The depths (n, m) at the surface samples of the plane that best fits the depths just outside the outline."""
    assert frame.depth is not None
    middle = rim.pixels.mean(2, keepdims=True)
    radius = np.hypot(*(rim.pixels - middle)).max(1, keepdims=True) + 1
    ring = rim.pixels + SURROUND * radius * rim.directions[:2]
    measured = frame.lookup(frame.depth, ring)
    # On a plane, the inverse of the depth is linear in the pixels.
    outside, inside = (np.stack([*(each - middle) / radius, np.ones_like(each[0])], 2) for each in (ring, grid.pixels))
    outside = outside.astype(float) * (measured > 0)[..., None]
    across = outside.swapaxes(1, 2)
    planes = np.linalg.solve(across @ outside + 1e-6 * np.eye(3), across @ (1 / measured.clip(1e-3))[..., None])
    return 1 / (inside @ planes.astype(np.float32))[..., 0].clip(1e-3)
