"""The plane that things stand on, and what depth says of a flat picture of a thing."""

from types import SimpleNamespace

import numpy as np
import pytest

from nextview.geometry import direction
from nextview.geometry import rigid as g
from nextview.model.projection import project
from nextview.perception import depth
from nextview.perception.frame import Frame
from nextview.perception.support import ELSEWHERE, Planes, Support
from nextview.sim.table import CAMERA

HALF = np.array([0.05, 0.04, 0.03])
BRICK = SimpleNamespace(
    hulls=(np.indices((2, 2, 2)).reshape(3, -1).T * 2 - 1)[None] * HALF,
    rests=np.r_[np.eye(3), -np.eye(3)][None],
    radii=np.array([np.linalg.norm(HALF)]),
)
PLACES = [(0.2, 0), (-0.2, 0.05), (0, 0.2), (0, -0.2)]


def table(seed):
    """Bricks on any face of a level table, in a rolled camera's optical frame; and that camera's pose."""
    rng, poses = np.random.default_rng(seed), []
    for place in PLACES:
        axis = rng.integers(3)
        turn = g.rotation([0, 0, rng.uniform(0, 7)]) @ np.roll(np.eye(3), 2 - axis, 0)
        poses.append(g.rigid(turn, (*place, HALF[axis])))
    eye = 0.9 * direction(rng.uniform(0, 7), rng.uniform(0.6, 1.2))
    camera = g.look_at(eye) @ g.rigid(g.rotation([0, 0, rng.uniform(0, 7)]))
    return g.inverse(camera) @ poses, camera


def planes(poses, chances, up=None, views=1):
    return Planes(BRICK, np.zeros(len(poses), int), poses, np.broadcast_to(chances, len(poses)), up, views)


@pytest.mark.parametrize("seed", range(8))
def test_the_plane_is_found_with_no_gravity_given(seed):
    poses, camera = table(seed)
    up, drop = planes(poses, 0.95).likeliest(Support())
    assert up @ camera[2, :3] > 0.99 and drop == pytest.approx(camera[2, 3], abs=0.02)


@pytest.mark.parametrize("gravity", [False, True])
@pytest.mark.parametrize("seed", range(4))
def test_a_pose_gains_by_resting_beside_others_and_is_never_ruled_out(seed, gravity):
    poses, camera = table(seed)
    floating, leaning = poses[[0, 0]]
    floating[:3, 3] *= 0.6
    leaning[:3, :3] = leaning[:3, :3] @ g.rotation([0.6, 0.5, 0.4])
    up = camera[2, :3] if gravity else None
    resting, *others = planes(np.r_[poses[1:], [poses[0], floating, leaning]], [0.95] * 3 + [0.1] * 3, up).log_ratios()[
        3:
    ]
    assert resting > 1.5 and np.log(ELSEWHERE) - 1e-9 <= min(others) and max(others) < resting - 1.5


def test_a_thing_does_not_vouch_for_itself_and_nothing_likely_gives_no_plane():
    poses = table(0)[0]
    assert planes(poses[[0, 0, 0]], 0.99).log_ratios() == pytest.approx(0)
    assert planes(poses, 0.01).log_ratios() == pytest.approx(0)
    assert planes(poses, 0.01).likeliest(Support()) == (None, None)
    assert planes(poses[:1], 0.3, table(0)[1][2, :3]).likeliest(Support()) == (None, None)


def test_more_views_tell_a_pose_that_is_sunk_into_the_table():
    poses, camera = table(1)
    poses[0, :3, 3] -= 0.03 * camera[2, :3]
    once, often = (planes(poses, 0.95, camera[2, :3], views).log_ratios() for views in (1, 4))
    assert often[0] < once[0] - 0.5 and often[1] > once[1]


@pytest.mark.parametrize("height", [0, 0.04])
def test_depth_tells_a_picture_on_the_table_from_a_thing_above_it(height):
    camera, turns = g.look_at((0.1, -0.4, 0.5)), np.arange(40) * 2 * np.pi / 40
    rays = CAMERA.rays(np.indices((640, 480)).T) @ camera[:3, :3].T
    floor, top = ((level - camera[2, 3]) / rays[..., 2] for level in (0, height))
    on_disc = np.linalg.norm((camera[:3, 3] + rays * top[..., None])[..., :2], axis=2) < 0.06
    frame = Frame(np.zeros((480, 640, 3), np.uint8), CAMERA, depth=np.where(on_disc, top, floor).astype(np.float32))
    outward = direction(turns, 0)
    grid, rim = (
        project(np.c_[radius * outward + (0, 0, height), outward, outward].T[:, None], g.inverse(camera)[None], CAMERA)
        for radius in (0.03, 0.06)
    )
    agrees, beyond, relief = depth.terms(frame, grid, rim).mean((1, 2))
    assert agrees > 0.49 and beyond < 0.01 and relief == pytest.approx(height > 0, abs=0.05)
    frame.depth = frame.depth * on_disc
    assert not depth.terms(frame, grid, rim)[2].any()
