"""A depth-buffered triangle rasteriser on NumPy: no OpenGL, GPU or download."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike

from nextview.geometry import Array, direction
from nextview.geometry.rigid import unit
from nextview.sim.render.solid import Colour, Skin, Solid

DISTANCE = 4.0
"""From the camera to the origin, in the radii of a fitted solid."""
HALF_FIELD = 0.29
"""The tangent of half the field of view, across the picture's shorter side."""
BACKDROP = (214, 208, 202)
LIGHT = (-0.4, 0.6, 0.7)
AMBIENT, DIFFUSE = 0.55, 0.5


def render(
    solid: Solid,
    azimuth: float,
    elevation: float,
    size: tuple[int, int] = (192, 192),
    distance: float = DISTANCE,
    light: ArrayLike = LIGHT,
    backdrop: Colour = BACKDROP,
) -> tuple[Array, Array]:
    """A BGR picture of (width, height) pixels, and its mask, from an upright pinhole camera aimed at the origin.

    The camera must stand outside the solid. `light` points at the lamp, in the camera's (right, up, back) axes.
    """
    width, height = size
    back, right = direction(azimuth, elevation), np.array([-np.sin(azimuth), np.cos(azimuth), 0])
    axes = np.stack([right, np.cross(back, right), back])
    across, up, towards = axes @ solid.vertices.T
    nearness = 1 / (distance - towards)
    zoom = nearness * min(size) / 2 / HALF_FIELD
    x, y = (width - 1) / 2 + across * zoom, (height - 1) / 2 - up * zoom

    raster = Raster(solid, x, y, nearness, size)
    shade = _shade(solid, raster.corners, unit(np.asarray(light, float)) @ axes, back * distance)
    pixels, colours = raster.pixels, raster.colours(shade)
    channels = np.repeat(np.array([*backdrop, 0], np.uint8), width * height).reshape(4, -1)
    for channel, levels in zip(channels, [*(colours + 0.5).clip(0, 255), 255], strict=True):
        channel[pixels] = levels
    *bgr, mask = channels.reshape(4, height, width)
    return cv2.GaussianBlur(cv2.merge(bgr), (3, 3), 0.55), mask.copy()


class Raster:
    """What a solid shows in a picture, given its vertices' x and y in pixels, and the inverse of their depths."""

    def __init__(self, solid: Solid, x: Array, y: Array, nearness: Array, size: tuple[int, int]) -> None:
        faces = np.flatnonzero(_drawn(x[solid.faces.T], y[solid.faces.T], solid.closed))
        corners = solid.faces[faces].T
        self.pixels, owner = _nearest(_Planes(x[corners], y[corners]), nearness[corners], *size)
        """The covered pixels, as flat indices."""
        self._row, self._column = (place.astype(np.float32) for place in np.divmod(self.pixels, size[0]))
        seen = np.bincount(owner, minlength=len(faces)) > 0
        self._faces, self.corners, self._owner = faces[seen], corners[:, seen], (np.cumsum(seen) - 1)[owner]
        self._solid, self._planes = solid, _Planes(x[self.corners], y[self.corners])
        self._nearness = nearness[None, self.corners]

    def depths(self) -> Array:
        return 1 / self._blend(self._nearness)[0]

    def colours(self, shade: Array | float = 1) -> Array:
        """BGR (3, pixels), under a shade for each of `corners`."""
        colours = self._blend(self._solid.colours.T[:, self.corners] * shade)
        if (skin := self._solid.skin) is not None:
            uv = self._blend(skin.uv.T[:, self.corners] * self._nearness) * self.depths()
            colours *= _texels(skin, self._faces[self._owner], uv)
        return colours

    def _blend(self, values: Array) -> Array:
        """From values (channels, 3, triangles) at the corners to those at the pixels, linearly in the picture."""
        slope_x, slope_y, level = (
            part.astype(np.float32).take(self._owner, axis=-1) for part in self._planes.fit(values)
        )
        return slope_x * self._column + slope_y * self._row + level


def _area(x: Array, y: Array) -> Any:
    """Twice the signed area of triangles whose corners run along the first axis."""
    return (x[1] - x[0]) * (y[2] - y[0]) - (x[2] - x[0]) * (y[1] - y[0])


