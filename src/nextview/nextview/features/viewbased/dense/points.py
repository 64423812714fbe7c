"""A taught view as a fixed number of points, so that a small or thin object is matched as closely as a large one."""

import cv2
import numpy as np

from nextview.features.base import Arrays
from nextview.features.viewbased.dense.maps import EDGES, orientation_bins, pack, shrink
from nextview.geometry import Array

PARTS, PART_POINTS = 16, 16
POINTS = PARTS * PART_POINTS
OUTLINE, INSIDE = slice(0, 64), slice(64, POINTS)


def choose_points(maps: Array, mask: Array, blind: Array | None = None) -> Arrays:
    """Points on the outline and evenly over the inside, outside any `blind` region, with their values.

    The outline's edges come from the mask, so that they hold against any background. `order` lists the points by
    compact part.
    """
    cover = shrink(mask).astype(np.float32) / 255
    solid = (cover >= cover.max() / 2).view(np.uint8)
    depth = cv2.distanceTransform(solid, cv2.DIST_L2, 3)
    inside = np.argwhere(depth >= min(2.5, np.median(depth[solid > 0])))[:, ::-1]
    outline = np.concatenate(cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
    if blind is not None:
        inside, outline = (p[seen] if (seen := ~blind[p[:, 1], p[:, 0]]).any() else p for p in (inside, outline))
    points = np.concatenate([evenly(outline, OUTLINE.stop), evenly(inside, POINTS - OUTLINE.stop)])

    values = maps[:, points[:, 1], points[:, 0]]
    smooth = cv2.GaussianBlur(cover, (5, 5), 0.8)
    across, down = cv2.Sobel(smooth, -1, 1, 0), cv2.Sobel(smooth, -1, 0, 1)
    edges = pack(orientation_bins(across**2 - down**2, 2 * across * down, 0.4 / np.sqrt(across**2 + down**2 + 1e-6)))
    values[EDGES, OUTLINE] = edges[:, points[OUTLINE, 1], points[OUTLINE, 0]]

    order = np.arange(POINTS)[None]
    while len(order) < PARTS:  # Halve each part across its longer side.
        axis = points[order].std(1).argmax(1)
        order = np.take_along_axis(order, points[order, axis[:, None]].argsort(1, kind="stable"), 1)
        order = order.reshape(2 * len(order), -1)
    return {"points": points.astype(np.uint8), "values": values, "order": order.ravel().astype(np.uint8)}


def evenly(pixels: Array, count: int) -> Array:
    """`count` of the pixels, at even steps with a jitter that keeps them from lining up."""
    steps = np.arange(count)
    return pixels[((steps + steps * 0.618034 % 1) * len(pixels) / count).astype(int)]
