"""The sums that turn likeness into probabilities."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextview.model.viewbased import log_odds
from nextview.teaching.viewbased.calibration import fit_poorest

nats = st.lists(st.floats(-50, 50), min_size=1, max_size=12).map(np.array)


@given(nats, st.floats(0, 1))
def test_no_view_counts_for_more_than_its_bounds(nats, correlation):
    low, high = log_odds.FAMILIARITY_BOUNDS
    total = log_odds.pooled(nats[:, None], np.ones(len(nats)), correlation, (low, high))[0]
    assert low * (nats < 0).sum() - 1e-9 <= total <= high * (nats > 0).sum() + 1e-9


@pytest.mark.parametrize("objects", [2, 40, 2000])
def test_one_plain_view_can_decide_among_any_number_of_objects(objects):
    assert 1 / (1 + (objects - 1) * np.exp(log_odds.identity_bounds(objects)[0])) > 0.99


@given(nats, st.floats(-5, 10))
def test_a_fair_match_proves_nothing_and_disproves_nothing(nats, poorest):
    kept = log_odds.convincing(nats, np.ones((len(nats), 2)), np.array([poorest + 1, 0, -1]))
    np.testing.assert_array_equal(kept[nats <= 0], nats[nats <= 0])
    assert (kept[nats > 0] >= np.maximum(nats[nats > 0] - log_odds.MOST_DISCOUNT, 0)).all()
    assert not kept[(nats > 0) & (nats < min(poorest - 1e-9, log_odds.MOST_DISCOUNT))].any()


def test_a_clean_picture_must_match_more_closely_than_a_cluttered_one():
    rng = np.random.default_rng(0)
    conditions = rng.uniform(1, 3, (400, 2))
    true = 6 - 2 * conditions[:, 1] + rng.normal(0, 1, 400)
    poorest = fit_poorest(true, conditions)
    assert np.mean(true < poorest[0] + conditions @ poorest[1:]) == pytest.approx(0.25, abs=0.01)
    clean, cluttered = log_odds.convincing(np.ones(2), np.array([[2, 1], [2, 3]]), poorest)
    assert (clean, cluttered) == (0, 1)


def test_sparse_teaching_needs_more_views_to_call_an_object_unknown():
    def views_needed(spacing):
        odds = [np.exp(-n * log_odds.familiarity_bounds(n, np.radians(spacing))[0]) for n in range(1, 13)]
        return 1 + np.searchsorted(odds, 99 / log_odds.UNKNOWN_PRIOR)

    assert (views_needed(15), views_needed(90)) == (2, 5)
