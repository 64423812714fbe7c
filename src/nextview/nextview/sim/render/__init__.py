"""The built-in renderer and its toy figures."""

from nextview.sim.render.orbit import orbit, viewpoints
from nextview.sim.render.raster import render
from nextview.sim.render.solid import Solid
from nextview.sim.render.toys import TOY_BAND, toy_figures, toy_strangers, toy_views

__all__ = ["TOY_BAND", "Solid", "orbit", "render", "toy_figures", "toy_strangers", "toy_views", "viewpoints"]
