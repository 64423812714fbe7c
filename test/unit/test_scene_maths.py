"""Properties of the scene engine's parts that need no taught object."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from nextview import Camera, InputError
from nextview.features.colour import log_chroma, opponent
from nextview.geometry import rigid as g
from nextview.geometry.camera import pinhole
from nextview.model.keyframe import Keyframe
from nextview.model.projection import Projection, project
from nextview.model.symmetry import symmetries_of
from nextview.perception import light
from nextview.perception.frame import Frame
from nextview.perception.score import TERMS, weights
from nextview.teaching.appearance import resting_directions
from nextview.tracking.evidence import PLACING, WEIGHTS, Sightings, stays, weigh
from nextview.tracking.explain import novelty

SEEDS = st.integers(0, 10_000).map(np.random.default_rng)
MATRIX = pinhole((600, 590), (322, 236))


def poses(rng, count):
    return g.rigid(g.rotation(rng.normal(0, 2, (count, 3))), rng.normal((0, 0, 1), 0.1, (count, 3)))


@given(SEEDS)
def test_a_pose_and_its_inverse_cancel(rng):
    pose, points = poses(rng, 3), rng.normal(size=(5, 3))
    assert np.allclose(g.transform(g.inverse(pose), g.transform(pose, points)), points)


@given(SEEDS)
def test_towards_is_the_least_turn_onto_a_ray(rng):
    rays = g.unit(rng.normal(size=(4, 3)))
    turns = g.towards(rays)
    assert np.allclose(turns[:, :, 2], rays) and np.allclose(np.linalg.det(turns), 1)
    assert np.allclose(g.rotation_angles(turns, np.eye(4)[None])[:, 0], np.arccos(rays[:, 2]), atol=1e-6)


@given(SEEDS)
def test_rays_undo_pixels_through_a_lens(rng):
    camera = Camera(MATRIX, rng.uniform(-1, 1, 5) * (0.2, 0.03, 0.003, 0.003, 0))
    pixels = rng.uniform((0, 0), (640, 480), (20, 2))
    assert np.allclose(camera.pixels(camera.rays(pixels) * rng.uniform(0.2, 3, (20, 1))), pixels, atol=0.02)


@given(SEEDS)
def test_the_projection_is_the_cameras_own(rng):
    samples, pose, camera = rng.normal(0, 0.05, (10, 3, 7)).astype("f4"), poses(rng, 3), Camera(MATRIX)
    seen, points = project(samples, pose, camera), g.transform(pose, samples[:3].transpose(1, 2, 0))
    assert np.allclose(seen.pixels.transpose(1, 2, 0), camera.pixels(points), atol=0.01)
    assert np.allclose(seen.depths, points[..., 2], atol=1e-6)
    assert np.allclose(np.linalg.norm(seen.directions, axis=0), np.linalg.norm(samples[3:6], axis=0), atol=1e-6)


@pytest.mark.parametrize("step", [1, 3, 9, 20])
def test_every_level_of_a_frame_samples_a_ramp_at_the_same_place(step):
    y, x = np.indices((240, 250))
    frame = Frame(np.dstack([x, y, 0 * x]).astype(np.uint8), Camera(pinhole(200, 120)))
    values = frame.sample(np.float32([[[100.3]], [[130.6]]]), np.array([step]))[:, 0, 0]
    assert np.allclose(values, opponent(np.float32([[[100.3, 130.6, 0]]]))[0, 0], atol=1)


@given(SEEDS)
def test_a_light_is_recovered_though_part_of_the_object_is_covered(rng):
    normals = g.unit(rng.normal((0, 0, -1.2), 1, (90, 3))).T[:, None]
    albedo = log_chroma(opponent(rng.uniform(40, 150, (1, 90, 3)))).transpose(2, 0, 1)
    surface = Projection(np.zeros((2, 1, 90)), np.ones((1, 90)), normals, albedo, rng.uniform(0, 0.5, (4, 1, 90)))
    lit = light.predict(surface, (light.USUAL + 0.5 * light.SPREAD * rng.uniform(-1, 1, (1, 8))).astype("f4"))
    seen = lit.copy()
    seen[:, :, :25] = np.reshape([4, 1.5, 1], (3, 1, 1))
    fitted = light.predict(surface, light.fit_lights(surface, seen, np.ones((1, 90), bool)))
    assert light.agreement(fitted, lit).mean() > 0.95


@given(SEEDS)
def test_a_keyframe_keeps_its_mask_and_its_depths(rng):
    depth = (rng.uniform(0.4, 0.6, (9, 12)) * (rng.random((9, 12)) < 0.7)).astype("f4")
    kept = Keyframe.pack(np.zeros((9, 12, 3), np.uint8), depth, MATRIX, np.eye(4)).depth()
    assert np.array_equal(kept > 0, depth > 0) and np.abs(kept - depth).max() < 2e-4


def test_a_box_rests_on_its_six_faces():
    corners = np.indices((2, 2, 2)).reshape(3, -1).T * (0.1, 0.06, 0.04)
    rests = resting_directions(corners, corners.mean(0))
    assert sorted(rests.round(3).tolist()) == sorted([*np.eye(3).tolist(), *(-np.eye(3)).tolist()])


@pytest.mark.parametrize(("count", "order"), [(2, 2), (3, 3), (4, 4), (6, 6), (24, 0)])
def test_turns_about_an_axis_give_its_order(count, order):
    turns = g.rigid(g.rotation(np.outer(np.arange(1, count) * 2 * np.pi / count, (0, 0.6, 0.8))))
    assert symmetries_of(turns) == (((0, 0.6, 0.8), order),)


@pytest.mark.parametrize(
    ("degrees", "orders"),
    [([12, -12], []), ([44, -44], []), ([12, -13, 167, 180, -169], [2]), ([15, -16, 46, 90, -90, 136, -135], [0])],
)
def test_turns_that_do_not_go_the_whole_way_round_are_no_symmetry(degrees, orders):
    turns = g.rigid(g.rotation(np.outer(np.radians(degrees), (0, 0, 1))))
    assert [each.order for each in symmetries_of(turns)] == orders


@pytest.mark.parametrize(("degrees", "order"), [([180], 2), ([120, -120], 0)])
def test_a_second_axis_beside_a_round_one_is_a_half_turn_or_round_too(degrees, order):
    vectors = np.r_[np.outer(np.arange(15, 360, 15), (0, 0, 1)), np.outer(degrees, (1, 0, 0))]
    assert [each.order for each in symmetries_of(g.rigid(g.rotation(np.radians(vectors))))] == [0, order]


def sightings(scores, hidden=0.0, vacant=0.0, share=1.0):
    scores = np.reshape(scores, (len(scores), -1)).astype(float)
    fields = (np.broadcast_to(np.reshape(part, (-1, 1)), scores.shape) for part in (hidden, vacant, share))
    return Sightings(scores, *fields, np.zeros((scores.shape[1], len(PLACING))))


def evidence(*args, **kwargs):
    return weigh(sightings(*args, **kwargs), weights()["tracks"])


@given(SEEDS)
def test_a_better_score_is_never_worse_evidence(rng):
    scores = rng.uniform(-15, 8, 4)
    assert evidence(scores + rng.uniform(0, 2, 4)).total >= evidence(scores).total


def test_a_hidden_view_says_nothing_a_missed_one_little_and_an_empty_place_much():
    before, hidden = evidence([3]).present, evidence([3, -20], hidden=[0, 1]).present
    missed, gone = evidence([3, -20]).present, evidence([3, -20], vacant=[0, 1]).present
    assert hidden == pytest.approx(before, abs=0.1) and 0 < missed < hidden and gone < -2


def test_one_view_repeated_counts_once():
    shares = novelty(np.tile([0.0, 0, 1], (5, 1)), np.zeros((1, 3)), np.ones((5, 1)))[:, 0]
    again, once = evidence([0] * 5, share=shares), evidence([0])
    assert again.total == pytest.approx(once.total, abs=0.1) and again.taught == pytest.approx(once.taught)


def test_frames_that_miss_a_thing_take_nothing_from_the_one_that_shows_it():
    shares = novelty(np.tile([0.0, 0, 1], (3, 1)), np.zeros((1, 3)), np.array([[0], [1], [0]]))
    assert shares[:, 0] == pytest.approx([0.5, 1, 0.5])


def test_an_object_seen_in_turn_at_two_places_has_moved_but_not_if_seen_at_both_at_once():
    in_turn, at_once = evidence([[5, -20]] * 2 + [[-20, 5]] * 2), evidence([[5, -20], [5, 5], [-20, 5], [-20, 5]])
    assert stays(np.array([0, 0]), in_turn).tolist() == [pytest.approx(0.5, abs=0.45), 1]
    assert stays(np.array([0, 0]), at_once).tolist() == stays(np.array([0, 1]), in_turn).tolist() == [1, 1]


def test_there_is_a_weight_for_each_term():
    counts = {stage: len(values) for stage, values in weights().items()}
    assert counts == dict.fromkeys(["proposed", "coarse", "fine"], len(TERMS)) | {"tracks": len(WEIGHTS)}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((np.eye(4),), "3x3"),
        ((MATRIX.T,), r"\[\[fx"),
        ((np.zeros((3, 3)),), "over 0"),
        ((MATRIX * np.nan,), "not finite"),
        (("matrix",), "numbers"),
        ((MATRIX, [0.1, 0.2]), "not 2"),
        *(((MATRIX, None, size), "width, height") for size in (640, (480, 640, 3), (0, 0), (np.inf, 480))),
    ],
)
def test_a_bad_camera_is_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        Camera(*arguments)
