"""How much one descriptor says about the object: Parzen posteriors, their entropy, and selection by it."""

from collections.abc import Callable, Sequence

import numpy as np
from scipy.spatial import KDTree
from scipy.special import entr

from nextview.features.subspace import spread_sample
from nextview.geometry import Array

NEIGHBOURS = 12
"""A window holds at most this many samples."""
SLACK = 2.0
"""The tree skips branches that cannot be 1 + SLACK times nearer. Exact search is no faster than a scan."""
SHARPNESS = 5.0
"""The radius in standard deviations of `adaptive_window`'s kernel."""
SPACING = 7
"""Descriptors within this many pixels are next to each other."""

Window = Callable[[Array, float], tuple[Array, float]]
"""From sorted distances (n, NEIGHBOURS) and a radius to the samples' weights, and the weight each object starts at."""


def fixed_window(distances: Array, radius: float) -> tuple[Array, float]:
    """The paper's window: a Gaussian with sigma = radius / 2, cut off at the radius."""
    return np.exp(-2 * (distances / radius) ** 2) * (distances <= radius), 1e-6


def adaptive_window(distances: Array, radius: float) -> tuple[Array, float]:
    """A narrower Gaussian that ends at the radius or the furthest neighbour. Every object is granted its end value.

    So a descriptor is informative only if its match stands out from the rest, not merely because it has one neighbour.
    """
    squares = np.square(SHARPNESS * np.minimum(distances / radius, 1))
    return np.expm1((squares[:, -1:] - squares) / 2), 1.0


def entropy(posteriors: Array) -> Array:
    """H = -sum P log2 P over the last axis, in bits."""
    return entr(posteriors).sum(-1) / np.log(2)


class Memory:
    """The descriptors of taught images, in a k-d tree. `labels` gives each image's object, of `objects` in all.

    The window's radius is the median distance from a descriptor to its furthest neighbour in other images.
    """

    def __init__(self, images: Sequence[Array], labels: Array, objects: int, window: Window = adaptive_window) -> None:
        self.sources = np.repeat(np.arange(len(images)), [len(vectors) for vectors in images])
        self.labels, self.objects, self.window = labels[self.sources], objects, window
        self.tree = KDTree(np.concatenate(images), leafsize=32, balanced_tree=False)
        probes = spread_sample(self.tree.n, 200)
        furthest = self._neighbours(self.tree.data[probes], self.sources[probes, None])[0][:, -1]
        self.radius = max(float(np.median(furthest)), 1e-3)

    def posteriors(self, vectors: Array, leave_out: int | None = None) -> Array:
        """P(object | descriptor), as (n, objects), without the samples from the taught image `leave_out`."""
        distances, samples = self._neighbours(vectors, leave_out)
        weights, floor = self.window(distances, self.radius)
        mass = np.full((len(vectors), self.objects), floor)
        np.add.at(mass, (np.arange(len(vectors))[:, None], self.labels[samples]), weights * (samples >= 0))
        return mass / mass.sum(1, keepdims=True)

    def _neighbours(self, vectors: Array, leave_out: Array | int | None) -> tuple[Array, Array]:
        """Distances and indices (n, NEIGHBOURS). Where too few are found, the rest are -1, at the furthest distance."""
        count = min(NEIGHBOURS if leave_out is None else NEIGHBOURS + 4, self.tree.n)
        distances, samples = self.tree.query(vectors, range(1, count + 1), eps=SLACK)
        own = self.sources[samples] == (-1 if leave_out is None else leave_out)
        order = np.argsort(own, axis=1, kind="stable")[:, :NEIGHBOURS]
        found = np.where(own, distances[:, -1:], distances), np.where(own, -1, samples)
        return np.take_along_axis(found[0], order, 1), np.take_along_axis(found[1], order, 1)


def informative(points: Array, posteriors: Array, label: int) -> Array:
    """Indices of the third of a taught image's descriptors that have the lowest entropy, best first.

    Those that point to another object than `label` rank last, and the surer they are the lower. One that is next to a
    better one, and so says the same, is taken only to make up the third.
    """
    bits = entropy(posteriors)
    misleading = posteriors[:, label] < posteriors.max(1)
    order = np.lexsort([np.where(misleading, -bits, bits), misleading])
    near, shadowed = KDTree(points).query_ball_point(points, SPACING), np.zeros(len(points), bool)
    for index in order:
        if not shadowed[index]:
            shadowed[near[index]] = True
            shadowed[index] = False
    return order[np.argsort(shadowed[order], kind="stable")][: max(len(points) // 3, 1)]
