"""Weighing a pose against the look-alikes that could lie in its place, by their distinguishing samples alone."""

import numpy as np

from nextview.geometry import Array
from nextview.model.library import Library
from nextview.model.projection import Projection
from nextview.perception import light
from nextview.perception.differences import best_agreement, distinguishing, neighbours
from nextview.perception.hypotheses import Hypotheses
from nextview.perception.refine import surface_colours
from nextview.perception.score import Cover
from nextview.tracking.explain import Choice, Explanation
from nextview.tracking.joint import in_frame

OUTLIERS, TEMPER, MOST = 0.1, 0.6, 7.0
"""The agreement that any colour has; the weight of one of the correlated samples; the most log odds from one frame."""
NOISE = 1.5
"""Log odds that a frame gives by sampling alone, at the edges of what the two have in common."""


def lookalike_particles(library: Library, explanation: Explanation, choice: Choice, offsets: Array) -> Hypotheses:
    """The chosen pose and those of its look-alikes, in the world, with their log weights."""
    index, pose = int(explanation.objects[choice.index]), explanation.poses[choice.index]
    objects, poses = library.lookalikes(index)
    poses, odds = pose @ poses, -np.log(np.bincount(objects)[objects])
    says = choice.evidence.seen[:, 0] * choice.sightings.novelty[:, choice.index]
    for number in np.flatnonzero((says > 0.05) & (len(objects) > 1)):
        cover, own = explanation.covers[number], explanation.comparisons[number]
        frame, again = cover.frame, [choice.index] * (len(objects) - 1)
        rivals = library.project("fine", objects[1:], in_frame(frame, poses[1:], offsets[number]), frame.camera)
        chosen, lights = own.surface.projection.part(again), own.lights[again]
        ratios = _support(cover, rivals, chosen, lights) - _support(cover, chosen, rivals, lights)
        odds[1:] += says[number] * np.sign(ratios) * (np.abs(ratios) - NOISE).clip(0, MOST)
    return Hypotheses(objects, poses, odds)


def _support(cover: Cover, one: Projection, other: Projection, lights: Array) -> Array:
    """(n,): the log odds for the first object against the other, from the first's distinguishing samples."""
    frame = cover.frame
    near = neighbours(one, other, frame.camera.focal[0])
    colours, shown = surface_colours(frame, one)
    own = light.agreement(colours, light.predict(one, lights))
    # Where the other has no surface, the picture would show its background.
    others = np.where(
        near[1].any(0), best_agreement(colours, light.predict(other, lights), near), frame.commonness(colours)
    )
    weights = distinguishing(one, other, near) * shown * (frame.lookup(cover.depths, one.pixels) == 0)
    return TEMPER * (weights * np.log((OUTLIERS + own) / (OUTLIERS + others.clip(0, 1)))).sum(1)
