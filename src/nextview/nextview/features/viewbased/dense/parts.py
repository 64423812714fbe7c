"""The fine alignment: a taught view's points, in parts that may each slide a little over the picture."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nextview.features.viewbased.dense.illumination import Light
from nextview.features.viewbased.dense.maps import CENTRE, COLOUR, EDGES, SIZE
from nextview.features.viewbased.dense.points import INSIDE, OUTLINE, PART_POINTS, PARTS, POINTS
from nextview.geometry import Array

_COLOUR_WEIGHTS = np.array([0.8, 1.5, 1.5], np.float32)[:, None, None]
_STIFFNESS = np.diag(np.array([150, 150, 0.05], np.float32))
"""How hard the affine warp resists stretching, and shifting."""


class Slides:
    """A square of shifts, as `shifts` (x, y) and as `steps` along a flattened map, each with a small cost."""

    def __init__(self, reach: int, step: int, cost: float) -> None:
        shifts = np.mgrid[-reach : reach + 1 : step, -reach : reach + 1 : step].reshape(2, -1).T
        self.shifts, self.steps = shifts.astype(np.float32), shifts @ [1, SIZE]
        self.costs = cost * np.square(self.shifts).sum(1)


_ROUNDS = (Slides(4, 2, 0.008), Slides(1, 1, 0.008))


@dataclass(frozen=True)
class Canvas:
    """A picture's maps, flattened so that reading them at many points is one `take`."""

    planes: Array
    search: Array
    """For each pixel: edges, weighted colour and its square. A squared difference is then one dot product."""

    @classmethod
    def of(cls, maps: Array) -> Self:
        colour = maps[COLOUR] * _COLOUR_WEIGHTS
        search = cv2.merge([*maps[EDGES], *colour, np.square(colour).sum(0)])
        return cls(maps.reshape(len(maps), -1), search.reshape(-1, 8))

    def read(self, index: Array, channels: slice = slice(None)) -> Array:
        return self.planes[channels].take(index, axis=1, mode="clip")


def homogeneous(points: Array) -> Array:
    """Map pixels (..., 2) as (x, y, 1), measured from the centre."""
    result = np.ones((*points.shape[:-1], 3), np.float32)
    result[..., :2] = points
    return result - np.array([CENTRE, CENTRE, 0], np.float32)


def locate(points: Array, warps: Array) -> Array:
    """Where on a Canvas each view's homogeneous points (views, n, 3) fall under its warp (views, 3, 2)."""
    pixels = (points @ warps + (CENTRE + 0.5)).clip(0, SIZE - 1).astype(np.intp)
    return pixels[..., 1] * SIZE + pixels[..., 0]


@dataclass(frozen=True)
class Alignment:
    """Taught views laid on a picture: an affine warp for each, and where its points fall before and after sliding."""

    warps: Array
    warped: Array
    slid: Array


def align(canvas: Canvas, points: Array, values: Array, order: Array, placements: Array) -> Alignment:
    """From coarse placements, let the parts slide, fit an affine warp to them, and let them slide again.

    `values` is (channels, views, POINTS).
    """
    count, points = len(points), homogeneous(points)
    warps = np.zeros((count, 3, 2), np.float32)
    warps[:, 0, 0], warps[:, 1, 1], warps[:, 2] = placements[:, 0], placements[:, 0], placements[:, 1:]
    warped = locate(points, warps)
    light = Light.between(values[COLOUR, :, INSIDE][..., ::3], canvas.read(warped[:, INSIDE][:, ::3], COLOUR))

    weights = np.full((8, count, POINTS), -0.5, np.float32)
    weights[:4], weights[4:7] = values[EDGES], light.on(values[COLOUR]) * _COLOUR_WEIGHTS
    weights[4:, :, OUTLINE] = 0
    by_part = (order + POINTS * np.arange(count)[:, None]).reshape(count, PARTS, PART_POINTS)
    weights = cv2.merge(list(weights)).reshape(-1, 8).take(by_part, 0).reshape(count, PARTS, -1, 1)
    centres = np.full(PART_POINTS, 1 / PART_POINTS, np.float32) @ points.reshape(-1, 3).take(by_part, 0)

    slid = np.empty_like(warped)
    for slides in _ROUNDS:
        starts = warped.take(by_part)
        found = canvas.search.take(starts[:, :, None] + slides.steps[:, None], axis=0, mode="clip")
        scores = (found.reshape(count, PARTS, len(slides.steps), -1) @ weights)[..., 0] - slides.costs
        best = scores.argmax(2)
        normal = (np.minimum(scores.max(2) - scores.mean(2), 1.5)[..., None] * centres).transpose(0, 2, 1)
        warps = warps + np.linalg.solve(normal @ centres + _STIFFNESS, normal @ slides.shifts[best])
        warped = locate(points, warps)
    slid.put(by_part, starts + slides.steps[best][..., None])
    return Alignment(warps, warped, slid)
