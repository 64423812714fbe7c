"""The fine match: a taught view is a set of points, in parts that may each slide a little over the picture."""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from nextview.features.base import Arrays
from nextview.features.dense.maps import CENTRE, CHANNELS, COLOUR, EDGES, SIZE, orientation_bins, shrink
from nextview.geometry import Array

PARTS, PART_POINTS, OUTLINE_POINTS = 16, 16, 64
POINTS = PARTS * PART_POINTS
PAD = 6
"""The furthest that anything may slide, in map pixels."""
_WIDTH = SIZE + 2 * PAD
_COLOUR_WEIGHTS = np.array([0.8, 1.5, 1.5], np.float32)


def choose_points(maps: Array, mask: Array, blind: Array | None = None) -> Arrays:
    """Points on the outline and evenly over the inside, with their values.

    The outline's edges come from the mask, so that they hold against any background.
    """
    mask = shrink(mask).astype(np.float32) / 255
    solid = (mask >= mask.max() / 2).view(np.uint8)
    depth = cv2.distanceTransform(np.pad(solid, 1, mode="edge"), cv2.DIST_L2, 3)[1:-1, 1:-1]
    inner = np.argwhere(depth >= min(2.5, np.median(depth[solid > 0])))[:, ::-1]
    outline = np.concatenate(cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
    if blind is not None:
        inner, outline = (p[seen] if (seen := ~blind[p[:, 1], p[:, 0]]).any() else p for p in (inner, outline))
    along = (np.arange(POINTS - OUTLINE_POINTS) * 0.618034) % 1 + np.arange(POINTS - OUTLINE_POINTS)
    inner = inner[(along * len(inner) / len(along)).astype(int)]
    points = np.concatenate([outline[np.arange(OUTLINE_POINTS) * len(outline) // OUTLINE_POINTS], inner])

    values = maps[points[:, 1], points[:, 0]]
    smooth = cv2.GaussianBlur(mask, (5, 5), 0.8)
    across, down = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    bins = orientation_bins(across**2 - down**2, 2 * across * down, 0.4 / np.sqrt(across**2 + down**2 + 1e-6))
    values[:OUTLINE_POINTS, EDGES] = np.clip(
        100 * bins[points[:OUTLINE_POINTS, 1], points[:OUTLINE_POINTS, 0]], -127, 127
    )

    order = np.arange(POINTS)[None]
    while len(order) < PARTS:  # Halve each part across its longer side.
        axis = points[order].std(1).argmax(1)
        order = np.take_along_axis(order, points[order, axis[:, None]].argsort(1, kind="stable"), 1)
        order = order.reshape(2 * len(order), -1)
    order = order.ravel()
    return {"points": points[order].astype(np.uint8), "values": values[order], "inner": order >= OUTLINE_POINTS}


def offsets(reach: int, step: int) -> tuple[Array, Array]:
    """A square of slides, as (x, y) and as steps along a flattened Canvas."""
    slides = np.mgrid[-reach : reach + 1 : step, -reach : reach + 1 : step].reshape(2, -1).T
    return slides.astype(np.float32), slides @ [1, _WIDTH]


@dataclass(frozen=True)
class Canvas:
    """A picture's maps, padded and flattened so that reading them at many points is one `take`."""

    values: Array
    search: Array
    """Edges, weighted colour and its square: minus a squared difference is then one dot product."""
    colours: Array
    """One plane a channel."""

    @classmethod
    def of(cls, maps: Array) -> Self:
        values = cv2.copyMakeBorder(maps, *[PAD] * 4, cv2.BORDER_REPLICATE).reshape(-1, CHANNELS)
        search = values @ (
            np.eye(CHANNELS, 8, dtype=np.float32) * np.array([1] * 4 + [*_COLOUR_WEIGHTS, 0], np.float32)
        )
        search[:, 7] = np.square(search) @ np.array([0] * 4 + [1] * 3 + [0], np.float32)
        return cls(values, search, np.ascontiguousarray(values[:, COLOUR].T))

    @staticmethod
    def index(points: Array, warps: Array) -> Array:
        """Where each view's points (views, n, 3; see `homogeneous`) fall under its warp (views, 3, 2)."""
        pixels = np.clip(points @ warps + (CENTRE + 0.5), 0, SIZE - 1).astype(np.intp)
        return pixels[..., 1] * _WIDTH + pixels[..., 0] + PAD * (_WIDTH + 1)

    def read(self, index: Array) -> Array:
        return self.values.take(index, axis=0)


def homogeneous(points: Array) -> Array:
    """Map pixels (..., 2) as (x, y, 1), measured from the centre."""
    result = np.ones((*points.shape[:-1], 3), np.float32)
    result[..., :2] = points - np.float32(CENTRE)
    return result


@dataclass(frozen=True)
class Alignment:
    """Taught views laid on a picture: an affine warp for each, and where its points fall before and after sliding."""

    warps: Array
    warped: Array
    slid: Array
    light: Array
    """The picture's colour less the view's."""


def align(canvas: Canvas, points: Array, values: Array, inner: Array, placements: Array) -> Alignment:
    """From coarse placements, let the parts slide, fit an affine warp to them, and let them slide again."""
    count, points = len(points), homogeneous(points)
    warps = np.zeros((count, 3, 2), np.float32)
    warps[:, 0, 0], warps[:, 1, 1], warps[:, 2] = placements[:, 0], placements[:, 0], placements[:, 1:]
    start = canvas.index(points, warps)
    light = light_offset(canvas.read(start)[..., COLOUR] - values[..., COLOUR], inner)

    weights = np.empty((count, POINTS, 8), np.float32)
    weights[..., :4] = values[..., EDGES]
    weights[..., 4:7] = (values[..., COLOUR] + light[:, None]) * _COLOUR_WEIGHTS
    weights[..., 7] = -0.5
    weights[..., 4:] *= inner[..., None]
    weights = weights.reshape(count, PARTS, -1, 1)

    centres = points.reshape(count, PARTS, PART_POINTS, 3).mean(2)
    stiffness = np.diag(np.array([150, 150, 0.05], np.float32))
    warped = start
    for search in (_FAR, _NEAR):
        scores = _slide(canvas, warped, weights, search)
        best = scores.argmax(2)
        certainty = np.minimum(scores.max(2) - scores.mean(2), 1.5)[..., None] * centres
        normal = certainty.transpose(0, 2, 1)
        slid = warped + search[1][best].repeat(PART_POINTS, 1)
        warps = warps + np.linalg.solve(normal @ centres + stiffness, normal @ search[0][best])
        warped = canvas.index(points, warps)
    return Alignment(warps, warped, slid, light)


def light_offset(differences: Array, inner: Array) -> Array:
    """The mean colour difference (views, 3) over the inner points, with little weight on those that disagree."""
    weights = inner[:, None].astype(np.float32)
    offset = np.zeros((len(inner), 1, 3), np.float32)
    for _ in range(2):
        trust = weights / (0.04 + (np.square(differences - offset) @ np.ones(3, np.float32)))[:, None]
        offset = trust @ differences / trust.sum(2, keepdims=True)
    return offset[:, 0]


_FAR, _NEAR = offsets(4, 2), offsets(1, 1)


def _slide(canvas: Canvas, index: Array, weights: Array, search: tuple[Array, Array]) -> Array:
    """The score (views, parts, slides) of each part at each slide, less a small cost for sliding."""
    slides, steps = search
    found = canvas.search.take(index.reshape(-1, PARTS, 1, PART_POINTS) + steps[:, None], axis=0)
    scores = (found.reshape(len(index), PARTS, len(steps), -1) @ weights)[..., 0]
    return scores - 0.008 * np.square(slides).sum(1)
