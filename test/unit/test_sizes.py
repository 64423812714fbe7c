"""Objects of very different sizes in one model, standing on one table."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import nextview
from nextview import Recognizer, render
from nextview.evaluation.holdout import hold_out
from nextview.model.viewbased.panes import MOST_PANES, UNLIKE, size_classes
from nextview.sim.stages import RenderedStage, random_start, until_decided, walk

SIZES = {"robot": 1, "plain": 0.25, "lamp": 0.25, "duck": 0.25, "toy robot": 0.25, "snowman": 0.25, "toadstool": 1}
TAUGHT, BAND = list(SIZES)[:5], (0.2, 0.8)


class Table:
    """The camera aims at the middle of a large object, so a small one stands low, and climbs as the camera rises."""

    stage = RenderedStage(render.toy_figures() | render.toy_strangers())

    def look(self, name, azimuth, elevation):
        view, size = self.stage.look(name.removeprefix("toy "), azimuth, elevation), SIZES[name]
        zoom, drop = size * 600 / len(view.image), 220 * (1 - size) * np.cos(elevation)
        warp = np.array([[zoom, 0, 400 - 300 * size], [0, zoom, 300 - 300 * size + drop]])
        image = cv2.warpAffine(view.image, warp, (800, 600), borderMode=cv2.BORDER_REPLICATE)
        return replace(view, name=name, image=image, mask=cv2.warpAffine(view.mask, warp, (800, 600)))


@pytest.fixture(scope="module")
def model():
    places = [(azimuth, elevation) for azimuth in np.radians(range(0, 360, 20)) for elevation in (0.2, 0.5, 0.8)]
    return nextview.teach(Table().look(name, *place) for name in TAUGHT for place in places)


@pytest.mark.parametrize("name", SIZES)
def test_small_and_large_objects_are_named_and_strangers_of_each_size_are_not(model, name):
    for seed in range(3):
        start = random_start(np.random.default_rng(seed), BAND)
        *_, last = until_decided(walk(Recognizer(model, seed=seed), Table(), name, start))
        assert last.estimate.outcome == ("recognized" if name in TAUGHT else "unknown")
        assert last.estimate.name == name or name not in TAUGHT


@pytest.mark.parametrize("elevation", BAND)
def test_a_small_object_is_found_elsewhere_by_its_mask(model, elevation):
    view = Table().look("duck", 1.0, elevation)
    image, mask = (np.roll(picture, (-200, 250), (0, 1)) for picture in (view.image, view.mask))
    estimate = Recognizer(model).observe(image, mask=mask)
    assert (estimate.name, estimate.unknown < 0.05) == ("duck", True)


@pytest.mark.parametrize("name", ["robot", "toy robot"])
def test_a_region_hides_size_so_copies_at_two_sizes_are_never_named(model, name):
    recognizer = Recognizer(model)
    for azimuth in range(6):
        view = Table().look(name, azimuth, 0.5)
        estimate = recognizer.observe(view.image, mask=view.mask, measured=nextview.Move(1, 0))
    assert (set(estimate.candidates), estimate.probability) == ({"robot", "toy robot"}, pytest.approx(0.5, abs=0.05))


def test_evaluation_knows_a_taught_picture_of_either_size(model):
    views = [Table().look(name, azimuth, 0.5) for name in ("robot", "duck") for azimuth in (0, 0.17)]
    holdout = hold_out(model.gallery, views)
    assert (holdout.taught, len(holdout.crops)) == (2, 2)


@given(st.lists(st.floats(0.02, 1), min_size=1, max_size=30))
def test_panes_keep_the_order_of_size_and_each_but_the_last_spans_a_bounded_ratio(sizes):
    sizes = np.sort(sizes)[::-1]
    panes = size_classes(sizes)
    assert panes[0] == 0 and set(np.diff(panes)) <= {0, 1} and panes[-1] < MOST_PANES
    assert panes.any() == (sizes[0] > UNLIKE * sizes[-1])
    for pane in set(panes) - {MOST_PANES - 1}:
        assert sizes[panes == pane].max() <= UNLIKE * sizes[panes == pane].min()
