"""The loopback rig's parameters."""

from collections.abc import Sequence
from dataclasses import dataclass

from nextview.errors import InputError
from nextview.geometry import TURN
from nextview.rigs.mock_hardware import LAG
from nextview.settings import setting

SILENCES = ("image", "joints", "odometry", "scan", "mover")


@dataclass(frozen=True)
class Setup:
    views: str = setting("", "A views.csv whose nearest view is shown; by default, the toys are rendered")
    rate: float = setting(15.0, "The camera's frames a second", range=(0.1, 120))
    seed: int = setting(0, "The seed of the noise", range=(0, 2**31 - 1))


@dataclass(frozen=True)
class Scene:
    """What is shown and what goes wrong. These can be changed while the node runs."""

    object: str = setting("", "The object on show; by default, the first")
    empty: bool = setting(False, "Show the backdrop alone")
    azimuth: float = setting(0.0, "The object's azimuth that faces a pan of 0", range=(-TURN, TURN), angle=True)
    noise: float = setting(1.5, "The standard deviation of the camera's noise, in grey levels", range=(0, 100))
    obstacles: Sequence[float] | None = setting(None, "The pans at which posts stand on a base's circle", angle=True)
    stuck: str = setting("", "A joint that does not move")
    servo_lag: float = setting(LAG, "The time constant, in seconds, with which a joint follows", range=(0.001, 2))
    clock_offset: float = setting(0.0, "Seconds by which the controllers' clock is ahead", range=(-3600, 3600))
    slip: float = setting(0.0, "The share of its commanded motion that a base loses", range=(0, 1))
    silent: Sequence[str] | None = setting(None, f"What is not published: any of {', '.join(SILENCES)}")
    untidy: bool = setting(False, "Publish each joint by itself, in any order, among others, with NaN velocities")

    def __post_init__(self) -> None:
        for name in set(self.silent or ()) - set(SILENCES):
            raise InputError(f"{name!r} cannot be silent: choose from {', '.join(SILENCES)}")

    def sends(self, name: str) -> bool:
        return name not in (self.silent or ())
