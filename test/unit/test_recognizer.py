"""Whole episodes through the Python interface."""

from collections import Counter
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
import pytest

import nextview
from nextview import InputError, Move, Recognizer, render
from nextview.geometry import wrap
from nextview.io.viewtable import read_views
from nextview.sim.disturb import Disturbance, clutter
from nextview.sim.stages import Odometry, RenderedStage, ViewBank, random_start, until_decided, walk

TOYS, STRANGERS = RenderedStage(), RenderedStage(render.toy_strangers())


def play(model, name, seed, stage=TOYS, harshness=0.5, start=None, odometry=None, camera=None, **settings):
    rng = np.random.default_rng(seed)
    recognizer = Recognizer(model, seed=seed, **settings)
    start = start or random_start(rng, recognizer.director.reach.band)
    camera = camera or Disturbance(rng, harshness).apply
    return list(until_decided(walk(recognizer, stage, name, start, camera=camera, odometry=odometry, rng=rng)))


def picture(name, azimuth=0.3, elevation=0.5):
    return TOYS.look(name, azimuth, elevation)


@pytest.fixture(scope="module")
def one_figure():
    return nextview.teach(view for view in render.toy_views() if view.name == "lamp")


@pytest.mark.parametrize("measured", [True, False])
def test_look_alikes_are_named_in_few_views_with_a_pose_between_the_taught_ones(toy_model, measured):
    ends = [play(toy_model, TOYS.names[n % 4], n, odometry=Odometry(measured, 0.03))[-1] for n in range(16)]
    assert [(end.estimate.outcome, end.estimate.name) for end in ends] == [("recognized", e.view.name) for e in ends]
    assert np.mean([end.estimate.views for end in ends]) < 3.6
    assert np.degrees(np.median([abs(wrap(end.estimate.azimuth - end.view.azimuth)) for end in ends])) < 2.5
    for end in ends:
        assert end.belief.probabilities.sum() + end.belief.unknown == pytest.approx(1)


def test_planning_needs_far_fewer_views_than_the_baselines(toy_model):
    views = {
        planner: np.mean([len(play(toy_model, TOYS.names[n % 4], n, planner=planner)) for n in range(8)])
        for planner in ("information", "random", "sweep")
    }
    assert views["information"] < 0.6 * min(views["random"], views["sweep"])


@pytest.mark.parametrize("planner", ["information", "random", "sweep"])
def test_planners_keep_to_the_sector_and_to_a_ring(toy_model, planner):
    steps = play(toy_model, "plain", 0, planner=planner, sector=(-0.5, 2.0), elevation_range=(0.5, 0.5))
    assert len(steps) > 1
    assert not any(step.landing.met_pan or step.move.elevation for step in steps[1:])


@pytest.mark.parametrize("model", ["toy_model", "one_figure"])
def test_strangers_an_empty_table_and_a_covered_lens_end_unknown(model, request):
    model, rng = request.getfixturevalue(model), np.random.default_rng(0)
    cameras = [lambda image, _: image * 0, lambda image, _: image * 0 + 200, lambda _, mask: clutter(rng, *mask.shape)]
    episodes = [play(model, name, n, STRANGERS, 0.2) for n, name in enumerate(STRANGERS.names)]
    episodes += [play(model, "lamp", 0, camera=camera) for camera in cameras]
    assert {steps[-1].estimate.outcome for steps in episodes} == {"unknown"}


def test_one_taught_object_is_recognized(one_figure):
    assert {play(one_figure, "lamp", seed)[-1].estimate.outcome for seed in range(4)} == {"recognized"}


def test_it_is_ambiguous_at_once_where_no_reachable_view_separates_the_candidates(toy_model):
    steps = play(toy_model, "lamp", 0, start=(np.radians(285), 0.4), sector=(-0.3, 0.3))
    assert (steps[-1].estimate.outcome, set(steps[-1].estimate.candidates)) == ("ambiguous", set(TOYS.names))
    assert len(steps) <= 2


def test_the_budget_ends_an_episode_and_candidates_narrow_it(toy_model):
    assert play(toy_model, "lamp", 0, start=(np.radians(285), 0.4), max_views=1)[-1].estimate.outcome == "ambiguous"
    steps = play(toy_model, "lamp", 0, candidates=["plain", "lamp"])
    assert (steps[-1].estimate.name, len(steps) <= 2) == ("lamp", True)
    assert steps[-1].belief.probabilities[toy_model.index("quiver")] == 0


