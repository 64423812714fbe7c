"""DINOv2's patch tokens: each patch of a taught object is matched to its best in the picture."""

import os
import warnings
from collections.abc import Callable
from functools import cache
from typing import Self

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.features.base import Arrays, Feature
from nextview.features.subspace import spread_sample
from nextview.framing import Crop
from nextview.geometry import Array
from nextview.knowledge.gallery import Gallery

HUB_NAME, FOLDER_VARIABLE = "facebook/dinov2-small", "NEXTVIEW_DINOV2"
LAYERS, GRID, PATCH = 9, 10, 14
"""The network is cut after this layer, and sees GRID patches a side."""
DIMENSIONS, KEPT_PATCHES, MOST_SAMPLES = 192, 40, 400
_MEAN, _DEVIATION = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)
_PLACES = np.indices((GRID, GRID)).reshape(2, -1).T
_DETOUR = 0.02 * np.square(np.linalg.norm(_PLACES[:, None] - _PLACES, axis=2).clip(1) - 1).astype(np.float32)
"""What a match between two patches loses for the distance between them."""


class Dinov2(Feature):
    steady = False  # Every token sees the background.

    @classmethod
    def fit(cls, gallery: Gallery) -> Self:
        def patches(view: int) -> Arrays:
            cover = (
                cv2.resize(gallery.mask(view), (GRID, GRID), interpolation=cv2.INTER_AREA).ravel().astype(np.float32)
            )
            inside = np.flatnonzero(cover > 0.3 * cover.max())
            places = np.resize(inside[spread_sample(len(inside), KEPT_PATCHES)], KEPT_PATCHES)
            weights = cover[places] / np.bincount(places)[places]
            tokens = _network()(gallery.image(view))[places]
            return {
                "tokens": tokens,
                "places": places.astype(np.uint8),
                "weights": (weights / weights.sum()).astype(np.float32),
            }

        sample = {view: patches(view) for view in spread_sample(len(gallery), MOST_SAMPLES).tolist()}
        tokens = np.concatenate([view["tokens"] for view in sample.values()])
        variances, axes = np.linalg.eigh(np.cov(tokens.T))
        variances, axes = variances[-DIMENSIONS:], axes[:, -DIMENSIONS:]
        feature = cls(
            {"mean": tokens.mean(0), "basis": (axes / np.sqrt(variances + 0.02 * variances.mean())).astype(np.float32)}
        )
        rows = (sample.pop(view, {}) or patches(view) for view in range(len(gallery)))
        whitened = [row | {"tokens": feature._whiten(row["tokens"])} for row in rows]
        feature.arrays |= {key: np.stack([row[key] for row in whitened]) for key in whitened[0]}
        return feature

    def describe(self, crop: Crop) -> Arrays:
        return {"tokens": self._whiten(_network()(crop.image)), "places": np.arange(GRID**2, dtype=np.uint8)}

    def recall(self, gallery: Gallery, view: int) -> Arrays:
        return {key: self.arrays[key][view] for key in ("tokens", "places")}

    def score(self, descriptors: Arrays, views: Array) -> Array:
        """How well each taught patch matches its best nearby: over all of them, and over the better half if covered."""
        taught = self.arrays["tokens"][views].reshape(-1, DIMENSIONS).astype(np.float32)
        cosines = (taught @ (descriptors["tokens"].T / np.float32(127**2))).reshape(len(views), KEPT_PATCHES, -1)
        best = (cosines - _DETOUR[:, descriptors["places"]][self.arrays["places"][views]]).max(2)
        means = [(fits * self.arrays["weights"][views]).sum(1) for fits in (best, -np.log(1.15 - best))]
        return np.stack([*means, np.sort(best)[:, KEPT_PATCHES // 2 :].mean(1)], 1)

    def _whiten(self, tokens: Array) -> Array:
        """Unit vectors, as int8."""
        tokens = (tokens - self.arrays["mean"]) @ self.arrays["basis"]
        return np.rint(127 * tokens / (np.linalg.norm(tokens, axis=1, keepdims=True) + 1e-9)).astype(np.int8)


@cache
def _network() -> Callable[[Array], Array]:
    """A function from a BGR picture to its patch tokens, on a GPU if there is one, and in 8 bits on an x86 CPU."""
    try:
        import torch
        from transformers import Dinov2Model
    except ImportError as error:
        raise InputError(f'dinov2 features need {error.name}: run pip install ".[dinov2]" in the clone') from error
    source = os.environ.get(FOLDER_VARIABLE, HUB_NAME)
    try:
        network = Dinov2Model.from_pretrained(source, use_safetensors=True).eval().requires_grad_(False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {source}: set {FOLDER_VARIABLE} to a folder that holds {HUB_NAME}") from error
    network.encoder.layer = network.encoder.layer[:LAYERS]
    side, embeddings = GRID * PATCH, network.embeddings
    places = embeddings.interpolate_pos_encoding(torch.zeros(1, GRID**2 + 1, network.config.hidden_size), side, side)
    embeddings.position_embeddings = torch.nn.Parameter(
        places, requires_grad=False
    )  # Else resampled for every picture.
    device = "cuda" if torch.cuda.is_available() else "cpu"
    network.to(device)
    if device == "cpu" and torch.backends.quantized.engine == "x86":
        with warnings.catch_warnings(action="ignore"):  # PyTorch announces that these will move to another package.
            from torch.ao import quantization

            layers = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
            quantization.quantize_dynamic(network, layers, inplace=True)

    def tokens(image: Array) -> Array:
        rgb = (cv2.resize(image, (side, side), interpolation=cv2.INTER_AREA)[..., ::-1] - _MEAN) / _DEVIATION
        with torch.inference_mode():
            pixels = torch.from_numpy(rgb).permute(2, 0, 1)[None].to(device)
            return np.asarray(network(pixels).last_hidden_state[0, 1:].cpu())

    return tokens
