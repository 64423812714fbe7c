"""A public name from the manual. The code is in `nextview.sim.stages`."""

from nextview.sim.stages import (
    Odometry,
    RenderedStage,
    Stage,
    Step,
    TaughtStage,
    ViewBank,
    random_start,
    until_decided,
    walk,
)

__all__ = [
    "Odometry",
    "RenderedStage",
    "Stage",
    "Step",
    "TaughtStage",
    "ViewBank",
    "random_start",
    "until_decided",
    "walk",
]
