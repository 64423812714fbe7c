"""A model: the taught views, and what is derived from them."""

import hashlib
import logging
from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from nextview.errors import InputError
from nextview.features.base import Arrays
from nextview.features.viewbased.framing import CROP_SIZE, Crop
from nextview.features.viewbased.matching import Observation, describe, joined, likeliest, under
from nextview.geometry import Array
from nextview.memory import reuse_pages
from nextview.model.collection import Objects
from nextview.model.gallery import Gallery
from nextview.model.viewbased.derived import Knowledge
from nextview.threads import one_thread

if TYPE_CHECKING:
    from nextview.model.library import Library


class ModelData:
    """All that recognition reads. `nextview.Model` adds teaching and saving to it."""

    def __init__(self, gallery: Gallery, features: str, knowledge: Knowledge, objects: Objects) -> None:
        reuse_pages()
        self.features = features
        self._become(gallery, knowledge, objects)

    def _become(self, gallery: Gallery, knowledge: Knowledge, objects: Objects) -> None:
        self.gallery, self.knowledge, self.objects = gallery, knowledge, objects
        self._library: Library | None = None
        self.names, self.framing = gallery.names, gallery.panes.whole
        self.extractors, self.lookalikes = knowledge.extractors, knowledge.lookalikes
        self.digest = hashlib.sha256(f"{self.features} {gallery.digest()}".encode()).hexdigest()[:16]
        self.policies: dict[str, Arrays] = {}

    def __getstate__(self) -> dict[str, object]:
        """Without the library, whose search index cannot be copied or pickled. It is built again on demand."""
        return vars(self) | {"_library": None}

    @property
    def library(self) -> "Library":
        """The 3-D objects, ready to be found in scenes."""
        from nextview.model.library import Library

        if self.objects.geometry is None:
            raise InputError("the model has no 3-D objects to find: teach it from meshes in metres")
        if self._library is None:
            self._library = Library(*self.objects.geometry)
            if flat := [name for name in self.names if name not in self._library.names]:
                logging.getLogger("nextview").warning("not looked for, having no mesh in metres: %s", ", ".join(flat))
        return self._library

    @one_thread
    def describe(self, crop: Crop) -> Observation:
        return joined([describe(self.extractors, *pane) for pane in self._panes(crop)])

    def _panes(self, crop: Crop) -> Iterator[tuple[Crop, Array | None]]:
        """Each pane's picture at its likeliest spot, and its taught views. One of CROP_SIZE is ready for them all."""
        panes, quickest = self.gallery.panes, next(iter(self.extractors.values()))
        if len(crop.image) == CROP_SIZE:
            yield crop, None
            return
        for number, crops in enumerate(panes.split(crop)):
            views = np.flatnonzero(panes.of_views == number)
            yield likeliest(quickest, crops, views), views

    def illustrate(self, crop: Crop, observation: Observation) -> Array | None:
        """A BGR picture of what the features attended to in the widest pane, if any of them has one."""
        crop = next(self._panes(crop))[0]
        pictures = (feature.illustrate(crop, under(observation, name)) for name, feature in self.extractors.items())
        return next((picture for picture in pictures if picture is not None), None)

    def index(self, name: str) -> int:
        """An object's place in `names`."""
        if name not in self.names:
            shown = ", ".join(map(repr, self.names[:20])) + (", ..." if len(self.names) > 20 else "")
            raise InputError(f"the model has no object {name!r}: it has {shown}")
        return self.names.index(name)
