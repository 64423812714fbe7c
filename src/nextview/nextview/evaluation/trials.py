"""One seeded episode of one trial, and what is kept of it."""

import base64
import math
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any, Self

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.geometry import Array, separation, wrap
from nextview.recognizer import Recognizer
from nextview.settings import Settings
from nextview.sim.disturb import Disturbance
from nextview.sim.stages import Camera, Odometry, Stage, Step, random_start, until_decided, walk
from nextview.teaching.api import Model
from nextview.tracking.belief import Outcome

THUMBNAIL = 96


@dataclass(frozen=True)
class Trial:
    """One of the things compared."""

    label: str
    features: str
    settings: Settings


@dataclass(frozen=True)
class Conditions:
    """What all trials share.

    `disturbance` (0 to 1) changes the light, aim and background of the pictures, and `noise` is the standard deviation
    of Gaussian noise in grey levels. Every episode goes on for `scored_views`, even if it is decided sooner.
    """

    odometry: Odometry = field(default_factory=Odometry)
    disturbance: float = 0.0
    noise: float = 0.0
    scored_views: int = 5

    def __post_init__(self) -> None:
        if not 0 <= self.disturbance <= 1:
            raise InputError(f"disturbance must be from 0 to 1, not {self.disturbance}")

    def camera(self, rng: np.random.Generator) -> Camera:
        """How one episode's pictures are spoilt."""
        disturbance = Disturbance(rng, self.disturbance)

        def spoil(image: Array, mask: Array) -> Array:
            if self.disturbance:
                image = disturbance.apply(image, mask)
            if self.noise:
                image = (image + self.noise * rng.standard_normal(image.shape, np.float32)).round().clip(0, 255)
            return image.astype(np.uint8)

        return spoil


@dataclass(frozen=True)
class Look:
    """One view: where it was, what was believed after it, and how long that took. Errors are absolute."""

    azimuth_deg: float
    elevation_deg: float
    guess: str
    probability: float
    unknown: float
    azimuth_error_deg: float
    elevation_error_deg: float
    milliseconds: dict[str, float]


@dataclass(frozen=True)
class Record:
    """One episode. `views` and `travel_deg` count up to the decision; `looks` may go on."""

    episode: int
    truth: str
    stranger: bool
    outcome: str
    views: int
    travel_deg: float
    looks: list[Look]
    film: list[str] = field(default_factory=list)
    """The pictures of a failed episode, as base64 JPEG."""

    @property
    def decision(self) -> Look:
        return self.looks[self.views - 1]

    @property
    def wrong(self) -> bool:
        """Whether it gave a name, and the wrong one."""
        return self.outcome == Outcome.RECOGNIZED and self.decision.guess != self.truth

    @property
    def failed(self) -> bool:
        return self.wrong or self.outcome != (Outcome.UNKNOWN if self.stranger else Outcome.RECOGNIZED)

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        return replace(cls(**fields), looks=[Look(**look) for look in fields["looks"]])


@dataclass(frozen=True, eq=False)
class Arena:
    """All that a worker needs. There is a model for each kind of features, and a `framed` stage shows crops."""

    models: dict[str, Model]
    stage: Stage
    conditions: Conditions
    framed: bool = False

    def play(self, trial: Trial, episode: int) -> Record:
        """The object, the start, the pictures' noise and the slips depend only on the seed and the episode's number."""
        model, settings, names = self.models[trial.features], trial.settings, self.stage.names
        truth = names[np.random.default_rng(settings.seed).permutation(len(names))[episode % len(names)]]
        start, pictures, slips = np.random.default_rng([settings.seed, 0, episode]).spawn(3)
        recognizer = Recognizer(model, **vars(settings) | {"seed": int(start.integers(2**31))})
        walked = walk(
            recognizer,
            self.stage,
            truth,
            random_start(start, recognizer.director.reach.band),
            odometry=self.conditions.odometry,
            camera=self.conditions.camera(pictures),
            rng=slips,
            framed=self.framed,
        )
        steps = list(until_decided(walked, self.conditions.scored_views))
        return _record(episode, steps, stranger=truth not in (settings.candidates or model.names))


def _record(episode: int, steps: list[Step], stranger: bool) -> Record:
    views = next(count for count, step in enumerate(steps, 1) if step.estimate.outcome != Outcome.UNDECIDED)
    seen = [step.view for step in steps[:views]]
    travel = sum(separation(a.azimuth, a.elevation, b.azimuth, b.elevation) for a, b in pairwise(seen))
    outcome, looks = str(steps[views - 1].estimate.outcome), [_look(step) for step in steps]
    record = Record(episode, seen[0].name, stranger, outcome, views, _degrees(travel), looks)
    return replace(record, film=[_thumbnail(view.image) for view in seen]) if record.failed else record


def _look(step: Step) -> Look:
    view, estimate = step.view, step.estimate
    return Look(
        _degrees(view.azimuth) % 360,
        _degrees(view.elevation),
        estimate.name,
        round(estimate.probability, 6),
        round(estimate.unknown, 6),
        _degrees(abs(wrap(estimate.azimuth - view.azimuth))),
        _degrees(abs(estimate.elevation - view.elevation)),
        {stage: round(1e3 * seconds, 2) for stage, seconds in step.seconds.items()},
    )


def _degrees(angle: float) -> float:
    return round(math.degrees(angle), 1)


def _thumbnail(image: Array) -> str:
    scale = THUMBNAIL / image.shape[0]
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    return base64.b64encode(cv2.imencode(".jpg", small, [cv2.IMWRITE_JPEG_QUALITY, 70])[1].tobytes()).decode()
