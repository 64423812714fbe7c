"""One pose in the world, from several frames whose camera poses are a little wrong.

Each frame may see the object displaced by an offset of its own, which takes up its camera's error.
"""

from collections.abc import Sequence

import numpy as np

from nextview.geometry import Array
from nextview.geometry.rigid import rigid
from nextview.model.library import Library
from nextview.perception.frame import Frame
from nextview.perception.refine import damping, normal_equations, stepped, surface_lights
from nextview.perception.score import features, weights
from nextview.perception.terms import compare

CAMERA_ERROR = 0.008
"""Metres: how far an error in a camera's pose is expected to displace what it sees, along each axis."""
SLIDES = np.linspace(-0.14, 0.11, 13)
"""Logarithms of the factors by which the range from one frame may be out."""
SHIFTS = np.array([(x, y) for x in range(-4, 5) for y in range(-4, 5) if x * x + y * y <= 17], float)
"""The offsets that are tried for a new frame, in CAMERA_ERRORs."""
NO_SUPPORT = -7.0
FINENESSES = (26, 40, 70, 110)
CORRELATION = 6.0
"""Search lines err together, so this many count as one in a covariance."""


def in_frame(frame: Frame, poses: Array, offsets: Array | float = 0.0) -> Array:
    """World poses (n, 4, 4), displaced by offsets (n, 3) in the world, in a frame's optical frame."""
    return frame.from_world @ rigid(poses[:, :3, :3], poses[:, :3, 3] + offsets)


def _coarse_scores(library: Library, frame: Frame, objects: Array, poses: Array) -> Array:
    return features(compare(library, frame, objects, poses, "coarse")) @ weights()["proposed"]


def _along_rays(poses: Array, eyes: Array, slides: Array) -> Array:
    """(n, s, 4, 4): world poses at other ranges from `eyes` (n, 3). `slides` are (s,) or (n, s)."""
    return rigid(poses[:, None, :3, :3], eyes[:, None] + (poses[:, :3, 3] - eyes)[:, None] * np.exp(slides)[..., None])


def _support(library: Library, frame: Frame, objects: Array, tried: Array) -> Array:
    """How well a frame supports world poses (n, ..., 4, 4). At worst, it says that one may be hidden."""
    count = tried[..., 0, 0].size // len(objects)
    scores = _coarse_scores(library, frame, objects.repeat(count), in_frame(frame, tried.reshape(-1, 4, 4)))
    return np.logaddexp(scores, NO_SUPPORT).reshape(tried.shape[:-2])


def frame_offset(library: Library, frames: Sequence[Frame], objects: Array, poses: Array, sources: Array) -> Array:
    """The offset (3,) across its line of sight at which the last frame best shows likely world poses.

    `sources` number the frame that alone has shown each pose, so that its range is open, or are -1.
    """
    offsets = CAMERA_ERROR * SHIFTS @ frames[-1].pose[:3, :2].T
    support = -0.25 * (SHIFTS**2).sum(1)
    for chosen, slides in ((sources < 0, np.zeros(1)), (sources >= 0, SLIDES[4:-2:2])):
        if chosen.any():
            tried = _along_rays(poses[chosen], _eyes(frames)[sources[chosen]], slides)[:, :, None]
            support = support + _support(library, frames[-1], objects[chosen], rigid(np.eye(3), offsets) @ tried).max(
                1
            ).sum(0)
    return offsets[support.argmax()]


def slid(
    library: Library, frames: Sequence[Frame], objects: Array, poses: Array, sources: Array, offsets: Array
) -> Array:
    """World poses, each slid along the ray from the frame numbered in `sources` to where the others best agree.

    `offsets` (frames, 3) are the frames' own.
    """
    tried = _along_rays(poses, _eyes(frames)[sources] - offsets[sources], SLIDES)
    support = np.tile(-0.5 * (SLIDES / 0.07) ** 2, (len(poses), 1))
    for number, frame in enumerate(frames):
        if (others := sources != number).any():
            support[others] += _support(
                library, frame, objects[others], rigid(np.eye(3), offsets[number]) @ tried[others]
            )
    return tried[np.arange(len(poses)), support.argmax(1)]


def _eyes(frames: Sequence[Frame]) -> Array:
    return np.array([frame.pose[:3, 3] for frame in frames])


def refine_jointly(
    library: Library, frames: Sequence[Frame], objects: Array, poses: Array, offsets: Array
) -> tuple[Array, Array, Array]:
    """World poses (n, 4, 4); their offsets (frames, n, 3); and their covariances (n, 6, 6), as (turn, shift).

    `offsets` (frames, 3) are where to start. A frame has a say in the pose as far as it seems to show the object.
    """
    offsets, stiffness = offsets[:, None].repeat(len(poses), 1), np.eye(3) / CAMERA_ERROR**2
    axes = np.array([np.kron(np.eye(2), frame.pose[:3, :3]) for frame in frames])[:, None]
    lights = [
        surface_lights(library, frame, objects, in_frame(frame, poses, offset))
        for frame, offset in zip(frames, offsets, strict=True)
    ]
    says, prior = np.ones((len(frames), len(poses))), damping(library, objects)
    for number, fineness in enumerate(FINENESSES if len(frames) > 1 else FINENESSES[-1:]):
        local = [in_frame(frame, poses, offset) for frame, offset in zip(frames, offsets, strict=True)]
        if number in (0, 2):
            scores = np.array([_coarse_scores(library, f, objects, p) for f, p in zip(frames, local, strict=True)])
            says = 1 / (1 + np.exp((np.minimum(scores.max(0) - 3, -5) - scores).clip(-30, 30) / 1.5))
        share = 1 if fineness > 60 else 0.5
        parts = [
            normal_equations(library, f, objects, p, each, fineness, share)
            for f, p, each in zip(frames, local, lights, strict=True)
        ]
        hessians, gradients = (
            np.array(part) * says.reshape(*says.shape, *[1] * (part[0].ndim - 1)) for part in zip(*parts, strict=True)
        )
        hessians, gradients = (
            axes @ hessians @ axes.swapaxes(2, 3) / CORRELATION,
            axes @ gradients[..., None] / CORRELATION,
        )
        # The offsets are eliminated by their Schur complement.
        inverses = np.linalg.inv(hessians[..., 3:, 3:] + stiffness)
        pulls = gradients[..., 3:, :] - stiffness @ offsets[..., None]
        gains = hessians[..., 3:] @ inverses
        information = (hessians - gains @ hessians[..., 3:, :]).sum(0) + prior / CORRELATION
        steps = np.linalg.solve(information, (gradients - gains @ pulls).sum(0))
        offsets += (inverses @ (pulls - hessians[..., 3:, :] @ steps))[..., 0]
        poses = stepped(poses, steps[..., 0])
    return poses, offsets, np.linalg.inv(information)
