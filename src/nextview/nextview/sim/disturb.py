"""Taught views as they might look on another day: for calibration, and for training planners."""

import cv2
import numpy as np

from nextview.geometry import Array


class Disturbance:
    """One episode's conditions, from the taught ones (`strength` 0) to harsh ones (1).

    The light holds for the episode; aim, noise, clutter and anything in the way change with each picture.
    """

    def __init__(self, rng: np.random.Generator, strength: float = 0.5) -> None:
        self.rng, self.strength = rng, strength
        gains = np.exp(strength * (rng.normal(0, 0.2) + rng.normal(0, 0.05, 3)))
        levels = np.linspace(0, 1, 256)[:, None] ** np.exp(strength * rng.normal(0, 0.15))
        self.response = (255 * levels * gains).astype(np.float32)[:, None]
        self.cluttered = rng.random() < strength

    def apply(self, image: Array, mask: Array) -> Array:
        rng, strength, (height, width) = self.rng, self.strength, mask.shape
        warp = cv2.getRotationMatrix2D(
            (width / 2, height / 2), rng.normal(0, 2.5 * strength), np.exp(rng.normal(0, 0.06 * strength))
        )
        warp[:, 2] += rng.normal(0, 0.005 + 0.03 * strength, 2) * min(height, width)
        image = cv2.warpAffine(image, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)
        if self.cluttered:
            alpha = cv2.warpAffine(mask, warp, (width, height)).astype(np.float32) / 255
            image = cv2.blendLinear(image, clutter(rng, height, width), alpha, 1 - alpha)
        if rng.random() < 0.12 * strength:
            size = (rng.uniform(0.15, 0.4, 2) * (height, width)).astype(int)
            top, left = rng.integers((height, width) - size)
            image[top : top + size[0], left : left + size[1]] = clutter(rng, *size)
        shading = np.exp(rng.normal(0, 0.08 * strength, (3, 3, 1))).repeat(3, 2).astype(np.float32)
        lit = cv2.LUT(image, self.response) * cv2.resize(shading, (width, height))
        lit += (1 + 6 * strength) * rng.standard_normal(lit.shape, np.float32)
        return lit.clip(0, 255).astype(np.uint8)


def clutter(rng: np.random.Generator, height: int, width: int) -> Array:
    """A backdrop of overlapping rectangles of all sizes, whose edges are as frequent as in a photograph."""
    backdrop = np.full((height, width, 3), rng.integers(30, 220), np.uint8)
    count = int(rng.integers(5, 80))
    sizes = np.sort(rng.random(count) ** 2)[::-1, None] * rng.uniform(0.1, 0.8, (count, 2)) + 0.01
    centres = rng.random((count, 2))
    corners = (np.hstack([centres - sizes, centres + sizes]) * ([width, height] * 2)).astype(int).tolist()
    colours = (rng.uniform(20, 230, (count, 1)) * rng.uniform(0.7, 1.1, (count, 3))).tolist()
    for (left, top, right, bottom), colour in zip(corners, colours, strict=True):
        cv2.rectangle(backdrop, (left, top), (right, bottom), colour, cv2.FILLED)
    tilt = cv2.getRotationMatrix2D((width / 2, height / 2), rng.normal(0, 15), 1)
    return cv2.warpAffine(backdrop, tilt, (width, height), borderMode=cv2.BORDER_REFLECT)


def turned(image: Array, mask: Array, azimuth: float, elevation: float) -> tuple[Array, Array]:
    """A guess at the picture and mask from a viewpoint this many radians away, taking the object to be rounded."""
    depth = cv2.distanceTransform((np.pad(mask, 1) > 127).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    radius = max(float(depth.max()), 1.0)
    depth = cv2.GaussianBlur(np.sqrt(depth * (2 * radius - depth)), (0, 0), 4)
    rows, columns = np.indices(mask.shape, np.float32)
    maps = (columns + np.float32(np.sin(azimuth)) * depth, rows - np.float32(np.sin(elevation)) * depth)
    return (
        cv2.remap(image, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE),
        cv2.remap(mask, *maps, cv2.INTER_LINEAR),
    )
