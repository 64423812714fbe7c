"""DINOv2's patch tokens, from the object alone: each patch is matched to its best on the other side.

The network sees a fixed number of patches, at whatever zoom makes them just cover the object. So a small object gets as
much detail as a large one, and little of the background reaches the tokens.
"""

from typing import Self

import cv2
import numpy as np

from nextview.features.base import Arrays, Feature, TaughtViews
from nextview.features.dinov2 import PATCH, network
from nextview.features.subspace import spread_sample
from nextview.features.viewbased.framing import Crop
from nextview.geometry import Array

LAYERS = 7
"""The network is cut here. Later layers say more about the kind of object, and less about which one it is."""
PATCHES, ON_OBJECT = 80, 60
"""How many patches the network sees, and how many of them the object should fill."""
GRIDS = (9, 20)
"""The fewest and the most patches across a crop."""
DIMENSIONS, MOST_SAMPLES = 192, 400


class Dinov2(Feature):
    needs_silhouette = True

    @classmethod
    def fit(cls, gallery: TaughtViews) -> Self:
        def study(view: int) -> Arrays:
            return _patches(gallery.image(view), gallery.mask(view))

        sample = {view: study(view) for view in spread_sample(len(gallery), MOST_SAMPLES).tolist()}
        tokens = np.concatenate([patches["tokens"] for patches in sample.values()])
        variances, axes = np.linalg.eigh(np.cov(tokens.T))
        variances, axes = variances[-DIMENSIONS:], axes[:, -DIMENSIONS:]
        basis = axes / np.sqrt(variances + 0.02 * variances.mean())
        feature = cls({"mean": tokens.mean(0), "basis": basis.astype(np.float32)})
        rows = [feature._whiten(sample.pop(view, {}) or study(view)) for view in range(len(gallery))]
        feature.arrays |= {key: np.stack([row[key] for row in rows]) for key in rows[0]}
        return feature

    def describe(self, crop: Crop) -> Arrays:
        assert crop.silhouette is not None
        return self._whiten(_patches(crop.image, crop.silhouette))

    def recall(self, gallery: TaughtViews, view: int) -> Arrays:
        return {key: self.arrays[key][view] for key in ("tokens", "weights", "gist")}

    def screen(self, descriptors: Arrays, views: Array) -> Array:
        return np.asarray(self.arrays["gist"][views] @ descriptors["gist"])

    def score(self, descriptors: Arrays, views: Array) -> Array:
        """How well the taught patches are found in the picture, and the picture's patches in the taught view."""
        taught = self.arrays["tokens"][views].reshape(-1, DIMENSIONS).astype(np.float32)
        cosines = (taught @ (descriptors["tokens"].T / np.float32(127**2))).reshape(len(views), ON_OBJECT, -1)
        found, explained = (-np.log(1.1 - cosines.max(axis)) for axis in (2, 1))
        found, explained = (found * self.arrays["weights"][views]).sum(1), explained @ descriptors["weights"]
        return np.stack([found, explained, self.screen(descriptors, views)], 1)

    def _whiten(self, patches: Arrays) -> Arrays:
        """The same, with each token a unit vector in int8, and with the direction of their mean as `gist`."""
        tokens = _unit((patches["tokens"] - self.arrays["mean"]) @ self.arrays["basis"])
        return patches | {"tokens": np.rint(127 * tokens).astype(np.int8), "gist": _unit(patches["weights"] @ tokens)}


def _unit(vectors: Array) -> Array:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def _patches(image: Array, silhouette: Array) -> Arrays:
    """The tokens of the patches that the object covers most, and their weights, which sum to 1."""
    grid = int(np.clip(round(np.sqrt(ON_OBJECT / (silhouette.mean() / 255 + 1e-3))), *GRIDS))
    cover = cv2.resize(silhouette, (grid, grid), interpolation=cv2.INTER_AREA).astype(np.float32) + 1e-3
    places = np.argsort(-(cover + cv2.GaussianBlur(cover, (0, 0), 1)).ravel(), kind="stable")[:PATCHES]
    side = grid * PATCH
    image = cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA if side < len(image) else cv2.INTER_CUBIC)
    pixels = image.reshape(grid, PATCH, grid, PATCH, 3)[places // grid, :, places % grid]
    weights = cover.ravel()[places[:ON_OBJECT]]
    tokens = network()(pixels[None], places, (grid, grid), LAYERS)[0]
    return {"tokens": tokens[:ON_OBJECT], "weights": weights / weights.sum()}
