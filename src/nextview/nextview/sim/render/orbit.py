"""Teaching views of solids, spread over a band of elevations."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from nextview.geometry import TURN
from nextview.model.views import View
from nextview.sim.render.raster import render
from nextview.sim.render.solid import Solid

BAND = (0.0, math.radians(80))
RINGS, AZIMUTHS = 6, 24


def viewpoints(band: tuple[float, float] = BAND) -> list[tuple[float, float]]:
    """Azimuths and elevations on rings across the band, each ring turned by half a step from the one below."""
    elevations = np.linspace(*band, 1 + math.ceil((band[1] - band[0]) / BAND[1] * (RINGS - 1) - 1e-9))
    return [
        ((step + ring % 2 / 2) * TURN / AZIMUTHS, float(elevation))
        for ring, elevation in enumerate(elevations)
        for step in range(AZIMUTHS)
    ]


def orbit(solids: Mapping[str, Solid], band: tuple[float, float] = BAND) -> Iterator[View]:
    """Render each named solid from each of the band's viewpoints."""
    for name, solid in solids.items():
        for azimuth, elevation in viewpoints(band):
            yield View(name, azimuth, elevation, *render(solid, azimuth, elevation))
