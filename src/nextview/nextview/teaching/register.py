"""The rigid motions that lay one object on another, or on itself: look-alikes and symmetries."""

import itertools
from collections.abc import Sequence

import numpy as np
from scipy.spatial import ConvexHull, cKDTree

from nextview.geometry import TURN, Array
from nextview.geometry.rigid import farthest_points, inverse, rigid, rotation, rotation_angles, transform
from nextview.model.objects import COLOUR, DIRECTION, POINT, SPACING, Alignments, Appearance, size_ratio
from nextview.perception.light import agreement
from nextview.threads import one_thread

ALIKE, SYMMETRIC = 0.85, 0.9
"""The share of the surface that must agree in place and colour: between look-alikes, and under a symmetry."""
TOLERANCE = 0.06
"""How far apart two surfaces may be and still agree, in radii."""
TURNS, PROBES, MOST = 24, 400, 60


class Surface:
    """An object's surface samples from all keyframes, in its centred frame."""

    def __init__(self, looks: Appearance, scale: float = 1) -> None:
        rows = looks.coarse[looks.coarse[..., COLOUR.stop + SPACING] > 0].astype(float)
        self.points, self.normals, self.colours = scale * rows[:, POINT], rows[:, DIRECTION], rows[:, COLOUR]
        self.tree = cKDTree(self.points)
        self.probes = 7 * farthest_points(self.points[::7], PROBES)
        hull = ConvexHull(looks.hull, qhull_options="QJ")
        corners = scale * looks.hull[hull.simplices]
        sides = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
        areas = np.linalg.norm(sides, axis=1)
        self.middle = np.average(corners.mean(1), 0, areas)
        variances, principal = np.linalg.eigh(np.cov(corners.reshape(-1, 3).T, aweights=areas.repeat(3)))
        self.extents = np.sqrt(variances.clip(0))
        self.radius = 2 * max(self.extents.prod() ** (1 / 3), 0.1 * self.extents.max())
        # A cube has no principal axes, but its faces give some.
        rests = looks.rests
        first, second = rests[0], np.cross(rests[0], rests[np.abs(rests @ rests[0]).argmin()] + 1e-6)
        second /= np.linalg.norm(second) + 1e-30
        self.frames = [principal * np.linalg.det(principal), np.stack([first, second, np.cross(first, second)], 1)]

    def share_on(self, other: "Surface", poses: Array, count: int = PROBES, slack: float = 1) -> Array:
        """The share (n,) of this surface that agrees with the other, under poses (n, 4, 4) that lead to its frame."""
        probes, reach = self.probes[:count], slack * TOLERANCE * other.radius
        gaps, nearest = other.tree.query(transform(poses, self.points[probes]), 6, distance_upper_bound=2 * reach)
        nearest = nearest % len(other.points)
        alike = (
            agreement(np.moveaxis(other.colours[nearest], -1, 0), self.colours[probes].T[:, None, :, None], slack) > 0.5
        )
        offsets = transform(poses, self.points[probes]) - other.points[nearest[..., 0]]
        level = np.abs((offsets * other.normals[nearest[..., 0]]).sum(2)) < 0.6 * reach
        return ((alike & np.isfinite(gaps)).any(2) & level).mean(1)

    def settled_on(self, other: "Surface", poses: Array) -> Array:
        """The poses after point-to-plane ICP."""
        for reach in TOLERANCE * other.radius * np.array([2, 1, 0.5, 0.5]):
            points = transform(poses, self.points[self.probes])
            gaps, nearest = other.tree.query(points)
            normals = other.normals[nearest]
            jacobians = np.concatenate([np.cross(points, normals) / other.radius, normals], 2)
            weighted = (jacobians / (1 + (gaps / reach) ** 2)[..., None] ** 2).swapaxes(1, 2)
            residuals = ((other.points[nearest] - points) * normals).sum(2, keepdims=True)
            steps = np.linalg.solve(weighted @ jacobians + 3 * np.eye(6), weighted @ residuals)[..., 0]
            poses = rigid(rotation(steps[:, :3] / other.radius), steps[:, 3:]) @ poses
        return poses


def register(one: Surface, other: Surface, least: float) -> Array:
    """The distinct poses (n, 4, 4), from one centred frame to the other, under which `least` of both surfaces agree."""
    spins = rotation(np.outer(np.arange(TURNS) * TURN / TURNS, (0, 0, 1)))
    spins = np.r_[spins, spins @ np.diag([1, -1, -1])]
    turns = [np.eye(3)[None]]
    for (own, others), axis in itertools.product(zip(one.frames, other.frames, strict=True), range(3)):
        turns.append(np.roll(others, axis, 1) @ spins @ np.roll(own, axis, 1).T)
    poses = np.concatenate([rigid(turn, other.middle - turn @ one.middle) for turn in turns])
    rough = one.share_on(other, poses, 60, 2)
    poses = _distinct(poses[np.argsort(-rough, kind="stable")[: (rough > least - 0.1).sum()]])[:MOST]
    if not len(poses):
        return poses
    poses = one.settled_on(other, poses)
    shares = np.minimum(one.share_on(other, poses), other.share_on(one, inverse(poses)))
    return _distinct(poses[np.argsort(-shares, kind="stable")[: (shares >= least).sum()]])


def _distinct(poses: Array) -> Array:
    kept: list[int] = []
    for number, angles in enumerate(rotation_angles(poses, poses)):
        if (angles[kept] > 0.6 * TURN / TURNS).all():
            kept.append(number)
    return poses[kept]


@one_thread
def align(appearances: Sequence[Appearance]) -> Alignments:
    surfaces, found = [Surface(looks) for looks in appearances], {}
    for (one, first), (other, second) in itertools.combinations(enumerate(surfaces), 2):
        colours = np.sqrt(appearances[one].colours * appearances[other].colours).sum()
        ratio = size_ratio(appearances[one], appearances[other])
        if colours > 0.9 and np.abs(first.extents - second.extents / ratio).max() < 0.1 * first.radius:
            found[one, other] = register(Surface(appearances[other], 1 / ratio), first, ALIKE)
            found[other, one] = inverse(found[one, other])
            found[other, one][:, :3, 3] *= ratio
    for one, surface in enumerate(surfaces):
        poses = register(surface, surface, SYMMETRIC)
        found[one, one] = poses[rotation_angles(poses, np.eye(4)[None])[:, 0] > TURN / TURNS / 2]
    pairs = np.repeat(list(found), [len(poses) for poses in found.values()], 0)
    return Alignments(pairs, np.concatenate(list(found.values())))
