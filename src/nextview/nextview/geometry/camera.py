"""A calibrated camera. Its optical frame has x right, y down and z forward; pixel centres are at whole numbers."""

from contextlib import suppress

import cv2
import numpy as np
from numpy.typing import ArrayLike

from nextview.errors import InputError
from nextview.geometry.sphere import Array

DISTORTION_COUNTS = (4, 5, 8, 12, 14)
_undistort = getattr(cv2, "undistortPointsIter", cv2.undistortPoints)  # OpenCV 5 has made the two one.


class Camera:
    """A 3x3 intrinsic `matrix`, with OpenCV's `distortion` coefficients (k1, k2, p1, p2, k3, ...) if the lens has any.

    `size` is the (width, height) at which it was calibrated. If it is given, frames of another size are refused.
    """

    def __init__(
        self, matrix: ArrayLike, distortion: ArrayLike | None = None, size: tuple[int, int] | None = None
    ) -> None:
        try:
            self.matrix = np.array(matrix, float)
            self.distortion = np.array(() if distortion is None else distortion, float).ravel()
        except (TypeError, ValueError):
            raise InputError("a camera's matrix and distortion must be arrays of numbers") from None
        self.size = None if size is None else _checked_size(size)
        if self.matrix.shape != (3, 3):
            raise InputError(f"a camera's matrix must be 3x3, not of shape {self.matrix.shape}")
        if not (np.isfinite(self.matrix).all() and np.isfinite(self.distortion).all()):
            raise InputError("a camera's matrix or distortion holds values that are not finite")
        skewed = abs(self.matrix[0, 1]) > 0.005 * self.focal[0]
        if self.focal.min() <= 0 or skewed or not np.allclose(self.matrix.flat[[3, 6, 7, 8]], (0, 0, 0, 1)):
            raise InputError("a camera's matrix must be [[fx, 0, cx], [0, fy, cy], [0, 0, 1]], with fx and fy over 0")
        if self.distortion.size not in (0, *DISTORTION_COUNTS):
            raise InputError(f"distortion takes 4, 5, 8, 12 or 14 coefficients, not {self.distortion.size}")

    @property
    def focal(self) -> Array:
        """(fx, fy) in pixels."""
        return self.matrix.diagonal()[:2]

    @property
    def principal(self) -> Array:
        """(cx, cy) in pixels."""
        return self.matrix[:2, 2]

    def check_fits(self, width: int, height: int) -> None:
        """Refuse a frame that this calibration cannot be for, since every distance would be wrong."""
        if self.size is not None and self.size != (width, height):
            raise InputError(f"the camera was calibrated at {self.size[0]}x{self.size[1]}, not at {width}x{height}")
        if self.size is None and np.abs(self.principal / (width, height) - 0.5).max() > 0.12:
            centre = f"({self.principal[0]:g}, {self.principal[1]:g})"
            raise InputError(
                f"the camera's matrix does not fit a {width}x{height} frame: its principal point {centre} is far "
                f"from the middle (if that is right, give Camera size=({width}, {height}))"
            )
        if not 0.1 < self.focal[0] / max(width, height) < 100:
            raise InputError(f"a focal length of {self.focal[0]:g} pixels does not fit a {width}x{height} frame")

    def pixels(self, points: Array) -> Array:
        """Where points (..., 3) of the optical frame, in front of the camera, show: (..., 2)."""
        if self.distortion.any() and points.size:
            flat, still = points.reshape(-1, 3).astype(float), np.zeros(3)
            return cv2.projectPoints(flat, still, still, self.matrix, self.distortion)[0].reshape(*points.shape[:-1], 2)
        return points[..., :2] / np.maximum(points[..., 2:], 1e-6) * self.focal + self.principal

    def rays(self, pixels: Array) -> Array:
        """The points (..., 3) at z = 1 that show at pixels (..., 2)."""
        if self.distortion.any() and pixels.size:
            flat = pixels.reshape(-1, 1, 2).astype(float)
            until = (cv2.TERM_CRITERIA_COUNT, 40, 0)
            plane = _undistort(flat, self.matrix, self.distortion, R=None, P=None, criteria=until).reshape(pixels.shape)
        else:
            plane = (pixels - self.principal) / self.focal
        return np.concatenate([plane, np.ones_like(plane[..., :1])], -1)

    def scaled(self, factors: Array | float) -> "Camera":
        """The same camera after its frames are resized by one factor, or by (horizontal, vertical) ones."""
        return Camera(pinhole(self.focal * factors, (self.principal + 0.5) * factors - 0.5), self.distortion)


def _checked_size(size: tuple[int, int]) -> tuple[int, int]:
    with suppress(TypeError, ValueError, OverflowError):
        width, height = map(int, size)
        if min(width, height) > 0:
            return width, height
    raise InputError(f"a camera's size must be its (width, height) in pixels, not {' '.join(repr(size).split())}")


def pinhole(focal: ArrayLike, principal: ArrayLike) -> Array:
    """The 3x3 matrix for a focal length and a principal point, each one number or (x, y), in pixels."""
    matrix = np.eye(3)
    matrix[[0, 1], [0, 1]], matrix[:2, 2] = focal, principal
    return matrix
