"""The particle filter against an exact filter on a fine grid."""

import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, gaussian_filter1d

from nextview.geometry import Move
from nextview.geometry.limits import Reach
from nextview.model.viewbased.pose_grid import COLUMNS, STEP
from nextview.tracking.viewbased.particles import LOST, ParticleFilter

FINE = 5
"""The exact filter's cells to the side of one of the likelihood's."""
DEGREE, NOISE = STEP / FINE, np.radians(3)
BAND = (1.5 * STEP, 12.5 * STEP - 1e-6)


class ExactFilter:
    def __init__(self, objects, rows):
        self.mass = np.full((objects, rows * FINE, COLUMNS * FINE), 1 / (rows * COLUMNS * FINE**2))
        self.uniform = self.mass[0, 0, 0]

    def move(self, turn, rise, rule):
        """Whole degrees. The rules are written out again here, on cell numbers, and noise piles up at the edges."""
        count = self.mass.shape[1]
        ends = np.arange(count) + rise
        if rule == "reflect":
            ends = np.where(ends % (2 * count) < count, ends % count, count - 1 - ends % count)
        elif rule == "persist":
            ends = np.where((ends >= 0) & (ends < count), ends, np.arange(count))
        elif rule == "stop":
            ends = ends.clip(0, count - 1)
        spread = np.exp(-0.5 * ((np.arange(-100, 200)[:, None] - ends) * DEGREE / NOISE) ** 2)
        transition = np.zeros((count, count))
        np.add.at(transition, np.arange(-100, 200).clip(0, count - 1), spread / spread.sum(0))
        self.mass = gaussian_filter1d(np.roll(transition @ self.mass, turn, 2), NOISE / DEGREE, axis=2, mode="wrap")

    def update(self, likelihoods):
        self.mass = ((1 - LOST) * self.mass + LOST * self.uniform) * likelihoods.repeat(FINE, 1).repeat(FINE, 2)
        product = self.mass.reshape(len(self.mass), -1, FINE, COLUMNS, FINE).sum((2, 4))
        self.mass /= self.mass.sum((1, 2), keepdims=True)
        return product


@pytest.mark.parametrize("rule", [None, "reflect", "stop", "persist"], ids=lambda rule: rule or "measured")
def test_posteriors_and_evidence_match_the_exact_filter(rule):
    rng = np.random.default_rng(1)
    particles = ParticleFilter(BAND, 200_000, rng)
    exact = ExactFilter(3, len(particles.rows))
    for step in range(5):
        if step:
            turn, rise = int(rng.integers(-180, 180)), int(rng.integers(-70, 70) if rule else rng.integers(-9, 9))
            particles.move(Move(turn * DEGREE, rise * DEGREE), NOISE, rule and Reach(BAND, rule=rule))
            exact.move(turn, rise, rule)
        bumps = gaussian_filter(rng.normal(size=(3, len(particles.rows), COLUMNS)), (0, 2, 3), mode="wrap")
        likelihoods = np.exp(1.5 * bumps / bumps.std()).astype(np.float32)
        found = np.stack(list(particles.update(dict(enumerate(likelihoods))).values()))
        expected = exact.update(likelihoods)
        np.testing.assert_allclose(found.sum((1, 2)), expected.sum((1, 2)), rtol=0.05)
        assert (np.abs(found - expected).sum((1, 2)) / expected.sum((1, 2)) / 2).max() < 0.06


def test_resampling_loses_no_object_and_a_lost_pose_is_found_again():
    particles = ParticleFilter((0.4, 0.4), 500, np.random.default_rng(0))
    peak = np.full((1, COLUMNS), 1e-6, np.float32)
    peak[0, 10] = 1
    particles.update({0: peak, 7: peak * 1e-12})
    assert particles.objects == [0, 7]
    np.testing.assert_allclose(np.median(particles.azimuths, axis=1), 10 * STEP, atol=STEP / 2)
    particles.update({7: np.roll(peak, 30)})
    assert np.median(particles.azimuths) == pytest.approx(40 * STEP, abs=STEP / 2)
    np.testing.assert_allclose(particles.elevations, 0.4)
