"""From each view's likeness scores to honest probabilities over a whole episode.

Two questions are kept apart. Which taught object it is rests on differences of likeness, which a change of light
or noise leaves much as they were. Whether it is a taught object at all rests on the likeness itself.
"""

from dataclasses import dataclass

import numpy as np

from nextview.geometry import Array

UNKNOWN_PRIOR = 0.05
FAMILIARITY_BOUNDS = (-4.5, 6.0)
"""The most that one view can count against and for an object, so that a spoilt one cannot overturn a belief."""
MOST_MARGIN = 12.0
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
    presence: Array
    """`signs` times these say how far a view's object is there, judged alone."""
    familiarity: Array
    """The coefficients of `familiarity`, then the correlation of its errors over an episode."""


def identity_bounds(objects: int) -> tuple[float, float]:
    """The same among the taught objects. However many they are, one plain view leaves the rest 1 chance in 250."""
    most = max(8.0, float(np.log(250 * objects)))
    return -most, most


def overlap(angle: Array) -> Array:
    """How far two views this far apart are the same view, from 1 to 0."""
    return np.exp(-np.square(angle / SAME_VIEW))


def pooled(nats: Array, shares: Array, correlation: float, bounds: tuple[float, float]) -> Array:
    """Sum evidence (..., views, n) over views that count for `shares` of a view each, and whose errors correlate.

    With correlation r, n views are worth n / (1 + r (n - 1)) independent ones. No view counts for more than `bounds`.
    """
    nats = nats / (1 + correlation * (shares.sum(-1) - 1))[..., None, None]
    bound = np.where(nats > 0, bounds[1], -bounds[0])
    return (bound * np.tanh(nats / bound) * shares[..., None]).sum(-2)


def relative(likeness: Array, gain: float) -> Array:
    """Each object's evidence (..., objects) against the best."""
    return gain * (likeness - likeness.max(-1, keepdims=True))


def signs(cues: Array, conditions: Array, typical: Array) -> Array:
    """For each view: its cues, and what says how high they should be if its object is there."""
    return np.column_stack([cues, np.broadcast_to(conditions, (len(cues), 2)), -typical])


def familiarity(presence: Array, margin: Array, coefficients: Array) -> Array:
    """The log-likelihood ratio, from one view, of an object against an untaught one that resembles it.

    `margin` is its likeness less the best of the other objects'.
    """
    return coefficients[0] + coefficients[1] * presence + coefficients[2] * margin.clip(-MOST_MARGIN, MOST_MARGIN)
