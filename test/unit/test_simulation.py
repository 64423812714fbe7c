"""The stages, and the loop that walks round them."""

from itertools import islice, pairwise

import numpy as np
import pytest

from nextview import Move, Recognizer
from nextview.errors import InputError
from nextview.geometry import wrap
from nextview.model.views import View
from nextview.sim.stages import Odometry, RenderedStage, ViewBank, until_decided, walk

BAND = (0.2, 1.0)


def blank(name, azimuth_deg, elevation_deg):
    return View(name, np.radians(azimuth_deg), np.radians(elevation_deg), np.zeros((16, 16, 3), np.uint8))


def scripted(model, moves, stage=None, odometry=None, **settings):
    recognizer = Recognizer(model, **{"elevation_range": BAND, "particles": 2000} | settings)
    steps = walk(
        recognizer, stage or RenderedStage(), "lamp", (1.0, 0.8), odometry=odometry, choose=iter(moves).__next__
    )
    return list(islice(steps, len(moves) + 1))


def test_a_bank_shows_the_nearest_view_of_the_object_across_the_wrap():
    bank = ViewBank(iter([blank("a", 350, 10), blank("a", 30, 10), blank("a", 0, 60), blank("b", 0, 10)]))
    assert bank.names == ("a", "b")
    assert np.degrees(bank.band) == pytest.approx((10, 60))
    assert np.degrees(bank.look("a", 0.05, 0.2).azimuth) == pytest.approx(350)
    assert np.degrees(bank.look("a", 0.05, 1.0).elevation) == pytest.approx(60)
    with pytest.raises(InputError, match="choose from a, b"):
        bank.look("c", 0, 0)


@pytest.mark.parametrize(("rule", "elevation"), [("reflect", 0.7), ("stop", 1.0), ("persist", 0.8)])
def test_the_rig_follows_the_limit_rule(toy_model, rule, elevation):
    first, second = scripted(toy_model, [Move(0.5, 0.5)], limits=rule)
    assert first.move is first.landing is first.reported is None
    assert (second.view.azimuth, second.view.elevation) == pytest.approx((1.5, elevation))
    assert second.landing.met_elevation
    assert second.reported == pytest.approx((0.5, elevation - 0.8))


def test_a_rig_that_measures_nothing_reports_the_command(toy_model):
    step = scripted(toy_model, [Move(0.9, 0.5)], odometry=Odometry(measured=False), sector=(-0.5, 0.5))[1]
    assert step.reported == Move(0.9, 0.5)
    assert step.landing.met_pan
    assert (step.view.azimuth, step.view.elevation) == pytest.approx((1.1, 0.7))


def test_no_slip_passes_a_limit(toy_model):
    steps = scripted(toy_model, [Move(1, 1)] * 8, odometry=Odometry(slip=0.2), limits="stop", sector=(-0.5, 0.5))
    assert max(step.view.elevation for step in steps) == pytest.approx(BAND[1])
    assert max(step.view.azimuth for step in steps) == pytest.approx(1.5)
    assert len({step.view.elevation for step in steps}) > 2


def test_a_measured_move_ends_where_the_picture_was_taken(toy_model):
    bank = ViewBank([RenderedStage().look("lamp", azimuth, 0.8) for azimuth in np.arange(6.0)])
    for before, after in pairwise(scripted(toy_model, [Move(2.3, 0)] * 4, bank)):
        assert after.reported.azimuth == pytest.approx(wrap(after.view.azimuth - before.view.azimuth))


def test_an_episode_runs_to_its_decision_or_for_as_long_as_asked(toy_model):
    def outcomes(at_least):
        steps = walk(Recognizer(toy_model), RenderedStage(), "quiver", (5.0, 0.5))
        return [step.estimate.outcome for step in until_decided(steps, at_least)]

    short = outcomes(1)
    assert len(short) > 1
    assert short == ["undecided"] * (len(short) - 1) + ["recognized"]
    assert outcomes(len(short) + 2)[:-2] == short
