"""Properties of viewpoints and of the three limit rules."""

import numpy as np
import pytest

from nextview.geometry import Move, direction, mean_and_spread, separation, view_gap, wrap
from nextview.geometry.limits import LimitRule, Reach, fold

RNG = np.random.default_rng(0)
BANDS = [(0, np.pi / 2), (0.16, 0.86), (-0.3, -0.25), (0.4, 0.4)]


def test_wrap_keeps_the_direction():
    angles = RNG.uniform(-50, 50, 500)
    assert np.all(np.abs(wrap(angles)) <= np.pi)
    np.testing.assert_allclose(np.exp(1j * wrap(angles)), np.exp(1j * angles), atol=1e-12)


def test_separation_is_the_angle_between_directions_and_never_exceeds_the_view_gap():
    first, second = RNG.uniform((0, -1.5), (7, 1.5), (2, 500, 2)).transpose(0, 2, 1)
    cosines = (direction(*first) * direction(*second)).sum(-1)
    np.testing.assert_allclose(np.cos(separation(*first, *second)), cosines, atol=1e-9)
    assert np.all(separation(*first, *second) <= view_gap(*first, *second) + 1e-7)


def test_overhead_a_turn_is_no_travel_but_is_a_new_picture():
    assert separation(0, np.pi / 2, 1, np.pi / 2) == pytest.approx(0, abs=1e-7)
    assert view_gap(0, np.pi / 2, 1, np.pi / 2) == pytest.approx(1)


def test_two_opposite_modes_give_one_of_them_and_a_wide_spread():
    mean, spread = mean_and_spread(np.array([-0.05, 0.05, np.pi]), np.array([0.3, 0.3, 0.4]))
    assert wrap(mean) == pytest.approx(0, abs=1e-9)
    assert spread > 1.9


@pytest.mark.parametrize("rule", LimitRule)
@pytest.mark.parametrize("band", BANDS)
def test_every_move_ends_in_the_band_and_one_that_fits_is_unchanged(rule, band):
    starts, steps = RNG.uniform(*band, 2000), RNG.normal(0, 1, 2000) ** 3
    ends = fold(starts, steps, *band, rule)
    assert np.all((band[0] <= ends) & (ends <= band[1]))
    fits = (band[0] <= starts + steps) & (starts + steps <= band[1])
    np.testing.assert_allclose(ends[fits], (starts + steps)[fits], atol=1e-12)
    if rule == "persist":
        assert np.array_equal(ends[~fits], starts[~fits])
    if rule == "stop":
        assert np.array_equal(ends[~fits], np.where(steps > 0, band[1], band[0])[~fits])


@pytest.mark.parametrize("band", BANDS[:3])
def test_reflection_is_bouncing_as_often_as_needed(band):
    for start, step in zip(RNG.uniform(*band, 200), RNG.uniform(-4, 4, 200), strict=True):
        end = start + step
        while not band[0] <= end <= band[1]:
            end = 2 * band[int(end > band[1])] - end
        assert fold(start, step, *band, "reflect") == pytest.approx(end)


def test_each_axis_meets_its_own_limit():
    reach = Reach((0.2, 1.0), (-1.0, 1.0))
    landing = reach.land(0.5, 0.5, Move(0.8, 0.1))
    assert landing.move == pytest.approx((0.2, 0.1))
    assert (landing.met_pan, landing.met_elevation) == (True, False)
    landing = Reach((0.2, 1.0), rule="stop").land(0.5, 0.5, Move(9, -1))
    assert landing.move == pytest.approx((9, -0.3))
    assert (landing.met_pan, landing.met_elevation) == (False, True)
