"""The motion node: makes each move that the planner asks for, within every limit, and reports where the rig went."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nextview_msgs.msg import Episode, Error, MotionResult, ViewAction

from nextview.errors import InputError
from nextview.geometry import Move
from nextview.geometry.limits import Reach
from nextview.io.wire import read_settings
from nextview.rigs.config import Rig, load_rig
from nextview.rigs.driver import Command, RigError
from nextview.rigs.pilot import TICK, Arrival, Pilot
from nextview.settings import setting
from nextview_ros import topics
from nextview_ros.launcher import rig_path
from nextview_ros.messages import fill
from nextview_ros.node import Follower, Liveness
from nextview_ros.parameters import Parameters
from nextview_ros.process import every, run
from nextview_ros.rigs.controllers import WrongJoints
from nextview_ros.rigs.hardware import Hardware
from nextview_ros.rigs.link import Feed
from nextview_ros.rigs.mover import place_of

WATCH = 0.1
"""Seconds between checks for what the rig's own clock cannot show: a missing peer, or that clock standing still."""
REST = 2.0
"""Seconds after an episode at which feedback is no longer received."""


@dataclass(frozen=True)
class RigParameters:
    rig: str = setting("", "The rig's file, or the name of one in config/rigs")

    def load(self) -> Rig:
        if not self.rig:
            raise InputError("the parameter rig is needed: a file, or the name of one in config/rigs, such as gantry")
        return load_rig(rig_path(self.rig))


class MotionNode(Follower):
    """Sends nothing outside a move. However a move ends early, the rig is told to stop before anything else is done."""

    PARAMETERS = (RigParameters, Liveness)
    error_code = Error.MOTION

    def __init__(self) -> None:
        super().__init__("motion", active=True)
        self._rig = Parameters(self, RigParameters).value.load()
        self._hardware = Hardware(self, self._rig)
        self._pilot: Pilot | None = None
        self._action: ViewAction | None = None
        self._waited = self._watched_time = 0.0
        self._served: set[str] = set()
        self._results = self.publisher(topics.MOTION_RESULT)
        self._ticker = self.create_timer(TICK, lambda: self._try(self._tick), autostart=False)
        self._watcher = every(self, WATCH, lambda: self._try(self._watch_move))
        self._rester = every(self, REST, self._rest)
        self._watcher.cancel()
        self.follow(topics.VIEW_ACTION, lambda action: self._try(self._on_action, action))

    def accept(self, episode: Episode) -> bool:
        """A recorded episode has been served already or names another mover, and so can move nothing."""
        if episode.mover != self.instance or episode.id in self._served:
            return False
        self._served.add(episode.id)
        return True

    def on_start(self) -> None:
        self._rester.cancel()
        self._hardware.listen(lambda feed, message: self._try(self._hear, feed, message))

    def on_stop(self) -> None:
        self._hardware.send(self._pilot.driver.halt(self._now()) if self._pilot else Command())
        self._pilot = None
        self._rester.reset()
        if self._action and self.error.code:
            self._finish(self._action, MotionResult(error=self.error))
        self._idle()

    def _try(self, work: Callable[..., None], *arguments: Any) -> None:
        """Do some work of a running episode; whatever goes wrong ends that episode."""

        def explained() -> None:
            try:
                work(*arguments)
            except RigError as error:
                self.fail(Error.MOTION, self._hardware.explain(error))

        if self.running:
            self.guard(explained)

    def _on_action(self, action: ViewAction) -> None:
        if self._action:
            raise RigError(f"step {action.step} was asked for before step {self._action.step} had arrived")
        self._action, self._waited = action, 0.0
        self._watcher.reset()
        if self._pilot:
            self._pilot.ask(Move(action.azimuth, action.elevation))
            self._tick()
            self._run_ticker()
        else:
            self._board()

    def _board(self) -> None:
        """Make the episode's pilot, as soon as the rig's peers are there."""
        try:
            rig = self._hardware.ready_rig()
        except RigError as error:
            if self._waited > self._rig.timeout or isinstance(error, WrongJoints):
                raise
            return
        settings, centre = read_settings(self.episode), self.episode.centre
        wanted = Reach(settings.elevation_range or (-math.pi / 2, math.pi / 2), settings.sector, settings.limits)
        self._pilot = Pilot(rig, wanted, place_of(centre.point) if centre.header.frame_id else None)
        self._waited = 0.0
        self._run_ticker()

    def _run_ticker(self) -> None:
        if self._action:
            self._ticker.reset()

    def _watch_move(self) -> None:
        now = self._now()
        self._waited = 0.0 if self._pilot and now != self._watched_time else self._waited + WATCH
        self._watched_time = now
        if not self._pilot:
            self._board()
        elif self._waited > self._rig.timeout:
            raise RigError("time stands still: use_sim_time is set, but /clock is missing or paused")

    def _hear(self, feed: Feed, message: Any) -> None:
        if self._pilot:
            feed.hear(self._pilot.driver, self._now(), message)

    def _tick(self) -> None:
        if not (self._pilot and self._action):
            return
        given = self.episode.centre.header.frame_id.lstrip("/")
        if given and (frame := self._hardware.links[0].frame.lstrip("/")) not in ("", given):
            raise RigError(f"the goal gives the object's centre in {given!r}, but the rig measures in {frame!r}")
        outcome = self._pilot.step(self._now())
        if isinstance(outcome, Arrival):
            self._finish(self._action, _result(outcome, self._rig.measured))
        else:
            self._hardware.send(outcome)

    def _finish(self, action: ViewAction, result: MotionResult) -> None:
        result.header, result.episode, result.step = self.header(), action.episode, action.step
        self._results.publish(result)
        self._idle()

    def _idle(self) -> None:
        self._action = None
        self._ticker.cancel()
        self._watcher.cancel()

    def _rest(self) -> None:
        self._rester.cancel()
        self._hardware.rest()

    def _now(self) -> float:
        return self.get_clock().now().nanoseconds / 1e9


def _result(arrival: Arrival, measured: bool) -> MotionResult:
    return fill(
        MotionResult(),
        arrival.move._asdict(),
        measured=measured,
        met_pan=arrival.met_pan,
        met_elevation=arrival.met_elevation,
        blocked=arrival.blocked,
        pan=arrival.viewpoint.pan,
        view_elevation=arrival.viewpoint.elevation,
        range=arrival.distance,
        band=arrival.reach.band,
        sector=arrival.reach.sector or (),
    )


def main() -> int:
    return run(MotionNode)
