"""Gauss-Newton on a pose, from where its outline and inner edges lie along short search lines, and from depth.

A step is (turn, shift): a rotation vector about the object's centre and a translation, both in the optical frame.
"""

from collections.abc import Sequence

import numpy as np

from nextview.features.colour import log_chroma
from nextview.geometry import Array
from nextview.geometry.rigid import rigid, rotation
from nextview.model.library import Library
from nextview.model.objects import SPACING, STRENGTH
from nextview.model.projection import Projection
from nextview.perception.depth import DEPTH_NOISE
from nextview.perception.frame import Frame
from nextview.perception.light import agreement, fit_lights, predict

REACH = 6
"""Steps that a search line runs to each side."""
_ALONG = np.c_[np.arange(-REACH, REACH + 2) - 0.5, np.zeros(2 * REACH + 2)]
_OFFSETS = np.arange(-REACH, REACH + 1, dtype=np.float32)
_PAST = _ALONG[:, 0] - _OFFSETS[:, None]
_INSIDE, _OUTSIDE = (np.float32(np.exp(-((side * _PAST - 1.3) ** 2) / 2) * (side * _PAST > 0)) for side in (-1, 1))
_CONTRAST = _INSIDE / _INSIDE.sum(1)[:, None] - np.float32(0.7) * _OUTSIDE / _OUTSIDE.sum(1)[:, None]
"""For each place on a line, the weights of the samples just inside it, less those just outside."""
TURN_SPREAD, SHIFT_SPREAD = 0.09, 0.25
"""How far one step is expected to go, in radians, and in the object's radii."""


def refine(
    library: Library, frame: Frame, objects: Array, poses: Array, finenesses: Sequence[float], share: float
) -> Array:
    """Poses (n, 4, 4) in the optical frame, after one step at each of `finenesses`."""
    lights = surface_lights(library, frame, objects, poses)
    for fineness in finenesses:
        hessians, gradients = normal_equations(library, frame, objects, poses, lights, fineness, share)
        poses = stepped(poses, np.linalg.solve(hessians + damping(library, objects), gradients[..., None])[..., 0])
    return poses


def damping(library: Library, objects: Array) -> Array:
    """The inverse covariance (n, 6, 6) of a step, before any picture is seen."""
    spreads = np.c_[np.full(len(objects), TURN_SPREAD), SHIFT_SPREAD * library.radii[objects]].repeat(3, 1)
    return np.eye(6) / spreads[:, None] ** 2


def stepped(poses: Array, steps: Array) -> Array:
    return rigid(rotation(steps[:, :3]) @ poses[:, :3, :3], poses[:, :3, 3] + steps[:, 3:])


def line_steps(library: Library, frame: Frame, objects: Array, poses: Array, fineness: float) -> Array:
    """The pixels (n,) between samples on a search line: `fineness` of them span the object, down to about a pixel."""
    return np.maximum(
        2 * frame.camera.focal[0] * library.radii[objects] / np.maximum(poses[:, 2, 3], 0.01) / fineness, 0.9
    )


def spacings(frame: Frame, surface: Projection) -> Array:
    """The pixels (n,) between neighbouring surface samples."""
    return frame.camera.focal[0] * surface.extras[SPACING, :, 0] / surface.depths[:, 0]


def surface_colours(frame: Frame, surface: Projection) -> tuple[Array, Array]:
    """The log-chroma colours (3, n, m) that the frame has at surface samples, and which of the samples it shows."""
    colours = log_chroma(frame.sample(surface.pixels, spacings(frame, surface)), 0)
    return colours, frame.shows(surface.pixels) & (surface.extras[SPACING] > 0)


def surface_lights(library: Library, frame: Frame, objects: Array, poses: Array) -> Array:
    surface = library.project("coarse", objects, poses, frame.camera)
    return fit_lights(surface, *surface_colours(frame, surface))


