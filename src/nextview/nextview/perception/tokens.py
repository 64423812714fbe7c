"""Where a frame's DINOv2 tokens are like each object's words.

The tokens know little of colour or pose, but tell a thing of the right kind from clutter of the right colour.
"""

import cv2
import numpy as np

from nextview.features.dinov2 import PATCH, WIDTH, dense_tokens
from nextview.geometry import Array
from nextview.geometry.rigid import unit
from nextview.model.library import Library
from nextview.perception.frame import Frame

TERMS = ("token_standout", "token_peak", "token_cosine")
TOKENS = 1570
"""The network sees a frame of any size as about this many patches."""
TEMPERATURE = 0.05
"""Of the soft maximum over an object's words."""


def similarity_maps(library: Library, frame: Frame) -> Array | None:
    """float32 (objects, rows, columns, TERMS), or None if the objects have no words.

    The first two are from cosines about the frame's mean token: in standard deviations over the frame, and as a share
    of the frame's highest. The third is from plain cosines, so it is low everywhere for an object that is absent.
    """
    if not all(len(each.words) for each in library.appearances):
        return None
    grid = np.round(frame.size * np.sqrt(TOKENS / frame.size.prod())).clip(2, TOKENS // 2).astype(int)
    tokens = dense_tokens(cv2.resize(frame.image, PATCH * grid, interpolation=cv2.INTER_AREA)[None]).reshape(-1, WIDTH)
    mean, maps = tokens.mean(0), []
    centred, plain = unit(tokens - mean), unit(tokens)
    for each in library.appearances:
        words = each.words.astype(np.float32)
        apart = _soft_maximum(centred @ unit(words - mean).T)
        standout = (apart - apart.mean()) / (apart.std() + 0.01)
        maps.append(np.c_[standout, apart / max(apart.max(), 0.1), _soft_maximum(plain @ unit(words).T)])
    return np.array(maps, np.float32).reshape(len(maps), *grid[::-1], len(TERMS))


def terms(frame: Frame, objects: Array, pixels: Array) -> Array:
    """(TERMS, n, m): the maps of objects (n,) at pixels (2, n, m), or zeros if there are none."""
    if frame.token_maps is None:
        return np.zeros((len(TERMS), *pixels.shape[1:]), np.float32)
    rows, columns = frame.token_maps.shape[1:3]
    sides = zip(pixels, (columns, rows), frame.size.tolist(), strict=True)
    x, y = (((place + 0.5) * (cells / side) - 0.5).clip(0, cells - 1) for place, cells, side in sides)
    values = np.empty((*x.shape, len(TERMS)), np.float32)
    for index in np.unique(objects):
        own = objects == index
        values[own] = cv2.remap(frame.token_maps[index], x[own], y[own], cv2.INTER_LINEAR)
    return np.moveaxis(values, 2, 0)


def _soft_maximum(cosines: Array) -> Array:
    return TEMPERATURE * np.log(np.exp(cosines / TEMPERATURE).mean(1))
