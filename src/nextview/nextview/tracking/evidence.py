"""From a pose's scores in several frames to probabilities. Arrays are (frames, poses), the oldest frame first.

A thing is there or not, and may come or go between frames: a hidden Markov model. A frame may miss a thing that is
there, since something unknown hides it. What is there is the taught object, or else something like it, which more
frames do not rule out by their number, but only by how well they match.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from nextview.geometry import Array

PLACING = ("supported", "displaced", "peripheral", "upright")
WEIGHTS = ("prior", "slope", "chance", "missed", "tail", "by_count", "base", *PLACING)
MOVES = 0.005
"""The odds that one object seen at two places, never together, has moved rather than being two."""
GOES, COMES = 0.001, 0.03
"""The chance that a thing goes between two frames; and that one comes, relative to its being there at first."""


@dataclass(frozen=True, eq=False)
class Sightings:
    scores: Array
    hidden: Array
    """The share of the surface that is out of the picture, or behind other tracks."""
    vacant: Array
    """The probability that the frame sees through the place."""
    novelty: Array
    """1 for a frame with none from a like direction; n frames from one direction that agree share 1."""
    placing: Array
    """(poses, PLACING), which move the prior: the log likelihood ratio from the support; how far it is from one fixed
    place; the share of the frames that are aimed at the same place as its own, but leave it out of the picture; and
    whether gravity is given, since the search then favours resting poses, so that wrong ones rest more often too."""


class Evidence(NamedTuple):
    total: Array
    """(poses,): the log odds that something was there in any frame, by which poses are ranked."""
    present: Array
    """(poses,): the log odds that something is there now."""
    taught: Array
    """(poses,): the log odds that what is there is the taught object."""
    seen: Array
    """(frames, poses): the probability that the frame shows it."""
    excuses: Array
    """(poses,): the log probability that the frames which miss it would have, if it was there all along."""


def weigh(sightings: Sightings, weights: Array) -> Evidence:
    prior, slope, chance, missed, tail, by_count, base, *placing = weights
    prior = prior + sightings.placing @ placing
    unseen = (expit(missed) + (1 - expit(missed)) * (sightings.hidden / 0.6).clip(0, 1) ** 2) * (
        1 - 0.99999 * sightings.vacant
    )
    showing = slope * (sightings.scores - chance)
    ratios = np.logaddexp(np.log(unseen), showing) * sightings.novelty
    seen = expit(showing - np.log(unseen))
    excuses = ((1 - seen) * sightings.novelty * np.log(unseen)).sum(0)

    # The likelihoods of the histories in which it has shown and is there; is there but has never shown; and has gone.
    misses = np.log(unseen) * sightings.novelty
    hits = ratios + np.log(-np.expm1(np.minimum(misses - ratios, -1e-12)))
    there = gone = np.full(len(prior), -np.inf)
    latent = prior
    for ratio, hit, miss in zip(ratios, hits, misses, strict=True):
        there, gone = np.logaddexp(there + ratio, latent + hit), np.logaddexp(gone, there + np.log(GOES))
        latent = np.logaddexp(latent + miss, prior + np.log(COMES))
    counted = seen * sightings.novelty * (1.01 - sightings.hidden) + 1e-9
    taught = (counted * sightings.scores).sum(0) / counted.sum(0) + by_count * np.log1p(counted.sum(0)) + base
    # The scores of wrong poses thin out faster than a logistic tail does.
    present = there - np.logaddexp(gone, 0)
    return Evidence(np.logaddexp(there, gone), present + tail * np.logaddexp(present, 0), taught, seen, excuses)


def stays(objects: Array, evidence: Evidence) -> Array:
    """(tracks,): the probability that each has not moved to where another track of its object was seen later."""
    seen = evidence.seen
    times = np.arange(len(seen)) @ seen / (seen.sum(0) + 1e-9)
    later = (objects[:, None] == objects) & (times[:, None] < times) & (seen.T @ seen < 0.5)
    both = np.outer(expit(evidence.total), expit(evidence.total) * expit(evidence.taught))
    return np.prod(1 - later * both * expit(np.log(MOVES) - evidence.excuses[:, None] - evidence.excuses), 1)
