"""The one projection of an object's samples into a camera, for refinement, scoring, look-alikes and planning."""

from typing import Any, NamedTuple

import numpy as np

from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.model.objects import COLOUR, DIRECTION, POINT

NEAR = 1e-3
"""Points closer than this to the camera's plane, in metres, are put far outside any frame."""


class Projection(NamedTuple):
    """m samples of each of n posed objects, as a pinhole camera sees them. All are float32 (..., n, m)."""

    pixels: Array
    """(2, n, m): x and y."""
    depths: Array
    directions: Array
    """(3, n, m), in the optical frame."""
    colours: Array
    """(3, n, m)."""
    extras: Array
    """The table's further columns."""

    def part(self, poses: Any, samples: slice = slice(None)) -> "Projection":
        return Projection(*(field[..., poses, samples] for field in self))


def project(samples: Array, poses: Array, camera: Camera) -> Projection:
    """`samples` are (columns, n, m), in the frames that `poses` (n, 4, 4) lead from, to the optical frame."""
    poses = poses.astype(np.float32)
    points, directions = turned = np.empty((2, 3, *samples.shape[1:]), np.float32)
    for columns, result in zip((POINT, DIRECTION), turned, strict=True):
        np.matmul(poses[:, :3, :3], samples[columns].swapaxes(0, 1), out=result.swapaxes(0, 1))
    points += poses[:, :3, 3].T[..., None]
    depths = np.maximum(points[2], NEAR)
    focal, principal = (part.astype(np.float32)[:, None, None] for part in (camera.focal, camera.principal))
    pixels = points[:2] / depths * focal + principal
    np.copyto(pixels, -1e6, where=depths <= NEAR)
    return Projection(pixels, depths, directions, samples[COLOUR], samples[COLOUR.stop :])
