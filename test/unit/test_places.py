"""Teaching as people do it: from the hand, off the turntable's axis, and in any part of the frame."""

from dataclasses import replace

import cv2
import numpy as np
import pytest

import nextview
from nextview import Recognizer, render
from nextview.features.inputs import bounds
from nextview.sim.stages import RenderedStage, random_start, until_decided, walk

STAGE = RenderedStage(render.toy_figures() | render.toy_strangers())
PLACES = [(azimuth, elevation) for azimuth in np.radians(range(0, 360, 20)) for elevation in (0.2, 0.5, 0.8)]


def placed(name, azimuth, elevation, x=0, y=0, zoom=1.0, roll=0.0):
    view = STAGE.look(name, azimuth, elevation)
    warp = cv2.getRotationMatrix2D((96, 96), roll, zoom)
    warp[:, 2] += (224 + x, 104 + y)
    image, mask = (
        cv2.warpAffine(part, warp, (640, 400), borderMode=cv2.BORDER_REPLICATE) for part in (view.image, view.mask)
    )
    return replace(view, image=image, mask=mask)


def ending(model, look, name, start):
    stage = type("Stage", (), {"look": staticmethod(look)})
    *_, last = until_decided(walk(Recognizer(model), stage, name, start))
    return last.estimate.outcome, last.estimate.name


def starts(count):
    return [random_start(np.random.default_rng(seed), (0.2, 0.8)) for seed in range(count)]


@pytest.mark.parametrize(("shake", "degrees"), [(1, 0), (20, 0), (15, 3), (15, 5)])
def test_look_alikes_taught_from_the_hand_are_never_misnamed(shake, degrees):
    """The last start lies between a taught view that shows the lamp and one that does not."""
    rng, names = np.random.default_rng(0), list(render.toy_figures())

    def held(name, azimuth, elevation):
        turn, rise, roll = rng.uniform(-degrees, degrees, 3)
        slips = (*rng.uniform(-shake, shake, 2), 1 + rng.uniform(-0.01, 0.01) * degrees, roll)
        view = placed(name, azimuth + np.radians(turn), elevation + np.radians(rise), *slips)
        return replace(view, azimuth=azimuth, elevation=elevation)

    model = nextview.teach(held(name, *place) for name in names for place in PLACES)
    ends = [(name, *ending(model, placed, name, start)) for name in names for start in [*starts(3), (1.64, 0.38)]]
    named = [(truth, name) for truth, outcome, name in ends if outcome == "recognized"]
    assert all(truth == name for truth, name in named)
    assert len(named) >= 12


@pytest.mark.parametrize("where", ["each at its own spot", "off the axis"])
def test_objects_are_found_wherever_they_were_taught(where):
    def look(name, azimuth, elevation):
        if where == "off the axis":
            return placed(name, azimuth, elevation, 110 * np.sin(azimuth), 110 * np.cos(azimuth) * np.sin(elevation))
        return placed(name, azimuth, elevation, 160 if name == "robot" else -160)

    model = nextview.teach(look(name, *place) for name in ("robot", "duck") for place in PLACES)
    for start in starts(3):
        assert [ending(model, look, name, start) for name in model.names] == [("recognized", n) for n in model.names]
        assert ending(model, look, "snowman", start)[0] == "unknown"


def test_a_small_object_taught_off_to_one_side_does_not_make_other_pictures_look_repeated():
    def look(name, azimuth, elevation):
        return placed(name, azimuth, elevation, *((240, 100, 0.5) if name == "duck" else (-100, 0, 1.5)))

    model = nextview.teach(look(name, *place) for name in ("plain", "lamp", "duck") for place in PLACES)
    assert [ending(model, look, name, (5, 0.5)) for name in model.names] == [("recognized", n) for n in model.names]


def test_a_speck_in_a_mask_does_not_count_towards_its_box():
    mask = placed("duck", 0, 0.5).mask
    clean = bounds(mask)
    mask[10:12, 10:12] = 255
    assert bounds(mask) == clean == cv2.boundingRect(placed("duck", 0, 0.5).mask)


def test_a_steady_rig_keeps_one_window(toy_model):
    (pane,) = toy_model.gallery.panes.each
    assert (pane.loose, toy_model.framing) == (False, pane.window)
