"""The maths of informative descriptors and saccades."""

from dataclasses import replace

import numpy as np
import pytest

from nextview.papers.attention import parzen, saccades
from nextview.papers.attention.descriptors import Descriptors, Projection, colours, grid_sift, keypoint_sift, patches
from nextview.papers.attention.foci import CODES, Scene, direction_of, fit_codebook
from nextview.papers.attention.posteriors import PatternCounts, fixated_product
from nextview.papers.attention.saliency import FOCI, find_foci, saliency_map

CROSS = np.array([[50, 50], [90, 50], [50, 10], [10, 50], [50, 90]])


def scene_of(posteriors=None, codes=(0, 1, 2, 3, 4), label=None, points=CROSS):
    posteriors = np.full((len(points), 2), 0.5) if posteriors is None else np.array(posteriors, float)
    return Scene(points, posteriors, list(codes), direction_of(points - points[:, None]).tolist(), label)


def lattice(side=100, step=4):
    points = np.mgrid[2:side:step, 2:side:step].reshape(2, -1).T
    return Descriptors(points, np.zeros((len(points), 1)), (side, side))


def noise(seed=0, side=64):
    return np.random.default_rng(seed).integers(256, size=(side, side, 1), dtype=np.uint8).repeat(3, 2)


def test_patches_are_the_pixels_round_their_points_and_skip_flat_ground():
    image = noise()
    image[:, 32:] = 80
    found = patches(image)
    assert 0 < found.points[:, 0].max() <= 35
    for (x, y), vector in zip(found.points, found.vectors, strict=True):
        np.testing.assert_allclose(vector * 255, image[y - 4 : y + 5, x - 4 : x + 5, 0].ravel(), atol=1e-3)


@pytest.mark.parametrize("describe", [keypoint_sift, grid_sift])
def test_sift_descriptors_have_unit_length(describe):
    found = describe(noise(side=128))
    assert len(found.points) > 10
    np.testing.assert_allclose(np.linalg.norm(found.vectors, axis=1), 1, atol=1e-4)


def test_a_mask_thinner_than_the_grid_still_gets_descriptors():
    mask = np.zeros((64, 64), np.uint8)
    mask[:, 31] = 255
    points = grid_sift(noise(), mask).points
    assert len(points) >= 10
    assert np.abs(points[:, 0] - 31).max() <= 3


def test_colour_ignores_brightness():
    bright, dim = (np.full((16, 16, 3), bgr, np.uint8) for bgr in ((100, 160, 240), (60, 96, 144)))
    middle = np.array([[8, 8]])
    np.testing.assert_allclose(colours(bright, middle), colours(dim, middle), atol=0.03)
    assert np.abs(colours(bright, middle) - colours(bright[..., ::-1], middle)).max() > 0.5


def test_the_eigenspace_keeps_distances_within_the_span_of_the_data():
    rng = np.random.default_rng(0)
    vectors = (rng.normal(size=(200, 3)) @ rng.normal(size=(3, 81)) + 5).astype(np.float32)
    image = Descriptors(np.zeros((200, 2), int), vectors, (9, 9))
    projected = Projection.fit([image], 3).apply(image).vectors
    before, after = (np.linalg.norm(v - v[0], axis=1) for v in (vectors, projected))
    np.testing.assert_allclose(after, before, rtol=1e-3, atol=1e-3)


def test_the_published_posterior_is_the_gaussian_parzen_estimate():
    rng = np.random.default_rng(1)
    images, labels, queries = list(rng.normal(size=(4, 3, 2))), np.array([0, 1, 1, 2]), rng.normal(size=(30, 2)) / 2
    memory = parzen.Memory(images, labels, 3, parzen.fixed_window)
    distances = np.linalg.norm(queries[:, None, None] - np.array(images), axis=-1)
    kernels = np.exp(-(distances**2) / (2 * (memory.radius / 2) ** 2)) * (distances <= memory.radius)
    mass = kernels.sum(2) @ np.eye(3)[labels]
    np.testing.assert_allclose(memory.posteriors(queries), mass / mass.sum(1, keepdims=True), atol=1e-4)


@pytest.mark.parametrize("window", [parzen.fixed_window, parzen.adaptive_window])
def test_only_a_descriptor_that_one_object_shows_again_is_informative(window):
    rng = np.random.default_rng(2)
    own, common = rng.normal(size=(2, 20, 8)), rng.normal(size=(20, 8))
    images = [
        np.vstack([own[label], common, 50 + 9 * rng.normal(size=(1, 8))]) + rng.normal(0, 0.01, (41, 8))
        for label in (0, 0, 0, 1, 1, 1)
    ]
    memory = parzen.Memory(images, np.repeat([0, 1], 3), 2, window)
    posteriors = memory.posteriors(images[0], leave_out=0)
    bits = parzen.entropy(posteriors)
    assert (posteriors[:20, 0] > 0.5).mean() > 0.9
    assert bits[:20].mean() < bits[20:40].mean() - 0.1
    assert bits[40] == pytest.approx(1), "what only its own image holds says nothing"
    assert parzen.entropy(memory.posteriors(images[0][40:]))[0] < 0.01, "unless that image is not left out"


def test_selection_keeps_a_third_that_is_sure_right_and_spread_out():
    points = np.array([[0, 0], [3, 0], *[[20 * x, 50] for x in range(8)]])
    own = np.array([0.99, 0.98, 0.001, 0.9, 0.6, 0.8, 0.55, 0.5, 0.3, 0.5])
    assert parzen.informative(points, np.column_stack([own, 1 - own]), 0).tolist() == [0, 3, 5]


