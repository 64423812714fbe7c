"""Many long vectors in brief: their principal axes, and their clusters."""

import numpy as np

from nextview.geometry import Array
from nextview.geometry.rigid import unit


def spread_sample(count: int, most: int) -> Array:
    """Up to `most` indices below `count`, in order, and the same each time."""
    return np.sort(np.random.default_rng(0).permutation(count)[:most])


def principal_axes(samples: Array, count: int) -> Array:
    """The leading right singular vectors, as at most `count` rows, by a seeded randomised SVD."""
    probe = np.random.default_rng(0).standard_normal((samples.shape[1], count + 16), np.float32)
    for _ in range(3):
        basis = np.linalg.qr(samples @ probe)[0]
        probe = samples.T @ basis
    return np.ascontiguousarray(np.linalg.svd(probe.T, full_matrices=False)[2][:count], np.float32)


def cluster_shares(vectors: Array, count: int) -> Array:
    """Spherical k-means of unit vectors (n, d): (at most `count`, n), whose rows average the members of a cluster."""
    shares = (spread_sample(len(vectors), count)[:, None] == np.arange(len(vectors))).astype(np.float32)
    for _ in range(4):
        nearest = (vectors @ unit(shares @ vectors).T).argmax(1)
        shares = (np.unique(nearest)[:, None] == nearest).astype(np.float32)
    return shares / shares.sum(1, keepdims=True)
