"""Proposals from templates: windows of the right colours are matched to every view of an object, at every roll."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from nextview.features.colour import blur, edge_tensor, log_chroma
from nextview.features.windows import DOWNS, GRID, GROUPS, SHARED, SPAN
from nextview.geometry import Array
from nextview.geometry.rigid import towards, unit
from nextview.model.library import Library
from nextview.model.objects import COLOUR, Appearance
from nextview.perception.frame import Frame
from nextview.perception.hypotheses import Hypotheses
from nextview.perception.support import Support

SMALLEST, SCALE_STEP = 30.0, 1.16
"""The least size that is looked for, in pixels, and the ratio from each size to the next."""
GATED, MATCHED, TURNS, PROPOSED = 3000, 320, 4, 500
"""For each object: windows that meet the clusters; those that meet all templates; poses from each; poses in all."""
UNLIKELY = 0.3
"""The share of its merit that a pose loses at most, for not resting, or for lying off the support or the depth."""
STANDOUT = 0.1
"""The share that it gains for each standard deviation by which the tokens there are more like the object's."""
_PAD = GRID // 2


@dataclass(frozen=True, eq=False)
class Scale:
    """The frame in cells of one size."""

    cell: float
    """Pixels."""
    size: Array
    """(columns, rows)."""
    maps: Array
    """(rows, columns, SHARED), with a border of half a window."""


def scales_of(frame: Frame) -> list[Scale]:
    """From the smallest size to one that overfills the frame."""
    count = max(np.log(1.6 * frame.size.min() / SMALLEST) / np.log(SCALE_STEP), 1)
    levels, scales = {}, []
    for cell in (SMALLEST / SPAN * SCALE_STEP ** np.arange(count)).tolist():
        level = min(int(np.log2(cell / 1.7)), len(frame.levels) - 1)
        if level not in levels:
            colours = log_chroma(frame.levels[level])
            cos, sin, power = cv2.split(edge_tensor(colours))
            power = (power + cv2.blur(power, (5, 5)) + 0.04**2) / 2.55
            levels[level] = blur(cv2.merge([cos / power, sin / power]), 0.9), blur(colours, 0.8)
        size = np.maximum(np.round(frame.size / cell), 2).astype(int)
        edges, colours = (cv2.resize(part, size) for part in levels[level])
        detail = colours - cv2.blur(colours, (5, 5))
        contrast = np.sqrt(cv2.blur(cv2.transform(detail * detail, np.ones((1, 3))), (5, 5)) + 0.01) / 2.25
        maps = cv2.merge([*cv2.split(edges), *(plane / contrast for plane in cv2.split(detail))])
        scales.append(Scale(cell, size, _padded(maps)))
    return scales


def propose(
    library: Library, frame: Frame, scales: list[Scale], index: int, support: Support, effort: float
) -> Hypotheses:
    """Rough poses of one object, from the share `effort` of the windows and poses that a full search takes."""
    looks = library.appearances[index]
    priors = [_place_prior(frame, scale, looks, float(library.radii[index]), support) for scale in scales]
    standout = None if frame.token_maps is None else frame.token_maps[index, ..., 0]
    places, windows = _gated_windows(frame, scales, looks, priors, standout, effort * GATED)
    # What all windows of these colours have in common says little, so the subspace is whitened by their spread.
    variances, axes = np.linalg.eigh(windows.T @ windows / len(windows))
    whitening = axes / (variances + 2 * variances.mean() + 1e-6) ** 0.75 @ axes.T
    windows = windows @ whitening * places[:, 3:] * places[:, 2:3] ** 0.15
    kept = _spread_out(places, (unit(looks.clusters @ whitening) @ windows.T).max(0))[: round(effort * MATCHED)]
    places, scores = places[kept], windows[kept] @ unit(looks.templates @ whitening).T
    if support.up is not None:
        downs = -support.up @ towards(frame.camera.rays(places[:, :2]))
        scores *= 1 - np.float32(UNLIKELY / 255) * looks.template_tilts[(downs @ DOWNS.T).argmax(1)]

    groups = scores.reshape(len(kept), GROUPS, -1)
    leaders = groups.argmax(2) + np.arange(GROUPS) * groups.shape[2]
    best = np.take_along_axis(leaders, np.argsort(-np.take_along_axis(scores, leaders, 1))[:, :TURNS], 1).ravel()
    window = np.arange(len(kept)).repeat(TURNS)
    top = np.argsort(-scores[window, best])[: round(effort * PROPOSED)]
    window, best, objects = window[top], best[top], np.full(len(top), index)
    seen = np.c_[places[window, :2], places[window, 2] * SPAN, np.zeros(len(window))]
    poses = library.pose_from_patches(objects, looks.template_patches[best], seen, frame.camera)
    return Hypotheses(objects, poses, scores[window, best] / scores.max(initial=1e-6))


