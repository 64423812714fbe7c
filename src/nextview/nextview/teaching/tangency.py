"""Consistent cameras for views that have only rough angles, from their outlines.

Two planes through a pair of cameras touch the object, and each camera sees both touch its outline (epipolar tangency).
Gauss-Newton makes the pairs agree on those planes. What outlines cannot tell, such as the azimuth of a round object,
stays as it was labelled.

Lengths are in radii of the object, whose middle is at the origin. Every camera looks at the origin from one distance.
A view's six unknowns are a turn of its camera about the origin (3, in its optical frame), a shift of its picture (2),
and the logarithm of its scale (1). The views share a seventh, the logarithm of the distance.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg

from nextview.geometry import TURN, Array, direction
from nextview.geometry.camera import pinhole
from nextview.geometry.rigid import look_at, rigid, rotation, unit

DISTANCE = 7.0
"""Of the nominal camera."""
SPREADS, DISTANCE_SPREAD = np.array([0.06, 0.06, 0.03, 0.15, 0.15, 0.4]), 0.3
"""The standard deviations of the unknowns, before any outline is seen."""
LEAST_NOISE = 0.005
"""How well two outlines can be expected to agree, at best."""
CORNERS, PARTNERS, STEPS = 90, 24, 10
"""Points of an outline that a plane may touch; views that each is paired with; and steps of Gauss-Newton."""
CLEARANCE = 1.5
"""A pair is used if the line through its cameras passes at least this far from the origin."""


class Cameras(NamedTuple):
    matrices: Array
    """(n, 3, 3), in the units of the outlines."""
    poses: Array
    """(n, 4, 4): from each optical frame to the object's, whose z is up and whose x is at azimuth 0."""


def fit_cameras(outlines: Sequence[Array], azimuths: Array, elevations: Array) -> Cameras:
    """From each view's outline (m, 2), as x right and y down in any one unit, and its angles (n,) in radians."""
    around = direction(np.arange(CORNERS) * TURN / CORNERS, 0)[:, :2]
    corners = np.array([outline[(around @ outline.T).argmax(1)] for outline in outlines], float)
    middles = (corners.min(1) + corners.max(1)) / 2
    radius = np.quantile(np.linalg.norm(corners - middles[:, None], axis=2).max(1), 0.9)
    corners = (corners - middles[:, None]) / radius
    # Overhead, the azimuth still says how the picture is turned.
    labelled = look_at(direction(azimuths, np.clip(elevations, 1e-4 - np.pi / 2, np.pi / 2 - 1e-4)))[:, :3, :3]
    pairs, unknowns = _pairs(labelled[:, :, 2]), np.zeros(6 * len(corners) + 1)
    stiffness = np.r_[np.tile(SPREADS, len(corners)), DISTANCE_SPREAD] ** -2
    for _ in range(STEPS if len(pairs) else 0):
        gaps, jacobian = _linearised(corners, labelled, pairs, unknowns)
        noise = max(1.5 * float(np.median(np.abs(gaps))), LEAST_NOISE)
        # A flaw in one outline shows in many of its pairs, so they count as fewer.
        weights = min(1, 8 * len(corners) / len(gaps)) / (noise**2 + gaps**2 / 4)
        system = jacobian.T @ sparse.diags(weights) @ jacobian + sparse.diags(stiffness)
        pull = jacobian.T @ (weights * gaps) + stiffness * unknowns
        unknowns -= cg(system, pull, M=sparse.diags(1 / system.diagonal()), maxiter=200, atol=0)[0]
    own, distance = unknowns[:-1].reshape(-1, 6), DISTANCE * np.exp(unknowns[-1])
    turns, scales = labelled @ rotation(own[:, :3]), radius * np.exp(-own[:, 5])
    matrices = [
        pinhole(distance * s, m + radius * shift) for s, m, shift in zip(scales, middles, own[:, 3:5], strict=True)
    ]
    return Cameras(np.array(matrices), rigid(turns, -distance * turns[:, :, 2]))


def _pairs(axes: Array) -> Array:
    """(p, 2): the numbers of views, with these optical axes (n, 3), that are neither together nor opposite."""
    cosines = axes @ axes.T
    usable = (cosines < np.cos(3 * SPREADS[0])) & (DISTANCE**2 * (1 + cosines) / 2 > CLEARANCE**2)
    draws = np.random.default_rng(0).random(usable.shape) * usable.sum(1)
    return np.argwhere(np.triu(usable & (draws < PARTNERS), 1))


def _linearised(corners: Array, labelled: Array, pairs: Array, unknowns: Array) -> tuple[Array, sparse.csr_matrix]:
    """How far apart (2 p,) the two cameras of each pair put each tangent plane, and the Jacobian of that."""
    own = np.c_[unknowns[:-1].reshape(-1, 6)[pairs].reshape(-1, 12), np.full(len(pairs), unknowns[-1])]
    heights = _heights(corners[pairs], labelled[pairs], own)
    ends = np.stack([heights.argmin(2), heights.argmax(2)], 2)
    touching, nudge = corners[pairs[..., None], ends], 1e-5
    gaps, *nudged = (
        np.diff(_heights(touching, labelled[pairs], own + change), axis=1).ravel()
        for change in nudge * np.eye(14, 13, -1)
    )
    columns = np.c_[(6 * pairs[..., None] + np.arange(6)).reshape(-1, 12), np.full(len(pairs), len(unknowns) - 1)]
    slopes = ((np.array(nudged) - gaps) / nudge).T
    rows = 13 * np.arange(len(gaps) + 1)
    return gaps, sparse.csr_matrix((slopes.ravel(), columns.repeat(2, 0).ravel(), rows), (len(gaps), len(unknowns)))


def _heights(points: Array, labelled: Array, unknowns: Array) -> Array:
    """(p, 2, m): how far from the origin passes the plane through a pair's cameras and each point (p, 2, m, 2).

    `labelled` (p, 2, 3, 3) are the cameras' rotations, and `unknowns` (p, 13) those of both views and the shared one.
    """
    own, distances = unknowns[:, :12].reshape(-1, 2, 1, 6), DISTANCE * np.exp(unknowns[:, 12, None, None])
    turns = labelled @ rotation(own[:, :, 0, :3])
    first, second = turns[:, 0, :, 2], turns[:, 1, :, 2]
    axes = turns.swapaxes(2, 3) @ np.stack([unit(np.cross(first, second)), unit(first + second)], 2)[:, None]
    # Heights are measured at the scale of the pictures, or shrinking the object would seem to close every gap.
    scales = np.exp(own[..., 5].mean(1, keepdims=True))
    across, ahead = np.moveaxis(((points - own[..., 3:5]) * np.exp(own[..., 5:])) @ axes[:, :, :2], 3, 0)
    return across / scales / (1 + ahead / (distances * axes[:, :, 2:, 1]))
