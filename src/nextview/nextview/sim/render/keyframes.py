"""A mesh as keyframes: its unlit colours and its depth, from all round."""

import cv2
import numpy as np

from nextview.geometry import Array
from nextview.geometry.camera import Camera, pinhole
from nextview.geometry.rigid import inverse, look_at, sphere_points, transform
from nextview.model.keyframe import Keyframe
from nextview.sim.render.raster import Raster
from nextview.sim.render.solid import Solid

COUNT, SIDE = 320, 208
DISTANCE = 7.0
"""From the camera to the mesh's centre, in radii."""


def keyframes_of(solid: Solid) -> list[Keyframe]:
    centre = (solid.vertices.min(0) + solid.vertices.max(0)) / 2
    radius = np.linalg.norm(solid.vertices - centre, axis=1).max()
    camera = Camera(pinhole(0.47 * SIDE * DISTANCE, (SIDE - 1) / 2))
    poses = look_at(centre + DISTANCE * radius * sphere_points(COUNT), centre)
    shots = ((*albedo_and_depth(solid, inverse(pose), camera, (SIDE, SIDE)), pose) for pose in poses)
    return [Keyframe.pack(image, depth, camera.matrix, pose) for image, depth, pose in shots if depth.any()]


def albedo_and_depth(solid: Solid, pose: Array, camera: Camera, size: tuple[int, int]) -> tuple[Array, Array]:
    """A BGR uint8 picture of (width, height) pixels, and the depth, 0 off the mesh. `pose` leads to the optical frame.

    The colours run on a little past the outline, so that compression and blur mix no background into the object.
    """
    points = transform(pose, solid.vertices)
    x, y = camera.pixels(points).T
    raster = Raster(solid, x, y, 1 / points[:, 2], size)
    colours, depth = np.zeros((*size[::-1], 3), np.float32), np.zeros(size[::-1], np.float32)
    colours.reshape(-1, 3)[raster.pixels], depth.flat[raster.pixels] = raster.colours().T, raster.depths()
    mask = depth > 0
    weight = cv2.blur(mask.astype(np.float32), (9, 9)) + 1e-6
    image = cv2.convertScaleAbs(cv2.divide(cv2.blur(colours, (9, 9)), cv2.merge([weight] * 3)))
    return cv2.copyTo(cv2.convertScaleAbs(colours), mask.view("u1"), image), depth