@pytest.mark.parametrize("claimed", [None, Move(1.0, 0.0)], ids=["still", "stuck rig"])
def test_confidence_does_not_climb_on_repeats(toy_model, claimed):
    recognizer, rng = Recognizer(toy_model), np.random.default_rng(0)
    image = play(toy_model, "lamp", 0, harshness=0, start=(np.radians(285), 0.4))[1].view.image
    noisy = [np.uint8((image + rng.normal(0, 3, image.shape)).clip(0, 255)) for _ in range(8)]
    first, *_, last = (recognizer.observe(frame, commanded=claimed) for frame in noisy)
    assert last.probability < first.probability + 0.02
    assert last.unknown > first.unknown / 3


@pytest.mark.parametrize("spoilt", ["black", "twin", "stranger"])
def test_one_spoilt_view_does_not_overturn_a_belief(toy_model, spoilt):
    recognizer = Recognizer(toy_model, confidence=0.9999)
    *_, last = until_decided(walk(recognizer, TOYS, "quiver_lamp", (0.3, 0.5)))
    move = recognizer.next_move()
    stage, name = (STRANGERS, STRANGERS.names[0]) if spoilt == "stranger" else (TOYS, "plain")
    image = stage.look(name, last.view.azimuth + move.azimuth, last.view.elevation + move.elevation).image
    estimate = recognizer.observe(image * (spoilt != "black"), measured=move)
    assert (estimate.name, estimate.probability > 0.9) == ("quiver_lamp", True)


@pytest.mark.parametrize("given", ["roi", "mask"])
def test_a_small_object_in_a_large_frame_is_found_by_its_region(toy_model, given):
    view, frame = picture("lamp"), clutter(np.random.default_rng(0), 1080, 1920)
    mask = np.zeros(frame.shape[:2], bool)
    mask[700:850, 200:350] = cv2.resize(view.mask, (150, 150)) > 127
    frame[mask] = cv2.resize(view.image, (150, 150))[mask[700:850, 200:350]]
    estimate = Recognizer(toy_model).observe(frame, **{given: {"roi": (200, 700, 150, 150), "mask": mask}[given]})
    assert estimate.unknown < 0.01
    assert abs(wrap(estimate.azimuth - view.azimuth)) < 0.1


def test_the_frame_size_and_aspect_do_not_matter(toy_model):
    image = picture("lamp", 0.9).image
    wide = cv2.copyMakeBorder(cv2.resize(image, (1080, 1080)), 0, 0, 420, 420, cv2.BORDER_REPLICATE)
    small, large = (Recognizer(toy_model).observe(frame) for frame in (image, wide))
    assert (large.probability, large.azimuth) == pytest.approx((small.probability, small.azimuth), abs=0.03)


def can(name, azimuth, elevation=0.4):
    """A round object. The `marked` one has a spot on one side, and the `green` one another colour."""
    image, mask = np.full((160, 160, 3), 60, np.uint8), np.zeros((160, 160), np.uint8)
    mask[25:135, 45:115] = 255
    image[mask > 0] = (60, 170, 60) if name == "green" else (200, 200, 200)
    image[45:55, 45:115] = (150, 60, 20)
    if name == "marked" and np.cos(azimuth) > 0.5:
        cv2.ellipse(
            image, (round(80 - 30 * np.sin(azimuth)), 90), (round(9 * np.cos(azimuth)), 9), 0, 0, 360, (0, 0, 220), -1
        )
    return nextview.View(name, azimuth, elevation, cv2.GaussianBlur(image, (3, 3), 0), mask)


def test_a_round_object_has_a_spread_out_pose_unless_a_mark_fixes_it():
    names = ("bare", "marked", "green")
    model = nextview.teach([can(name, azimuth) for name in names for azimuth in np.radians(range(0, 360, 15))])
    stage = type("Cans", (), {"look": staticmethod(can)})
    ends = [play(model, name, seed, stage, 0.3)[-1].estimate for name in names for seed in range(3)]
    assert [(end.outcome, end.name) for end in ends] == [("recognized", name) for name in np.repeat(names, 3)]
    assert all((end.azimuth_spread < 0.6) if end.name == "marked" else (end.azimuth_spread > 1) for end in ends)
    assert all(end.views <= 2 for end in ends if end.name == "green")


