"""Teaching from the figures' meshes alone, with no picture from Gazebo."""

import math
from collections.abc import Iterator

from nextview.model.views import View
from nextview.rigs.config import load_rig
from nextview.rigs.kinematics import Orbit
from nextview.sim.render import TOY_BAND, render, toy_figures, viewpoints
from nextview.sim.render.raster import DISTANCE
from nextview_gazebo.world import TOY_RADIUS
from nextview_ros.launcher import rig_path


def mesh_views(robot: str) -> Iterator[View]:
    """The built-in renderer's views from where this robot's camera can be.

    The gantry's arm is as long as that renderer's. The base's camera draws away from the figure as it rises.
    """
    rig = load_rig(rig_path(f"gazebo_{robot}"))
    band = Orbit(rig, rig.centre).band(rig.base.radius) if rig.base and rig.centre else TOY_BAND
    for name, solid in toy_figures().items():
        for azimuth, elevation in viewpoints(band):
            distance = rig.base.radius[0] / math.cos(elevation) / TOY_RADIUS if rig.base else DISTANCE
            yield View(name, azimuth, elevation, *render(solid, azimuth, elevation, distance=distance))
