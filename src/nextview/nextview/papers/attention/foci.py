"""An image as sequential attention sees it: a few foci, their codebook entries, and the directions between them."""

import warnings
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from scipy.cluster.vq import kmeans2, vq

from nextview.features.subspace import spread_sample
from nextview.geometry import TURN, Array
from nextview.papers.attention.descriptors import MOST_SAMPLES, Descriptors
from nextview.papers.attention.parzen import entropy
from nextview.papers.attention.saliency import find_foci

CODES, DIRECTIONS = 20, 8

ScanPath = tuple[int, ...]
"""The foci fixated so far, by rank of saliency."""


def fit_codebook(vectors: Array) -> Array:
    """Up to CODES prototypes, by k-means."""
    samples = vectors[spread_sample(len(vectors), MOST_SAMPLES)]
    with warnings.catch_warnings(action="ignore"):  # Identical samples leave clusters empty, which does no harm.
        return kmeans2(samples, samples[spread_sample(len(samples), CODES)], minit="matrix")[0]


def direction_of(shift: Array) -> Array:
    """The nearest of the eight directions to shifts (..., 2) in pixels: 0 is right, 2 up, 4 left and 6 down."""
    return np.round(np.arctan2(-shift[..., 1], shift[..., 0]) * DIRECTIONS / TURN).astype(int) % DIRECTIONS


@dataclass(frozen=True, eq=False)
class Scene:
    """One row for each focus, most salient first. `directions[i][j]` leads from focus i to focus j.

    `label` is the object if the image was taught, so that its own counts can be left out, and else None.
    """

    points: Array
    posteriors: Array
    codes: list[int]
    directions: list[list[int]]
    label: int | None = None

    @classmethod
    def of(cls, image: Descriptors, posteriors: Array, codebook: Array, label: int | None = None) -> Self:
        foci = find_foci(image, entropy(posteriors))
        points = image.points[foci]
        codes = vq(image.vectors[foci], codebook)[0].tolist() if len(foci) else []
        return cls(points, posteriors[foci], codes, direction_of(points - points[:, None]).tolist(), label)

    def actions(self, path: ScanPath) -> dict[int, int]:
        """The directions that are open after `path`, each with the most salient new focus that lies that way."""
        leads = self.directions[path[-1]]
        return {leads[focus]: focus for focus in reversed(range(len(leads))) if focus not in path}

    def state(self, path: ScanPath) -> tuple[int, ...]:
        """Equation 1: (code, direction, code, ..., direction, code)."""
        pattern = [self.codes[path[0]]]
        for start, end in pairwise(path):
            pattern += [self.directions[start][end], self.codes[end]]
        return tuple(pattern)