def test_foci_are_the_middles_of_informative_regions_largest_first():
    image = lattice()
    large, small = (np.abs(image.points - at).max(1) <= reach for at, reach in (((30, 62), 8), ((78, 22), 4)))
    bits = np.where(large | small, 0.01, 3.0)
    assert saliency_map(image, bits)[[62, 22, 90], [30, 78, 90]] == pytest.approx([0.01, 0.01, 3])
    foci = image.points[find_foci(image, bits)].tolist()
    assert foci[:2] == [[30, 62], [78, 22]]
    gaps = np.linalg.norm(np.array(foci)[:, None] - foci, axis=-1)
    assert len(foci) == FOCI
    assert gaps[np.triu_indices(FOCI, 1)].min() > 10


def test_the_codebook_covers_separate_clusters():
    centres = 10 * np.eye(4)
    codebook = fit_codebook(centres.repeat(100, 0) + np.random.default_rng(0).normal(0, 0.1, (400, 4)))
    assert len(codebook) == CODES
    assert np.linalg.norm(centres[:, None] - codebook, axis=-1).min(1).max() < 0.5


def test_there_are_eight_directions_of_45_degrees():
    for error in (-22, 0, 22):
        angles = np.radians(np.arange(8) * 45 + error)
        assert direction_of(np.column_stack([np.cos(angles), -np.sin(angles)])).tolist() == list(range(8))


def test_a_direction_leads_to_the_most_salient_new_focus():
    scene = scene_of(codes=(7, 8, 9, 10, 11))
    assert scene.actions((0,)) == {0: 1, 2: 2, 4: 3, 6: 4}
    assert scene.actions((1,))[4] == 0
    assert scene.actions((0, 1))[4] == 3
    assert scene.state((0, 1, 2)) == (7, 0, 8, 3, 9)


def test_evidence_reads_only_what_was_fixated():
    rng = np.random.default_rng(3)
    scenes = [scene_of(rng.dirichlet([1, 1], 5), rng.integers(3, size=5).tolist(), n % 2) for n in range(8)]
    seen = replace(scenes[0], label=None)
    other = scene_of(np.vstack([seen.posteriors[:3], [[0, 1], [0, 1]]]), [*seen.codes[:3], 19, 19])
    for evidence in (fixated_product, PatternCounts(scenes, 2)):
        np.testing.assert_array_equal(evidence(seen, (2, 0, 1)), evidence(other, (2, 0, 1)))
        assert not np.allclose(evidence(seen, (2, 0, 1, 3)), evidence(other, (2, 0, 1, 3)))


def test_two_fixations_outvote_one_that_is_sure_and_wrong():
    assert fixated_product(scene_of([[0, 1], [0.95, 0.05], [0.95, 0.05], [0, 1], [0, 1]]), (0, 1, 2))[0] > 0.8


def test_counts_tell_objects_apart_by_geometry_alone():
    counts = PatternCounts([scene_of(label=0), scene_of(label=1, points=100 - CROSS)] * 10, 2)
    assert counts(scene_of(), (0,)) == pytest.approx([0.5, 0.5])
    assert counts(scene_of(), (0, 1))[0] > 0.9


def test_counts_leave_a_taught_image_out_and_back_off_from_new_states():
    scenes = [scene_of(label=0), scene_of(codes=range(5, 10), label=1)]
    counts = PatternCounts(scenes, 2)
    assert counts(scenes[0], (0, 1, 2)) == pytest.approx([0.5, 0.5])
    assert counts(scene_of(codes=(4, 3, 2, 1, 0)), (0, 1, 2))[0] > 0.8


def test_a_scan_stops_at_the_goal_entropy_and_never_returns():
    scene, policy = scene_of([[0.8, 0.2]] * 5), saccades.random_policy(np.random.default_rng(0))
    assert sorted(list(saccades.scan(scene, 3, policy, fixated_product))[-1][0]) == list(range(5))
    bits = [parzen.entropy(posterior) for _, posterior in saccades.scan(scene, 3, policy, fixated_product, goal=0.2)]
    assert bits[-1] < 0.2 <= bits[-2]


@pytest.mark.parametrize("ranked", [False, True])
def test_q_learning_finds_the_telling_focus_and_its_discounted_value(ranked):
    scene, q = scene_of([[0.5, 0.5]] * 4 + [[1, 0]]), saccades.QFunction(ranked)
    assert q.choose(scene, (0,)) != 4
    saccades.learn(q, [scene], fixated_product, 2000, np.random.default_rng(0))
    gain = 1 - parzen.entropy(fixated_product(scene, (4,)))
    assert q.choose(scene, (0,)) == 4
    assert q.value(scene, (0,), 4) == pytest.approx(gain, abs=0.08)
    assert 0.2 * gain < q.value(scene, (0,), 1) < 0.6 * gain, "a detour puts the reward off by one saccade"


def test_the_update_leaves_q_at_the_reward_plus_the_discounted_best_future():
    scene, q = scene_of(), saccades.QFunction(ranked=False)
    for _ in range(2000):
        q.update(scene, (0,), 1, reward=1.0)
        q.update(scene, (0, 1), 2, reward=2.0)
    assert q.value(scene, (0,), 1) == pytest.approx(1 + saccades.DISCOUNT * 2, abs=0.01)


def test_a_q_function_survives_as_a_table():
    q = saccades.QFunction(ranked=True)
    saccades.learn(q, [scene_of([[0.6, 0.4]] * 5)], fixated_product, 20, np.random.default_rng(0))
    assert saccades.QFunction.from_table(q.table()).weights == pytest.approx(q.weights, abs=1e-6)
