"""An object's templates: its keyframes as windows, at every roll, in a subspace."""

from functools import cache

import cv2
import numpy as np

from nextview.features.colour import blur, edge_tensor
from nextview.features.subspace import cluster_shares
from nextview.features.windows import DOWNS, GRID, SHARED, SPAN
from nextview.geometry import TURN, Array
from nextview.geometry.rigid import rotation, unit
from nextview.teaching.samples import Maps

VIEWS, ROLLS = 180, 24
DIMENSIONS, CLUSTERS = 112, 256
LEANING = 0.25
"""Radians from a resting pose at which a template begins to lose merit; it has lost all it can at twice that."""
FINER = 4
"""A template is drawn with this many pixels to a cell, and rolled with half as many."""


def upright_template(maps: Maps) -> tuple[Array, Array]:
    """A keyframe's window (2 GRID, 2 GRID, channels), and its patch's point and size."""
    (x, y), radius = cv2.minEnclosingCircle(cv2.convexHull(cv2.findNonZero(maps.mask)))
    zoom, side = FINER * SPAN / (2 * radius + 1), FINER * GRID
    warp = np.array([[zoom, 0, (side - 1) / 2 - zoom * x], [0, zoom, (side - 1) / 2 - zoom * y]])

    def drawn(values: Array) -> Array:
        return cv2.warpAffine(blur(values, 0.4 / zoom), warp, (side, side))

    rim = edge_tensor(blur(maps.cover, 1.0))
    edges = rim[..., :2] / (rim[..., 2:] + 0.01) + 0.7 * maps.tensor[..., :2] / (maps.tensor[..., 2:] + 0.05**2)
    mask, colours = drawn(maps.mask.astype(np.float32))[..., None], drawn(maps.colours * maps.mask[..., None])
    around = blur(mask, 1.5 * FINER)[..., None]
    detail = colours - mask * blur(colours, 1.5 * FINER) / (around + 1e-6)
    window = np.dstack([mask - around, blur(drawn(edges), 0.35 * FINER), detail])
    depth = np.median(maps.depth[maps.mask > 0])
    patch = np.r_[maps.points(np.array([[x, y]]), depth[None])[0], (2 * radius + 1) * maps.pixel]
    return cv2.resize(window, (2 * GRID, 2 * GRID), interpolation=cv2.INTER_AREA), patch


@cache
def _roller(angle: float) -> Array:
    """The matrix that turns a flattened map by `angle`, from x towards y, and halves its side."""
    warp = cv2.getRotationMatrix2D((GRID - 0.5, GRID - 0.5), -np.degrees(angle), 1)
    impulses = np.eye(4 * GRID**2, dtype=np.float32).reshape(-1, 2 * GRID, 2 * GRID)
    return np.array([cv2.resize(cv2.warpAffine(one, warp, one.shape), (GRID, GRID)).ravel() for one in impulses]).T


def _rolled(windows: Array, angle: float) -> Array:
    """Windows (n, 2 GRID, 2 GRID, channels) as rows, with each kind of channel scaled to its weight."""
    cells = _roller(angle) @ windows.reshape(len(windows), -1, 1 + SHARED)
    shape, edges, detail = cells[..., :1], cells[..., 1:3], cells[..., 3:]
    edges = edges @ rotation([0, 0, 2 * angle])[:2, :2].T.astype(np.float32)

    def length(part: Array) -> Array:
        return np.linalg.norm(part, axis=(1, 2), keepdims=True) + 1e-6

    shape = shape - shape.mean(1, keepdims=True)
    shared = np.dstack([1.5 * edges / length(edges), 0.5 * detail / np.hypot(length(detail), 0.1 * GRID)])
    return np.c_[(shape / length(shape))[..., 0], shared.reshape(len(windows), -1)].astype(np.float32)


def template_bank(keyframes: Array, windows: Array, patches: Array, rng: np.random.Generator) -> dict[str, Array]:
    """The template fields of an `Appearance`, from some keyframes' numbers, windows and patches."""
    angles = np.arange(ROLLS) * TURN / ROLLS
    rows = np.concatenate([_rolled(windows, angle) for angle in angles.tolist()])
    sample = rows[rng.permutation(len(rows))[: 2 * DIMENSIONS]]
    basis = np.linalg.qr(rows.T @ (rows @ sample.T))[0]
    reduced = rows @ basis
    axes = np.linalg.eigh(reduced.T @ reduced)[1][:, : -DIMENSIONS - 1 : -1]
    templates = unit(reduced @ axes)
    clusters = unit(cluster_shares(templates, CLUSTERS) @ templates)
    patches = np.c_[np.tile(np.c_[keyframes, patches], (ROLLS, 1)), -angles.repeat(len(windows))]
    # Four sectors of roll, and within each the keyframes in their order.
    order = np.arange(len(rows)).reshape(4, -1, len(windows)).swapaxes(1, 2).ravel()
    return {
        "basis": basis @ axes,
        "templates": templates[order],
        "clusters": clusters,
        "template_patches": patches[order],
    }


def template_tilts(views: Array, patches: Array, rests: Array) -> Array:
    """The `template_tilts` of an `Appearance`."""
    turns = rotation(np.outer(-patches[:, 5], (0, 0, 1))) @ views[patches[:, 0].astype(int), :3, :3]
    cosines = np.full((len(DOWNS), len(turns)), -1, np.float32)
    for rest in rests:
        np.maximum(cosines, DOWNS.astype(np.float32) @ (turns @ rest).T.astype(np.float32), out=cosines)
    return (255 * (np.arccos(cosines.clip(-1, 1)) / LEANING - 1).clip(0, 1)).astype(np.uint8)
