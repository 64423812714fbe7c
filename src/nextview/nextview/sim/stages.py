"""Episodes without a robot: stages that show an object from any viewpoint, and the loop that walks round them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

import numpy as np

from nextview.errors import InputError
from nextview.features.viewbased.framing import Crop
from nextview.geometry import TURN, Array, Move, view_gap, wrap
from nextview.geometry.limits import Landing, Reach
from nextview.model.gallery import Gallery
from nextview.model.views import View
from nextview.tracking.belief import Belief, Estimate, Outcome

if TYPE_CHECKING:
    from nextview.recognizer import Recognizer
    from nextview.sim.render import Solid

Camera = Callable[[Array, Array], Array]
"""Spoils a picture, given the object's mask in it."""


class Stage(Protocol):
    """Shows any of `names` from the elevations in `band`. Angles are in radians."""

    names: tuple[str, ...]
    band: tuple[float, float]

    def look(self, name: str, azimuth: float, elevation: float) -> View:
        """The view from there, or from as near as the stage can get; it carries the angles that it really has."""


class RenderedStage:
    """Meshes in the built-in renderer. With no arguments, the four toy figures."""

    def __init__(self, solids: Mapping[str, Solid] | None = None, band: tuple[float, float] | None = None) -> None:
        from nextview.sim import render

        self.solids = render.toy_figures() if solids is None else solids
        self.names = tuple(self.solids)
        self.band = render.TOY_BAND if band is None else band

    def look(self, name: str, azimuth: float, elevation: float) -> View:
        from nextview.sim import render

        _check_name(name, self.names)
        return View(name, azimuth % TURN, elevation, *render.render(self.solids[name], azimuth, elevation))


class ViewBank:
    """Pictures taken beforehand: a move ends at the nearest. A sequence that reads its images lazily stays lazy."""

    def __init__(self, views: Iterable[View]) -> None:
        self.views = views if isinstance(views, Sequence) else list(views)
        places: dict[str, list[tuple[int, float, float]]] = {}
        for index, view in enumerate(self.views):
            places.setdefault(view.name, []).append((index, view.azimuth, view.elevation))
        if not places:
            raise InputError("there are no views to show")
        self.places = {name: np.array(rows).T for name, rows in places.items()}
        self.names = tuple(places)
        elevations = np.concatenate([rows[2] for rows in self.places.values()])
        self.band = (float(elevations.min()), float(elevations.max()))

    def look(self, name: str, azimuth: float, elevation: float) -> View:
        _check_name(name, self.names)
        indices, azimuths, elevations = self.places[name]
        return self.views[int(indices[np.argmin(view_gap(azimuth, elevation, azimuths, elevations))])]


class TaughtStage:
    """A model's own views, as crops."""

    def __init__(self, gallery: Gallery) -> None:
        self.gallery, self.names, self.band = gallery, gallery.names, gallery.band

    def look(self, name: str, azimuth: float, elevation: float) -> View:
        gallery = self.gallery
        view = gallery.nearest(self.names.index(name), azimuth, elevation)
        return View(name, gallery.azimuths[view], gallery.elevations[view], gallery.image(view), gallery.mask(view))


def _check_name(name: str, names: Sequence[str]) -> None:
    if name not in names:
        raise InputError(f"there is no object {name!r} to show: choose from {', '.join(names)}")


@dataclass(frozen=True)
class Odometry:
    """How a simulated rig moves.

    Each move slips by Gaussian noise of `slip` radians on each axis. A `measured` rig reports where it went, with the
    same noise again; otherwise the recognizer knows only what it commanded.
    """

    measured: bool = True
    slip: float = 0.0

    def __post_init__(self) -> None:
        if not 0 <= self.slip <= np.pi / 2:
            raise InputError(f"the slip must be from 0 to 90 degrees, not {np.degrees(self.slip):g}")


@dataclass(frozen=True, eq=False)
class Step:
    """One view of an episode, and the move that led to it (none for the first)."""

    view: View
    """The picture that was observed, with the true name and angles."""
    estimate: Estimate
    belief: Belief
    move: Move | None
    """As the planner asked for it."""
    landing: Landing | None
    """As the limit rule changed it, and which limits it met."""
    reported: Move | None
    """As the recognizer was told of it: measured, or only commanded."""
    seconds: Mapping[str, float]
    """The time that each stage of the recognizer took."""


def random_start(rng: np.random.Generator, band: tuple[float, float]) -> tuple[float, float]:
    """An azimuth and an elevation, each uniform."""
    return float(rng.uniform(0, TURN)), float(rng.uniform(*band))


def walk(
    recognizer: Recognizer,
    stage: Stage,
    name: str,
    start: tuple[float, float],
    *,
    odometry: Odometry | None = None,
    camera: Camera | None = None,
    choose: Callable[[], Move] | None = None,
    rng: np.random.Generator | None = None,
    framed: bool = False,
) -> Iterator[Step]:
    """Look at `name` from `start` (azimuth, elevation), move, and look again, for as long as the caller asks.

    The rig has the recognizer's own reach and limit rule. `camera` spoils each picture, `choose` takes
    the planner's place, and `rng` draws the slips. A stage that shows crops, not whole frames, is `framed`.
    """
    odometry, rng = odometry or Odometry(), rng or np.random.default_rng(0)
    view = stage.look(name, *start)
    origin, pan, elevation = view.azimuth, 0.0, view.elevation
    move: Move | None = None
    told: Move | None = None
    landing: Landing | None = None
    while True:
        seen = view if camera is None else replace(view, image=camera(view.image, _mask_of(view)))
        measured, commanded = (told, None) if odometry.measured else (None, told)
        picture = Crop(seen.image) if framed else seen.image
        estimate = recognizer.observe(picture, measured=measured, commanded=commanded)
        yield Step(seen, estimate, recognizer.belief, move, landing, told, dict(recognizer.seconds))

        move, reach = (choose or recognizer.next_move)(), recognizer.director.reach
        landing = reach.land(pan, elevation, move)
        slip, error = rng.normal(0, odometry.slip, (2, 2)) * (1, reach.band[1] > reach.band[0])
        to_pan, to_elevation = _arrive(reach, pan, elevation, np.add(landing.move, slip))
        view = stage.look(name, origin + to_pan, to_elevation)
        if odometry.measured:  # a measured rig has gone to where the picture was taken, and says so
            to_pan, to_elevation = to_pan + float(wrap(view.azimuth - origin - to_pan)), view.elevation
        told = Move(to_pan - pan + error[0], to_elevation - elevation + error[1]) if odometry.measured else move
        pan, elevation = to_pan, to_elevation


def _mask_of(view: View) -> Array:
    return np.full(view.image.shape[:2], 255, np.uint8) if view.mask is None else view.mask


def _arrive(reach: Reach, pan: float, elevation: float, travel: Array) -> tuple[float, float]:
    """Where a move that has slipped ends: no slip passes a limit."""
    hard = replace(reach, rule="stop")
    return float(hard.fold_pan(pan, travel[0])), float(hard.fold_elevation(elevation, travel[1]))


def until_decided(steps: Iterable[Step], at_least: int = 1) -> Iterator[Step]:
    """The steps up to the first decision, or `at_least` so many if that is more."""
    decided = False
    for count, step in enumerate(steps, 1):
        yield step
        decided = decided or step.estimate.outcome != Outcome.UNDECIDED
        if decided and count >= at_least:
            return