def _gated_windows(
    frame: Frame, scales: list[Scale], looks: Appearance, priors: list[Array], standout: Array | None, count: float
) -> tuple[Array, Array]:
    """At each size, the windows that are most like a blob of the object's colours, and of its tokens' `standout`.

    Gives their places (n, 4), as x, y, cell and merit; and the windows in the object's subspace (n, d).
    """
    chance, shapes = (looks.colours / (looks.colours + 6 * frame.histogram + 2e-5)).take(frame.bins), []
    if standout is not None:
        chance /= chance + (1 - chance) * np.exp(1 - cv2.resize(standout, chance.shape[::-1]))
    for _ in frame.levels[1:]:
        x, y = (cv2.Sobel(chance, -1, *order, scale=0.25) for order in ((1, 0), (0, 1)))
        steepness = np.sqrt(x * x + y * y + 0.01)
        shapes.append(chance - 0.2 * blur(cv2.Sobel(x / steepness, -1, 1, 0) + cv2.Sobel(y / steepness, -1, 0, 1), 1))
        chance = cv2.pyrDown(chance)
    # A pale object has no colour of its own, but still differs from its surround as it does from the frame's mean.
    apart = looks.coarse[:, :8, COLOUR].mean((0, 1), float) - (0.3, 0, 0) - log_chroma(frame.levels[-1]).mean((0, 1))
    apart = np.r_[0, 0, 0.15 * apart / np.hypot(np.linalg.norm(apart), 0.3)].astype(np.float32)
    quotas = np.array(
        [
            scale.size.prod() ** 0.15 * (0.2 + np.minimum(5 * np.mean(prior > 0.97), 1))
            for scale, prior in zip(scales, priors, strict=True)
        ]
    )
    places, windows = [], []
    for scale, prior, quota in zip(scales, priors, (count * quotas / quotas.sum()).astype(int), strict=True):
        own = _padded(cv2.resize(shapes[int(np.clip(np.log2(scale.cell / 2.8), 0, len(shapes) - 1))], scale.size))
        own += (scale.maps.reshape(-1, SHARED) @ apart).reshape(own.shape)
        body, whole = (cv2.blur(own, (side, side))[_PAD:-_PAD, _PAD:-_PAD] for side in (GRID - 6, GRID))
        blobs = (0.4 * whole - body - prior).ravel()
        y, x = np.divmod(np.argpartition(blobs, min(quota, blobs.size - 1))[:quota], scale.size[0])
        pixels = np.stack([x, y], 1) * frame.size / scale.size - 0.5
        merits = np.broadcast_to(prior, body.shape)[y, x]
        if standout is not None:
            merits *= 1 + STANDOUT * cv2.blur(cv2.resize(standout, scale.size), (SPAN // 2, SPAN // 2))[y, x]
        places.append(np.column_stack([pixels, np.full(len(x), scale.cell), merits]))
        windows.append(_cut(own, x, y) @ looks.basis[: GRID**2] + _cut(scale.maps, x, y) @ looks.basis[GRID**2 :])
    return np.concatenate(places, dtype=np.float32), np.concatenate(windows)


def _place_prior(frame: Frame, scale: Scale, looks: Appearance, radius: float, support: Support) -> Array:
    """For each cell, at most 1: whether the object, seen at this size, is at the measured depth and on the support."""
    sizes, (focal, principal) = looks.template_patches[:, 4], (frame.camera.focal, frame.camera.principal)
    near, far = (float(focal[0] * size / (SPAN * scale.cell)) for size in (0.9 * sizes.min(), 1.1 * sizes.max()))
    miss = np.zeros((1, 1), np.float32)
    if frame.depth is not None:
        depth = cv2.resize(frame.depth, scale.size, interpolation=cv2.INTER_NEAREST)
        miss = (depth > 0) * np.maximum(near - radius - depth, depth - far) / radius
    if support.up is not None and support.drop is not None:
        x, y = ((np.arange(scale.size[k]) * scale.cell - principal[k]) / focal[k] * support.up[k] for k in (0, 1))
        rises = x.astype(np.float32) + (y + support.up[2]).astype(np.float32)[:, None]
        heights = [support.drop + rises * depth for depth in (near, far)]
        miss = np.maximum(miss, np.maximum(np.minimum(*heights) - radius, -np.maximum(*heights)) / radius)
    return 1 - UNLIKELY * miss.clip(0, 1)


def _spread_out(places: Array, merits: Array) -> Array:
    """The windows, best first, with at most three from any one place and size."""
    order = np.argsort(-merits, kind="stable")
    band = np.round(np.log(places[order, 2]) / np.log(SCALE_STEP)) // 2
    buckets = places[order, :2] // (3 * SCALE_STEP ** (2 * band[:, None])) @ (1, 1e3) + 1e6 * band
    grouped = np.argsort(buckets, kind="stable")
    ranks = np.arange(len(order)) - np.searchsorted(buckets[grouped], buckets[grouped])
    return order[np.sort(grouped[ranks < 3])]


def _padded(maps: Array) -> Array:
    return cv2.copyMakeBorder(maps, _PAD, _PAD, _PAD, _PAD, cv2.BORDER_CONSTANT)


def _cut(maps: Array, x: Array, y: Array) -> Array:
    """The windows (n, GRID * GRID * channels) whose upper left cells are at (x, y)."""
    lines, channels = maps.reshape(len(maps), -1), maps[0, 0].size
    return sliding_window_view(lines, (GRID, GRID * channels))[y, x * channels].reshape(len(x), -1)
