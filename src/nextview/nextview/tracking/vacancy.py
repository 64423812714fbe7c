"""Telling a thing that has gone from one that is hidden: whether a frame sees through its place."""

from collections.abc import Sequence

import numpy as np
from scipy.special import expit

from nextview.features.colour import log_chroma
from nextview.geometry import Array
from nextview.geometry.rigid import transform
from nextview.model.library import Library
from nextview.perception.frame import Frame
from nextview.perception.light import agreement
from nextview.perception.terms import Comparison

SHADOW = 0.6
"""How much darker, in log brightness, the object's own shadow may have made the floor."""
BLUR = 0.015
"""Metres of floor over which colours are averaged, since neither its height nor the cameras' poses are exact."""


def vacancy(
    library: Library,
    frames: Sequence[Frame],
    objects: Array,
    poses: Array,
    comparisons: Sequence[Comparison],
    scores: Array,
) -> Array:
    """(frames, n): the probability that a frame shows what lies behind a pose, which another frame clearly shows.

    Measured depth says so directly. Without it, the floor behind is compared with that floor in the other frames.
    """
    shares = np.zeros(scores.shape)
    for number, index in zip(*np.nonzero((scores < -3) & (scores.max(0) > 2)), strict=True):
        frame, surface = frames[number], comparisons[number].surface
        pixels, depths = (part[..., index, surface.shown[index]][..., ::5] for part in surface.projection[:2])
        if surface.weights[index] @ surface.shown[index] < 0.5:
            continue
        if frame.depth is not None and (measured := frame.lookup(frame.depth, pixels)).any():
            shares[number, index] = np.mean((measured > 1.02 * depths)[measured > 0])
        elif frame.upright:
            others = [
                (other, each.outline.projection.pixels[:, index])
                for other, each in zip(frames, comparisons, strict=True)
                if other is not frame
            ]
            shares[number, index] = _floor_shows(
                frame, pixels, library.feet(objects[[index]], poses[[index]])[0], others
            )
    return expit((shares - 0.6) * 45)


def _floor_shows(frame: Frame, pixels: Array, floor: float, others: list[tuple[Frame, Array]]) -> float:
    """The share of the pixels at which the frame shows the floor as other frames do, outside the object's box there."""
    rays = frame.camera.rays(pixels.T) @ frame.pose[:3, :3].T
    points = frame.pose[:3, 3] + rays * ((floor - frame.pose[2, 3]) / np.minimum(rays[:, 2:], -1e-3))

    def values(source: Frame, points: Array) -> tuple[Array, Array]:
        local = transform(source.from_world, points)
        seen, step = (
            source.camera.pixels(local).T.astype(np.float32),
            BLUR * source.camera.focal[:1] / max(np.median(local[:, 2]), 0.01),
        )
        return log_chroma(source.sample(seen[:, None], step), 0)[:, 0], seen

    here, agreed = values(frame, points)[0], []
    for other, rim in others:
        there, seen = values(other, points)
        there[0] = np.minimum(there[0] + SHADOW, np.maximum(there[0], here[0]))
        behind = ((seen > rim.min(1, keepdims=True)) & (seen < rim.max(1, keepdims=True))).all(0)
        agreed.append(np.where(other.shows(seen) & ~behind, agreement(there, here, 0.5), -1))
        # Where the object hid that floor, a plain one looks much the same farther out.
        there, seen = values(other, points + 2 * (points - points.mean(0)))
        agreed.append(np.where(other.shows(seen) & behind, agreement(there, here, 2), -1))
    best = np.max(agreed, 0)
    return float((best > 0.5).sum() / max((best >= 0).sum(), 0.15 * len(best)))
