"""Interpolating between taught views, and adding up evidence."""

from types import SimpleNamespace

import numpy as np
import pytest

from nextview.model.viewbased import log_odds
from nextview.model.viewbased.pose_grid import COLUMNS, STEP, Poses


def poses_of(azimuths, elevations):
    band = (min(elevations), max(elevations))
    views = np.arange(len(azimuths))
    layout = {"azimuths": np.array(azimuths), "elevations": np.array(elevations), "views_of": lambda index: views}
    return Poses.fit(SimpleNamespace(names=["thing"], band=band, **layout))


@pytest.mark.parametrize("count", [1, 2, 4, 7, 40])
def test_any_layout_gives_weights_that_sum_to_one_and_pass_through_its_views(count):
    rng = np.random.default_rng(count)
    rows, columns = np.divmod(rng.choice(10 * COLUMNS, count, replace=False), COLUMNS)
    poses, values = poses_of(columns * STEP, rows * STEP), rng.random(count)
    assert poses.weights.min() >= 0
    np.testing.assert_allclose(poses.weights.sum(1), 1, atol=1e-5)
    np.testing.assert_allclose(poses.interpolate(0, values)[poses.select(rows), columns], values, atol=1e-3)
    mass = rng.random((len(poses.rows), COLUMNS))
    assert poses.shares(0, poses.rows, mass, count) @ values == pytest.approx(
        np.vdot(mass, poses.interpolate(0, values))
    )


def test_a_ring_is_interpolated_linearly():
    grid = poses_of(np.radians([0, 90, 180, 270]), [0.4] * 4).interpolate(0, np.array([0, 1, 0, 0]))
    np.testing.assert_allclose(grid[0, :19], np.linspace(0, 1, 19), atol=0.03)


def test_the_bulge_makes_it_the_distance_from_the_interpolated_mean():
    rng = np.random.default_rng(0)
    poses, means, picture = poses_of(*rng.uniform(0, (6, 1), (12, 2)).T), rng.normal(size=(12, 5)), rng.normal(size=5)
    between = np.stack([poses.interpolate(0, column) for column in means.T], -1)
    grid = poses.interpolate(0, -np.square(means - picture).sum(1))
    grid += poses.bulge(0, np.square(means[:, None] - means).sum(-1))
    np.testing.assert_allclose(grid, -np.square(between - picture).sum(-1), atol=1e-4)


def test_correlated_views_are_worth_less_and_no_view_passes_its_bound():
    weak = [log_odds.pooled(np.full((n, 1), 0.01), np.ones(n), 0.25, (-8, 8))[0] for n in (1, 4, 1000)]
    assert weak == pytest.approx([0.01, 0.04 / 1.75, 0.04], rel=0.01)
    assert log_odds.pooled(np.array([[1e6, -1e6]]), np.ones(1), 0.25, (-4, 6)) == pytest.approx([6, -4])
    repeated = log_odds.pooled(np.full((5, 1), 3.0), np.full(5, 0.2), 0.25, (-8, 8))
    assert repeated == pytest.approx(log_odds.pooled(np.full((1, 1), 3.0), np.ones(1), 0.25, (-8, 8)))
