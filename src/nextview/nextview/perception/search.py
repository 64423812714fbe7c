"""The best poses in one frame: many proposals, narrowed in stages that each refine further and score more finely."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from nextview.geometry import Array
from nextview.model.library import Library
from nextview.perception import matches, templates
from nextview.perception.frame import Frame
from nextview.perception.hypotheses import Hypotheses
from nextview.perception.refine import refine
from nextview.perception.score import features, weights
from nextview.perception.terms import GRAINS, compare


class Stage(NamedTuple):
    name: str
    """That of its weights."""
    finenesses: tuple[float, ...]
    """One step of refinement at each."""
    grain: str
    carried: float
    """The weight of the score that a pose came with."""
    most: int
    """Poses of each object that go on."""
    gap: float
    """In radii and in radians: poses that are closer count as one."""


PROPOSED, ROUGH, FINAL = (
    Stage("proposed", (), "coarse", 8, 90, 0.25),
    Stage("coarse", (28, 40), "coarse", 0, 20, 0.2),
    Stage("fine", (55, 75, 110), "fine", 0, 8, 0.15),
)
Witness = Callable[[Stage, Hypotheses, Array], None]
"""Hears each stage's poses with their terms, before any is dropped."""


def search(library: Library, frame: Frame, floor: float | None = None, witness: Witness | None = None) -> Hypotheses:
    """`floor` is the height in the world of what things stand on, if that is known."""

    def through(stage: Stage, found: Hypotheses) -> Hypotheses:
        if stage.finenesses:
            poses = refine(library, frame, found.objects, found.poses, stage.finenesses, GRAINS[stage.grain][0])
            found = replace(found, poses=poses)
        terms = features(compare(library, frame, found.objects, found.poses, stage.grain))
        if witness:
            witness(stage, found, terms)
        scores = terms @ weights()[stage.name] + stage.carried * found.scores
        return replace(found, scores=scores).distinct(library.radii, stage.most, stage.gap)

    def by_templates(index: int) -> Hypotheses:
        return through(ROUGH, through(PROPOSED, templates.propose(library, frame, scales, index, floor)))

    with ThreadPoolExecutor(2) as pool:
        matched, scales = pool.submit(matches.propose, library, frame), templates.scales_of(frame)
        found = Hypotheses.joined([*pool.map(by_templates, range(len(library.names))), matched.result()])
        halves = (found[part] for part in np.array_split(np.argsort(found.objects, kind="stable"), 2) if len(part))
        return Hypotheses.joined(pool.map(lambda half: through(FINAL, half), halves))
