"""The dense feature: a coarse search over all views, then a fine match of the few that are left."""

from dataclasses import dataclass, field
from typing import Self

import cv2
import numpy as np

from nextview.features.base import Arrays, Feature
from nextview.features.dense import cues, parts, windows
from nextview.features.dense.maps import make_maps, shrink, unpack
from nextview.framing import Crop
from nextview.gallery import Gallery
from nextview.geometry import Array
from nextview.subspace import spread_sample

MOST_BASIS_VIEWS = 3000


@dataclass(frozen=True)
class Picture:
    """One picture, ready to be matched. `placed` remembers the warp and light of each view that has been scored."""

    windows: windows.Windows
    canvas: parts.Canvas
    placed: dict[int, tuple[Array, Array]] = field(default_factory=dict)


class Dense(Feature):
    @classmethod
    def fit(cls, gallery: Gallery) -> Self:
        points: dict[int, Arrays] = {}

        def study(view: int) -> Arrays:
            maps, mask = make_maps(gallery.image(view)), gallery.mask(view)
            points[view] = parts.choose_points(maps, mask)
            return windows.view_weights(unpack(maps), mask)

        sample = {view: study(view) for view in spread_sample(len(gallery), MOST_BASIS_VIEWS).tolist()}
        bases = windows.fit_bases(list(sample.values()))
        templates = windows.compress((sample.get(view) or study(view) for view in range(len(gallery))), bases)
        return cls(bases | templates | {key: np.stack([points[v][key] for v in sorted(points)]) for key in points[0]})

    def overlook(self, gallery: Gallery, view: int, region: Array) -> None:
        """Fit one view again without a region of its maps, where its twins differ from it."""
        blind = cv2.dilate(region.view(np.uint8), np.ones((5, 5), np.uint8)) > 0
        maps, mask = make_maps(gallery.image(view)), gallery.mask(view)
        if (shrink(mask)[~blind] > 127).sum() > 0.4 * (shrink(mask) > 127).sum():
            template = windows.compress([windows.view_weights(unpack(maps), mask, blind)], self.arrays)
            for key, row in (template | parts.choose_points(maps, mask, blind)).items():
                self.arrays[key][view] = row.reshape(self.arrays[key].shape[1:])

    def describe(self, crop: Crop) -> Arrays:
        return {"maps": make_maps(crop.image), "search": np.array([windows.WIDE if crop.located else windows.USUAL])}

    def recall(self, gallery: Gallery, view: int) -> Arrays:
        return {"maps": make_maps(gallery.image(view)), "search": np.array([windows.NARROW])}

    def prepare(self, descriptors: Arrays) -> Picture:
        maps = unpack(descriptors["maps"])
        return Picture(windows.Windows.of(maps, self.arrays, int(descriptors["search"][0])), parts.Canvas.of(maps))

    def screen(self, picture: Picture, views: Array) -> Array:
        return picture.windows.search(self.arrays, views)[0]

    def score(self, picture: Picture, views: Array) -> Array:
        rough, placements = picture.windows.search(self.arrays, views)
        values, inner = unpack(self.arrays["values"][views]), self.arrays["inner"][views]
        alignment = parts.align(picture.canvas, self.arrays["points"][views], values, inner, placements)
        picture.placed.update(zip(views.tolist(), zip(alignment.warps, alignment.light, strict=True), strict=True))
        return np.stack([rough, *cues.measure(picture.canvas, values, inner, alignment)], 1)

    def placed(self, picture: Picture, views: Array) -> tuple[Array, Array]:
        """The warps and the light of views that have been scored on this picture."""
        warps, light = zip(*(picture.placed[view] for view in views.tolist()), strict=True)
        return np.stack(warps), np.stack(light)

    def overlay(self, gallery: Gallery, view: int, other: int) -> tuple[Array, Array]:
        """The warp and light that lay the `other` taught view on this one."""
        picture = self.prepare(self.recall(gallery, view))
        self.score(picture, np.array([other]))
        return picture.placed[other]
