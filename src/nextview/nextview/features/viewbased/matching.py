"""Comparing one picture with taught views, through any mix of features."""

import itertools
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, cast

import numpy as np

from nextview.errors import InputError
from nextview.features.base import Arrays, Feature
from nextview.features.subspace import spread_sample
from nextview.features.viewbased.conditions import CONDITIONS, overview
from nextview.features.viewbased.dense import Dense
from nextview.features.viewbased.framing import Crop
from nextview.geometry import Array

MOST_GLANCED = 2000

Observation = Arrays
"""A picture's descriptors, under the keys "<feature>/<name>". Those of further panes start "pane<number>/"."""


def prefixed(groups: Mapping[str, Arrays]) -> Arrays:
    return {f"{group}/{name}": array for group, arrays in groups.items() for name, array in arrays.items()}


def under(arrays: Arrays, group: str) -> Arrays:
    """The arrays of one group of `prefixed`."""
    return {key.removeprefix(f"{group}/"): array for key, array in arrays.items() if key.startswith(f"{group}/")}


def describe(extractors: Mapping[str, Feature], crop: Crop, views: Array | None = None) -> Observation:
    """A silhouette, if any feature needs one, is taken from the best of these taught `views`: by default, of all."""
    groups: dict[str, Arrays] = {}
    for name, feature in extractors.items():
        if feature.needs_silhouette and crop.silhouette is None:
            crop = replace(crop, silhouette=cast(Dense, extractors["dense"]).silhouette(groups["dense"], views))
        groups[name] = feature.describe(crop)
    return prefixed(groups) | overview(crop)


def likeliest(feature: Feature, crops: Sequence[Crop], views: Array) -> Crop:
    """The crop that is most like any of these taught views, by a rough look at a bounded number of them."""
    views = views[spread_sample(len(views), MOST_GLANCED)]

    def likeness(crop: Crop) -> float:
        picture = feature.prepare(feature.describe(crop))
        rough = feature.screen(picture, views)
        return float((feature.score(picture, views).sum(1) if rough is None else rough).max())

    return max(crops, key=likeness) if len(crops) > 1 else crops[0]


def joined(panes: Sequence[Observation]) -> Observation:
    return panes[0] | prefixed({f"pane{number}": pane for number, pane in enumerate(panes) if number})


def pane_observations(observation: Observation) -> list[Observation]:
    """What `joined` was given."""
    return [
        observation,
        *itertools.takewhile(bool, (under(observation, f"pane{number}") for number in itertools.count(1))),
    ]


class Comparison:
    """One picture, prepared by each feature."""

    def __init__(self, extractors: Mapping[str, Feature], observation: Observation) -> None:
        self.extractors, self.conditions = extractors, observation.get(CONDITIONS, np.zeros(2))
        self.pictures: dict[str, Any] = {}
        for name, feature in extractors.items():
            if not (descriptors := under(observation, name)):
                raise InputError(f"the observation has no {name} descriptors: it was made with another model")
            self.pictures[name] = feature.prepare(descriptors)

    def screen(self, views: Array) -> Array | None:
        """A rough likeness to each view, from the features that offer one."""
        screens = [feature.screen(self.pictures[name], views) for name, feature in self.extractors.items()]
        offered = [screen for screen in screens if screen is not None]
        return np.sum(offered, axis=0) if offered else None

    def cues(self, views: Array) -> Array:
        """(len(views), all the features' cues)."""
        return np.hstack([feature.score(self.pictures[name], views) for name, feature in self.extractors.items()])


def shortlist(priorities: Array, groups: Array, count: int, crowding: float) -> Array:
    """Indices of the `count` highest priorities, after each loses `crowding` for every higher one in its group.

    They are of two groups at least, if there are two: with no rival compared, a lead could not be measured.
    """
    pool = np.argpartition(-priorities, min(len(priorities) - 1, 40 * count))[: 40 * count]
    pool = pool[np.lexsort((-priorities[pool], groups[pool]))]
    rank = np.arange(len(pool)) - np.searchsorted(groups[pool], groups[pool])
    best = pool[np.argsort(crowding * rank - priorities[pool], kind="stable")[:count]]
    if not np.ptp(groups[best]) and len(rivals := np.flatnonzero(groups != groups[best[0]])):
        best[-1] = rivals[priorities[rivals].argmax()]
    return best
