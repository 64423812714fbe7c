"""From a track to the answer that a user gets."""

from dataclasses import dataclass

import numpy as np

from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import inverse, rigid, transform
from nextview.model.library import Library
from nextview.model.projection import NEAR
from nextview.model.symmetry import Symmetry
from nextview.tracking.belief import Outcome
from nextview.tracking.tracks import Track

WORTH_A_THOUGHT, SURELY_THERE = 0.05, 0.99
"""A track is reported if it is a taught object with the first probability, or is something with the second."""
UNTAUGHT = 0.1
"""Below this probability of being any taught object, a track is `unknown`."""


@dataclass(frozen=True, eq=False)
class Detection:
    """One thing in the world. Lengths are in metres and angles in radians."""

    id: int
    """It lasts for as long as the thing stays where it is."""
    name: str
    """The likeliest taught object, whatever the outcome."""
    outcome: Outcome
    probability: float
    """That the named object is there."""
    unknown: float
    """The probability that no taught object is."""
    candidates: dict[str, float]
    """The probability of each object still in question, the likeliest first."""
    pose: Array
    """4x4, from the object's own frame to the world."""
    centre: Array
    """(3,): the middle of its bounding box, in the world."""
    covariance: Array
    """6x6, of `centre` and then of a turn about it, in the world's axes. It leaves out `symmetries`."""
    symmetries: tuple[Symmetry, ...]
    """The turns that cannot be told from `pose`."""
    box: tuple[float, float, float, float] | None
    """(x, y, width, height) in the last image, hidden parts included; None if it is not in that image."""


def is_worth_reporting(track: Track) -> bool:
    return track.any_taught >= WORTH_A_THOUGHT or (track.present >= SURELY_THERE and track.seen.sum() > 1.5)


def detection_of(
    library: Library, track: Track, confidence: float, camera: Camera, camera_pose: Array, size: Array
) -> Detection:
    """`camera`, at `camera_pose`, took the last image, whose (width, height) is `size`."""
    index, pose, known = int(track.objects[0]), track.poses[0], track.any_taught
    shares = known * np.bincount(track.objects, track.weights)
    in_question = [other for other in np.argsort(-shares) if other == index or shares[other] > 1 - confidence]
    if track.probability >= confidence:
        outcome = Outcome.RECOGNIZED
    else:
        outcome = Outcome.UNKNOWN if known < UNTAUGHT else Outcome.AMBIGUOUS
    return Detection(
        id=track.id,
        name=library.names[index],
        outcome=outcome,
        probability=track.probability,
        unknown=1 - known,
        candidates={library.names[other]: float(shares[other]) for other in in_question},
        pose=pose @ rigid(np.eye(3), -library.appearances[index].centre),
        centre=pose[:3, 3].copy(),
        covariance=np.roll(track.covariance, 3, (0, 1)),
        symmetries=library.symmetries[index],
        box=_box(transform(inverse(camera_pose) @ pose, library.hulls[index]), camera, size),
    )


def _box(points: Array, camera: Camera, size: Array) -> tuple[float, float, float, float] | None:
    # Far outside the frame, a lens's polynomial folds points back into it.
    corners = camera.rays(np.array([[0, 0], size], float))
    slants = (points / np.maximum(points[:, 2:], NEAR)).clip(*corners * (1.2, 1.2, 1))
    pixels = camera.pixels(slants[points[:, 2] > NEAR]).clip(0, size - 1)
    if not len(pixels) or not np.ptp(pixels, axis=0).all():
        return None
    x, y, width, height = np.r_[pixels.min(0), np.ptp(pixels, axis=0)].tolist()
    return x, y, width, height
