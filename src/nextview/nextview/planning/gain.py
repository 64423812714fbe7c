"""The expected information, in nats, of a view: on what each track is, and on things in space not yet covered."""

from collections.abc import Sequence

import numpy as np
from scipy.special import entr

from nextview.geometry import Array
from nextview.geometry.rigid import farthest_points, inverse, transform, unit
from nextview.perception.differences import distinguishing, neighbours
from nextview.perception.templates import SMALLEST
from nextview.planning.visibility import Sight
from nextview.tracking.explain import alike
from nextview.tracking.tracks import Track

UNFOUND, DETECTION = 4.0, 0.62
"""How many things a workspace is expected to hold, and the chance that one clear view finds one."""
OPEN = 0.6
"""The least that it is worth to settle a track that is likely, but short of the confidence that is asked for."""
RIVALS, TELLING = 3, 6.0
"""How many rival particles are planned for, and how many distinguishing samples settle one."""
USUAL_RANGE, CELLS = 0.7, 15


def view_gains(
    sight: Sight, tracks: Sequence[Track], past: Array, cameras: Array, floor: float | None, confidence: float
) -> Array:
    """(c,) for cameras at poses (c, 4, 4), after those at `past`."""
    likely, unlikely = np.zeros((2, len(cameras)))
    for track in tracks:
        if track.any_taught > 0.03 and track.probability < confidence:
            gains = likely if track.any_taught >= 0.5 else unlikely
            gains += _track_gains(sight, track, past, cameras, confidence)
    # The unlikely tracks are among the things that are not yet found, so the two estimates of those do not add.
    return likely + np.maximum(unlikely, _coverage_gains(sight, past, cameras, floor))


def _repeats(cameras: Array, past: Array, points: Array) -> Array:
    """(p, c, past): how nearly each camera repeats each earlier one, as seen from each point."""
    return alike(*(unit(poses[:, :3, 3] - points[:, None]) for poses in (cameras, past)))


def _track_gains(sight: Sight, track: Track, past: Array, cameras: Array, confidence: float) -> Array:
    library, centre = sight.library, track.poses[0, :3, 3]
    points = transform(track.poses[0], 0.7 * library.hulls[track.objects[0], :12])
    width = (
        2
        * library.radii[track.objects[0]]
        * sight.camera.focal[0]
        / (np.linalg.norm(cameras[:, :3, 3] - centre, axis=1) + 1e-6)
    )
    repeats = _repeats(cameras, past, centre[None])[0]
    useful = (
        sight.clear(cameras, points, track).mean(1) * (1 - np.exp(-width / (1.5 * SMALLEST))) * (1 - repeats.max(1))
    )

    def worth(probability: float) -> float:
        if probability < 0.5:  # Ruling out what is unlikely anyway changes no answer.
            return probability
        return max(float(entr(probability) + entr(1 - probability)), OPEN * (probability < np.sqrt(confidence)))

    # What several views have left in doubt, one more is less likely to settle.
    looks = sight.clear(past, points, track).mean(1).sum()
    gains = useful * worth(track.any_taught) / (1 + (looks / 3) ** 2)
    rivals = np.flatnonzero(track.objects != track.objects[0])
    if (doubt := track.weights[rivals].sum()) > 1 - np.sqrt(confidence):
        rivals = rivals[farthest_points(track.poses[rivals].reshape(-1, 16), min(len(rivals), RIVALS))]
        telling = [_telling(sight, track, int(rival), cameras) for rival in rivals]
        settles = np.average(telling, 0, track.weights[rivals] + 1e-12)
        gains += useful * settles * track.any_taught * 2 * worth(max(doubt, 1 - doubt))
    return gains


def _telling(sight: Sight, track: Track, rival: int, cameras: Array) -> Array:
    """(c,): the chance that a clear view tells the track's first particle from a rival."""
    one, other = (
        sight.library.project(
            "fine", np.full(len(cameras), track.objects[k]), inverse(cameras) @ track.poses[k], sight.camera
        )
        for k in (0, rival)
    )
    focal = sight.camera.focal[0]
    count = sum(distinguishing(a, b, neighbours(a, b, focal)).sum(1) for a, b in ((one, other), (other, one)))
    return 1 - np.exp(-np.maximum(count - 2, 0) / TELLING)


def _coverage_gains(sight: Sight, past: Array, cameras: Array, floor: float | None) -> Array:
    """The expected number of things that each view finds first.

    The workspace is the level patch that the views look at, weighted by how many of them see each cell.
    """
    every = np.r_[past, cameras]
    eyes, axes = every[:, :3, 3], every[:, :3, 2]
    across = np.eye(3) - axes[:, :, None] * axes[:, None] + 0.01 * np.eye(3)
    middle = np.linalg.solve(across.sum(0), (across @ (eyes + USUAL_RANGE * axes)[..., None]).sum(0))[:, 0]
    if floor is not None:
        middle[2] = floor + np.median(sight.library.radii) / 2
    reach = np.median(np.linalg.norm(eyes - middle, axis=1)) * (sight.size / sight.camera.focal).max() / 2
    side = np.linspace(-reach, reach, CELLS)
    cells = middle + np.stack(np.meshgrid(side, side, [0]), -1).reshape(-1, 3)
    framed = sight.in_frame(every, cells).mean(0)
    mass = (framed / (framed.max() + 1e-9)) ** 4 * sight.clear(every, cells).any(0)

    def detection(poses: Array, earlier: Array) -> Array:
        return DETECTION * sight.clear(poses, cells) * (1 - 0.8 * _repeats(poses, earlier, cells).max(2, initial=0).T)

    missed = np.prod([1 - detection(past[[number]], past[:number])[0] for number in range(len(past))], 0)
    return UNFOUND * detection(cameras, past) @ (missed * mass) / (mass.sum() + 1e-9)
