"""What a model has seen of each object, and which objects it may confuse. Angles are in radians."""

from dataclasses import dataclass

import numpy as np
from scipy.spatial import KDTree

from nextview.features.viewbased.dense import Dense
from nextview.features.viewbased.dense.marks import Sheet
from nextview.geometry import Array, direction, separation
from nextview.geometry.sphere import GRID_AZIMUTHS
from nextview.model.gallery import Gallery
from nextview.model.viewbased.confusions import INSEPARABLE
from nextview.model.viewbased.pose_grid import STEP, rows_of
from nextview.teaching.api import Model

NEAR = np.radians(15)
"""A viewpoint is covered if a taught view lies within this angle of it."""
ALIKE = 0.9
"""Two objects are look-alikes if less than this share of the views tells them apart."""


@dataclass(frozen=True, eq=False)
class Coverage:
    """How far each viewpoint in the model's band lies from the nearest taught view of one object."""

    views: Array
    elevations: Array
    gaps: Array
    """(elevations, GRID_AZIMUTHS)."""

    @property
    def share(self) -> float:
        """The covered share of the band's area."""
        return float(np.average((self.gaps <= NEAR + 1e-6).mean(axis=1), weights=np.cos(self.elevations) + 1e-9))

    @property
    def widest(self) -> tuple[float, float, float]:
        """The largest gap, and its azimuth and elevation: the view most worth adding."""
        row, column = np.unravel_index(self.gaps.round(6).argmax(), self.gaps.shape)
        return float(self.gaps[row, column]), float(GRID_AZIMUTHS[column]), float(self.elevations[row])


@dataclass(frozen=True)
class Pair:
    """An object against a rival, by index. `view` tells them apart best, and `counterpart` is the rival's like view."""

    index: int
    rival: int
    telling: float
    """The share of the object's views that tell it from the rival."""
    contrast: float
    """The mean evidence against the rival, in nats a view."""
    view: int
    counterpart: int


def coverage(gallery: Gallery, index: int) -> Coverage:
    views, elevations = gallery.views_of(index), np.clip(rows_of(gallery.band) * STEP, *gallery.band)
    taught = KDTree(direction(gallery.azimuths[views], gallery.elevations[views]))
    chords = taught.query(direction(GRID_AZIMUTHS, elevations[:, None]))[0]
    return Coverage(views, elevations, 2 * np.arcsin(np.minimum(chords / 2, 1)))


def pairs_of(model: Model, index: int) -> list[Pair]:
    """An object against each of its rivals, the most alike first."""
    gallery, table = model.gallery, model.lookalikes
    views = gallery.views_of(index)
    azimuths, elevations = gallery.azimuths[views], gallery.elevations[views]
    pairs = []
    for column, rival in enumerate(table.rivals[index].tolist()):
        contrast = table.contrast[views, column]
        # Many views may show a mark in full. The one in the middle of them allows for the largest error of aim.
        best = np.flatnonzero(contrast >= 0.95 * contrast.max())
        apart = separation(azimuths[best, None], elevations[best, None], azimuths, elevations)
        nearby = np.exp(-((apart / (2 * NEAR)) ** 2))
        view = int(views[best[(nearby @ contrast / np.sqrt(nearby.sum(axis=1))).argmax()]])
        telling = float((contrast >= INSEPARABLE).mean())
        pairs.append(Pair(index, rival, telling, float(contrast.mean()), view, int(table.counterparts[view, column])))
    return sorted(pairs, key=lambda pair: (pair.telling, pair.contrast))


def distinct(pairs: list[Pair]) -> list[Pair]:
    """Each two objects once, from the side whose views tell more; the most alike first."""
    ranked = sorted(pairs, key=lambda pair: (pair.telling, -pair.index))
    kept = {frozenset((pair.index, pair.rival)): pair for pair in ranked}
    return sorted(kept.values(), key=lambda pair: (pair.telling, pair.contrast))


def differing(model: Model, view: int, other: int) -> Array:
    """The places in a taught view where another differs from it, as a coarse boolean map of the whole crop."""
    gallery, dense = model.gallery, model.extractors.get("dense")
    placement = dense.overlay(gallery, other, view) if isinstance(dense, Dense) else None
    own = Sheet.of(gallery.image(view), gallery.mask(view))
    theirs = Sheet.of(gallery.image(other), gallery.mask(other), placement)
    return own.unlike(theirs) | theirs.unlike(own)
