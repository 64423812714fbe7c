"""A rough shape from posed masks: their visual hull, as a depth image for each of them.

The hull is a grid of signed distances, positive inside, so its surface lies between the grid's points. It fills every
hollow that no outline shows. Lengths are in the units of the poses.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
from scipy.ndimage import map_coordinates

from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import farthest_points, inverse, transform, unit

CELLS, RAYS = 40, 32
"""Points along the side of the grid, and along a ray; and rays across the longer side of a mask."""
MOST_VIEWS = 48
"""More masks than these, evenly spread, carve little more."""
FLAWED = 0.08
"""The share of the masks that may lack a part of the object without its being carved away."""


class Silhouette(NamedTuple):
    mask: Array
    """(h, w), non-zero on the object, and not empty. The object may run out of the picture."""
    camera: Camera
    """With no distortion."""
    pose: Array
    """4x4, from the optical frame to the object's."""


class Hull(NamedTuple):
    centre: Array
    """(3,): the middle of the grid, in the object's frame."""
    radius: float
    """Half of the grid's side."""
    distances: Array
    """float32 (CELLS, CELLS, CELLS) along x, y and z: about how far inside the surface each point is."""


def carve(silhouettes: Sequence[Silhouette]) -> list[Array]:
    """For each silhouette, float32 (h, w): the depth along its optical axis, over 0 exactly where its mask is set."""
    hull = visual_hull(silhouettes)
    return [depth_of(hull, each) for each in silhouettes]


def visual_hull(silhouettes: Sequence[Silhouette]) -> Hull:
    """The cameras must look from at least two directions, or else at the origin of the object's frame."""
    axes = np.array([each.pose[:3, 2] for each in silhouettes])
    chosen = [silhouettes[number] for number in np.unique(farthest_points(axes, min(len(axes), MOST_VIEWS)))]
    centre, radius = _bounding_ball(chosen)
    ticks = np.linspace(-radius, radius, CELLS, dtype=np.float32)
    offsets = np.stack(np.meshgrid(ticks, ticks, ticks, indexing="ij"), -1).reshape(CELLS, -1, 3)
    inside = np.array([_inside_cone(each, offsets + centre.astype(np.float32)) for each in chosen])
    rank = int(FLAWED * len(chosen))
    distances = np.minimum(np.partition(inside, rank, 0)[rank], radius - np.linalg.norm(offsets, axis=2))
    return Hull(centre, radius, distances.reshape(CELLS, CELLS, CELLS).astype(np.float32))


def depth_of(hull: Hull, silhouette: Silhouette) -> Array:
    """One depth image of `carve`. A ray of the mask that misses the hull stops where it comes nearest."""
    mask, camera, pose = silhouette
    left, top, width, height = cv2.boundingRect((mask > 0).view("u1"))
    counts = np.ceil(np.array([width, height]) * RAYS / max(width, height)).astype(int)
    x, y = ((np.arange(n) + 0.5) * side / n - 0.5 for n, side in zip(counts, (width, height), strict=True))
    rays = camera.rays(np.stack(np.meshgrid(left + x, top + y), -1)) @ pose[:3, :3].T
    middle = float((hull.centre - pose[:3, 3]) @ pose[:3, 2])
    depths, step = np.linspace(max(middle - hull.radius, 0.05 * middle), middle + hull.radius, CELLS, retstep=True)
    places = (rays[:, :, None] * depths[:, None] + (pose[:3, 3] - hull.centre + hull.radius)) / (2 * hull.radius)
    inside = map_coordinates(hull.distances, np.moveaxis(places, -1, 0) * (CELLS - 1), order=1, mode="nearest")
    inside -= np.minimum(inside.max(2, keepdims=True) - 0.25 * step, 0)
    first = np.maximum((inside > 0).argmax(2, keepdims=True), 1)
    before, after = (np.take_along_axis(inside, first + k, 2) for k in (-1, 0))
    front = depths[first] - step * (after / np.maximum(after - before, 1e-6 * step)).clip(0, 1)
    depth = np.zeros(mask.shape, np.float32)
    depth[top : top + height, left : left + width] = cv2.resize(front.astype(np.float32), (width, height))
    return depth * (mask > 0)


def _bounding_ball(silhouettes: Sequence[Silhouette]) -> tuple[Array, float]:
    """The point (3,) nearest to the rays through the masks' middles, and a radius about it that holds the object."""
    eyes, rims = np.array([each.pose[:3, 3] for each in silhouettes]), []
    for mask, camera, pose in silhouettes:
        corners = cv2.convexHull(cv2.findNonZero((mask > 0).view("u1"))).reshape(-1, 2)
        rims.append(unit(camera.rays(np.r_[corners - 0.5, corners + 0.5]) @ pose[:3, :3].T))
    middles = unit(np.array([rim.min(0) + rim.max(0) for rim in rims]))
    across = np.eye(3) - middles[:, :, None] * middles[:, None]
    centre = np.linalg.solve(across.sum(0) + 1e-3 * np.eye(3), (across @ eyes[..., None]).sum(0))[:, 0]
    reaches = [np.linalg.norm(np.cross(centre - eye, rim), axis=1).max() for eye, rim in zip(eyes, rims, strict=True)]
    return centre, 1.15 * float(np.quantile(reaches, 1 - FLAWED, method="higher"))


def _inside_cone(silhouette: Silhouette, points: Array) -> Array:
    """float32 (a, b): how far points (a, b, 3) are inside the cone of a mask, across the line of sight."""
    mask, camera, pose = silhouette
    inside, outside = (
        cv2.distanceTransform(part.view("u1"), cv2.DIST_L2, 5).clip(0.5, max(mask.shape))
        for part in (mask > 0, mask == 0)
    )
    local = transform(inverse(pose).astype(np.float32), points)
    pixels = camera.pixels(local).astype(np.float32)
    distances = cv2.remap(inside - outside, pixels, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    return distances * np.abs(local[..., 2]) / np.float32(camera.focal.mean())
