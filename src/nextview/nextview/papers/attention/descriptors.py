"""Local descriptors of a BGR image, and the eigenspace in which they are compared."""

from collections.abc import Sequence
from typing import NamedTuple, Self

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextview.features.subspace import principal_axes
from nextview.geometry import Array

PATCH, PATCH_STEP, LEAST_CONTRAST = 9, 4, 4 / 255
MOST_KEYPOINTS = 1500
GRID_STEP, GRID_SCALE = 6, 4
DARK = 12
"""Grey levels added before taking logarithms, so that noise in the dark has no colour."""
MOST_SAMPLES = 20_000


class Descriptors(NamedTuple):
    """`vectors` (n, length) describe the image round `points` (n, 2: x and y in pixels). `shape` is the image's."""

    points: Array
    vectors: Array
    shape: tuple[int, ...]


def patches(image: Array) -> Descriptors:
    """The 9x9 grey patches on a grid, but for flat ones."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY) / np.float32(255)
    windows = sliding_window_view(grey, (PATCH, PATCH))[::PATCH_STEP, ::PATCH_STEP]
    rows, columns = np.nonzero(windows.std((2, 3)) > LEAST_CONTRAST)
    points = np.column_stack([columns, rows]) * PATCH_STEP + PATCH // 2
    return Descriptors(points, windows[rows, columns].reshape(-1, PATCH**2), grey.shape)


def keypoint_sift(image: Array) -> Descriptors:
    """SIFT at the strongest and largest extrema of the difference of Gaussians."""
    detector = cv2.SIFT_create(contrastThreshold=0.01, edgeThreshold=15)
    found = {(point.pt, point.size): point for point in detector.detect(image)}
    return _sift(image, sorted(found.values(), key=lambda point: -point.response * point.size)[:MOST_KEYPOINTS])


def grid_sift(image: Array, mask: Array | None = None) -> Descriptors:
    """SIFT on a grid, since smooth objects have too few extrema for `keypoint_sift`.

    With a mask, only at points whose cell it covers at least half as well as any, so that a thin object has some.
    """
    rows, columns = np.mgrid[tuple(slice(GRID_STEP // 2 + 1, side, GRID_STEP) for side in image.shape[:2])]
    cover = np.ones(rows.shape) if mask is None else cv2.blur(mask, (GRID_STEP, GRID_STEP))[rows, columns]
    grid = np.stack([columns, rows], -1)[cover >= cover.max() / 2]
    return _sift(image, [cv2.KeyPoint(x, y, GRID_SCALE) for x, y in grid.tolist()])


def _sift(image: Array, keypoints: Sequence[cv2.KeyPoint]) -> Descriptors:
    """Upright, as the objects are, and square-rooted, so that Euclidean distance is Hellinger distance."""
    for keypoint in keypoints:
        keypoint.angle = 0
    counts = cv2.SIFT_create().compute(image, keypoints)[1] if keypoints else np.empty((0, 128), np.float32)
    points = np.reshape([keypoint.pt for keypoint in keypoints], (-1, 2)).astype(int)
    return Descriptors(points, np.sqrt(counts / np.maximum(counts.sum(1, keepdims=True), 1)), image.shape[:2])


class Projection(NamedTuple):
    """An eigenspace of descriptors: g = basis (f - mean)."""

    mean: Array
    basis: Array

    @classmethod
    def fit(cls, images: Sequence[Descriptors], dimensions: int) -> Self:
        step = 1 + sum(len(image.vectors) for image in images) // MOST_SAMPLES
        samples = np.concatenate([image.vectors[::step] for image in images])
        mean = samples.mean(0)
        return cls(mean, principal_axes(samples - mean, dimensions))

    def apply(self, image: Descriptors, *more: Array) -> Descriptors:
        """The eigencoefficients, followed by any `more` columns."""
        return image._replace(vectors=np.hstack([(image.vectors - self.mean) @ self.basis.T, *more], dtype=np.float32))


def places(image: Descriptors) -> Array:
    """Where each descriptor is: (n, 2) from the image's centre, in units of its longer side."""
    return (image.points - np.array(image.shape[::-1]) / 2) / max(image.shape)


def colours(image: Array, points: Array) -> Array:
    """The logarithms (n, 3) of blue, green and red round each point, less their mean, which removes brightness."""
    logs = cv2.blur(np.log(image + np.float32(DARK)), (GRID_STEP, GRID_STEP))[points[:, 1], points[:, 0]]
    return logs - logs.mean(1, keepdims=True)
