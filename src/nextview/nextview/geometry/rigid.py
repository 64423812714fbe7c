"""Rigid poses, as (..., 4, 4) matrices that take points from one frame to another. Lengths are in metres."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from nextview.errors import InputError
from nextview.geometry.sphere import Array

GOLDEN = (np.sqrt(5) - 1) / 2


def unit(vectors: Array) -> Array:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-30)


def rigid(rotations: ArrayLike, translations: ArrayLike = (0, 0, 0)) -> Array:
    """Poses from rotations (..., 3, 3) and translations (..., 3)."""
    poses = np.zeros((*np.broadcast_shapes(np.shape(rotations)[:-2], np.shape(translations)[:-1]), 4, 4))
    poses[..., :3, :3], poses[..., :3, 3], poses[..., 3, 3] = rotations, translations, 1
    return poses


def inverse(poses: Array) -> Array:
    return rigid(poses[..., :3, :3].swapaxes(-1, -2), -(poses[..., None, :3, 3] @ poses[..., :3, :3])[..., 0, :])


def transform(poses: Array, points: Array) -> Array:
    """Points (..., n, 3) in the frame that the poses lead to."""
    return points @ poses[..., :3, :3].swapaxes(-1, -2) + poses[..., None, :3, 3]


def rotation(vectors: ArrayLike) -> Array:
    """Matrices (..., 3, 3) from rotation vectors (..., 3)."""
    flat = np.array(vectors, float).reshape(-1, 3)
    return (Rotation.from_rotvec(flat).as_matrix() if len(flat) else flat).reshape(*np.shape(vectors), 3)


def rotation_angles(ones: Array, others: Array) -> Array:
    """The angles (n, m) between the rotations of n poses and those of m poses."""
    traces = ones[:, :3, :3].reshape(-1, 9) @ others[:, :3, :3].reshape(-1, 9).T
    return np.arccos(((traces - 1) / 2).clip(-1, 1))


def towards(rays: Array) -> Array:
    """The least rotations (..., 3, 3) that take the z axis to rays (..., 3), which must not point along -z."""
    halfway = unit(unit(rays) + np.array([0, 0, 1]))
    return (2 * halfway[..., :, None] * halfway[..., None, :] - np.eye(3)) * (-1, -1, 1)


def look_at(eyes: ArrayLike, target: ArrayLike = (0, 0, 0)) -> Array:
    """Poses of upright cameras (x right, y down, z forward) at `eyes` (..., 3), in a frame whose z is up."""
    forward = unit(np.subtract(target, eyes))
    right = unit(np.cross(forward, (0, 0, 1)) + np.array([0, 1e-12, 0]))
    return rigid(np.stack([right, np.cross(forward, right), forward], -1), eyes)


def sphere_points(count: int) -> Array:
    """Unit vectors (count, 3), evenly spread: a Fibonacci lattice."""
    height, turn = (2 * np.arange(count) + 1) / count - 1, 2 * np.pi * GOLDEN * np.arange(count)
    ring = np.sqrt(1 - height**2)
    return np.c_[ring * np.cos(turn), ring * np.sin(turn), height]


def farthest_points(points: Array, count: int) -> Array:
    """Indices of `count` of the points (n, d), of which every prefix is evenly spread. They repeat once all are in."""
    chosen, gaps = [0], np.full(len(points), np.inf)
    for _ in range(min(count, len(points)) - 1):
        offsets = points - points[chosen[-1]]
        gaps = np.minimum(gaps, np.einsum("nd,nd->n", offsets, offsets))
        chosen.append(int(gaps.argmax()))
    return np.resize(chosen, count)


def checked_poses(poses: ArrayLike, name: str, batch: bool = False) -> Array:
    """A user's pose (4, 4), or poses (n, 4, 4), with the rounding taken out of the rotation."""
    wanted = "an array of 4x4 matrices" if batch else "a 4x4 matrix"
    try:
        given = np.array(poses, float)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be {wanted} of numbers") from None
    if batch and given.size == 0:
        return np.empty((0, 4, 4))
    if given.shape[int(batch) :] != (4, 4):
        raise InputError(f"{name} must be {wanted}, not of shape {given.shape}")
    if not np.isfinite(given).all():
        raise InputError(f"{name} holds values that are not finite")
    if np.abs(given[..., 3, :] - (0, 0, 0, 1)).max() > 1e-6:
        raise InputError(f"{name} is not rigid: the last row must be 0, 0, 0, 1 (is it transposed?)")
    left, scales, right = np.linalg.svd(given[..., :3, :3])
    if np.abs(scales - 1).max() > 0.01 or (np.linalg.det(left @ right) < 0).any():
        raise InputError(f"{name} is not rigid: the upper left 3x3 scales, shears or mirrors")
    return rigid(left @ right, given[..., :3, 3])
