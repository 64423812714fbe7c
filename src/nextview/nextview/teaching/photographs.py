"""From photographs that are labelled only with angles to keyframes. They show no size, so the object is given one."""

from collections.abc import Sequence

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.features.inputs import bounds
from nextview.geometry import Array, direction
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import farthest_points, rigid
from nextview.model.gallery import TaughtView
from nextview.model.keyframe import Keyframe
from nextview.teaching.carving import Silhouette, carve
from nextview.teaching.tangency import fit_cameras
from nextview.threads import one_thread

NOMINAL_RADIUS = 0.1
"""The metres that stand for the unknown radius of the object."""
MOST_KEYFRAMES, MARGIN = 180, 8
"""Views that are used, evenly spread; and the pixels that each keeps round its object."""


@one_thread
def keyframes_from_views(views: Sequence[TaughtView]) -> list[Keyframe]:
    """Of one object. Its frame has z up, x towards azimuth 0, and the origin near its middle."""
    views = sorted(views, key=lambda view: (view.elevation, view.azimuth, view.image))
    angles = np.array([(view.azimuth, view.elevation) for view in views])
    chosen = np.arange(len(views))
    if len(views) > MOST_KEYFRAMES:
        chosen = np.unique(farthest_points(direction(*angles.T), MOST_KEYFRAMES))
    images, masks, to_pixels = zip(*(_cut_out(views[number]) for number in chosen), strict=True)
    outlines = [(_corners(mask) - each[:2, 2]) / each[0, 0] for mask, each in zip(masks, to_pixels, strict=True)]
    matrices, poses = fit_cameras(outlines, *angles[chosen].T)
    matrices, poses = np.array(to_pixels) @ matrices, rigid(poses[:, :3, :3], NOMINAL_RADIUS * poses[:, :3, 3])
    depths = carve(list(map(Silhouette, masks, map(Camera, matrices), poses)))
    return list(map(Keyframe.pack, images, depths, matrices, poses))


def _cut_out(view: TaughtView) -> tuple[Array, Array, Array]:
    """The BGR image and the mask round the object, and the 3x3 matrix to their pixels from the frame's own units."""
    image = cv2.imdecode(np.frombuffer(view.image, np.uint8), cv2.IMREAD_COLOR)
    cover = cv2.imdecode(np.frombuffer(view.mask, np.uint8), cv2.IMREAD_GRAYSCALE)
    if image is None or cover is None or cover.shape != image.shape[:2] or not cover.any():
        raise InputError(f"a taught view of {view.name!r} is damaged")
    whole, mask = (cover > cover.max() / 2).view("u1"), np.zeros_like(cover)
    x, y, width, height = bounds(whole)
    mask[y : y + height, x : x + width] = whole[y : y + height, x : x + width]
    left, top, scale = max(x - MARGIN, 0), max(y - MARGIN, 0), cover.shape[1] / (view.area[2] - view.area[0])
    part = np.s_[top : y + height + MARGIN, left : x + width + MARGIN]
    matrix = np.array([[scale, 0, -scale * view.area[0] - left], [0, scale, -scale * view.area[1] - top], [0, 0, 1]])
    return image[part].copy(), mask[part].copy(), matrix


def _corners(mask: Array) -> Array:
    """(m, 2): the corners of the pixels on the mask's convex hull."""
    hull = cv2.convexHull(cv2.findNonZero(mask)).reshape(-1, 1, 2)
    return (hull + np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, -0.5), (0.5, 0.5)])).reshape(-1, 2)
