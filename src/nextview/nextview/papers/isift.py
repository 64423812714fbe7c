"""i-SIFT: each taught view keeps the third of its SIFT descriptors that say most about which object it shows."""

from functools import cached_property
from typing import Self

import cv2
import numpy as np

from nextview.features.base import Arrays, Feature, TaughtViews
from nextview.features.subspace import spread_sample
from nextview.features.viewbased.framing import Crop
from nextview.geometry import Array
from nextview.papers.attention import parzen, saccades
from nextview.papers.attention.descriptors import Descriptors, Projection, colours, grid_sift, places
from nextview.papers.attention.drawing import draw_attention
from nextview.papers.attention.foci import Scene, fit_codebook
from nextview.papers.attention.posteriors import fixated_product
from nextview.papers.attention.saliency import saliency_map

SIDE, DIMENSIONS = 128, 32
WIDTHS = np.array([0.25, 0.45], np.float32)
"""The standard deviations of the kernels, one for each cue, in the space where a SIFT descriptor has length 1."""
SCREENED = 12
"""How many of a view's descriptors the screen compares."""
MOST_REMEMBERED, MOST_REHEARSED, EPISODES_A_VIEW = 2000, 200, 8
"""The views in a k-d tree, and those that saccades are learned on. They keep teaching linear in the number of views."""


class InformativeSift(Feature):
    """A view's cue is the mean, over its descriptors, of a Parzen kernel at the nearest descriptor of the picture.

    So clutter, which no taught descriptor asks for, costs nothing. Colour and place are part of each descriptor.
    View v owns `vectors[starts[v] : starts[v + 1]]`, most informative first.
    """

    @classmethod
    def fit(cls, gallery: TaughtViews) -> Self:
        sample = spread_sample(len(gallery), MOST_REMEMBERED).tolist()
        found = {view: _sift(gallery.image(view), gallery.mask(view)) for view in sample}
        projection = Projection.fit([sift for sift, *_ in found.values()], DIMENSIONS)
        images = [projection.apply(*found.pop(view)) for view in sample]
        memory = parzen.Memory([image.vectors for image in images], gallery.objects[sample], len(gallery.names))
        codebook, numbers = fit_codebook(memory.tree.data), {view: number for number, view in enumerate(sample)}
        rehearsed, kept, scenes = set(spread_sample(len(gallery), MOST_REHEARSED).tolist()), [], []
        for view, label in enumerate(gallery.objects):
            number = numbers.get(view)
            taught = None if number is None else images[number]
            image = taught or projection.apply(*_sift(gallery.image(view), gallery.mask(view)))
            posteriors = memory.posteriors(image.vectors, leave_out=number)
            kept.append(image.vectors[parzen.informative(image.points, posteriors, label)].astype(np.float16))
            if view in rehearsed:
                scenes.append(Scene.of(image, posteriors, codebook))
        q = saccades.QFunction(ranked=True)
        saccades.learn(q, scenes, fixated_product, EPISODES_A_VIEW * len(scenes), np.random.default_rng(0))
        views = {"vectors": np.concatenate(kept), "starts": np.cumsum([0, *map(len, kept)]), "objects": gallery.objects}
        return cls(views | projection._asdict() | {"codebook": codebook, "q": q.table()})

    def describe(self, crop: Crop) -> Arrays:
        image = Projection(self.arrays["mean"], self.arrays["basis"]).apply(*_sift(crop.image))
        return {"points": image.points.astype(np.uint8), "vectors": image.vectors.astype(np.float16)}

    def prepare(self, descriptors: Arrays) -> Array:
        """Rows (-2 g, |g|^2, 1), whose product with `_columns` (f, 1, |f|^2) is |f - g|^2."""
        vectors = descriptors["vectors"].astype(np.float32)
        return np.column_stack([-2 * vectors, np.square(vectors).sum(1), np.ones_like(vectors[:, 0])])

    def score(self, picture: Array, views: Array) -> Array:
        return self._kernel_means(picture, views, np.diff(self.arrays["starts"])[views])

    def screen(self, picture: Array, views: Array) -> Array:
        return self._kernel_means(picture, views, np.diff(self.arrays["starts"])[views].clip(max=SCREENED))[:, 0]

    def _kernel_means(self, picture: Array, views: Array, counts: Array) -> Array:
        """The cues (views, WIDTHS) from the first `counts` descriptors of each view."""
        firsts = np.cumsum(counts) - counts
        rows = np.repeat(self.arrays["starts"][views] - firsts, counts) + np.arange(counts.sum())
        blocks = np.array_split(rows, 1 + len(rows) // 512)  # Each product then stays in the processor's cache.
        squares = np.concatenate([(picture @ self._columns[block].T).min(0) for block in blocks])
        kernels = np.exp(squares[:, None] / (-2 * WIDTHS**2))
        return np.add.reduceat(kernels, firsts) / counts[:, None].astype(np.float32)

    def illustrate(self, crop: Crop, descriptors: Arrays) -> Array:
        """The saliency map, and the learned scan path from the winning focus until the goal entropy is reached."""
        image = Descriptors(descriptors["points"].astype(int), descriptors["vectors"].astype(float), (SIDE, SIDE))
        posteriors = self._memory.posteriors(image.vectors)
        scene = Scene.of(image, posteriors, self.arrays["codebook"])
        *_, (path, _) = saccades.scan(scene, 0, self._q.choose, fixated_product, saccades.GOAL)
        saliency = saliency_map(image, parzen.entropy(posteriors))
        return draw_attention(crop.image, saliency, self._memory.objects, scene.points[list(path)])

    @cached_property
    def _columns(self) -> Array:
        vectors = self.arrays["vectors"].astype(np.float32)
        return np.column_stack([vectors, np.ones_like(vectors[:, 0]), np.square(vectors).sum(1)])

    @cached_property
    def _memory(self) -> parzen.Memory:
        objects, by_view = self.arrays["objects"], np.split(self.arrays["vectors"], self.arrays["starts"][1:-1])
        sample = spread_sample(len(objects), 3 * MOST_REMEMBERED)
        return parzen.Memory([by_view[view] for view in sample], objects[sample], int(objects.max()) + 1)

    @cached_property
    def _q(self) -> saccades.QFunction:
        return saccades.QFunction.from_table(self.arrays["q"])


def _sift(image: Array, mask: Array | None = None) -> tuple[Descriptors, Array, Array]:
    """SIFT on a grid, with the colour and the place of each point."""
    small = cv2.resize(image, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    sift = grid_sift(small, None if mask is None else cv2.resize(mask, (SIDE, SIDE), interpolation=cv2.INTER_AREA))
    return sift, colours(small, sift.points), places(sift)
