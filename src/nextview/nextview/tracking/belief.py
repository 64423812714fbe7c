"""What the filter believes after a view, and the answer drawn from it."""

from dataclasses import dataclass
from enum import StrEnum

import numpy as np

from nextview.geometry import Array

GRID_OBJECTS = 16
"""The pose grid covers at most this many objects, the likeliest."""


class Outcome(StrEnum):
    UNDECIDED = "undecided"
    RECOGNIZED = "recognized"
    UNKNOWN = "unknown"
    """None of the taught objects."""
    AMBIGUOUS = "ambiguous"
    """The budget is spent, or no reachable view separates the candidates."""


@dataclass(frozen=True, eq=False)
class Belief:
    """All that the planner needs to know. Angles are in radians, and the pose is that of the likeliest object."""

    probabilities: Array
    """float64, one for each taught object. With `unknown` they sum to 1."""
    unknown: float
    azimuth: float
    elevation: float
    azimuth_spread: float
    elevation_spread: float
    grid_objects: Array
    """int32 indices of the likeliest objects, the likeliest first."""
    grid_elevations: Array
    """float64 centres of the pose grid's rows, spread evenly over the band."""
    grid: Array
    """float32 probability of each (object in `grid_objects`, row, column in GRID_AZIMUTHS)."""
    path: Array
    """float64 (views, 2): the pan and the rise of each view so far, relative to the first."""

    @property
    def entropy(self) -> float:
        """Of the object's identity, `unknown` included, in nats."""
        mass = np.append(self.probabilities, self.unknown)
        mass = mass[mass > 0]
        return float(-(mass * np.log(mass)).sum())

    @property
    def views(self) -> int:
        return len(self.path)

    @property
    def pan(self) -> float:
        """The camera's azimuth in the rig's frame, relative to the first view."""
        return float(self.path[-1, 0])


@dataclass(frozen=True)
class Estimate:
    """The answer so far. Angles are in radians; a spread is the root mean square distance from the angle given."""

    outcome: Outcome
    name: str
    """The likeliest taught object, whatever the outcome."""
    probability: float
    azimuth: float
    elevation: float
    azimuth_spread: float
    elevation_spread: float
    unknown: float
    """The probability that it is none of the taught objects."""
    candidates: tuple[str, ...]
    """The taught objects still in question, the likeliest first."""
    views: int
