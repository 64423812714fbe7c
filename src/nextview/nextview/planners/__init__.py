"""A public name from the manual. The code is in `nextview.planning`."""
