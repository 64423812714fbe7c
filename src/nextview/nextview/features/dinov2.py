"""DINOv2, as a function from image patches to their tokens."""

import os
import warnings
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np

from nextview.errors import InputError
from nextview.extras import importing
from nextview.geometry import Array

HUB_NAME, FOLDER_VARIABLE = "facebook/dinov2-small", "NEXTVIEW_DINOV2"
PATCH, WIDTH, DEPTH = 14, 384, 12
"""A patch's side in pixels, the length of a token, and the number of layers."""
_MEAN, _DEVIATION = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)


def dense_tokens(images: Array) -> Array:
    """float32 (n, rows, columns, WIDTH), from BGR pictures (n, rows * PATCH, columns * PATCH, 3)."""
    count, rows, columns = len(images), images.shape[1] // PATCH, images.shape[2] // PATCH
    patches = images.reshape(count, rows, PATCH, columns, PATCH, 3).swapaxes(2, 3).reshape(count, -1, PATCH, PATCH, 3)
    return network()(patches, np.arange(rows * columns), (rows, columns), DEPTH).reshape(count, rows, columns, WIDTH)


@cache
def network() -> Callable[[Array, Array, tuple[int, int], int], Array]:
    """A function to tokens (n, p, WIDTH), from BGR patches (n, p, PATCH, PATCH, 3), their places (p,) in a grid, that
    grid's rows and columns, and the number of layers to run.

    It runs on a GPU if there is one, and in 8 bits on an x86 CPU.
    """
    with importing("dinov2 features"):
        import torch
        from transformers import Dinov2Model
    source = os.environ.get(FOLDER_VARIABLE, HUB_NAME)
    try:
        model = Dinov2Model.from_pretrained(source, use_safetensors=True).eval().requires_grad_(False)
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load {source}: set {FOLDER_VARIABLE} to a folder that holds {HUB_NAME}") from error
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model.to(device)
    if device == "cpu" and torch.backends.quantized.engine == "x86":
        with warnings.catch_warnings(action="ignore"):  # PyTorch announces that these will move to another package.
            from torch.ao import quantization

            layers = {torch.nn.Linear: quantization.per_channel_dynamic_qconfig}
            quantization.quantize_dynamic(model, layers, inplace=True)
    embeddings, projection = model.embeddings, model.embeddings.patch_embeddings.projection

    @lru_cache(32)
    def positions(rows: int, columns: int) -> torch.Tensor:
        blank = torch.zeros(1, rows * columns + 1, WIDTH, device=device)
        return embeddings.interpolate_pos_encoding(blank, rows * PATCH, columns * PATCH)[0]

    @torch.inference_mode()
    def tokens(pixels: Array, places: Array, grid: tuple[int, int], layers: int) -> Array:
        rgb = np.moveaxis((pixels[..., ::-1] - _MEAN) / _DEVIATION, 4, 2).reshape(*pixels.shape[:2], -1)
        patches = torch.from_numpy(rgb).to(device) @ projection.weight.flatten(1).T + projection.bias
        hidden = torch.cat([embeddings.cls_token.expand(len(pixels), -1, -1), patches], 1)
        hidden = hidden + positions(*grid)[[0, *(places + 1).tolist()]]
        for layer in model.encoder.layer[:layers]:
            hidden = layer(hidden)
        return np.asarray(model.layernorm(hidden)[:, 1:].cpu())

    return tokens
