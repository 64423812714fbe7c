"""The layout of a window: a square of cells round an object, which templates and pictures both fill.

As a row, a window is one channel of how likely each cell is to be on the object, and then each cell's shared channels:
the doubled angle of its edges, as a vector, and its colour against its surround.
"""

from nextview.geometry.rigid import sphere_points

GRID, SPAN = 14, 12
"""Cells along a window's side, and across the circle that encloses the object."""
SHARED = 5
GROUPS = 12
"""Templates lie in this many equal runs of like turns. A window proposes at most one from each."""
DOWNS = sphere_points(240)
"""Directions of gravity in the optical frame, for which each template's tilt from a resting pose is tabled."""
