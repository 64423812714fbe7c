"""An object's visual words: typical DINOv2 tokens of its keyframes, under any roll, light and background."""

from collections.abc import Sequence

import cv2
import numpy as np

from nextview.features.colour import blur
from nextview.features.dinov2 import PATCH, dense_tokens
from nextview.features.subspace import cluster_shares
from nextview.geometry import Array
from nextview.geometry.rigid import unit
from nextview.model.keyframe import Keyframe
from nextview.teaching.samples import Maps

PICTURES, WORDS, GRID, BATCH = 160, 256, 9, 16
SIDE = GRID * PATCH


def visual_words(keyframes: Sequence[Keyframe], rng: np.random.Generator) -> Array:
    """float16 (at most WORDS, token length)."""
    found = []
    for numbers in np.linspace(0, len(keyframes), PICTURES, endpoint=False).astype(int).reshape(-1, BATCH):
        images, covers = map(np.array, zip(*(_staged(Maps(keyframes[n]), rng) for n in numbers), strict=True))
        found.append(dense_tokens(images)[covers >= 0.5 * covers.max((1, 2), keepdims=True)])
    tokens = np.concatenate(found)
    return (cluster_shares(unit(tokens - tokens.mean(0)), WORDS) @ tokens).astype(np.float16)


def _staged(maps: Maps, rng: np.random.Generator) -> tuple[Array, Array]:
    """A BGR uint8 picture of the object as a camera might see it, and the share of each patch that it covers."""
    lamp, diffuse = unit(rng.normal((0, 0, -1), 0.7)), rng.uniform(0.2, 0.7)
    shading = 1 - diffuse + 1.3 * diffuse * (maps.normals @ lamp).clip(0)
    gloss = rng.uniform(-80, 80) * (maps.normals @ unit(lamp - (0, 0, 1))).clip(0) ** 30
    gains = np.exp(rng.normal(-0.1, 0.2) + rng.normal(0, 0.05, 3))
    lit = maps.image * gains * shading[..., None] + gloss.clip(0)[..., None]

    centre, radius = cv2.minEnclosingCircle(cv2.findNonZero(maps.mask))
    fill = rng.uniform(0.5, 1.05)
    zoom = SIDE * fill / (2 * radius)
    warp = cv2.getRotationMatrix2D(centre, rng.uniform(0, 360), zoom)
    warp[:, 2] += SIDE / 2 - np.array(centre) + rng.uniform(-0.5, 0.5, 2) * SIDE * (1.05 - fill)
    layer = np.dstack([lit * maps.cover[..., None], maps.cover]).astype(np.float32)
    layer = cv2.warpAffine(blur(layer, 0.3 / zoom), warp, (SIDE, SIDE))
    image = blur(_backdrop(rng) * (1 - layer[..., 3:]) + layer[..., :3], rng.uniform(0.3, 0.9))
    image += blur(rng.normal(0, rng.uniform(0, 6), image.shape), 0.8)
    return image.clip(0, 255).astype(np.uint8), cv2.resize(layer[..., 3], (GRID, GRID), interpolation=cv2.INTER_AREA)


def _backdrop(rng: np.random.Generator) -> Array:
    """Unevenly lit, and half the time strewn with rectangles."""

    def colour() -> list[float]:
        return (rng.uniform(20, 220) * np.exp(rng.normal(0, 0.12, 3))).tolist()

    image = np.full((SIDE, SIDE, 3), colour(), np.float32)
    for length in SIDE * rng.uniform(0.1, 0.6, rng.integers(2) * rng.integers(25)):
        box = rng.uniform(0, SIDE, 2).tolist(), (length, length * rng.uniform(0.1, 1)), rng.uniform(0, 180)
        cv2.fillConvexPoly(image, cv2.boxPoints(box).astype(np.int32), colour())
    return (
        image * np.exp(cv2.resize(rng.normal(0, 0.2, (4, 4)), (SIDE, SIDE), interpolation=cv2.INTER_CUBIC))[..., None]
    )
