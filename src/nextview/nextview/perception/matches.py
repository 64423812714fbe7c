"""Proposals from keypoints. One match gives a whole pose, and the matches that agree with it sharpen it."""

import cv2
import numpy as np

from nextview.features.keypoints import keypoints
from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import rotation_angles, transform
from nextview.model.library import Library
from nextview.model.projection import NEAR
from nextview.perception.frame import Frame
from nextview.perception.hypotheses import Hypotheses
from nextview.perception.refine import stepped

MOST_PIXELS, MOST_KEYPOINTS = 1100 * 620, 5000
NEIGHBOURS, MOST_MATCHES, MOST_POSES = 4, 400, 10
"""Matches of one keypoint; and matches and poses of one object."""


def match(library: Library, frame: Frame) -> dict[int, tuple[Array, Array]]:
    """The `matches` of a `Frame`. A keypoint of the frame matches each object at most once."""
    index, objects, patches = library.keypoints
    zoom = min(1, np.sqrt(MOST_PIXELS / frame.size.prod()))
    size = np.round(frame.size * zoom).astype(int)
    seen, descriptors = keypoints(cv2.resize(frame.image, size, interpolation=cv2.INTER_AREA), MOST_KEYPOINTS)
    if index is None or not len(seen):
        return {}
    seen[:, :2], seen[:, 2] = (seen[:, :2] + 0.5) * frame.size / size - 0.5, seen[:, 2] / zoom
    nearest, distances = index.knnSearch(descriptors.astype(np.float32), 3 * NEIGHBOURS, params={"checks": 48})
    ratios = (distances[:, :NEIGHBOURS] + 1) / (distances[:, -1:] + 1)
    order = np.argsort(ratios, axis=None, kind="stable")
    queries, taught = order // NEIGHBOURS, nearest[:, :NEIGHBOURS].ravel()[order]
    found = {}
    for owner in np.unique(objects[taught]):
        own = np.flatnonzero(objects[taught] == owner)
        own = own[np.sort(np.unique(queries[own], return_index=True)[1])][:MOST_MATCHES]
        found[int(owner)] = patches[taught[own]], seen[queries[own]]
    return found


def propose(library: Library, frame: Frame) -> Hypotheses:
    return Hypotheses.joined(_consensus(library, frame.camera, index, *own) for index, own in frame.matches.items())


def inliers(library: Library, frame: Frame, objects: Array, poses: Array) -> Array:
    """(n,): how many matches each pose explains, in place and size, discounted where keypoints are dense."""
    counts, focal = np.zeros(len(objects)), frame.camera.focal[0]
    for index in frame.matches.keys() & set(objects.tolist()):
        (patches, seen), own = frame.matches[index], objects == index
        placed = transform(poses[own], patches[:, 1:4])
        depths = np.maximum(placed[..., 2], NEAR)
        radii = focal * library.radii[index] / depths
        near = np.linalg.norm(frame.camera.pixels(placed) - seen[:, :2], axis=2) < 2 + 0.08 * radii
        near &= np.abs(np.log(focal * patches[:, 4] / (depths * seen[:, 2]))) < 0.5
        inside = np.linalg.norm(frame.camera.pixels(poses[own, None, :3, 3]) - seen[:, :2], axis=2) < radii
        counts[own] = near.sum(1) / (1 + 0.03 * inside.sum(1))
    return counts


def _consensus(library: Library, camera: Camera, index: int, patches: Array, seen: Array) -> Hypotheses:
    """The poses that most matches of one object agree on."""
    poses = library.pose_from_patches(np.full(len(seen), index), patches, seen, camera)
    points, radius, ranges = patches[:, 1:4], library.radii[index], np.linalg.norm(poses[:, :3, 3], axis=1)
    rays = poses[:, :3, 3] / ranges[:, None]
    agree = rays @ rays.T > np.cos(np.minimum(0.6 * radius / ranges, 1))
    agree &= (np.abs(np.log(ranges / ranges[:, None])) < 0.4) & (rotation_angles(poses, poses) < 0.9)
    groups: list[tuple[int, Array]] = []
    votes = agree.sum(1)
    while len(groups) < MOST_POSES and votes.max() >= 2:
        members = agree[best := votes.argmax()].copy()
        groups.append((best, members))
        votes = np.where(members, 0, votes - agree[:, members].sum(1))
        agree[:, members] = False
    if not groups:
        return Hypotheses.joined([])
    first, members = map(np.array, zip(*groups, strict=True))
    poses, wanted, prior = poses[first], camera.rays(seen[:, :2])[:, :2], np.diag([10.0] * 3 + [0.3 / radius**2] * 3)
    for tolerance in radius * np.array([0.4, 0.2, 0.1, 0.05, 0.04, 0.04]):
        placed = transform(poses, points)
        depths = np.maximum(placed[..., 2:], 0.1 * radius)
        slants = placed[..., :2] / depths
        errors = (wanted - slants) * poses[:, None, 2:3, 3]
        weights = members / (1 + (errors**2).sum(2) / tolerance**2) ** 2
        shifts = np.concatenate([np.broadcast_to(np.eye(2), (*slants.shape, 2)), -slants[..., None]], 3)
        turns = np.cross((placed - poses[:, None, :3, 3])[:, :, None], shifts)
        jacobians = np.concatenate([turns, shifts], 3).reshape(len(poses), -1, 6)
        weighted = jacobians.swapaxes(1, 2) * weights.repeat(2, 1)[:, None] / (0.02 * radius) ** 2
        steps = np.linalg.solve(weighted @ jacobians + 10 * prior, weighted @ errors.reshape(len(poses), -1, 1))
        poses = stepped(poses, steps[..., 0])
    ahead = poses[:, 2, 3] > radius
    return Hypotheses(np.full(len(poses), index), poses, weights.sum(1))[ahead]
