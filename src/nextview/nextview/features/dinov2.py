"""DINOv2's patch tokens, from the object alone: each patch is matched to its best on the other side.

The network sees a fixed number of patches, at whatever zoom makes them just cover the object. So a small object gets as
much detail as a large one, and little of the background reaches the tokens.
"""

import os
import warnings
from collections.abc import Callable
from functools import cache
from typing import Self

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.extras import importing
from nextview.features.base import Arrays, Feature
from nextview.features.subspace import spread_sample
from nextview.framing import Crop
from nextview.geometry import Array
from nextview.knowledge.gallery import Gallery

HUB_NAME, FOLDER_VARIABLE = "facebook/dinov2-small", "NEXTVIEW_DINOV2"
LAYERS = 7
"""The network is cut here. Later layers say more about the kind of object, and less about which one it is."""
PATCH, PATCHES, ON_OBJECT = 14, 80, 60
"""A patch's side in pixels, how many the network sees, and how many of them the object should fill."""
GRIDS = (9, 20)
"""The fewest and the most patches across a crop."""
DIMENSIONS, MOST_SAMPLES = 192, 400
_MEAN, _DEVIATION = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)


class Dinov2(Feature):
    needs_silhouette = True

    @classmethod
    def fit(cls, gallery: Gallery) -> Self:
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

    def recall(self, gallery: Gallery, view: int) -> Arrays:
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
    return {"tokens": _network()(pixels, places, grid)[:ON_OBJECT], "weights": weights / weights.sum()}


@cache
def _network() -> Callable[[Array, Array, int], Array]:
    """A function from some BGR patches, their places and the grid's side, to their tokens.

    It runs on a GPU if there is one, and in 8 bits on an x86 CPU.
    """
    with importing("dinov2 features"):
        import torch
        from transformers import Dinov2Model
    source = os.environ.get(FOLDER_VARIABLE, HUB_NAME)
    try:
        network = Dinov2Model.from_pretrained(source, use_safetensors=True).eval().requires_grad_(False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {source}: set {FOLDER_VARIABLE} to a folder that holds {HUB_NAME}") from error
    network.encoder.layer = network.encoder.layer[:LAYERS]
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device)
    if device == "cpu" and torch.backends.quantized.engine == "x86":
        with warnings.catch_warnings(action="ignore"):  # PyTorch announces that these will move to another package.
            from torch.ao import quantization

            layers = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
            quantization.quantize_dynamic(network, layers, inplace=True)
    embeddings, projection = network.embeddings, network.embeddings.patch_embeddings.projection

    @cache
    def positions(grid: int) -> torch.Tensor:
        blank = torch.zeros(1, grid**2 + 1, network.config.hidden_size, device=device)
        return embeddings.interpolate_pos_encoding(blank, grid * PATCH, grid * PATCH)[0]

    @torch.inference_mode()
    def tokens(pixels: Array, places: Array, grid: int) -> Array:
        rgb = ((pixels[..., ::-1] - _MEAN) / _DEVIATION).transpose(0, 3, 1, 2).reshape(len(pixels), -1)
        patches = torch.from_numpy(rgb).to(device) @ projection.weight.flatten(1).T + projection.bias
        hidden = torch.cat([embeddings.cls_token[0], patches]) + positions(grid)[[0, *(places + 1).tolist()]]
        return np.asarray(network.layernorm(network.encoder(hidden[None]).last_hidden_state)[0, 1:].cpu())

    return tokens
