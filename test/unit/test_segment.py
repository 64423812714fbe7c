"""Finding the object without a mask."""

import cv2
import numpy as np
import pytest

from nextview.errors import InputError
from nextview.io.viewtable import read_views
from nextview.render import render, toy_figures, toy_strangers
from nextview.teaching.segment import find_object

SIZE = (320, 240)


def overlap(found, true):
    return np.count_nonzero(found & true) / np.count_nonzero(found | true)


def lit(colour, size=SIZE):
    """A plain backdrop that is brighter on the right, and darker towards its corners."""
    x, y = np.meshgrid(*(np.linspace(-1, 1, side, dtype=np.float32) for side in size))
    return np.float32(colour) * ((1 + 0.08 * x) * (1 - 0.12 * (x**2 + y**2)))[..., None]


def clutter(seed, size=SIZE):
    tiles = np.random.default_rng(seed).uniform(30, 220, (18, 24, 3)).astype(np.float32)
    return cv2.resize(tiles, size, interpolation=cv2.INTER_NEAREST)


def photograph(scene):
    noisy = scene + 3 * np.random.default_rng(0).standard_normal(scene.shape, np.float32)
    return cv2.imdecode(cv2.imencode(".jpg", noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 70])[1], 1)


def staged(solid, scene, distance=4.5):
    """A photograph of the solid and its soft shadow in the scene, and the true mask."""
    image, mask = render(solid, 0.8, 0.4, scene.shape[1::-1], distance)
    extent = len(scene) * 4.5 / distance
    shadow = cv2.GaussianBlur(np.roll(mask, int(0.06 * extent), (0, 1)) / np.float32(255), (0, 0), 0.025 * extent)
    return photograph(np.where(mask[..., None], image, scene * (1 - 0.35 * shadow[..., None]))), mask


BACKDROPS = {
    "paper": lit((232, 235, 238)),
    "grey": lit((128, 128, 128)),
    "blue cloth": lit((190, 90, 70)),
    "black": lit((14, 14, 14)),
    "wall and table": np.vstack([lit((225, 225, 220))[:120], lit((70, 110, 160))[120:]]),
}


@pytest.mark.parametrize("backdrop", BACKDROPS)
@pytest.mark.parametrize("name", ["duck", "robot", "toadstool"])
def test_shadows_gradients_and_noise_stay_out_of_the_mask(backdrop, name):
    image, mask = staged(toy_strangers()[name], BACKDROPS[backdrop])
    assert overlap(find_object(image), mask) > 0.85


def test_a_dark_object_on_black():
    image, mask = render(toy_strangers()["toadstool"], 0, 0.3, backdrop=(0, 0, 0))
    assert overlap(find_object(photograph(image * 0.2 + 12)), mask) > 0.85


def test_an_object_that_touches_the_frame():
    image, mask = render(toy_strangers()["toadstool"], 0, 0.1, distance=2.6)
    assert mask[:, 0].any()
    assert overlap(find_object(image), mask) > 0.95


def test_a_small_object_off_centre_in_a_1080p_frame():
    image, mask = staged(toy_strangers()["duck"], lit((230, 230, 230), (1920, 1080)), distance=40)
    assert cv2.boundingRect(mask)[2] < 90
    assert overlap(find_object(image[:, 500:]), mask[:, 500:]) > 0.9


def test_a_picture_of_the_empty_scene_serves_in_clutter_and_other_light():
    image, mask = staged(toy_figures()["lamp"], clutter(0))
    assert overlap(find_object(image, photograph(clutter(0) * (0.85, 0.9, 0.95))), mask) > 0.8


@pytest.mark.parametrize(
    ("scene", "empty", "cause"),
    [
        *((scene, None, "no object stands out") for scene in BACKDROPS.values()),
        (clutter(0), None, "not plain"),
        (clutter(0), clutter(0) * 0.9, "no object stands out"),
        (clutter(0), clutter(1), "another scene"),
        (clutter(0), clutter(0, (160, 120)), "is 160x120, but the view is 320x240"),
    ],
)
def test_refusals_name_the_cause(scene, empty, cause):
    with pytest.raises(InputError, match=cause):
        find_object(photograph(scene), None if empty is None else photograph(empty))


def test_real_photographs_against_their_published_masks(shared_data):
    views = read_views(shared_data / "eth-80/views.csv")[::13]
    overlaps = [overlap(find_object(view.image), view.mask) for view in views]
    assert np.mean(overlaps) > 0.93
    assert np.quantile(overlaps, 0.05) > 0.85
