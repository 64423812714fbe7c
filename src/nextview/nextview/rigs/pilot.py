"""One episode's moves on any rig: the limit rule, the wait for feedback, and the report of what was done."""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from nextview.geometry import TURN, Move
from nextview.geometry.limits import Landing, Reach
from nextview.rigs.config import Interval, Rig
from nextview.rigs.driver import Command, Driver, RigError
from nextview.rigs.external import ExternalDriver
from nextview.rigs.gantry import GantryDriver
from nextview.rigs.mobile import MobileDriver
from nextview.rigs.poses import Viewpoint

DRIVERS: dict[str, Callable[[Rig, Sequence[float] | None], Driver]] = {
    "gantry": GantryDriver,
    "turntable": GantryDriver,
    "base": MobileDriver,
    "external": ExternalDriver,
}
TICK = 0.04
"""Seconds between steps."""
LONGEST_STEP = 0.1
"""The most seconds that one step makes up for, so that a late tick never becomes a leap."""
WIDEST = 2 * TURN
"""The most that a reported sector extends either way, as in the settings."""
BAND_GAP = math.radians(10)
"""How far the rig's elevations may lie from the episode's before its views would mean nothing."""


class Arrival(NamedTuple):
    """A finished move. `reach` is what can be reached next, with its sector counted from the first view's pan."""

    move: Move
    viewpoint: Viewpoint
    distance: float
    met_pan: bool
    met_elevation: bool
    blocked: bool
    reach: Reach


class Pilot:
    """Makes an episode's moves through a driver, within both the rig's reach and the `wanted` one.

    The first move only brings the camera within reach; the wanted sector is counted from where it ends.
    """

    def __init__(self, rig: Rig, wanted: Reach, centre: Sequence[float] | None = None) -> None:
        self.driver, self._wanted = DRIVERS[rig.kind](rig, centre), wanted
        self._first: Viewpoint | None = None
        self._last = Viewpoint(0.0, 0.0)
        self._move = Move(0.0, 0.0)
        self._landing: Landing | None = None
        self._time: float | None = None
        self._waited = 0.0

    def ask(self, move: Move) -> None:
        """Take the next move, which `step` then makes."""
        if not np.isfinite(move).all():
            raise RigError(f"the move {tuple(move)} is not finite")
        self._move, self._landing, self._time, self._waited = move, None, None, 0.0

    def step(self, now: float) -> Command | Arrival:
        """The command to send at this time, or the arrival. After a RigError, send the driver's `halt`."""
        dt = TICK if self._time is None else min(now - self._time, LONGEST_STEP)
        self._time = now
        if dt < 0:
            raise RigError("time jumped back during a move")
        if silence := self.driver.silence(now):
            self._waited += dt
            if self._waited > self.driver.rig.timeout:
                raise silence
            return self.driver.wait(now)
        self._waited = 0.0
        self._landing = self._landing or self._set_out()
        return self.driver.step(now, dt) or self._arrive(self._landing)

    def _set_out(self) -> Landing:
        if self._first is None:
            self.driver.begin()
            self._last, self._move = self.driver.viewpoint(), Move(0.0, 0.0)
        reach = self._reach()
        pan = float(np.clip(self._last.pan, *reach.sector)) if reach.sector else self._last.pan
        elevation = float(np.clip(self._last.elevation, *reach.band))
        landing = reach.land(pan, elevation, self._move)
        self.driver.start(Viewpoint(pan + landing.move.azimuth, elevation + landing.move.elevation))
        return landing

    def _arrive(self, landing: Landing) -> Arrival:
        here = self.driver.viewpoint()
        if self._first is None:
            self._first = self._last = here
        made, self._last = Move(here.pan - self._last.pan, here.elevation - self._last.elevation), here
        reach = self._reach()
        if reach.sector:
            first, last = np.clip(np.subtract(reach.sector, self._first.pan), (-WIDEST, 0), (0, WIDEST)).tolist()
            reach = Reach(reach.band, (first, last), reach.rule)
        return Arrival(
            made, here, self.driver.distance(), landing.met_pan, landing.met_elevation, self.driver.blocked, reach
        )

    def _reach(self) -> Reach:
        """The part of the wanted reach that the rig has, in the rig's frame."""
        band, sector = self.driver.reach()
        low, high = self._wanted.band
        if max(low - band[1], band[0] - high) > BAND_GAP:
            raise RigError(f"the rig reaches elevations of {show(band)}, but the episode needs {show((low, high))}")
        if self._first and self._wanted.sector:
            sector = _within(np.add(self._wanted.sector, self._first.pan).tolist(), sector)
        return Reach(_within((low, high), band), sector if math.isfinite(sector[0]) else None, self._wanted.rule)


def _within(wanted: Interval, possible: Interval) -> Interval:
    """The overlap or, if there is none, the nearest end of what is possible."""
    low, high = np.clip(wanted, *possible).tolist()
    return low, high


def show(interval: Interval) -> str:
    """An interval of angles as people read it."""
    return f"{math.degrees(interval[0]):.0f} to {math.degrees(interval[1]):.0f} degrees"
