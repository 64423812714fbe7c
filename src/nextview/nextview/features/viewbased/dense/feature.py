"""The dense feature: a coarse search over all views, then a fine match of the few that are left."""

from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np

from nextview.features.base import Arrays, Feature, TaughtViews
from nextview.features.subspace import spread_sample
from nextview.features.viewbased.dense import coarse_search, cues, parts, silhouettes
from nextview.features.viewbased.dense.illumination import Light, Placement
from nextview.features.viewbased.dense.maps import make_maps, shrink, unpack
from nextview.features.viewbased.dense.points import choose_points
from nextview.features.viewbased.framing import Crop
from nextview.geometry import Array

MOST_BASIS_VIEWS, MOST_SILHOUETTES = 3000, 8000


@dataclass(frozen=True)
class Picture:
    """One picture, ready to be matched. `scored` remembers each batch of views, with its warps and light."""

    windows: coarse_search.Windows
    canvas: parts.Canvas
    scored: list[tuple[Array, Array, Light]] = field(default_factory=list)

    def placed(self, views: Array) -> Placement:
        """The warps and the light of views that were in the latest batch."""
        batch, warps, light = self.scored[-1]
        at = (views[:, None] == batch).argmax(1)
        return warps[at], light.of(at)


class Dense(Feature):
    @classmethod
    def fit(cls, gallery: TaughtViews) -> Self:
        sample = {view: _study(gallery, view) for view in spread_sample(len(gallery), MOST_BASIS_VIEWS).tolist()}
        bases = coarse_search.fit_bases(list(sample.values()))
        rows = [
            coarse_search.compress(sample.pop(view, {}) or _study(gallery, view), bases) for view in range(len(gallery))
        ]
        return cls(bases | {key: np.stack([row[key] for row in rows]) for key in rows[0]})

    def overlook(self, gallery: TaughtViews, view: int, region: Array) -> None:
        """Fit one view again without a region of its maps, where its twins differ from it."""
        blind, solid = (
            cv2.dilate(region.view(np.uint8), np.ones((5, 5), np.uint8)) > 0,
            shrink(gallery.mask(view)) > 127,
        )
        if (solid & ~blind).sum() > 0.4 * solid.sum():
            for key, row in coarse_search.compress(_study(gallery, view, blind), self.arrays).items():
                self.arrays[key][view] = row

    def describe(self, crop: Crop) -> Arrays:
        return {
            "maps": make_maps(crop.image),
            "search": np.array([coarse_search.WIDE if crop.located else coarse_search.USUAL]),
        }

    def recall(self, gallery: TaughtViews, view: int) -> Arrays:
        return {"maps": make_maps(gallery.image(view)), "search": np.array([coarse_search.NARROW])}

    def prepare(self, descriptors: Arrays) -> Picture:
        maps = unpack(descriptors["maps"])
        return Picture(self._windows(descriptors, maps), parts.Canvas.of(maps))

    def screen(self, picture: Picture, views: Array) -> Array:
        return picture.windows.match(self.arrays, views)[0]

    def score(self, picture: Picture, views: Array) -> Array:
        rough, placements = picture.windows.match(self.arrays, views)
        points, values, order = (self.arrays[key][views] for key in ("points", "values", "order"))
        values = unpack(np.ascontiguousarray(values.swapaxes(0, 1)))
        alignment = parts.align(picture.canvas, points, values, order, placements)
        measures, light = cues.measure(picture.canvas, values, alignment)
        picture.scored.append((views, alignment.warps, light))
        return np.array([rough, *measures]).T

    def silhouette(self, descriptors: Arrays, views: Array | None = None) -> Array:
        """Where the object probably is, whichever it is: by the coarse search of a bounded number of views."""
        views = np.arange(len(self.arrays["silhouette"])) if views is None else views
        views = views[spread_sample(len(views), MOST_SILHOUETTES)]
        scores, placements = self._windows(descriptors, unpack(descriptors["maps"])).match(self.arrays, views)
        best = np.argsort(-scores)[: silhouettes.BLENDED]
        return silhouettes.blend(self.arrays["silhouette"][views[best]], placements[best])

    def _windows(self, descriptors: Arrays, maps: Array) -> coarse_search.Windows:
        return coarse_search.Windows.of(maps, self.arrays, coarse_search.SEARCHES[int(descriptors["search"][0])])

    def overlay(self, gallery: TaughtViews, view: int, other: int) -> Placement:
        """The warp and light that lay the `other` taught view on this one."""
        picture = self.prepare(self.recall(gallery, view))
        self.score(picture, np.array([other]))
        return picture.placed(np.array([other]))


def _study(gallery: TaughtViews, view: int, blind: Array | None = None) -> Arrays:
    maps, mask = make_maps(gallery.image(view)), gallery.mask(view)
    weights = coarse_search.view_weights(unpack(maps), mask, False if blind is None else blind)
    return weights | choose_points(maps, mask, blind) | {"silhouette": silhouettes.of(mask)}
