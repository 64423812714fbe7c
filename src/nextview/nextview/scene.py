"""Several objects, anywhere in view: the stages of the 3-D engine, called in turn."""

import numpy as np
from numpy.typing import ArrayLike

from nextview.errors import InputError
from nextview.features.inputs import checked_image
from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import checked_poses, farthest_points
from nextview.model.model import ModelData
from nextview.perception.frame import Frame, checked_depth
from nextview.perception.search import search
from nextview.planning.gain import view_gains
from nextview.planning.visibility import Sight
from nextview.threads import one_thread
from nextview.tracking.decision import Detection, detection_of, is_worth_reporting
from nextview.tracking.tracker import MOST_FRAMES, Tracker

PLANNERS = ("information", "random")
LEAST_GAIN, TRAVEL = 0.22, 0.15
"""The nats that a view must promise; and the share of its gain that a metre of travel costs."""
MOST_POSES, POSES_AT_ONCE = 100_000, 128


class SceneRecognizer:
    """Finds the model's objects in the frames of one camera, and says where to look next.

    `planner` is "information" or "random"; both stop by the same rule. A track is `recognized` once its probability
    reaches `confidence`.
    """

    def __init__(
        self, model: ModelData, camera: Camera, seed: int = 0, planner: str = "information", confidence: float = 0.99
    ) -> None:
        if not isinstance(model, ModelData):
            raise InputError(f"model must come from nextview.load or nextview.teach, not be a {type(model).__name__}")
        if not isinstance(camera, Camera):
            raise InputError(f"camera must be a nextview.Camera, not {type(camera).__name__}")
        if planner not in PLANNERS:
            raise InputError(f"unknown planner {planner!r}: choose from {', '.join(PLANNERS)}")
        if not isinstance(confidence, float | np.floating) or not 0.5 <= confidence < 1:
            raise InputError(f"confidence must be a number of at least 0.5 and below 1, not {confidence!r}")
        if not isinstance(seed, int | np.integer) or seed < 0:
            raise InputError(f"seed must be a whole number of at least 0, not {seed!r}")
        self.library, self.camera, self.planner, self.confidence = model.library, camera, planner, confidence
        self.tracker, self._rng = Tracker(self.library), np.random.default_rng(seed)
        self._moves, self._moving = 0, False
        """How many pictures have followed a view that was asked for, and whether the next will."""

    @one_thread
    def observe(
        self, image: Array, camera_pose: ArrayLike | None = None, depth: Array | None = None
    ) -> list[Detection]:
        """Take in a BGR uint8 picture, and give every track worth a thought, the likeliest first.

        `camera_pose` is 4x4, from the optical frame to a world whose z is up. With none, the world is the optical
        frame, and each picture replaces the last. `depth` is aligned with the picture, in metres, 0 for none.
        """
        image = checked_image(image)
        self.camera.check_fits(*image.shape[1::-1])
        pose = None if camera_pose is None else checked_poses(camera_pose, "camera_pose")
        if self.tracker.frames and self.tracker.frames[-1].upright != (pose is not None):
            raise InputError("give a camera_pose with every picture or with none: the tracks lie in one world frame")
        frame = Frame(image, self.camera, pose, None if depth is None else checked_depth(depth, image))
        self.tracker.update(frame, search(self.library, frame, self.tracker.floor))
        self._moves, self._moving = self._moves + self._moving, False
        tracks = sorted(filter(is_worth_reporting, self.tracker.tracks), key=lambda track: -track.probability)
        size = np.array(image.shape[1::-1])
        return [detection_of(self.library, track, self.confidence, self.camera, frame.pose, size) for track in tracks]

    @one_thread
    def next_view(self, reachable_poses: ArrayLike) -> int | None:
        """The index of the best of the camera poses (n, 4, 4), or None when none has enough left to show."""
        cameras, frames, tracks = (
            checked_poses(reachable_poses, "reachable_poses", True),
            self.tracker.frames,
            self.tracker.tracks,
        )
        if len(cameras) > MOST_POSES:
            raise InputError(f"reachable_poses holds {len(cameras):,} poses, but the limit is {MOST_POSES:,}")
        if not frames or not frames[-1].upright:
            raise InputError("next_view needs to know where the camera is: call observe with a camera_pose first")
        # A rig that fails to arrive repeats a view, which adds no frame.
        if not len(cameras) or max(len(frames), self._moves + 1) >= MOST_FRAMES:
            return None
        some = farthest_points(cameras[:, :3].reshape(-1, 12), min(len(cameras), POSES_AT_ONCE))
        past = np.array([frame.pose for frame in frames])
        sight = Sight(
            self.library, frames[-1].camera, frames[-1].size, [track for track in tracks if track.present > 0.9]
        )
        gains = view_gains(sight, tracks, past, cameras[some], self.tracker.floor, self.confidence)
        if gains.max() < LEAST_GAIN:
            return None
        self._moving = True
        if self.planner == "random":
            return int(self._rng.integers(len(cameras)))
        return int(
            some[(gains / (1 + TRAVEL * np.linalg.norm(cameras[some, :3, 3] - past[-1, :3, 3], axis=1))).argmax()]
        )
