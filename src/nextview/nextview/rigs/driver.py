"""What the pilot asks of every kind of rig. A driver serves one episode: it is told what is heard, and commands."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from nextview.geometry import Array
from nextview.rigs.config import Interval, Rig
from nextview.rigs.poses import Viewpoint
from nextview.rigs.servo import Segment

STALE = 0.5
"""Seconds after which a reading is too old to move on."""


class RigError(Exception):
    """A move cannot be made. `topic` is the silent one, where silence is the cause."""

    def __init__(self, message: str, topic: str = "") -> None:
        super().__init__(message)
        self.topic = topic


class Command(NamedTuple):
    """What to send now; by default, nothing."""

    joints: Segment | None = None
    """Setpoints, in the order of the rig's joints."""
    velocity: tuple[float, float] | None = None
    """A base's speed forward and rate of turn."""
    goal: tuple[Array, Array] | None = None
    """The camera's position and quaternion, for an external mover."""
    stop: bool = False
    """Tell an external mover to stop, and to say where the camera is."""


class Driver(ABC):
    """One kind of rig. Times are seconds on the pilot's clock."""

    blocked = False
    """Whether something in the way cut the latest move short."""

    def __init__(self, rig: Rig, centre: Sequence[float] | None = None) -> None:
        self.rig = rig
        self._centre = centre or rig.centre

    @property
    def centre(self) -> Sequence[float]:
        """The object's centre, from the goal or else the rig's file."""
        if self._centre is None:
            raise RigError("the object's centre is unknown: give it in the goal, or as `centre` in the rig's file")
        return self._centre

    @abstractmethod
    def silence(self, now: float) -> RigError | None:
        """What must be heard before the rig may move, if anything."""

    def wait(self, now: float) -> Command:
        """What to send during a silence."""
        return self.halt(now)

    @abstractmethod
    def begin(self) -> None:
        """Check, once all is heard, that the episode can start from where the rig stands."""

    @abstractmethod
    def viewpoint(self) -> Viewpoint:
        """Where the camera is."""

    def distance(self) -> float:
        """Metres from the camera to the object's centre, or 0 if the rig does not know."""
        return 0.0

    @abstractmethod
    def reach(self) -> tuple[Interval, Interval]:
        """The elevations and the pans that the rig can take now. Pans may be infinite."""

    @abstractmethod
    def start(self, target: Viewpoint) -> None:
        """Set out for a viewpoint within reach."""

    @abstractmethod
    def step(self, now: float, dt: float) -> Command | None:
        """The next command, or None once the rig has arrived and settled. Raises RigError if it never will."""

    @abstractmethod
    def halt(self, now: float) -> Command:
        """The command that stops the rig, which is empty if nothing has set it moving."""
