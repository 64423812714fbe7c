"""From each view's likeness scores to honest probabilities over a whole episode.

Two questions are kept apart. Which taught object it is rests on differences of likeness, which a change of light
or noise leaves much as they were. Whether it is a taught object at all rests on the likeness itself.
"""

from dataclasses import dataclass

import numpy as np

from nextview.geometry import Array

UNKNOWN_PRIOR = 0.1
MOST_NATS = 8.0
"""The most that one view's appearance can count against an object, so that a spoilt one cannot overturn a belief."""
MOST_MARGIN = 12.0
FOR_KNOWN, FOR_UNKNOWN = 6.0, 4.5
"""The most that one view can count for and against the object being a taught one."""
SAME_VIEW = np.radians(12)
"""Views about this far apart start to have errors of their own."""


@dataclass(frozen=True)
class Calibration:
    """What teaching learns from practice episodes."""

    weights: Array
    """Cues times these are a view's likeness, in nats."""
    typical: Array
    """For each taught view, its likeness to its neighbours."""
    bulges: Array
    """For each object, `Poses.bulge` in nats."""
    rough_slope: Array
    """Nats of likeness for a unit of the screen's rough score."""
    sharpness: Array
    """The power of the likelihood for the pose."""
    identity: Array
    """The gain of a view's evidence among the taught objects, and the correlation of its errors over an episode."""
    familiarity: Array
    """The coefficients of `signs`, then the correlation of their errors."""


def overlap(angle: Array) -> Array:
    """How far two views this far apart are the same view, from 1 to 0."""
    return np.exp(-np.square(angle / SAME_VIEW))


def pooled(evidence: Array, shares: Array, correlation: float) -> Array:
    """Sum evidence (..., views, n) over views that count for `shares` of a view each, and whose errors correlate.

    With correlation r, n views are worth n / (1 + r (n - 1)) independent ones.
    """
    return (evidence * shares[..., None]).sum(-2) / (1 + correlation * (shares.sum(-1, keepdims=True) - 1))


def relative(likeness: Array, gain: float) -> Array:
    """Each object's evidence (..., objects) against the best, bounded."""
    return MOST_NATS * np.tanh(gain * (likeness - likeness.max(-1, keepdims=True)) / MOST_NATS)


def signs(likeness: Array, others: Array, typical: Array) -> Array:
    """What says that an object is really there: (..., 4) from its likeness, the best of the others', and `typical`."""
    margin = np.clip(likeness - others, -MOST_MARGIN, MOST_MARGIN)
    return np.stack([np.ones_like(likeness), likeness, margin, typical], -1)


def familiarity(signs: Array, coefficients: Array) -> Array:
    """The log-likelihood ratio, from one view, of an object against an untaught one that resembles it."""
    nats = signs @ coefficients
    bound = np.where(nats > 0, FOR_KNOWN, FOR_UNKNOWN)
    return bound * np.tanh(nats / bound)
