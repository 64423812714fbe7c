"""What a depth image says for and against a posed object's surface samples."""

import numpy as np

from nextview.geometry import Array
from nextview.model.projection import Projection
from nextview.perception.frame import Frame

TERMS = ("depth_agrees", "depth_beyond", "depth_relief")
DEPTH_NOISE = 0.004
"""The standard deviation of a measured depth at one metre. It grows with the square of the depth."""
SURROUND = 0.15
"""How far outside the outline the surround is read, as a share of the object's radius in the picture."""


def terms(frame: Frame, grid: Projection, rim: Projection) -> Array:
    """(TERMS, n, m), for surface samples `grid` with the outline `rim`; 0 where there is no depth.

    The measured depth is the object's; lies beyond it; and is nearer to it than to the plane of its surround, in which
    a picture of the object would lie.
    """
    if frame.depth is None:
        return np.zeros((len(TERMS), *grid.depths.shape), np.float32)
    measured = frame.lookup(frame.depth, grid.pixels)
    noise = 0.003 + DEPTH_NOISE * grid.depths**2
    plane, known = _surround(frame, grid, rim)
    own, flat = (((measured - each) / noise) ** 2 for each in (grid.depths, plane))
    agrees, relief = 1 / (1 + own / 6), known * (1 / (1 + own) - 1 / (1 + flat))
    return np.stack([agrees - 0.5, (1 - agrees) ** 2 * (measured > grid.depths), relief]) * (measured > 0)


def _surround(frame: Frame, grid: Projection, rim: Projection) -> tuple[Array, Array]:
    """The depths (n, m), at the surface samples, of the plane that best fits the depths just outside the outline.

    And whether (n, 1) enough of those were measured.
    """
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
    return 1 / (inside @ planes.astype(np.float32))[..., 0].clip(1e-3), (measured > 0).mean(1, keepdims=True) > 0.25
