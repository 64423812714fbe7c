"""The settings of an episode. Command-line flags and ROS parameters are derived from these fields."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from numbers import Integral, Real
from typing import Any

from nextview.choices import PLANNERS
from nextview.errors import InputError


def setting(default: Any, help: str, **rules: Any) -> Any:
    """A field with its description. Rules: `range=(low, high)`, `choices=(...)`, `angle=True` for radians."""
    return field(default=default, metadata={"help": help, **rules})


@dataclass(frozen=True)
class Settings:
    planner: str = setting("information", "How the next view is chosen", choices=PLANNERS)
    limits: str = setting("reflect", "What a move does at a limit", choices=("reflect", "stop", "persist"))
    gamma: float = setting(0.0, "The learned planner's weight on each later reward", range=(0.0, 1.0))
    penalty: float = setting(0.0, "The learned planner's reward for a move that 'persist' refuses", range=(-1.0, 1.0))
    confidence: float = setting(0.99, "The probability at which an episode is decided", range=(0.5, 0.999999))
    max_views: int = setting(12, "The most views that an episode may take", range=(1, 1000))
    elevation_range: tuple[float, float] | None = setting(
        None,
        "The lowest and highest elevation that the camera reaches; by default, those taught",
        range=(-math.pi / 2, math.pi / 2),
        angle=True,
    )
    sector: tuple[float, float] | None = setting(
        None,
        "How far the camera may go either way in azimuth from its first view; by default, without limit",
        range=(-4 * math.pi, 4 * math.pi),
        angle=True,
    )
    candidates: Sequence[str] | None = setting(None, "The taught objects that this one may be; by default, all")
    particles: int = setting(20_000, "The particles shared by the objects still in question", range=(1000, 1_000_000))
    seed: int = setting(0, "The seed of the filter's and the planner's random numbers", range=(0, 2**63 - 1))

    def __post_init__(self) -> None:
        for spec in fields(self):
            value, rules = getattr(self, spec.name), spec.metadata
            if value is None and spec.default is None:
                continue
            if "choices" in rules and value not in rules["choices"]:
                raise InputError(f"unknown {spec.name} {value!r}: choose from {', '.join(rules['choices'])}")
            if rules.get("angle"):
                object.__setattr__(self, spec.name, _interval(spec.name, value, *rules["range"]))
            elif "range" in rules:
                _check_number(spec.name, value, Integral if spec.type is int else Real, *rules["range"])
        if self.sector is not None and not self.sector[0] <= 0 <= self.sector[1]:
            raise InputError("sector must include 0, the azimuth of the first view")
        if self.candidates is not None and (isinstance(self.candidates, str) or len(self.candidates) == 0):
            raise InputError("candidates must be a list of at least one object name")


def _check_number(name: str, value: Any, kind: type, low: float, high: float) -> None:
    number: Any = value
    if not isinstance(value, kind) or not low <= number <= high:
        noun = "a whole number" if kind is Integral else "a number"
        raise InputError(f"{name} must be {noun} from {low} to {high}, not {number!r}")


def _interval(name: str, value: Any, low: float, high: float) -> tuple[float, float]:
    try:
        first, last = map(float, value)
    except (TypeError, ValueError):
        raise InputError(f"{name} must be two angles, the lowest and the highest, not {value!r}") from None
    shown = f"{math.degrees(first):g} to {math.degrees(last):g} degrees"
    if not all(low - 1e-3 <= angle <= high + 1e-3 for angle in (first, last)):
        raise InputError(
            f"{name} is {shown}, but must lie within {math.degrees(high):g} degrees of 0 (code takes radians)"
        )
    if first > last:
        raise InputError(f"{name} is empty: it runs from {shown}")
    return first, last
