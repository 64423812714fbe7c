"""One picture of an object, with its geometry. Every kind of teaching comes down to these."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nextview.geometry import Array
from nextview.geometry.camera import Camera

DEPTH_LEVELS = 1023


@dataclass(frozen=True, eq=False)
class Keyframe:
    """The pictures stay compressed until they are asked for."""

    matrix: Array
    """3x3, of a camera with no distortion."""
    pose: Array
    """4x4, from the optical frame to the object's own, in metres."""
    depth_range: Array
    """The depths, in metres, that levels 1 and DEPTH_LEVELS of `depth_png` stand for. Level 0 is off the object."""
    image_jpeg: bytes
    depth_png: bytes

    @classmethod
    def pack(cls, image: Array, depth: Array, matrix: Array, pose: Array) -> Self:
        """From a BGR uint8 image, and a depth image in metres that is 0 off the object."""
        mask = depth > 0
        near, far = depth[mask].min(), depth[mask].max() + 1e-6
        levels = (mask * (1.5 + (depth - near) * ((DEPTH_LEVELS - 1) / (far - near)))).astype(np.uint16)
        jpeg, png = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 92])[1], cv2.imencode(".png", levels)[1]
        return cls(matrix, pose, np.array([near, far], float), jpeg.tobytes(), png.tobytes())

    @property
    def camera(self) -> Camera:
        return Camera(self.matrix)

    def image(self) -> Array:
        """BGR uint8 (h, w, 3)."""
        return cv2.imdecode(np.frombuffer(self.image_jpeg, np.uint8), cv2.IMREAD_COLOR)

    def depth(self) -> Array:
        """float32 (h, w): metres along the optical axis, and 0 outside the object's mask."""
        levels = cv2.imdecode(np.frombuffer(self.depth_png, np.uint8), cv2.IMREAD_UNCHANGED).astype(np.float32)
        near, far = self.depth_range.tolist()
        return (levels > 0) * (near + (levels - 1) * ((far - near) / (DEPTH_LEVELS - 1)))
