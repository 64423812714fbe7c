"""RViz markers on a hemisphere of unit radius round the likeliest object, in that object's frame."""

from typing import Any

import numpy as np
from geometry_msgs.msg import Point, Vector3
from std_msgs.msg import ColorRGBA, Header
from visualization_msgs.msg import Marker

from nextview.geometry import Array, Move, direction
from nextview.geometry.sphere import GRID_AZIMUTHS
from nextview.tracking.belief import Belief

FRAME = "nextview_object"
BLUE, GREY, ORANGE, GREEN, WHITE = (0.2, 0.5, 1.0), (0.6, 0.6, 0.6), (1.0, 0.55, 0.1), (0.2, 0.8, 0.3), (1.0, 1.0, 1.0)


def belief_markers(belief: Belief, particles: Array, caption: str) -> list[Marker]:
    """The pose grid, shaded by probability; the particles, the likeliest object's in blue; the path; and a caption."""
    mass = belief.grid.sum(axis=0)
    cells = direction(GRID_AZIMUTHS, belief.grid_elevations[:, None]).reshape(-1, 3)
    grid = _marker("belief", Marker.SPHERE_LIST, cells, 0.07, BLUE)
    grid.colors = [_colour(BLUE, 0.06 + 0.94 * share) for share in np.sqrt(mass.ravel() / max(mass.max(), 1e-30))]
    cloud = _marker("particles", Marker.POINTS, 1.06 * direction(particles[:, 1], particles[:, 2]), 0.012, GREY)
    cloud.colors = [_colour(BLUE if index == belief.grid_objects[0] else GREY) for index in particles[:, 0]]
    text = _marker("answer", Marker.TEXT_VIEW_FACING, np.empty((0, 3)), 0.12, WHITE)
    text.text = caption
    stops = belief.path - belief.path[-1] + (belief.azimuth, belief.elevation)
    return [grid, cloud, _arc("path", stops, ORANGE), text, Marker(header=grid.header, ns="next", action=Marker.DELETE)]


def next_view_marker(belief: Belief, move: Move) -> Marker:
    """An arrow that points at the object from where this move ends."""
    place = direction(belief.azimuth + move.azimuth, belief.elevation + move.elevation)
    arrow = _marker("next", Marker.ARROW, np.outer([1.5, 1.1], place), 0.04, GREEN)
    arrow.scale.y = arrow.scale.z = 0.1
    return arrow


def _arc(name: str, stops: Array, colour: tuple[float, ...]) -> Marker:
    along = np.linspace(0, len(stops) - 1, max(16 * len(stops) - 15, 2))
    angles = (np.interp(along, np.arange(len(stops)), column) for column in stops.T)
    return _marker(name, Marker.LINE_STRIP, 1.1 * direction(*angles), 0.02, colour)


def _marker(name: str, kind: int, points: Array, size: float, colour: tuple[float, ...]) -> Marker:
    marker = Marker(header=Header(frame_id=FRAME), ns=name, type=kind, color=_colour(colour))
    marker.points = [Point(x=x, y=y, z=z) for x, y, z in points.tolist()]
    marker.scale = Vector3(x=size, y=size, z=size)
    return marker


def _colour(rgb: tuple[float, ...], alpha: Any = 1.0) -> ColorRGBA:
    return ColorRGBA(r=rgb[0], g=rgb[1], b=rgb[2], a=float(alpha))
