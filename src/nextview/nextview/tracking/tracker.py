"""The filter: each frame adds proposals to the tracks' particles, and all are refined and weighed in every frame."""

import itertools
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy.special import expit, softmax

from nextview.geometry import Array
from nextview.geometry.rigid import rigid
from nextview.model.library import Library
from nextview.perception.frame import Frame
from nextview.perception.hypotheses import Hypotheses
from nextview.tracking.evidence import Evidence, stays
from nextview.tracking.explain import Choice, Explanation
from nextview.tracking.joint import frame_offset, refine_jointly, slid
from nextview.tracking.lookalikes import lookalike_particles
from nextview.tracking.tracks import Track

MOST_FRAMES = 12
SAME_VIEW = 0.04
"""A frame replaces one whose camera was within this many radians, and a like share of a metre."""
RIVAL_TEMPER = 0.5
"""Two objects are scored on different samples, so part of what their scores differ by is noise."""
MOST_ANCHORS = 5
"""Tracks by which a new frame is aligned."""
MOST_DOUBTFUL, MOST_NEW, CARRIED = 16, 32, 2
"""Unlikely tracks that are kept; unlikely poses that are taken from a frame; particles of a track that go on."""


class Tracker:
    def __init__(self, library: Library) -> None:
        self.library = library
        self.frames: list[Frame] = []
        self.tracks: list[Track] = []
        self.floor: float | None = None
        """The height on which the likely tracks stand."""
        self._ids = itertools.count(1)

    def update(self, frame: Frame, found: Hypotheses) -> list[tuple[Explanation, Choice]]:
        """Take in a frame, and the poses that the search found in it. Gives the grounds for each track."""
        kept = self._still_wanted(frame)
        found = found[np.argsort(-found.scores, kind="stable")[: max(MOST_NEW, (found.scores > -3).sum())]]
        objects, poses = self.library.with_other_sizes(found.objects, found.poses)
        rows = [(0, index, pose, len(kept)) for index, pose in zip(objects, frame.pose @ poses, strict=True)]
        rows += self._carried(kept)
        anchors = [track.id for track in self.tracks if track.present > 0.5][:MOST_ANCHORS]
        self.frames, self.tracks = [*(self.frames[number] for number in kept), frame], []
        if not rows:
            return []
        ids, objects, poses, sources = map(np.array, zip(*rows, strict=True))
        poses, offsets = self._placed(ids, objects, poses, sources, anchors)
        poses, offsets, covariances = refine_jointly(self.library, self.frames, objects, poses, offsets)
        explanation, choices = Explanation(self.library, self.frames, objects, poses, offsets), []
        for choice in explanation:
            earlier = set(ids[np.r_[choice.index, choice.rivals]].tolist()) - {0, *(track.id for track in self.tracks)}
            number, own = min(earlier) if earlier else next(self._ids), choice.index
            self.tracks.append(self._track(number, explanation, choice, offsets[:, own], covariances[own]))
            choices.append(choice)
            if sum(track.present < 0.5 for track in self.tracks) >= MOST_DOUBTFUL:
                break
        if choices:
            self._discount_moved(choices)
            self._correct_cameras(offsets[:, [choice.index for choice in choices]])
        likely = [track for track in self.tracks if frame.upright and track.probability > 0.7]
        feet = [self.library.feet(track.objects[:1], track.poses[:1])[0] for track in likely]
        self.floor = float(np.median(feet)) if feet else None
        return [(explanation, choice) for choice in choices]

    def _placed(
        self, ids: Array, objects: Array, poses: Array, sources: Array, anchors: list[int]
    ) -> tuple[Array, Array]:
        """The poses and the frames' offsets (frames, 3), near enough to agreement for refinement to take over."""
        library, frames, offsets = self.library, self.frames, np.zeros((len(self.frames), 3))
        if len(frames) == 1:
            return poses, offsets
        sources = sources if frames[-1].depth is None else np.full(len(ids), -1)  # Depth leaves no range open.
        if rows := [ids.tolist().index(number) for number in anchors]:
            offsets[-1] = frame_offset(library, frames, objects[rows], poses[rows], sources[rows])
            poses[ids == 0, :3, 3] -= offsets[-1]
        if (alone := sources >= 0).any():
            poses[alone] = slid(library, frames, objects[alone], poses[alone], sources[alone], offsets)
        return poses, offsets

    def _discount_moved(self, choices: list[Choice]) -> None:
        columns = zip(*(choice.evidence for choice in choices), strict=True)
        evidence = Evidence(*(np.stack([part[..., 0] for part in parts], -1) for parts in columns))
        staying = stays(np.array([track.objects[0] for track in self.tracks]), evidence).tolist()
        pairs = zip(self.tracks, staying, strict=True)
        self.tracks = [replace(track, present=track.present * stay) for track, stay in pairs]

    def _correct_cameras(self, offsets: Array) -> None:
        """What the likely tracks' offsets (frames, tracks, 3) in a frame have in common is its camera's error."""
        says = np.array([track.present * track.seen for track in self.tracks]).T * (len(self.frames) > 1)
        for frame, say, own in zip(self.frames, says, offsets, strict=True):
            frame.pose = rigid(np.eye(3), -say @ own / (say.sum() + 0.1)) @ frame.pose

    def _still_wanted(self, new: Frame) -> list[int]:
        """The numbers of the frames to keep. Those that a later one most nearly repeats go first."""
        poses = np.array([frame.pose[:3] for frame in (*self.frames, new)])
        gaps = np.linalg.norm((poses[:, None] - poses) * (0.7, 0.7, 0.7, 1), axis=(2, 3))
        nearest = np.array([gaps[number, number + 1 :].min() for number in range(len(self.frames))])
        return sorted(
            number for number in np.argsort(-nearest)[: MOST_FRAMES - 1].tolist() if nearest[number] > SAME_VIEW
        )

    def _carried(self, kept: list[int]) -> Iterator[tuple[int, int, Array, int]]:
        """The particles that go on: id, object, pose, and the one frame that has shown it, or -1 if several have."""
        for track in self.tracks:
            seen = track.seen[kept]
            source = int(seen.argmax()) if len(seen) and np.sort(seen)[:-1].sum() < 0.9 else -1
            for index, pose, weight in list(zip(track.objects, track.poses, track.weights, strict=True))[:CARRIED]:
                if weight >= min(1e-3, track.weights[0]):
                    yield track.id, index, pose, source

    def _track(self, number: int, explanation: Explanation, choice: Choice, offsets: Array, covariance: Array) -> Track:
        evidence, own = choice.evidence, np.r_[choice.index, choice.rivals]
        objects, poses, odds = (
            explanation.objects[own],
            explanation.poses[own],
            RIVAL_TEMPER * (evidence.total - evidence.total[0]),
        )
        # Refinement leads many proposals to one pose, so an object counts once, by its best.
        order = np.argsort(-odds, kind="stable")
        order = order[np.sort(np.unique(objects[order], return_index=True)[1])]
        twins = lookalike_particles(self.library, explanation, choice, offsets)
        order = order[~np.isin(objects[order], twins.objects)]
        objects, poses = np.r_[twins.objects, objects[order]], np.r_[twins.poses, poses[order]]
        weights = softmax(np.r_[twins.scores, odds[order]])
        order = np.lexsort((-weights, -np.bincount(objects, weights)[objects]))
        present, taught = float(expit(evidence.present[0])), float(expit(evidence.taught[0]))
        return Track(
            number, objects[order], poses[order], weights[order], present, taught, covariance, evidence.seen[:, 0]
        )
