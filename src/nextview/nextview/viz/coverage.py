"""The picture of a model: each object's outline and coverage, and where look-alikes differ."""

from collections.abc import Mapping, Sequence
from math import ceil, degrees
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from nextview.geometry import Array
from nextview.model.gallery import Gallery
from nextview.teaching.api import Model
from nextview.viz.canvas import ACCENT, INK, canvas, hemisphere, place, radius, shade, shorten, show
from nextview.viz.inspection import NEAR, Coverage, Pair, differing

MOST_OBJECTS, MOST_PAIRS, ACROSS = 24, 12, 3
CELL, TILE, ROW = 3.9, 1.7, 2.35
"""In inches: the width of an object or a pair, the side of each of its two tiles, and the height of a row."""


def save_overview(path: str | Path, model: Model, coverages: Mapping[int, Coverage], pairs: Sequence[Pair]) -> None:
    """Draw the objects, or the least covered of many, and the first of the pairs."""
    objects = sorted(sorted(coverages, key=lambda index: coverages[index].share)[:MOST_OBJECTS])
    shown = pairs[:MOST_PAIRS]
    split = 0.5 + ROW * ceil(len(objects) / ACROSS)
    with canvas(path, CELL * ACROSS + 0.2, split + (0.5 + ROW * ceil(len(shown) / ACROSS) if shown else 0)) as figure:

        def heading(top: float, text: str, count: int, total: int) -> None:
            part = f" ({count} of {total}, the worst)" if count < total else ""
            figure.text(0.2, figure.get_figheight() - top, text + part, fontsize=12, transform=figure.dpi_scale_trans)

        def tiles(top: float, number: int, title: str, **second: Any) -> tuple[Any, Any]:
            left, top = 0.2 + CELL * (number % ACROSS), top + ROW * (number // ACROSS)
            figure.text(left, figure.get_figheight() - top - 0.15, title, transform=figure.dpi_scale_trans)
            return place(figure, left, top + 0.5, TILE, TILE), place(
                figure, left + 1.8, top + 0.5, TILE, TILE, **second
            )

        heading(
            0.3,
            "Objects, and their views from above, with azimuth 0 at the bottom and gaps in orange",
            len(objects),
            len(coverages),
        )
        for number, index in enumerate(objects):
            title = f"{shorten(model.names[index], 26)}: {coverages[index].share:.0%} covered"
            _object(*tiles(0.5, number, title, projection="polar"), model.gallery, coverages[index])
        if shown:
            heading(split + 0.3, "The pairs most alike, and where they differ", len(shown), len(pairs))
        for number, pair in enumerate(shown):
            _pair(tiles(split + 0.5, number, _caption(model.gallery, pair)), model, pair)


def _object(picture: Any, chart: Any, gallery: Gallery, coverage: Coverage) -> None:
    """The view with the smallest mask is shown, since an outline that went wrong is most often that one."""
    view = min(coverage.views[:: ceil(len(coverage.views) / 200)], key=lambda view: gallery.mask(view).sum())
    show(picture, gallery.image(view), "its smallest outline")
    _outline(picture, gallery.mask(view) > 127, gallery.mask(view).shape, "#19d3c5")
    shade(chart, coverage.elevations, 1.0 * (coverage.gaps > NEAR + 1e-6), ["#dcebf7", "#f3a071"])
    chart.plot(gallery.azimuths[coverage.views], radius(gallery.elevations[coverage.views]), ".", color=INK, ms=3)
    hemisphere(chart, coverage.elevations.min(), labels=False)


def _caption(gallery: Gallery, pair: Pair) -> str:
    if not pair.telling:
        return "They cannot be told apart"
    azimuth, elevation = degrees(gallery.azimuths[pair.view]), degrees(gallery.elevations[pair.view])
    return f"From azimuth {azimuth:.0f}°, elevation {elevation:.0f}°"


def _pair(tiles: Sequence[Any], model: Model, pair: Pair) -> None:
    sides = (pair.index, pair.view, pair.counterpart), (pair.rival, pair.counterpart, pair.view)
    for axes, (index, view, other) in zip(tiles, sides, strict=True):
        image = model.gallery.image(view)
        show(axes, image, shorten(model.names[index]))
        if pair.telling:
            _outline(
                axes, cv2.blur(differing(model, view, other).astype(np.float32), (5, 5)) > 0.2, image.shape, ACCENT
            )


def _outline(axes: Any, region: Array, shape: tuple[int, ...], colour: str) -> None:
    """Draw round a region that spans the picture, at any resolution."""
    if region.any() and not region.all():
        smooth = cv2.resize(cv2.GaussianBlur(region.astype(np.float32), (3, 3), 0), shape[1::-1])
        for paint, width in (("white", 2.2), (colour, 1.2)):
            axes.contour(smooth, [smooth.max() / 2], colors=paint, linewidths=width)
