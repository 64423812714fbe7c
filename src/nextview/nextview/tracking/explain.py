"""Choosing the poses that together explain the frames: the best claims its pixels and its space, and so on down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit

from nextview.geometry import Array
from nextview.geometry.rigid import transform, unit
from nextview.model.library import Library
from nextview.perception.frame import Frame
from nextview.perception.score import TERMS, Cover, features, weights
from nextview.perception.support import Planes
from nextview.perception.terms import compare
from nextview.tracking.evidence import Evidence, Sightings, weigh
from nextview.tracking.joint import CAMERA_ERROR, in_frame
from nextview.tracking.vacancy import vacancy

HIDDEN = TERMS.index("hidden")
LEAST_ODDS = -7.0
"""A pose with lower log odds is forgotten."""
REACH = 1.3
"""Metres: how far off the things that a camera is aimed at may be."""
SHOWING = -3.0
"""The score at which a frame is as likely to show a thing as not."""
ALIKE_VIEWS = np.radians(12)
"""Frames from directions this far apart share half their evidence."""


@dataclass(frozen=True, eq=False)
class Choice:
    index: int
    rivals: Array
    """The poses that it rules out, as other accounts of the same thing."""
    evidence: Evidence
    """Its own, and then its rivals'."""
    sightings: Sightings


def novelty(eyes: Array, places: Array, showing: Array) -> Array:
    """(frames, n): each frame's share of the evidence on things at `places` (n, 3), from cameras at `eyes`.

    `showing` (frames, n) is from 0 to 1. A frame that misses a thing does not repeat one that shows it.
    """
    rays, agree = unit(places[:, None] - eyes), 1 - np.abs(showing.T[:, None] - showing.T[..., None])
    return 1 / (alike(rays, rays) * agree).sum(2).T


def aimed_alike(frames: Sequence[Frame]) -> Array:
    """(frames, frames): whether the middle half of the first's picture holds any of the second's axis, within REACH."""
    axes = transform(np.array([frame.pose for frame in frames]), np.outer(np.linspace(0.15, 1, 12), (0, 0, REACH)))
    rows = []
    for frame in frames:
        local = transform(frame.from_world, axes)
        middle = (np.abs(frame.camera.pixels(local) / frame.size - 0.5) < 0.25).all(2)
        rows.append((middle & (local[..., 2] > 0)).any(1))
    return np.array(rows) | np.eye(len(frames), dtype=bool)


def alike(rays: Array, others: Array) -> Array:
    """(..., a, b), from 1 for equal unit directions (..., a, 3) and (..., b, 3) to 0."""
    return 0.5 ** ((1 - rays @ others.swapaxes(-1, -2)) / (1 - np.cos(ALIKE_VIEWS)))


class Explanation:
    """Iterating gives the choices, best first. `poses` are in the world, with `offsets` from `refine_jointly`."""

    def __init__(self, library: Library, frames: Sequence[Frame], objects: Array, poses: Array, offsets: Array) -> None:
        self.library, self.frames, self.objects, self.poses = library, frames, objects, poses
        local = (in_frame(frame, poses, offset) for frame, offset in zip(frames, offsets, strict=True))
        self.comparisons = [compare(library, f, objects, p, "fine") for f, p in zip(frames, local, strict=True)]
        self.covers = [Cover(frame) for frame in frames]
        self.terms = np.array([features(comparison) for comparison in self.comparisons])
        rims = np.array([comparison.outline.projection.pixels for comparison in self.comparisons]).transpose(0, 2, 3, 1)
        self.boxes = rims.min(2), rims.max(2)

        scores, eyes = self.terms @ weights()["fine"], np.array([frame.pose[:3, 3] for frame in frames])
        vacant = vacancy(library, frames, objects, poses, self.comparisons, scores)
        shares = novelty(eyes, poses[:, :3, 3], expit(scores - SHOWING))
        displaced = ((offsets**2).sum(2).mean(0) / (3 * CAMERA_ERROR) ** 2).clip(0, 1)
        framed = np.array([(each.surface.weights * each.surface.shown).sum(1) for each in self.comparisons])
        peripheral = ((1 - framed) * aimed_alike(frames)[:, framed.argmax(0)]).mean(0)
        placing = np.stack(np.broadcast_arrays(0, displaced, peripheral, frames[-1].upright), 1)
        self.sightings = Sightings(scores, self.terms[..., HIDDEN], vacant, shares, placing)
        evidence = weigh(self.sightings, weights()["tracks"])
        last, views = frames[-1], (evidence.seen * self.sightings.novelty).sum(0)
        planes = Planes(library, objects, in_frame(last, poses), expit(evidence.present + 1), last.up, views)
        self.sightings.placing[:, 0] = planes.log_ratios()

    def __iter__(self) -> Iterator[Choice]:
        free = np.ones(len(self.poses), bool)
        while free.any():
            sightings = replace(
                self.sightings, scores=self.terms @ weights()["fine"], hidden=self.terms[..., HIDDEN].copy()
            )
            evidence = weigh(sightings, weights()["tracks"])
            best = int(np.where(free, evidence.total, -np.inf).argmax())
            if evidence.total[best] < LEAST_ODDS:
                return
            free[best] = False
            overlaps, seen = self._overlaps(best), evidence.seen[:, best]
            both = seen[:, None] * evidence.seen
            same = (both * overlaps).sum(0) > 0.5 * np.maximum(seen.sum(), evidence.seen.sum(0))
            # One object that different frames show at nearly one place is one thing.
            near = (
                np.linalg.norm(self.poses[:, :3, 3] - self.poses[best, :3, 3], axis=1)
                < 4 * CAMERA_ERROR + self.library.radii[self.objects] / 2
            )
            near &= (self.objects == self.objects[best]) & (both.sum(0) < 0.5)
            same |= (self._clashes(best) | near) & (evidence.present[best] > min(evidence.total[best] - 1, 0))
            rivals = np.flatnonzero(free & same)
            free[rivals] = False
            own = np.r_[best, rivals]
            yield Choice(best, rivals, Evidence(*(part[..., own] for part in evidence)), sightings)
            for number in np.flatnonzero((seen > 0.5) & (evidence.total[best] > -1)):
                self.covers[number].add(self.comparisons[number], best)
                if (touched := np.flatnonzero(free & (overlaps[number] > 0))).size:
                    self.terms[number, touched] = features(self.comparisons[number], self.covers[number], touched)

    def _overlaps(self, index: int) -> Array:
        """(frames, n): intersection over union of each pose's box with this one's."""
        low, high = self.boxes
        shared = (np.minimum(high, high[:, [index]]) - np.maximum(low, low[:, [index]])).clip(0).prod(2)
        areas = (high - low).prod(2)
        return shared / (areas + areas[:, [index]] - shared + 1e-9)

    def _clashes(self, index: int) -> Array:
        """(n,): whether each pose's centre is so near this one's that they cannot both be there."""
        gaps, hull = self.poses[:, :3, 3] - self.poses[index, :3, 3], self.library.hulls[self.objects[index]]
        reach = (gaps @ self.poses[index, :3, :3] @ hull.T).max(1)
        return (gaps**2).sum(1) <= 0.6 * reach
