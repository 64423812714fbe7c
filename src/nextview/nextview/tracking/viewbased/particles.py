"""Condensation over (object, azimuth, elevation), stratified by object so that resampling loses none."""

import numpy as np

from nextview.geometry import TURN, Array, Move
from nextview.geometry.limits import Reach
from nextview.model.viewbased.pose_grid import COLUMNS, STEP, rows_of

LOST = 0.01
"""The chance, at each view, that the pose has nothing to do with the last: a bumped object, or an earlier mistake."""


class ParticleFilter:
    """The pose of each object, given that it is the one seen.

    Each object in `objects` has a row of equally weighted particles. Any other has a uniform pose, which needs none.
    """

    def __init__(self, band: tuple[float, float], count: int, rng: np.random.Generator) -> None:
        self.band, self.count, self.rng = band, count, rng
        self.rows = rows_of(band)
        self.edges = np.clip((np.append(self.rows, self.rows[-1] + 1) - 0.5) * STEP, *band)
        heights = np.diff(self.edges) + 1e-9
        self.row_elevations = np.clip(self.rows * STEP, *band)
        self.uniform = np.tile(heights[:, None] / heights.sum() / COLUMNS, COLUMNS).astype(np.float32)
        self.objects: list[int] = []
        self.azimuths = self.elevations = np.empty((0, count), np.float32)

    def move(self, move: Move, noise: float, reach: Reach | None = None) -> Array:
        """Move every particle, with Gaussian noise, and return each object's mean rise.

        With `reach` the move was only commanded, and each particle meets the limits by its own elevation.
        """
        slip = self.rng.standard_normal((2, self.count), np.float32) * np.float32(noise)
        start = self.elevations
        end = start + np.float32(move.elevation) if reach is None else reach.fold_elevation(start, move.elevation)
        self.azimuths = self.azimuths + (slip[0] + np.float32(move.azimuth % TURN))
        self.azimuths -= np.float32(TURN) * np.floor(self.azimuths / np.float32(TURN))
        self.elevations = np.clip(end + slip[1], *self.band).astype(np.float32, copy=False)
        return (self.elevations - start).mean(1)

    def densities(self) -> dict[int, Array]:
        """Each followed object's pose, as mass on the grid (rows, COLUMNS)."""
        counts = (np.bincount(cells, minlength=self.uniform.size).astype(np.float32) for cells in self._cells())
        return {
            index: (1 - LOST) / self.count * count.reshape(-1, COLUMNS) + LOST * self.uniform
            for index, count in zip(self.objects, counts, strict=True)
        }

    def update(self, likelihoods: dict[int, Array]) -> dict[int, Array]:
        """Weigh and resample by a grid of likelihoods for each object, and follow those objects alone from now on.

        Returns prior times likelihood on the grid. Its sum is the object's marginal likelihood.
        """
        cells = dict(zip(self.objects, zip(self._cells(), self.azimuths, self.elevations, strict=True), strict=True))
        azimuths, elevations = np.empty((2, len(likelihoods), self.count), np.float32)
        nothing = (np.empty(0, np.intp), np.empty(0, np.float32), np.empty(0, np.float32))
        products = {}
        for row, (index, grid) in enumerate(likelihoods.items()):
            at, old_azimuths, old_elevations = cells.get(index, nothing)
            kept = grid.ravel().take(at) * np.float32((1 - LOST) / self.count)
            fresh = (grid * self.uniform).ravel() * np.float32(LOST if len(at) else 1)
            products[index] = (np.bincount(at, kept, len(fresh)) + fresh).reshape(grid.shape)
            picks = self._systematic(np.concatenate([kept, fresh]))
            split = np.searchsorted(picks, len(at))
            azimuths[row, :split], elevations[row, :split] = old_azimuths[picks[:split]], old_elevations[picks[:split]]
            azimuths[row, split:], elevations[row, split:] = self._within(picks[split:] - len(at))
        self.objects, self.azimuths, self.elevations = list(likelihoods), azimuths, elevations
        return products

    def _cells(self) -> Array:
        columns = (self.azimuths * np.float32(1 / STEP) + np.float32(0.5)).astype(np.int32)
        rows = (self.elevations * np.float32(1 / STEP) + np.float32(0.5 - self.rows[0])).astype(np.int32)
        columns[columns >= COLUMNS] = 0
        return (rows.clip(0, len(self.rows) - 1) * COLUMNS + columns).astype(np.intp)

    def _systematic(self, weights: Array) -> Array:
        """`count` sorted indices, each drawn in proportion to its weight to within one."""
        total = np.cumsum(weights, dtype=np.float64)
        ends = (total * (self.count / total[-1]) + self.rng.random()).astype(np.intp)
        return np.cumsum(np.bincount(ends, minlength=self.count + 1)[: self.count]).clip(max=len(weights) - 1)

    def _within(self, cells: Array) -> tuple[Array, Array]:
        rows, columns = np.divmod(cells, COLUMNS)
        across, up = self.rng.random((2, len(cells)), np.float32)
        return (columns + across - 0.5) * STEP % TURN, self.edges[rows] + up * np.diff(self.edges)[rows]
