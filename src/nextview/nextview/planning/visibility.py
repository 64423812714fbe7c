"""Which points of the world a camera would see, past the things that are known to be there."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import inverse, transform
from nextview.model.library import Library
from nextview.tracking.tracks import Track

FILL = 0.85
"""An object hides as much as its bounding box, shrunk by this factor, does."""


@dataclass(frozen=True, eq=False)
class Sight:
    library: Library
    camera: Camera
    size: Array
    """The frame's (width, height)."""
    solids: Sequence[Track]

    def in_frame(self, cameras: Array, points: Array) -> Array:
        """(c, p): whether points (p, 3) are in the pictures of cameras at poses (c, 4, 4)."""
        pixels = self.camera.pixels(local := transform(inverse(cameras), points))
        return (local[..., 2] > 0) & ((pixels > 0) & (pixels < self.size)).all(2)

    def clear(self, cameras: Array, points: Array, owner: Track | None = None) -> Array:
        """(c, p): whether they are in the picture, with no solid but their `owner` in the way."""
        seen = self.in_frame(cameras, points)
        for solid in self.solids:
            if solid is not owner:
                half = FILL * np.abs(self.library.hulls[solid.objects[0]]).max(0)
                eyes, ends = (transform(inverse(solid.poses[0]), part) for part in (cameras[:, :3, 3], points))
                crossings = (np.stack([-half, half])[:, None] - eyes)[:, :, None] / (ends - eyes[:, None] + 1e-12)
                enters, leaves = crossings.min(0).max(2), crossings.max(0).min(2)
                seen &= (enters > np.minimum(leaves, 1)) | (leaves < 0)
        return seen