def normal_equations(
    library: Library, frame: Frame, objects: Array, poses: Array, lights: Array, fineness: float, share: float
) -> tuple[Array, Array]:
    """The Hessians (n, 6, 6) and gradients (n, 6) of a step, from the first `share` of the search lines.

    Which edge on each line is the object's is settled by expectation-maximisation.
    """
    steps = line_steps(library, frame, objects, poses, fineness)
    outline, edges = (library.project(name, objects, poses, frame.camera, share) for name in ("outline", "edges"))
    likelihoods = np.concatenate(
        [_outline_likelihoods(frame, outline, steps, lights), _edge_likelihoods(frame, edges, steps)], 2
    )
    pixels, depths, directions = (np.concatenate(pair, -1) for pair in zip(outline[:3], edges[:3], strict=True))
    rays = _rays(frame, pixels)
    across = directions[:2] / (np.hypot(*directions[:2]) + 1e-9)
    pushes = np.stack([*across, -(across * rays[:2]).sum(0)]) * (
        (frame.camera.focal[0] / steps[:, None]).astype(np.float32) / depths
    )
    jacobians = _jacobians(rays * depths, pushes * frame.shows(pixels), poses)

    prior, expected = damping(library, objects), np.zeros_like(depths)
    for sigma in (2.0, 1.0):
        bells = np.maximum(1 - (_OFFSETS[:, None, None] - expected) ** 2 * (0.25 / sigma**2), 0) ** 2
        totals, moments = np.tensordot(np.stack([_OFFSETS**0, _OFFSETS]), likelihoods * bells, 1)
        trusted = jacobians / (totals + 0.15)[:, None]
        hessians, gradients = (trusted * totals[:, None]) @ jacobians.swapaxes(1, 2), trusted @ moments[..., None]
        if sigma > 1:
            moves = np.linalg.solve(hessians + prior, gradients).astype(np.float32)
            expected = (moves.swapaxes(1, 2) @ jacobians)[:, 0]
    if frame.depth is None:
        return hessians.astype(float), gradients[..., 0].astype(float)
    of_depth = _depth_equations(frame, library.project("coarse", objects, poses, frame.camera), poses, steps)
    return hessians + of_depth[0], gradients[..., 0] + of_depth[1]


def _rays(frame: Frame, pixels: Array) -> Array:
    (fx, fy), (cx, cy) = frame.camera.focal.tolist(), frame.camera.principal.tolist()
    return np.stack([(pixels[0] - cx) / fx, (pixels[1] - cy) / fy, np.ones_like(pixels[0])]).clip(-10, 10)


def _jacobians(points: Array, pushes: Array, poses: Array) -> Array:
    """(n, 6, m): how far a step moves points (3, n, m) along vectors `pushes` (3, n, m)."""
    arms: Array = points - poses[:, :3, 3].T[..., None].astype(np.float32)
    (x, y, z), (a, b, c) = arms, pushes
    return np.stack([y * c - z * b, z * a - x * c, x * b - y * a, a, b, c], 1)


def _depth_equations(frame: Frame, surface: Projection, poses: Array, steps: Array) -> tuple[Array, Array]:
    """Point to plane, for measured depths within reach of the surface."""
    assert frame.depth is not None
    measured, rays, depths = frame.lookup(frame.depth, surface.pixels), _rays(frame, surface.pixels), surface.depths
    spreads = np.hypot(2 * DEPTH_NOISE * depths**2, steps[:, None] * depths / frame.camera.focal[0])
    used = (measured > 0) & frame.shows(surface.pixels) & (surface.extras[SPACING] > 0)
    jacobians = _jacobians(rays * depths, surface.directions, poses)
    weighted = jacobians * (used / (spreads * (1 + ((measured - depths) / (4 * spreads)) ** 2)) ** 2)[:, None]
    residuals = (measured - depths) * (rays * surface.directions).sum(0)
    return weighted @ jacobians.swapaxes(1, 2), (weighted @ residuals[..., None])[..., 0]


def edges_along(values: Array) -> tuple[Array, Array, Array]:
    """From opponent planes (3, s, n, m): their changes along each line, those changes' lengths, and their salience."""
    changes = np.diff(values, axis=1)  # Not in logarithms, which would move an edge to its dark side.
    lengths = np.sqrt(np.einsum("c...,c...->...", changes, changes))
    return changes, lengths, np.square(np.square(lengths / (lengths + (lengths.mean(0) + 0.015 * values[0].mean(0)))))


def _outline_likelihoods(frame: Frame, outline: Projection, steps: Array, lights: Array) -> Array:
    """(places, n, m): high at an edge that has the object's colour inside it, and another outside."""
    values = frame.sample_round(outline, steps, _ALONG)
    on_object = agreement(log_chroma(values, 0), predict(outline, lights), 2)
    return edges_along(values)[2] * (np.maximum(np.tensordot(_CONTRAST, on_object, 1), 0) + 0.01)


def _edge_likelihoods(frame: Frame, edges: Projection, steps: Array) -> Array:
    """(places, n, m): high at an edge whose colour changes in the taught way. A crease may change either way."""
    changes, lengths, salience = edges_along(frame.sample_round(edges, steps, _ALONG))
    along = np.einsum("csnm,cnm->snm", changes, edges.colours) / (lengths + 0.01)
    unpainted = 1 - np.linalg.norm(edges.colours, axis=0)
    return salience * np.maximum(along + 0.4 * unpainted, 0) ** 2 * (0.5 * edges.extras[STRENGTH])
