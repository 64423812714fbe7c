"""How the light has changed since teaching: in log colour, gain and tint add a constant, and gamma multiplies."""

from typing import NamedTuple

import numpy as np

from nextview.geometry import Array

_TINT_TO_GAMMA = 0.3
"""The variance of a tint over that of gamma. It decides which of the two explains a paler or deeper colour."""


class Light(NamedTuple):
    """Seen colour = gamma * taught colour + offset. Shapes are (views, 1) and (3, views, 1)."""

    gamma: Array
    offset: Array

    @classmethod
    def between(cls, taught: Array, seen: Array) -> "Light":
        """From colours (3, views, n) at matching points, with little weight on the points that disagree."""
        differences, shift = seen - taught, np.zeros((3, 1, 1), np.float32)
        for _ in range(2):
            trust = 1 / (0.04 + np.square(differences - shift).sum(0))
            trust /= trust.sum(1, keepdims=True)
            shift = np.einsum("cvn,vn->cv", differences, trust)[..., None]
        mean = np.einsum("cvn,vn->cv", taught, trust)[..., None]
        excess = ((mean[1:] * shift[1:]).sum(0) / (np.square(mean[1:]).sum(0) + _TINT_TO_GAMMA)).clip(-0.4, 0.4)
        return cls(1 + excess, shift - excess * mean)

    def on(self, taught: Array) -> Array:
        return self.gamma * taught + self.offset

    def of(self, views: Array | list[int]) -> "Light":
        return Light(self.gamma[views], self.offset[:, views])


Placement = tuple[Array, Light]
"""The affine warps (views, 3, 2) and the light that lay taught views on a picture."""
