"""Meshes at their real size on a table, and a camera with shadows, blur and noise. Metres; the table's top is z = 0."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from nextview.geometry import TURN, Array, direction
from nextview.geometry.camera import Camera, pinhole
from nextview.geometry.rigid import inverse, look_at, rigid, rotation, towards, transform, unit
from nextview.sim.render.raster import Raster
from nextview.sim.render.solid import Solid

SIZE = (640, 480)
CAMERA = Camera(pinhole(580, (319.5, 239.5)))
SIDE = 2.4
"""Of the table, whose middle is the origin."""


@dataclass(frozen=True, eq=False)
class Table:
    things: Sequence[tuple[Solid, Array]]
    """Each with its pose, from its own frame to the world."""
    cloth: Array
    """A BGR picture that covers the table."""
    lamp: tuple[float, float, float] = (0.3, -0.4, 1.0)
    gain: tuple[float, float, float] = (1.0, 1.0, 1.0)
    gamma: float = 1.0
    blur: float = 0.6
    noise: float = 2.0

    def photograph(
        self, pose: Array, rng: np.random.Generator, camera: Camera = CAMERA, size: tuple[int, int] = SIZE
    ) -> tuple[Array, Array]:
        """A BGR uint8 picture and its depth, from a pinhole camera at `pose`, which must be above the table."""
        lamp, view = unit(np.array(self.lamp)), inverse(pose)
        height, width = self.cloth.shape[:2]
        on_table = np.array([[SIDE / width, 0, -SIDE / 2], [0, SIDE / height, -SIDE / 2], [0, 0, 1]])
        warp = camera.matrix @ view[:3, [0, 1, 3]] @ on_table
        light = cv2.warpPerspective(self.cloth, warp, size, borderMode=cv2.BORDER_REFLECT).astype(np.float32)
        rises = camera.rays(np.indices(size).T) @ pose[2, :3]
        depth, shadow = -pose[2, 3] / np.minimum(rises, -1e-3), np.zeros(size[::-1], np.float32)

        def raster(solid: Solid, points: Array) -> Raster:
            local = transform(view, points)
            x, y = camera.pixels(local).T
            return Raster(replace(solid, closed=False), x, y, 1 / local[:, 2], size)

        placed = [(solid, transform(place, solid.vertices)) for solid, place in self.things]
        for solid, points in placed:
            shadow.flat[raster(solid, points - points[:, 2:] * lamp / lamp[2]).pixels] = 0.35
        light *= 1 - cv2.GaussianBlur(shadow, (0, 0), 3)[..., None]
        for solid, points in placed:
            drawn = raster(solid, points)
            a, b, c = points[drawn.corners]
            normals = unit(np.cross(b - a, c - a))
            normals *= np.sign((normals * (pose[:3, 3] - a)).sum(1, keepdims=True))
            front = drawn.depths() < depth.flat[drawn.pixels] + 1e-4
            light.reshape(-1, 3)[drawn.pixels[front]] = drawn.colours(0.58 + 0.5 * (normals @ lamp).clip(0)).T[front]
            depth.flat[drawn.pixels[front]] = drawn.depths()[front]
        image = 255 * (cv2.GaussianBlur(light, (0, 0), self.blur).clip(0) / 255) ** self.gamma * self.gain
        image += self.noise * rng.standard_normal(image.shape, np.float32)
        return image.clip(0, 255).astype(np.uint8), np.where(depth < 10, depth, 0).astype(np.float32)


def lying(solid: Solid, down: Array, yaw: float, place: Sequence[float]) -> Array:
    """The pose in which a solid lies on the table with its direction `down` downward, and its middle over (x, y)."""
    turn = rotation([0, 0, yaw]) @ np.diag([1, -1, -1]) @ towards(np.add(down, (1e-9, 0, 0))).T
    points = solid.vertices @ turn.T
    return rigid(turn, np.r_[place - (points.min(0) + points.max(0))[:2] / 2, -points[:, 2].min()])


def scattered(solids: Sequence[Solid], downs: Sequence[Array], rng: np.random.Generator) -> list[Array]:
    """Poses near the middle of the table, at random, in which the solids do not touch."""
    poses, discs = [], np.empty((0, 3))
    for solid, down in zip(solids, downs, strict=True):
        pose = lying(solid, down, rng.uniform(0, TURN), (0, 0))
        radius, reach = np.linalg.norm(transform(pose, solid.vertices)[:, :2], axis=1).max(), 0.1
        while (
            np.linalg.norm(discs[:, :2] - (place := rng.uniform(-reach, reach, 2)), axis=1) < discs[:, 2] + radius
        ).any():
            reach *= 1.01
        discs = np.r_[discs, [[*place, radius]]]
        poses.append(rigid(np.eye(3), (*place, 0)) @ pose)
    return poses


def cameras_round(count: int, rng: np.random.Generator, ranges: tuple[float, float] = (0.5, 1.0)) -> Array:
    """Poses (count, 4, 4) of cameras that look down at the middle of the table, from all sides."""
    eyes = direction(rng.uniform(0, TURN, count), rng.uniform(0.35, 1.2, count)) * rng.uniform(*ranges, (count, 1))
    return look_at(eyes, rng.normal((0, 0, 0.04), 0.03, (count, 3)))
