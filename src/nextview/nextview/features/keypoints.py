"""SIFT keypoints with RootSIFT descriptors."""

import cv2
import numpy as np

from nextview.geometry import Array


def keypoints(bgr: Array, most: int, mask: Array | None = None) -> tuple[Array, Array]:
    """The strongest keypoints' (x, y, size, angle) in pixels and radians, (n, 4), and uint8 descriptors (n, 128)."""
    found, descriptors = cv2.SIFT_create(most, contrastThreshold=0.02).detectAndCompute(bgr, mask)
    if not found:
        return np.empty((0, 4)), np.empty((0, 128), np.uint8)
    frames = np.array([(*point.pt, point.size, point.angle) for point in found]) * (1, 1, 1, np.pi / 180)
    frames[:, :2] -= 0.25  # OpenCV doubles the picture, and halves the coordinates about the wrong origin.
    roots = np.sqrt(descriptors / np.maximum(descriptors.sum(1, keepdims=True), 1))
    return frames, (512 * roots).clip(0, 255).astype(np.uint8)
