"""The plane that things stand on, inferred from the things themselves. All is in a camera's optical frame.

Most things lie in a resting pose on one level surface. So each likely pose implies a plane, and a pose that rests on
the plane of others is likelier than one that floats. With no gravity given, the planes also say which way is up.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from nextview.geometry import Array
from nextview.geometry.rigid import sphere_points, unit
from nextview.model.library import Library

TILT_SPREAD, LEVEL_SPREAD = 0.25, 0.05
"""How far a resting pose seems to be from the plane in one view: in radians, and as a share of its range."""
LEVELS = 4
"""A pose that has nothing to do with the plane is level with it one time in this many."""
ELSEWHERE = 0.25
"""The share of things that lean, lie in heaps or stand on something else."""
MOST_ANCHORS, LEAST_CHANCE = 8, 0.2


class Support(NamedTuple):
    up: Array | None = None
    """(3,): a unit vector against gravity, if that is known."""
    drop: float | None = None
    """Metres from the camera down to the plane, if that is known."""


class Planes:
    """The planes that poses (n, 4, 4) imply, if each is right with one of `chances` (n,).

    `up` is as in `Support`. `views` (n,) count the frames that show each pose: more of them fix its height better.
    """

    def __init__(
        self, library: Library, objects: Array, poses: Array, chances: Array, up: Array | None, views: Array | float = 1
    ) -> None:
        places, turns = poses[:, :3, 3], poses[:, :3, :3].swapaxes(1, 2)
        ranges, rests = np.linalg.norm(places, axis=1), -library.rests[objects] @ turns
        reach = np.cos(np.minimum(0.5 * library.radii[objects] / ranges, 1))
        same = unit(places) @ unit(places).T > np.minimum(reach, reach[:, None])
        anchors: list[int] = []
        for index in np.argsort(-chances, kind="stable")[: (chances > LEAST_CHANCE).sum()].tolist():
            if len(anchors) < MOST_ANCHORS and not same[index, anchors].any():
                anchors.append(index)

        self.ups = rests[anchors] if up is None else np.tile(up, (len(anchors), 1, 1))
        """(anchors, r, 3): the normal of each plane."""
        sources, ups = np.arange(len(anchors)).repeat(self.ups.shape[1]), self.ups.reshape(-1, 3)
        feet = places @ ups.T + (library.hulls[objects, :64] @ (turns @ ups.T)).min(1)
        owners, errors = np.array(anchors, int)[sources], np.ones(len(poses)) / np.clip(views, 1, 4)
        self.drops, errors = -feet[owners, np.arange(len(ups))], np.hypot(errors[:, None], errors[owners]) / np.sqrt(2)
        levels = LEVELS / errors * _bell((feet + self.drops) / (LEVEL_SPREAD * errors * ranges[:, None]))
        by_chance = _resting(library.rests, sphere_points(300)).mean(1)[objects, None]
        # The last column is for no known plane.
        unplaced = np.ones_like(by_chance) if up is None else _resting(rests, up[None]) / by_chance
        self.ratios = ELSEWHERE + (1 - ELSEWHERE) * np.c_[levels * _resting(rests, ups) / by_chance, unplaced]
        """(n, planes + 1): how much likelier each pose is given each plane than given nothing."""

        chance, own = chances[anchors, None], np.arange(len(anchors))[:, None] == np.r_[sources, -1]
        votes = np.log(1 - chance + chance * self.ratios[anchors] / self.ratios[anchors, -1:])
        self.votes = np.where(own, np.log(chance / self.ups.shape[1]), votes)
        """(anchors, planes + 1): each anchor's log likelihood ratio, or for its own planes their log prior."""
        self.prior = np.r_[np.where(self.drops > 0, 0, -np.inf), np.log(0.1)]
        self.own, self.same, self.any_right = own, same[:, anchors], 1 - np.prod(1 - chance)

    def log_ratios(self) -> Array:
        """(n,): what the other things say for each pose. An anchor at its own place has no say."""
        odds = np.where(self.same @ self.own, -np.inf, self.prior + ~self.same @ self.votes)
        return np.log((softmax(odds, 1) * self.ratios).sum(1))

    def likeliest(self, otherwise: Support) -> Support:
        """The mean of the planes that are near the likeliest, if those are more likely than not."""
        shares, ups = softmax(self.prior + self.votes.sum(0))[:-1], self.ups.reshape(-1, 3)
        near = shares * (ups @ ups.T > np.cos(2 * TILT_SPREAD))
        if self.any_right < 0.5 or near.sum(1).max() < 0.5:
            return otherwise
        shares = near[near.sum(1).argmax()]
        return Support(unit(shares @ ups), float(np.average(self.drops, weights=shares)))


def _bell(deviations: Array) -> Array:
    return np.exp(-(deviations**2) / 2)


def _resting(rests: Array, ups: Array) -> Array:
    """(n, u), from 1 to 0: whether any of each pose's resting directions (n, r, 3) is along each of ups (u, 3)."""
    return _bell(np.arccos((rests @ ups.T).max(1).clip(-1, 1)) / TILT_SPREAD)