def ring(name, azimuths, elevation=0.42):
    return [TOYS.look(name, azimuth, elevation) for azimuth in np.radians(azimuths)]


@pytest.mark.parametrize(
    "lamp_views",
    [range(0, 360, 45), range(-30, 150, 15), range(4, 360, 15)],
    ids=["fewer views", "half covered", "stood askew"],
)
def test_twins_taught_unequally_are_told_apart_by_their_marks_alone(lamp_views):
    model = nextview.teach(ring("plain", range(0, 360, 15)) + ring("lamp", lamp_views))
    for name, seed in product(model.names, range(3)):
        end = play(model, name, seed, harshness=0.2)[-1].estimate
        absence_is_unprovable = name == "plain" and lamp_views.step > 30
        assert (end.outcome, end.name) == ("recognized", name) or (absence_is_unprovable and end.outcome == "ambiguous")


def test_a_mark_is_not_called_missing_far_from_the_taught_views():
    model = nextview.teach(ring("plain", range(0, 360, 15)) + ring("lamp", range(0, 360, 15)))
    ends = [play(model, "lamp", seed, harshness=0.2, elevation_range=(0.75, 0.75))[-1].estimate for seed in range(4)]
    assert ("recognized", "plain") not in [(end.outcome, end.name) for end in ends]


def test_a_twin_that_is_no_candidate_is_unknown_once_its_mark_is_seen(toy_model):
    steps = play(toy_model, "lamp", 0, harshness=0.1, start=(np.radians(55), 0.42), candidates=["plain", "quiver"])
    assert (steps[-1].estimate.outcome, len(steps) <= 4) == ("unknown", True)


def test_objects_that_cannot_be_told_apart_are_never_named():
    views = [can("bare", azimuth) for azimuth in np.radians(range(0, 360, 30))]
    model = nextview.teach([*views, *(replace(view, name="copy") for view in views)])
    end = play(model, "bare", 0, type("Cans", (), {"look": staticmethod(can)}))[-1].estimate
    assert (end.outcome, end.views, end.probability) == ("ambiguous", 1, pytest.approx(0.5, abs=0.02))


def test_photographed_objects_are_named_from_untaught_views(shared_data):
    views = list(read_views(shared_data / "coil-100" / "views.csv")[: 12 * 72])
    names = list(dict.fromkeys(view.name for view in views))
    taught = [view for view in views if view.name in names[:10] and round(np.degrees(view.azimuth)) % 90 == 0]
    model, stage = nextview.teach(taught), ViewBank([view for view in views if view not in taught])
    ends = [play(model, name, n, stage, 0.2)[-1].estimate for n, name in enumerate(names)]
    assert [end.name for end in ends[:10]] == names[:10]
    assert Counter(end.outcome for end in ends) == {"recognized": 10, "unknown": 2}


def test_the_same_seed_gives_the_same_episode(toy_model):
    first, second = ([step.estimate for step in play(toy_model, "quiver", 5)] for _ in range(2))
    assert first == second


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"elevation_range": (0.9, 0.2)}, "empty"),
        ({"elevation_range": (10, 70)}, "radians"),
        ({"planner": "best"}, "choose from information"),
        ({"confidence": 99}, "confidence must be"),
        ({"sector": (0.5, 1)}, "must include 0"),
        ({"candidates": ["teapot"]}, "no object 'teapot'"),
    ],
)
def test_bad_settings_name_the_cause(toy_model, settings, message):
    with pytest.raises(InputError, match=message):
        Recognizer(toy_model, **settings)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"image": None}, "uint8"),
        ({"image": np.zeros((64, 64, 3))}, "float64"),
        ({"measured": Move(0, 0), "commanded": Move(0, 0)}, "not both"),
        ({"measured": Move(np.nan, 0)}, "finite"),
        ({"roi": (500, 500, 10, 10)}, "outside"),
        ({"roi": 5}, "four numbers"),
        ({"mask": np.zeros((3, 3))}, "shape"),
    ],
)
def test_a_refused_view_leaves_the_belief_as_it_was(toy_model, arguments, message):
    recognizer, image = Recognizer(toy_model), picture("lamp").image
    recognizer.observe(image)
    with pytest.raises(InputError, match=message):
        recognizer.observe(**{"image": image} | arguments)
    assert recognizer.observe(image).views == 2
