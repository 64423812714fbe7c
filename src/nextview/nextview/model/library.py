"""The taught objects together, so that a batch of poses of any of them is projected in one call."""

from functools import cached_property

import cv2
import numpy as np

from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import farthest_points, inverse, rigid, rotation, towards, unit
from nextview.model.objects import Alignments, Appearance, size_ratio
from nextview.model.projection import Projection, project
from nextview.model.symmetry import symmetries_of

HULL_POINTS, RESTS = 200, 24


class Library:
    """In its methods, `objects` (n,) are indices, and `poses` (n, 4, 4) lead from their centred frames."""

    def __init__(self, appearances: dict[str, Appearance], alignments: Alignments) -> None:
        self.alignments = alignments
        self.symmetries = [
            symmetries_of(alignments.poses[(alignments.pairs == n).all(1)]) for n in range(len(appearances))
        ]
        self.names = list(appearances)
        self.appearances = looks = list(appearances.values())
        self.starts = np.cumsum([0, *(len(each.views) for each in looks)])
        self.views = np.concatenate([each.views for each in looks]).astype(float)
        self.eyes = unit(inverse(self.views)[:, :3, 3])
        self.tables = {
            name: np.ascontiguousarray(
                np.concatenate([getattr(each, name).transpose(2, 0, 1) for each in looks], 1), np.float32
            )
            for name in ("outline", "edges", "coarse", "fine")
        }
        self.hulls = np.array([each.hull[farthest_points(each.hull, HULL_POINTS)] for each in looks], float)
        self.rests = np.array([np.resize(each.rests, (RESTS, 3)) for each in looks], float)
        self.radii = np.linalg.norm(self.hulls, axis=2).max(1)

    def nearest_keyframes(self, objects: Array, poses: Array) -> Array:
        """For poses that lead to an optical frame, the keyframes (n,) whose cameras are in the nearest direction."""
        keyframes, eyes = np.empty(len(objects), int), -(poses[:, None, :3, 3] @ poses[:, :3, :3])[:, 0]
        for index in np.unique(objects):
            own, (start, end) = objects == index, self.starts[index : index + 2]
            keyframes[own] = start + (eyes[own] @ self.eyes[start:end].T).argmax(1)
        return keyframes

    def project(self, table: str, objects: Array, poses: Array, camera: Camera, share: float = 1) -> Projection:
        """The first `share` of a table's samples, from the keyframe nearest to each pose, as the camera sees them."""
        samples = self.tables[table]
        return project(
            samples[:, self.nearest_keyframes(objects, poses), : round(share * samples.shape[2])], poses, camera
        )

    def pose_from_patches(self, objects: Array, patches: Array, seen: Array, camera: Camera) -> Array:
        """The poses in which patches (n, 6) of keyframes show at `seen` (n, 4): x, y and size in pixels, and angle."""
        views, points = self.views[self.starts[objects] + patches[:, 0].astype(int)], patches[:, 1:4, None]
        facing = towards((views[:, :3, :3] @ points)[..., 0] + views[:, :3, 3]).swapaxes(1, 2) @ views[:, :3, :3]
        rays = camera.rays(seen[:, :2])
        turns = towards(rays) @ rotation(np.outer(seen[:, 3] - patches[:, 5], (0, 0, 1))) @ facing
        # Off the axis, a patch is stretched along the radius of the picture.
        depths = camera.focal.mean() * patches[:, 4] / seen[:, 2] * np.sqrt(np.linalg.norm(rays, axis=1))
        return rigid(turns, rays * depths[:, None] - (turns @ points)[..., 0])

    def feet(self, objects: Array, poses: Array) -> Array:
        """The height (n,) of each object's lowest point, in a frame whose z is up."""
        return poses[:, 2, 3] + (self.hulls[objects] @ poses[:, 2, :3, None]).min((1, 2), initial=np.inf)

    def lookalikes(self, index: int) -> tuple[Array, Array]:
        """The objects (n,) that could lie in this one's place, and their poses (n, 4, 4) in its frame; itself first.

        Its own symmetries count only beside another object, since what tells the two apart may break them.
        """
        first, second = self.alignments.pairs.T
        chosen = (first == index) & (self._size_ratios == 1)
        chosen &= (chosen & (second != index)).any()
        return np.r_[index, second[chosen]], np.r_[np.eye(4)[None], self.alignments.poses[chosen]]

    def with_other_sizes(self, objects: Array, poses: Array) -> tuple[Array, Array]:
        """Poses in an optical frame, joined by those of larger or smaller look-alikes that would look the same."""
        pairs, leading = np.unique(self.alignments.pairs, return_index=True, axis=0)
        own, pair = np.nonzero((objects[:, None] == pairs[:, 0]) & (self._size_ratios[leading] != 1))
        others = poses[own] @ self.alignments.poses[leading[pair]]
        others[:, :3, 3] *= self._size_ratios[leading[pair], None]
        return np.r_[objects, pairs[pair, 1]], np.r_[poses, others]

    @cached_property
    def _size_ratios(self) -> Array:
        return np.array([size_ratio(*(self.appearances[n] for n in pair)) for pair in self.alignments.pairs])

    @cached_property
    def keypoints(self) -> tuple[cv2.flann_Index | None, Array, Array]:
        """A search index over all descriptors, if there are enough; and each one's object and patch."""
        descriptors = np.concatenate([each.descriptors for each in self.appearances], dtype=np.float32)
        objects = np.repeat(np.arange(len(self.names)), [len(each.descriptors) for each in self.appearances])
        patches = np.concatenate([each.keypoint_patches for each in self.appearances], dtype=float)
        cv2.setRNGSeed(0)
        index = cv2.flann_Index(descriptors, {"algorithm": 1, "trees": 2}) if len(descriptors) > 16 else None
        return index, objects, patches