def _drawn(x: Array, y: Array, closed: bool) -> Any:
    """Which triangles may show: those that cross a row of pixel centres and, on a closed solid, face the camera."""
    area = _area(x, y)
    return ((-area if closed else np.abs(area)) > 1e-6) & (np.ceil(y.min(axis=0)) < y.max(axis=0))


class _Planes:
    """Triangles in the picture, as (3, triangles) corners, over which values vary linearly."""

    def __init__(self, x: Array, y: Array) -> None:
        self.x, self.y, self.area = x, y, _area(x, y)

    def fit(self, values: Array) -> tuple[Array, Array, Array]:
        """The a, b and c for which a x + b y + c takes `values` (..., 3, triangles) at the corners."""
        values = np.moveaxis(values, -2, 0)
        slope_x, slope_y = _area(values, self.y) / self.area, _area(self.x, values) / self.area
        return slope_x, slope_y, values[0] - slope_x * self.x[0] - slope_y * self.y[0]

    def spans(self, width: int, height: int) -> tuple[Array, Array, Array, Array]:
        """The runs of pixel centres that the triangles cover: triangle, row, first column and length."""
        order = np.argsort(self.y, axis=0)
        x, y = np.take_along_axis(self.x, order, 0), np.take_along_axis(self.y, order, 0)
        top, bottom = np.ceil(y[::2]).clip(0, height).astype(np.intp)
        triangle, row = _runs(top, bottom - top)
        (x0, x1, x2), (y0, y1, y2) = x.take(triangle, axis=1), y.take(triangle, axis=1)
        upper = row < y1
        xa, ya, xb, yb = (np.where(upper, *pair) for pair in ((x0, x1), (y0, y1), (x1, x2), (y1, y2)))
        edges = x0 + (row - y0) * (x2 - x0) / (y2 - y0), xa + (row - ya) * (xb - xa) / (yb - ya)
        left, right = (np.ceil(side(*edges)).clip(0, width).astype(np.intp) for side in (np.minimum, np.maximum))
        return triangle, row, left, right - left


def _runs(starts: Array, lengths: Array) -> tuple[Array, Array]:
    """For runs of consecutive integers: the run that each member belongs to, and the members."""
    run = np.repeat(np.arange(len(starts)), lengths)
    return run, np.arange(len(run)) + (starts + lengths - np.cumsum(lengths))[run]


def _nearest(planes: _Planes, nearness: Array, width: int, height: int) -> tuple[Array, Array]:
    """The covered pixels, as flat indices, and the nearest triangle at each."""
    triangle, row, left, length = planes.spans(width, height)
    slope_x, slope_y, level = (part[triangle] for part in planes.fit(nearness))
    span, pixel = _runs(row * width + left, length)
    near = slope_x[span] * pixel + (level + (slope_y - slope_x * width) * row)[span]
    # Positive floats order as their bits do, so one maximum finds the nearest fragment and carries its triangle.
    keys = near.astype(np.float32).view(np.int32).astype(np.int64) << 32 | triangle[span]
    depth = np.zeros(width * height, np.int64)
    np.maximum.at(depth, pixel, keys)
    pixels = np.flatnonzero(depth > 0)
    return pixels, depth[pixels] & 0xFFFFFFFF


def _shade(solid: Solid, corners: Array, light: Array, camera: Array) -> Any:
    """Lambert's law at the corners. Where the outside is not known, it is the side that the camera sees."""
    if solid.closed:
        lit = (solid.normals @ light)[corners]
    else:
        a, b, c = solid.vertices[corners]
        normals = unit(np.cross(b - a, c - a))
        lit = normals @ light * np.sign(np.einsum("nk,nk->n", normals, camera - a))
    return AMBIENT + DIFFUSE * np.maximum(lit, 0)


def _texels(skin: Skin, faces: Array, uv: Array) -> Array:
    """The textures' colours (3, pixels), from 0 to 1. They repeat outside the unit square."""
    texels, shown = np.ones((3, len(faces)), np.float32), skin.of_face[faces]
    for index in np.unique(shown[shown >= 0]):
        texture, chosen = skin.textures[index], shown == index
        height, width = texture.shape[:2]
        u, v = uv[:, chosen]
        places = np.floor(-v * height).astype(int) % height * width + np.floor(u * width).astype(int) % width
        texels[:, chosen] = texture.reshape(-1, 3).take(places, 0).T / np.float32(255)
    return texels
