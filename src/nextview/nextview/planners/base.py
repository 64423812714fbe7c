"""A public name from the manual. The code is in `nextview.planning.viewbased.planner`."""

from nextview.planning.viewbased.planner import Planner

__all__ = ["Planner"]
