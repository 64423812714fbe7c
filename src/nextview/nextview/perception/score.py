"""The score of a posed object in a frame: a weighted sum over its samples, with a term for those that are covered.

It is the log odds that a pose which the search has found is right. benchmarks/fit.py fits the weights.
"""

import json
from functools import cache
from importlib.resources import files

import cv2
import numpy as np

from nextview.geometry import Array
from nextview.perception.frame import Frame
from nextview.perception.refine import spacings
from nextview.perception.terms import EDGES, OUTLINE, SURFACE, WHOLE, Comparison

TERMS = (*SURFACE, *OUTLINE, *EDGES, *WHOLE, "hidden", "in_front")
WEIGHTS_FILE = files("nextview.perception") / "weights.json"
COVER_CELLS = 240
"""Across the longer side of a frame."""
EXPLAINED, DEPTH_SLACK = 0.3, 0.05
"""The colour agreement at which a sample claims its pixels; and the share by which a depth may be out."""


@cache
def weights() -> dict[str, Array]:
    text = WEIGHTS_FILE.read_text()
    return {stage: np.array(list(named.values()), np.float32) for stage, named in json.loads(text).items()}


class Cover:
    """The pixels of a frame that accepted objects explain, with their depths."""

    def __init__(self, frame: Frame) -> None:
        self.frame, self.zoom = frame, COVER_CELLS / frame.size.max()
        self.depths = np.zeros(np.ceil(frame.size[::-1] * self.zoom).astype(int), np.float32)

    def add(self, comparison: Comparison, index: int) -> None:
        grid = comparison.surface.projection.part([index])
        claims = (comparison.surface.terms[0, index] > EXPLAINED) & comparison.surface.shown[index]
        x, y = (grid.pixels[:, 0, claims] * self.zoom).astype(int)
        depths, side = (
            np.zeros_like(self.depths),
            int(min(0.7 * self.zoom * spacings(self.frame, grid)[0] + 0.4, 20)) * 2 + 1,
        )
        depths[y, x] = grid.depths[0, claims]
        np.copyto(self.depths, cv2.dilate(depths, np.ones((side, side))), where=self.depths == 0)


def features(comparison: Comparison, cover: Cover | None = None, chosen: Array | slice = slice(None)) -> Array:
    """(n, terms) for the chosen poses: the mean terms of the samples in sight, and the shares that are not."""
    parts = []
    for samples in (comparison.surface, comparison.outline, comparison.edges):
        share, shown = samples.weights[chosen], samples.shown[chosen]
        depths = (
            np.zeros_like(share)
            if cover is None
            else cover.frame.lookup(cover.depths, samples.projection.pixels[:, chosen]) * shown
        )
        free = share * (shown & (depths == 0))
        parts.append(np.einsum("tnm,nm->nt", samples.terms[:, chosen], free))
        if samples is comparison.surface:
            before = share * (depths > samples.projection.depths[chosen] * (1 + DEPTH_SLACK))
            hidden = np.stack([1 - free.sum(1), before.sum(1)], 1)
    return np.concatenate([*parts, comparison.whole[chosen], hidden], 1)
