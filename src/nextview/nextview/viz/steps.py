"""One step of an episode, and the line of text that tells it."""

from collections.abc import Collection, Sequence
from math import degrees
from typing import NamedTuple

import numpy as np

from nextview.geometry import Array, Move
from nextview.tracking.belief import Belief, Estimate, Outcome

LISTED = 4
"""A line or a chart lists this many objects, the likeliest."""


class Frame(NamedTuple):
    """A view, what was believed after it, and the move that was asked for to reach it (none for the first)."""

    image: Array
    estimate: Estimate
    belief: Belief
    move: Move | None = None
    met_pan: bool = False
    met_elevation: bool = False


def percent(probability: float) -> str:
    """A probability, which rounding never turns into a certainty."""
    return ">99.9%" if probability > 0.999 else f"{probability:.1%}"


def likeliest(probabilities: Array) -> list[int]:
    """The indices of the objects to list, in the model's order."""
    return sorted(np.argsort(-probabilities, kind="stable")[:LISTED].tolist())


def move_text(frame: Frame) -> str:
    if frame.move is None:
        return "first view"
    met = [axis for axis, hit in (("pan", frame.met_pan), ("elevation", frame.met_elevation)) if hit]
    limit = f", met the {' and the '.join(met)} limit" if met else ""
    return f"turn {round(degrees(frame.move.azimuth)):+}°, rise {round(degrees(frame.move.elevation)):+}°{limit}"


def step_line(frame: Frame, names: Sequence[str]) -> str:
    """The view's number, the probabilities after it, and the move that led to it."""
    belief = frame.belief
    shares = [(names[index], belief.probabilities[index]) for index in likeliest(belief.probabilities)]
    listed = "  ".join(f"{name} {percent(share):>6}" for name, share in [*shares, ("unknown", belief.unknown)])
    return f"view {frame.estimate.views:>2}:  {listed}  ({move_text(frame)})"


def verdict(estimate: Estimate) -> str:
    """The outcome in words. Only a recognised object is given a pose."""
    if estimate.outcome == Outcome.UNKNOWN:
        return f"unknown ({percent(estimate.unknown)}): none of the taught objects"
    best = f"{estimate.name} ({percent(estimate.probability)})"
    if estimate.outcome == Outcome.RECOGNIZED:
        azimuth = f"azimuth {round(degrees(estimate.azimuth)) % 360}° ±{degrees(estimate.azimuth_spread):.0f}°"
        elevation = f"elevation {round(degrees(estimate.elevation))}° ±{degrees(estimate.elevation_spread):.0f}°"
        return f"recognized {best} from {azimuth}, {elevation}"
    others = [name for name in estimate.candidates if name != estimate.name]
    if len(others) > LISTED:
        others[LISTED - 1 :] = [f"{len(others) - LISTED + 1} more"]
    untaught = [f"an untaught object ({percent(estimate.unknown)})"] if estimate.unknown >= 0.001 else []
    options = [*untaught, best, *others] if estimate.unknown > estimate.probability else [best, *others, *untaught]
    return f"{estimate.outcome}: {' or '.join(options)}"


def is_right(estimate: Estimate, truth: str, taught: Collection[str]) -> bool:
    """Whether a taught object has been named, or a stranger called unknown."""
    if truth in taught:
        return estimate.outcome == Outcome.RECOGNIZED and estimate.name == truth
    return estimate.outcome == Outcome.UNKNOWN


def ruling(estimate: Estimate, truth: str, right: bool) -> str:
    """The verdict, and on a second line what was really there."""
    return f"{verdict(estimate)}\nThat is {'right' if right else 'not right'}: it was {truth}."
