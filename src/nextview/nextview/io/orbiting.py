"""Teaching on a rig: which viewpoints to visit. Angles are in radians."""

import math
from dataclasses import dataclass

import numpy as np

from nextview.errors import InputError
from nextview.geometry import TURN
from nextview.geometry.limits import Reach

STEP = math.radians(15)
Viewpoint = tuple[float, float]
"""A pan in the rig's own frame, and an elevation."""


@dataclass(frozen=True)
class Spacing:
    """The most that neighbouring views differ by."""

    azimuth: float = STEP
    elevation: float = STEP

    def __post_init__(self) -> None:
        for name, step in (("azimuth", self.azimuth), ("elevation", self.elevation)):
            if not math.radians(1) <= step <= math.pi:
                unit = "degrees given for radians" if step > math.pi else "radians given for degrees"
                cause = f": were {unit}?" if step > 0 else ""
                raise InputError(f"the {name} step is {math.degrees(step):g} degrees, but must be from 1 to 180{cause}")

    def viewpoints(self, reach: Reach, origin: float) -> list[Viewpoint]:
        """At most one turn from the pan `origin`, going up and down the rings, since a turn costs more than a rise.

        The pans are whole steps of the rig's frame, so that a later run finds the same ones.
        """
        count = math.ceil(TURN / self.azimuth - 1e-6)
        low, high = np.add(reach.sector or (-self.azimuth / 2, math.inf), origin) * count / TURN
        first = math.ceil(max(low, min(origin * count / TURN, high - count + 1) - 0.5) - 1e-6)
        pans = [step * TURN / count for step in range(first, first + count) if step <= high + 1e-6] or [origin]
        rings = np.linspace(*reach.band, math.ceil(np.ptp(reach.band) / self.elevation - 1e-3) + 1).tolist()
        return [(pan, ring) for turn, pan in enumerate(pans) for ring in (rings[::-1] if turn % 2 else rings)]
