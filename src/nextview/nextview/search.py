"""Finding the taught views that a picture is most like, comparing few of them once the belief is narrow."""

from dataclasses import dataclass

import numpy as np

from nextview.features.dense import Dense
from nextview.geometry import Array
from nextview.matching import Comparison, shortlist
from nextview.model import Model

FIRST_SHORTLIST, LATER_SHORTLIST = 24, 12
CROWDING = 0.8
"""Nats that a view loses, in the queue for the shortlist, for each better one of the same object."""
MARKED_VIEWS = 4


@dataclass(frozen=True)
class Findings:
    likeness: dict[int, Array]
    """For each object with a scored view, the likeness of all its views, in nats."""
    floor: float
    """What any other object may be taken to score."""
    marks: dict[int, float]
    """The evidence of marks, for the views that hold one that was looked for."""


def search(model: Model, comparison: Comparison, objects: Array, favour: dict[int, Array], count: int) -> Findings:
    """Screen every view of `objects`, and score the best `count`. `favour` adds nats to some objects' views in that."""
    gallery, twins, calibration = model.gallery, model.knowledge.twins, model.knowledge.calibration
    sizes = np.diff(gallery.starts)[objects]
    ends = np.cumsum(sizes)
    views = np.repeat(gallery.starts[objects] - ends + sizes, sizes) + np.arange(ends[-1])
    spans = {index: slice(end - size, end) for index, size, end in zip(objects.tolist(), sizes, ends, strict=True)}
    proxies, inverse = np.unique(twins.proxies[views], return_inverse=True)

    rough = comparison.screen(proxies)
    if rough is None:
        scored, rough = np.arange(len(proxies)), np.zeros(len(proxies))
    else:
        rough, bonus = rough * calibration.rough_slope, np.zeros(len(proxies))
        for index in favour.keys() & spans.keys():
            bonus[inverse[spans[index]]] = np.maximum(bonus[inverse[spans[index]]], favour[index])
        scored = shortlist(rough + bonus, gallery.objects[proxies], count, CROWDING)
    scores = np.full(len(proxies), -np.inf)
    scores[scored] = comparison.cues(proxies[scored]) @ calibration.weights

    likeness = {}
    for index in np.unique(gallery.objects[views[np.isfinite(scores[inverse])]]).tolist():
        own, guess = scores[inverse[spans[index]]], rough[inverse[spans[index]]]
        known = np.isfinite(own)
        guess = np.minimum(guess + (own[known] - guess[known]).mean(), own[known].max())
        likeness[index] = np.where(known, own, guess).astype(np.float32)

    marks: dict[int, float] = {}
    if isinstance(dense := model.extractors.get("dense"), Dense):
        best = proxies[scored[np.argsort(-scores[scored])[:MARKED_VIEWS]]]
        marks = twins.evidence(*twins.look(dense, comparison.pictures["dense"], best))
    return Findings(likeness, float(scores[scored].min()), marks)
