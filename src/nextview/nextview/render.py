"""A public name from the manual. The code is in `nextview.sim.render`."""

from nextview.sim.render import TOY_BAND, Solid, orbit, render, toy_figures, toy_strangers, toy_views, viewpoints

__all__ = ["TOY_BAND", "Solid", "orbit", "render", "toy_figures", "toy_strangers", "toy_views", "viewpoints"]
