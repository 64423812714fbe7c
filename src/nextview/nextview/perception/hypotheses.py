"""A batch of guesses at what is there and how it lies."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from nextview.geometry import Array
from nextview.geometry.rigid import rotation_angles, unit


@dataclass(frozen=True, eq=False)
class Hypotheses:
    objects: Array
    """int64 (n,): indices into the library."""
    poses: Array
    """(n, 4, 4): from each object's centred frame to the optical frame."""
    scores: Array
    """(n,): higher is better."""

    def __len__(self) -> int:
        return len(self.objects)

    def __getitem__(self, index: Any) -> Self:
        return replace(self, objects=self.objects[index], poses=self.poses[index], scores=self.scores[index])

    @classmethod
    def joined(cls, batches: Iterable[Self]) -> Self:
        parts = [(np.empty(0, np.int64), np.empty((0, 4, 4)), np.empty(0))]
        parts += [(batch.objects, batch.poses, batch.scores) for batch in batches]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def distinct(self, radii: Array, most: int, gap: float) -> Self:
        """The best `most` of each object, less any within `gap` of its radii and 1.5 `gap` radians of a better one."""
        kept = [np.empty(0, np.int64)]
        for index in np.unique(self.objects):
            own = np.flatnonzero(self.objects == index)
            own = own[np.argsort(-self.scores[own], kind="stable")][: 5 * most]
            places = self.poses[own, :3, 3]
            rays, ranges = unit(places), np.linalg.norm(places, axis=1)
            same = rays @ rays.T > np.cos(gap * radii[index] / ranges)
            same &= np.abs(ranges / ranges[:, None] - 1) < 0.7 * gap
            same &= rotation_angles(self.poses[own], self.poses[own]) < 1.5 * gap
            kept.append(own[~np.tril(same, -1).any(1)][:most])
        return self[np.concatenate(kept)]
