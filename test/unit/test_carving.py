"""Shape and cameras from outlines, against solids whose true depth and cameras are known."""

import cv2
import numpy as np
import pytest

from nextview.geometry import TURN, direction
from nextview.geometry import rigid as g
from nextview.geometry.camera import Camera, pinhole
from nextview.sim.render.keyframes import albedo_and_depth
from nextview.sim.render.solid import ball, join, rod
from nextview.teaching.carving import Silhouette, carve
from nextview.teaching.tangency import fit_cameras

GREY, SIDE = (128, 128, 128), 96
CAMERA = Camera(pinhole(190, (SIDE - 1) / 2))
SOLID = join(ball((0, 0, 0), (0.8, 0.5, 0.4), GREY, 24), rod((0.3, 0, 0), (0.5, 0.3, 0.8), (0.15, 0.15), GREY))
"""About 1 in radius."""


def shots(poses, camera=CAMERA):
    """The solid's silhouettes, and its true depths."""
    depths = [albedo_and_depth(SOLID, g.inverse(pose), camera, (SIDE, SIDE))[1] for pose in poses]
    return [Silhouette(depth > 0, camera, pose) for depth, pose in zip(depths, poses, strict=True)], depths


def scattered(count, rng):
    """Cameras all round, at any roll and range, none aimed at the middle."""
    poses = g.look_at(g.sphere_points(count) * rng.uniform(5, 7, (count, 1)), rng.normal(0, 0.1, (count, 3)))
    return poses @ g.rigid(g.rotation(np.outer(rng.uniform(0, TURN, count), (0, 0, 1))))


def errors(depths, truths):
    return np.concatenate([(depth - truth)[truth > 0] for depth, truth in zip(depths, truths, strict=True)])


@pytest.mark.parametrize(("count", "most"), [(4, 0.15), (12, 0.04), (60, 0.025)])
def test_the_hull_holds_the_solid_and_closes_on_it_with_more_views(count, most):
    silhouettes, truths = shots(scattered(count, np.random.default_rng(count)))
    depths = carve(silhouettes)
    assert all(np.array_equal(depth > 0, truth > 0) for depth, truth in zip(depths, truths, strict=True))
    assert np.median(np.abs(errors(depths, truths))) < most
    assert np.quantile(errors(depths, truths), 0.9) < 0.03


@pytest.mark.parametrize("unit", [0.01, 300])
def test_carving_does_not_depend_on_the_frame_or_the_unit(unit):
    silhouettes, _ = shots(scattered(12, np.random.default_rng(0)))
    poses = g.rigid(g.rotation((0.4, -2, 1)), (30, -8, 5)) @ np.array([each.pose for each in silhouettes])
    poses[:, :3, 3] *= unit
    moved = carve([each._replace(pose=pose) for each, pose in zip(silhouettes, poses, strict=True)])
    assert np.quantile(np.abs(errors([depth / unit for depth in moved], carve(silhouettes))), 0.9) < 0.02


def test_a_flawed_mask_or_a_cut_off_picture_carves_nothing_away():
    silhouettes, truths = shots(scattered(30, np.random.default_rng(1)))
    silhouettes[0].mask[:, SIDE // 2 :] = False
    silhouettes[1:9] = [each._replace(mask=each.mask[: SIDE // 2]) for each in silhouettes[1:9]]
    assert np.quantile(errors(carve(silhouettes)[9:], truths[9:]), 0.9) < 0.04


def orbit(rng, slip, rings=(0.1, 0.5, 0.9), steps=12):
    """Pictures of points off the axis, each cropped and scaled on its own; their labels; and the true cameras.

    Those are turned to face the points, as a crop round them seems to.
    """
    points = rng.uniform(-1, 1, (14, 3)) * (0.8, 0.5, 0.6) + (0.3, -0.2, 0.1)
    labels = np.array([(step * TURN / steps, ring) for ring in rings for step in range(steps)])
    poses = g.look_at(5 * direction(*rng.normal(labels, slip).T))
    local = g.transform(g.inverse(poses), points)
    zooms, shifts = np.exp(rng.normal(0, 0.15, (len(poses), 1, 1))), rng.normal(0, 30, (len(poses), 1, 2))
    return CAMERA.pixels(local) * zooms + shifts, labels, poses @ g.rigid(g.towards(local.mean(1)))


def reprojection_error(pixels, cameras):
    """The root mean square miss of each point, triangulated from all views, as a share of the outlines' extent."""
    matrices = cameras.matrices @ g.inverse(cameras.poses)[:, :3]
    rows = pixels[..., None] * matrices[:, None, 2:] - matrices[:, None, :2]
    points = np.linalg.svd(rows.swapaxes(0, 1).reshape(pixels.shape[1], -1, 4))[2][:, -1]
    seen = points @ matrices.swapaxes(1, 2)
    return np.sqrt(np.mean((seen[..., :2] / seen[..., 2:] - pixels) ** 2)) / np.ptp(pixels, axis=1).max(1).mean()


def turn_errors(poses, truths):
    """Degrees, once the two sets are turned to agree as well as they can."""
    left, _, right = np.linalg.svd((truths[:, :3, :3] @ poses[:, :3, :3].swapaxes(1, 2)).sum(0))
    return np.degrees(g.rotation_angles(g.rigid(left @ right) @ poses, truths).diagonal())


@pytest.mark.parametrize("seed", range(4))
def test_outlines_mend_angles_that_are_some_degrees_out_whatever_the_crops(seed):
    pixels, labels, truths = orbit(np.random.default_rng(seed), np.radians(4))
    cameras = fit_cameras(list(pixels), *labels.T)
    labelled = g.look_at(direction(*labels.T))
    assert np.median(turn_errors(cameras.poses, truths)) < 0.5 * np.median(turn_errors(labelled, truths))
    assert reprojection_error(pixels, cameras) < 0.01


@pytest.mark.parametrize("seed", range(4))
def test_four_views_are_enough_to_agree_on_scale_and_place(seed):
    pixels, labels, _ = orbit(np.random.default_rng(seed), 0, [0.4], 4)
    assert reprojection_error(pixels, fit_cameras(list(pixels), *labels.T)) < 0.035


def test_one_wrong_outline_leaves_the_other_cameras_alone():
    pixels, labels, _ = orbit(np.random.default_rng(0), np.radians(2))
    shadowed = np.r_[pixels[0], pixels[0] + (25, 10)]
    matrices, poses = cameras = fit_cameras([shadowed, *pixels[1:]], *labels.T)
    assert reprojection_error(pixels[1:], cameras._replace(matrices=matrices[1:], poses=poses[1:])) < 0.01


def test_a_ball_keeps_its_labels_even_overhead():
    circle = cv2.ellipse2Poly((0, 0), (1000, 1000), 0, 0, 360, 2)
    azimuths, elevations = np.r_[np.arange(8) * TURN / 8, 0, 2], np.r_[np.full(8, 0.3), np.pi / 2, np.pi / 2]
    poses = fit_cameras([circle] * 10, azimuths, elevations).poses
    assert np.allclose(poses[:, :3, 2], -direction(azimuths, elevations), atol=0.01)
    assert np.allclose(poses[:, :3, 0], direction(azimuths + np.pi / 2, 0), atol=0.01)
