"""Comparing each taught view with its neighbours and with its rivals' views, once, at teaching."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from nextview.features.base import Feature
from nextview.features.viewbased.matching import Comparison, prefixed
from nextview.geometry import Array, view_gap
from nextview.model.gallery import Gallery
from nextview.model.viewbased.confusions import Lookalikes, resolved
from nextview.model.viewbased.lookalike_pairs import Twins
from nextview.model.viewbased.pose_grid import NEIGHBOURS, Poses, neighbours
from nextview.teaching.viewbased.rivals import MOST_RIVALS, Rivals

NOISY_DROP = 0.6
"""The share of the drop in likeness between two clean views that is left in a live picture."""


@dataclass(frozen=True)
class Survey:
    """The cues of each view's own picture against itself, against its neighbours, and against its counterparts."""

    gallery: Gallery
    twins: Twins
    rivals: Array
    counterparts: Array
    neighbours: Array
    cues: Array

    def likeness(self, weights: Array) -> tuple[Array, Array, Array]:
        own, near, theirs = np.split(self.cues @ weights, [1, 1 + NEIGHBOURS], axis=1)
        return own, near, theirs

    def typical(self, weights: Array) -> Array:
        """How like each view its nearest neighbours are: high on a plain, round object, and low on an intricate one."""
        return np.sort(self.likeness(weights)[1], axis=1)[:, -2:].mean(1).astype(np.float32)

    def spacing(self) -> float:
        """The median angle from a view to its nearest neighbour."""
        azimuths, elevations = self.gallery.azimuths, self.gallery.elevations
        gaps = view_gap(azimuths[:, None], elevations[:, None], azimuths[self.neighbours], elevations[self.neighbours])
        return float(np.median(np.where(gaps > 1e-3, gaps, np.pi).min(1)))

    def bulges(self, weights: Array, poses: Poses) -> Array:
        """`Poses.bulge` of every object. The drop between two views that were not compared follows from their angle."""
        own, near, _ = self.likeness(weights)
        gallery, grids = self.gallery, []
        for index, start in enumerate(gallery.starts[:-1]):
            views = gallery.views_of(index)
            azimuths, elevations = gallery.azimuths[views], gallery.elevations[views]
            roots = np.sqrt(view_gap(azimuths[:, None], elevations[:, None], azimuths, elevations))
            pairs, measured = (views[:, None] - start, self.neighbours[views] - start), (own - near)[views].clip(0)
            drops = roots * (measured.sum(1) / (roots[pairs].sum(1) + 1e-9))[:, None]
            drops[pairs] = measured
            grids.append(poses.bulge(index, NOISY_DROP * drops))
        return np.stack(grids).astype(np.float32)

    def lookalikes(self, weights: Array, poses: Poses) -> Lookalikes:
        own, _, theirs = self.likeness(weights)
        contrast = (own - theirs).clip(0)
        families = self.twins.families[self.gallery.objects]
        contrast[families[self.counterparts] == families[:, None]] = 0
        for view, column in np.argwhere(self.twins.proxies[self.counterparts] == self.twins.proxies[:, None]):
            contrast[view, column] = self.twins.contrast(view, self.counterparts[view, column])
        resolving = np.empty((*self.rivals.shape, *poses.gaps.shape[1:]), np.float32)
        for index, column in np.ndindex(self.rivals.shape):
            resolving[index, column] = poses.interpolate(
                index, resolved(contrast[self.gallery.views_of(index), column])
            )
        return Lookalikes(self.rivals, self.counterparts, contrast.astype(np.float32), resolving)


def survey(
    gallery: Gallery, extractors: Mapping[str, Feature], rivals: Rivals, twins: Twins, views: Iterable[int]
) -> Survey:
    """`views` runs over the whole gallery, perhaps showing progress."""
    closest = rivals.near[:, :MOST_RIVALS]
    counterparts = np.concatenate([_counterparts(gallery, rivals, twins, *pair) for pair in enumerate(closest)])
    near, cues, mistaken = np.empty((len(gallery), NEIGHBOURS), int), [], twins.mistaken.copy()
    for view in views:
        others = neighbours(gallery, view)[0]
        near[view] = np.resize(others if len(others) else view, NEIGHBOURS)
        recalled = prefixed({name: feature.recall(gallery, view) for name, feature in extractors.items()})
        comparison = Comparison(extractors, recalled)
        compared, inverse = np.unique(twins.proxies[[view, *near[view], *counterparts[view]]], return_inverse=True)
        cues.append(comparison.cues(compared)[inverse].astype(np.float32))
        if len(mistaken):
            marks, fits, _ = twins.look(comparison.pictures["dense"], compared)
            for mark, fit in zip(marks, fits, strict=True):
                if gallery.objects[view] not in gallery.objects[twins.holders_of(mark)]:
                    mistaken[mark] = max(mistaken[mark], fit)
    return Survey(gallery, twins.tested(mistaken), closest, counterparts, near, np.stack(cues))


def _counterparts(gallery: Gallery, rivals: Rivals, twins: Twins, index: int, others: Array) -> Array:
    """(views of the object, others): the twin view where there is one, and otherwise the most alike."""
    views = gallery.views_of(index)
    table = np.empty((len(views), len(others)), int)
    for column, other in enumerate(others):
        by_proxy = dict(zip(twins.proxies[gallery.views_of(other)], gallery.views_of(other), strict=True))
        matches = zip(twins.proxies[views], rivals.counterparts(index, other), strict=True)
        table[:, column] = [by_proxy.get(proxy, match) for proxy, match in matches]
    return table
