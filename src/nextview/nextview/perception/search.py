"""The best poses in one frame: many proposals, narrowed in stages that each refine further and score more finely."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from nextview.geometry import Array
from nextview.model.library import Library
from nextview.perception import matches, templates, tokens
from nextview.perception.frame import Frame
from nextview.perception.hypotheses import Hypotheses
from nextview.perception.refine import refine
from nextview.perception.score import features, weights
from nextview.perception.support import Planes, Support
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
SCOUTING, GUIDED = 0.3, 0.6
"""The share of a full search that looks for the support; and the share that is enough once that is known."""
Witness = Callable[[Stage, Hypotheses, Array], None]
"""Hears each stage's poses with their terms, before any is dropped."""


def search(library: Library, frame: Frame, floor: float | None = None, witness: Witness | None = None) -> Hypotheses:
    """`floor` is the height in the world of what things stand on.

    If it is not known, a quick search first finds the plainest things, and they say where it is.
    """

    def through(stage: Stage, found: Hypotheses, effort: float) -> Hypotheses:
        if stage.finenesses:
            poses = refine(library, frame, found.objects, found.poses, stage.finenesses, GRAINS[stage.grain][0])
            found = replace(found, poses=poses)
        terms = features(compare(library, frame, found.objects, found.poses, stage.grain))
        if witness:
            witness(stage, found, terms)
        scores = terms @ weights()[stage.name] + stage.carried * found.scores
        return replace(found, scores=scores).distinct(library.radii, round(effort * stage.most), stage.gap)

    def by_templates(support: Support, effort: float) -> Hypotheses:
        def of(index: int) -> Hypotheses:
            proposed = templates.propose(library, frame, scales, index, support, effort)
            return through(ROUGH, through(PROPOSED, proposed, effort), effort)

        return Hypotheses.joined(pool.map(of, range(len(library.names))))

    def finished(*batches: Hypotheses) -> Hypotheses:
        found = Hypotheses.joined(batches)
        halves = (found[part] for part in np.array_split(np.argsort(found.objects, kind="stable"), 2) if len(part))
        return Hypotheses.joined(pool.map(lambda half: through(FINAL, half, 1), halves))

    def by_keypoints() -> Hypotheses:
        frame.matches = matches.match(library, frame)
        return matches.propose(library, frame)

    support = Support(frame.up, None if floor is None else float(frame.pose[2, 3] - floor))
    frame.token_maps = tokens.similarity_maps(library, frame)
    with ThreadPoolExecutor(2) as pool:
        matched, scales = pool.submit(by_keypoints), templates.scales_of(frame)
        found = finished(by_templates(support, SCOUTING if support.drop is None else GUIDED), matched.result())
        if support.drop is None:
            planes = Planes(library, found.objects, found.poses, expit(found.scores + 1), support.up)
            support = planes.likeliest(support)
            more = finished(by_templates(support, 1 if support.drop is None else GUIDED))
            found = Hypotheses.joined([found, more]).distinct(library.radii, FINAL.most, FINAL.gap)
    return found
