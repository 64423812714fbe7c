"""A rig that someone else moves: an arm, a navigation stack or a person. We advise, and are told the outcome."""

import math
from collections.abc import Sequence

import numpy as np

from nextview.rigs.config import Interval, Rig
from nextview.rigs.driver import Command, Driver, RigError
from nextview.rigs.poses import Viewpoint, camera_pose, viewpoint

GOAL_TOPIC, POSE_TOPIC = "mover/goal", "mover/pose"
NO_MOVE = math.radians(1)
"""A smaller move is not asked for."""
SHORT = math.radians(15)
"""A mover that ends further than this from its goal could not get there."""


class ExternalDriver(Driver):
    """Asks for each pose once. Wherever the camera then is, that is the view.

    An episode begins with a stop, whose answer says where the camera is. So a mover that ignores stops gets no goal.
    """

    def __init__(self, rig: Rig, centre: Sequence[float] | None = None) -> None:
        super().__init__(rig, centre)
        assert rig.mover is not None
        self._mover = rig.mover
        self._target = Viewpoint(sum(rig.sector) / 2 if rig.sector else 0.0, 0.0)
        self._camera: tuple[float, ...] | None = None
        self._to_send = self._under_way = False
        self._waited = 0.0

    def hear_pose(self, camera: Sequence[float]) -> None:
        """Take the camera's position, in answer to the latest request."""
        self._camera, self._under_way = tuple(camera), False

    def silence(self, now: float) -> RigError | None:
        if self._camera is None:
            return RigError(f"a stop (no poses) on {GOAL_TOPIC} gets no answer on {POSE_TOPIC}", POSE_TOPIC)
        return None

    def wait(self, now: float) -> Command:
        return Command(stop=True)

    def begin(self) -> None:
        self.viewpoint()

    def viewpoint(self) -> Viewpoint:
        assert self._camera is not None
        distance = self.distance()
        if not self._mover.distance / 4 <= distance <= self._mover.distance * 4:
            raise RigError(
                f"{POSE_TOPIC} puts the camera {distance:.2f} m from the object's centre, where about "
                f"{self._mover.distance} m is expected: check the centre, and that both are in {self._mover.frame!r}"
            )
        return viewpoint(self._camera, self.centre, self._target.pan)

    def distance(self) -> float:
        return math.dist(self._camera or self.centre, self.centre)

    def reach(self) -> tuple[Interval, Interval]:
        assert self.rig.band is not None
        return self.rig.band, self.rig.sector or (-math.inf, math.inf)

    def start(self, target: Viewpoint) -> None:
        self._to_send = self._miss(target) > NO_MOVE
        self._target, self._waited = target, 0.0

    def step(self, now: float, dt: float) -> Command | None:
        if self._to_send:
            self._to_send, self._under_way = False, True
            return Command(goal=camera_pose(self._target, self.centre, self._mover.distance))
        if not self._under_way:
            self.blocked = self._miss(self._target) > SHORT
            return None
        self._waited += dt
        if self._waited > self._mover.patience:
            message = f"in {self._mover.patience:g} s, no pose with the header of {GOAL_TOPIC} arrived on {POSE_TOPIC}"
            raise RigError(message, POSE_TOPIC)
        return Command()

    def halt(self, now: float) -> Command:
        under_way, self._under_way = self._under_way, False
        return Command(stop=under_way)

    def _miss(self, target: Viewpoint) -> float:
        return float(np.abs(np.subtract(self.viewpoint(), target)).max())
