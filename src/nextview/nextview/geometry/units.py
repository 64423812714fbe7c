"""Telling when angles were given in the wrong unit: radians for degrees, or degrees for radians."""

import math
from collections.abc import Collection, Sequence
from numbers import Real

import numpy as np

from nextview.errors import InputError
from nextview.geometry import TURN

TURN_IN_RADIANS, POLE_IN_RADIANS = 6.3, 1.6
"""A full turn and a quarter of one, rounded up as a person might round them."""
LEVEL = 0.15
"""Elevations below this many units are taken for a level camera, in either unit."""


def check_viewpoint(azimuth: float, elevation: float) -> None:
    """Refuse angles that cannot be a viewpoint in radians."""
    if not all(isinstance(angle, Real) and math.isfinite(angle) for angle in (azimuth, elevation)):
        raise InputError(f"azimuth {azimuth!r} and elevation {elevation!r} are not two numbers in radians")
    if abs(azimuth) > 2 * TURN + 1e-3 or abs(elevation) > math.pi / 2 + 1e-3:
        raise InputError(f"azimuth {azimuth:g} and elevation {elevation:g} look like degrees: give radians")


def azimuths_look_like_radians(degrees: Collection[float]) -> bool:
    """Whether one object's azimuths, meant to be degrees, would span from a quarter of a turn to a turn as radians."""
    return max(degrees) - min(degrees) > 1.5 and _fractions_within(degrees, TURN_IN_RADIANS)


def elevations_look_like_radians(degrees: Collection[float]) -> bool:
    """Whether elevations, meant to be degrees, would lie between the poles as radians, and not all be level."""
    return max(map(abs, degrees)) > LEVEL and _fractions_within(degrees, POLE_IN_RADIANS)


def turns_look_like_degrees(pans: Sequence[float]) -> bool:
    """Whether a joint's positions in each second, meant to be radians, would have it spin at about a turn a second."""
    steps = np.abs(np.diff(pans))
    return len(pans) > 1 and bool(np.ptp(pans) > 2 * TURN and steps[steps > 0.9 * TURN].sum() > steps.sum() / 2)


def _fractions_within(degrees: Collection[float], bound: float) -> bool:
    """Whole numbers are what people type for degrees, however small they are."""
    return max(map(abs, degrees)) <= bound and any(round(angle, 6) % 1 for angle in degrees)
