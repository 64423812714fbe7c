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
MOST_DISCOUNT = 1.0
"""What `convincing` may take. Another day's pictures match less well than practice ones do."""
CLUTTERED = (2.3, 3.0)
"""The clutter (see `overview`) up to which a backdrop is plain, and that from which it is busy."""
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
    poorest: Array
    """The familiarity that most true pictures reach: a constant, and its slopes in the picture's conditions."""
    spacing: Array
    """The usual angle from a taught view to the next."""


def identity_bounds(objects: int) -> tuple[float, float]:
    """The same among the taught objects. However many they are, one plain view leaves the rest 1 chance in 250."""
    most = max(8.0, float(np.log(250 * objects)))
    return -most, most


def familiarity_bounds(views: float, spacing: float) -> tuple[float, float]:
    """FAMILIARITY_BOUNDS for each of so many views.

    Where the taught views lie far apart, even a taught object gives several poor pictures in a row. So there each
    view after the first counts for less against it.
    """
    first, most = FAMILIARITY_BOUNDS
    later = np.interp(spacing, np.radians([30, 90]), [first, -1.0])
    return float(later + (first - later) / max(views, 1)), most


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


def convincing(nats: Array, conditions: Array, poorest: Array) -> Array:
    """Familiarity, less any part that a near copy would earn too: that up to the poorest of the true pictures.

    A clean picture must thus match more closely than a spoilt one, and fair matches do not add up to a name. Real
    clutter costs more than practice can foresee, so nothing is taken there.
    """
    most = np.interp(conditions[:, 1], CLUTTERED, (MOST_DISCOUNT, 0))
    return nats - nats.clip(0, np.clip(poorest[0] + conditions @ poorest[1:], 0, most))
