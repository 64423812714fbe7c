"""Rates and means with their 95% intervals."""

from collections.abc import Iterable
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit

Z = float(ndtri(0.975))


class Interval(TypedDict):
    value: float
    low: float
    high: float


def wilson(successes: ArrayLike, trials: ArrayLike) -> tuple[Any, Any]:
    """Wilson's score interval for a share, which stays honest at 0 and at 1. The arguments broadcast."""
    wins, count = np.asarray(successes, float), np.asarray(trials, float)
    centre = (wins + Z**2 / 2) / (count + Z**2)
    half = Z * np.sqrt(wins * (count - wins) / count + Z**2 / 4) / (count + Z**2)
    return np.clip(centre - half, 0, 1), np.clip(centre + half, 0, 1)


def percent(flags: Iterable[bool]) -> Interval | None:
    """The % that are true, or None of none."""
    values = np.fromiter(flags, bool)
    if not len(values):
        return None
    return _interval(*100 * np.array([values.mean(), *wilson(values.sum(), len(values))]))


def mean(samples: Iterable[float]) -> Interval | None:
    """The mean with Student's interval, or None of fewer than two."""
    values = np.fromiter(samples, float)
    if len(values) < 2:
        return None
    half = stdtrit(len(values) - 1, 0.975) * values.std(ddof=1) / np.sqrt(len(values))
    return _interval(values.mean(), values.mean() - half, values.mean() + half)


def median(samples: Iterable[float]) -> float | None:
    values = np.fromiter(samples, float)
    return round(float(np.median(values)), 2) if len(values) else None


def shown(interval: Interval | None) -> str:
    """As people read it: "93.5 (89.2 to 96.2)"."""
    return "-" if interval is None else "{value:.1f} ({low:.1f} to {high:.1f})".format(**interval)


def _interval(value: float, low: float, high: float) -> Interval:
    return Interval(value=round(float(value), 2), low=round(float(low), 2), high=round(float(high), 2))
