"""A fixed grid of viewpoints, and values on it interpolated from each object's taught views."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from nextview.features.base import TaughtViews
from nextview.geometry import TURN, Array, view_gap
from nextview.geometry.sphere import GRID_AZIMUTHS
from nextview.model.gallery import Gallery

COLUMNS = len(GRID_AZIMUTHS)
STEP = TURN / COLUMNS
"""The side of a cell, in radians."""
CORNERS, NEIGHBOURS = 4, 6
FADING = np.float32(np.radians(20))
"""A picture this far from any taught view matches about half as well as one at a taught view."""


def rows_of(band: tuple[float, float]) -> Array:
    """The grid's rows that a band touches. Row r is centred on the elevation r * STEP."""
    return np.arange(round(band[0] / STEP), round(band[1] / STEP) + 1)


@dataclass(frozen=True)
class Poses:
    """For each (object, row, column): the taught views round it, counted within the object, and their weights."""

    rows: Array
    corners: Array
    weights: Array
    gaps: Array
    """The angle from each cell to the object's nearest taught view."""

    @classmethod
    def fit(cls, gallery: Gallery) -> Self:
        rows, layouts, tables = rows_of(gallery.band), {}, []
        for index in range(len(gallery.names)):
            views = gallery.views_of(index)
            angles = np.stack([gallery.azimuths[views], gallery.elevations[views]])
            if angles.tobytes() not in layouts:
                layouts[angles.tobytes()] = _kriging(angles[0], angles[1], np.clip(rows * STEP, *gallery.band))
            tables.append(layouts[angles.tobytes()])
        return cls(rows, *(np.stack(table) for table in zip(*tables, strict=True)))

    def select(self, rows: Array) -> Array:
        """Indices into the tables for these rows. One beyond those taught takes the nearest."""
        return np.clip(rows - self.rows[0], 0, len(self.rows) - 1)

    def gaps_in(self, index: int, rows: Array) -> Array:
        """`gaps` for these rows, which may lie beyond those taught."""
        at = self.select(rows)
        return np.hypot(self.gaps[index][at], ((rows - self.rows[at]) * STEP).astype(np.float32)[:, None])

    def nearness(self, index: int, rows: Array) -> Array:
        """How well a picture from each cell can be expected to match the object's taught views, from 1 to 0."""
        return 1 / (1 + np.square(self.gaps_in(index, rows) / FADING))

    def interpolate(self, index: int, values: Array) -> Array:
        """One value for each of the object's views, as a grid (all rows, COLUMNS)."""
        return (values.take(self.corners[index]) * self.weights[index]).sum(0)

    def shares(self, index: int, rows: Array, mass: Array, count: int) -> Array:
        """The transpose of `interpolate`: mass on the grid, dealt out to the object's `count` views."""
        rows = self.select(rows)
        return np.bincount(self.corners[index][:, rows].ravel(), (self.weights[index][:, rows] * mass).ravel(), count)

    def bulge(self, index: int, drops: Array) -> Array:
        """What interpolating the views themselves adds to their interpolated scores.

        For a score of minus the squared distance, the score of the mean view sum(w_i m_i) is exactly
        sum(w_i s_i) + sum(w_i w_j d_ij) / 2, where `drops` d_ij is the squared distance between two views. So the
        likelihood can peak between taught views.
        """
        corners, weights = self.corners[index], self.weights[index]
        return 0.5 * (weights[:, None] * weights * drops[corners[:, None], corners]).sum((0, 1))


def neighbours(gallery: TaughtViews, view: int) -> tuple[Array, Array]:
    """The nearest other views of the same object, and the angles to them."""
    others = gallery.views_of(gallery.objects[view])
    others = others[others != view]
    gaps = view_gap(
        gallery.azimuths[others], gallery.elevations[others], gallery.azimuths[view], gallery.elevations[view]
    )
    order = gaps.argsort(kind="stable")[:NEIGHBOURS]
    return others[order], gaps[order]


def _kriging(azimuths: Array, elevations: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Ordinary kriging with a nearly linear variogram: linear interpolation on a ring, and fit for any layout."""
    gaps = view_gap(GRID_AZIMUTHS[:, None], rows[:, None, None], azimuths, elevations)
    corners = gaps.argsort(-1, kind="stable")[..., :CORNERS]
    gaps, count = np.take_along_axis(gaps, corners, -1), corners.shape[-1]
    azimuths, elevations = azimuths[corners][..., None], elevations[corners][..., None]
    system = np.ones((*gaps.shape[:2], count + 1, count + 1))
    system[..., :-1, :-1] = view_gap(azimuths, elevations, azimuths.swapaxes(2, 3), elevations.swapaxes(2, 3))
    system[..., :-1, :-1] = -np.expm1(-system[..., :-1, :-1] / 4)
    system[..., -1, -1] = 0
    system[..., :-1, :-1] -= 1e-6 * np.eye(count)
    targets = np.concatenate([-np.expm1(-gaps / 4), np.ones_like(gaps[..., :1])], -1)
    weights = np.linalg.solve(system, targets[..., None])[..., :-1, 0].clip(0)
    weights /= weights.sum(-1, keepdims=True)
    pad = ((0, CORNERS - count), (0, 0), (0, 0))
    return (
        np.pad(np.moveaxis(corners, -1, 0), pad).astype(np.int16),
        np.pad(np.moveaxis(weights, -1, 0), pad).astype(np.float32),
        gaps[..., 0].astype(np.float32),
    )
