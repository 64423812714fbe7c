"""DINOv2, as a function from image patches to their tokens."""

import os
import warnings
from collections.abc import Callable
from functools import cache

import numpy as np

from nextview.errors import InputError
from nextview.extras import importing
from nextview.geometry import Array

HUB_NAME, FOLDER_VARIABLE = "facebook/dinov2-small", "NEXTVIEW_DINOV2"
LAYERS = 7
"""The network is cut here. Later layers say more about the kind of object, and less about which one it is."""
PATCH = 14
"""A patch's side in pixels."""
_MEAN, _DEVIATION = np.array([[123.7, 116.3, 103.5], [58.4, 57.1, 57.4]], np.float32)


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
