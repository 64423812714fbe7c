"""A model: the taught views, and what is derived from them."""

import hashlib
import logging
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

import numpy as np

from nextview.choices import DEFAULT_FEATURES, feature_names
from nextview.errors import InputError
from nextview.features.base import Arrays
from nextview.features.matching import Observation, describe, joined, likeliest, under
from nextview.files import revisions
from nextview.files.atomic import drafting
from nextview.framing import CROP_SIZE, Crop
from nextview.geometry import Array
from nextview.knowledge import storage
from nextview.knowledge.derived import Knowledge
from nextview.knowledge.gallery import Gallery
from nextview.memory import reuse_pages
from nextview.model.collection import Objects
from nextview.threads import one_thread
from nextview.views import Source

if TYPE_CHECKING:
    from nextview.model.library import Library


class Model:
    """Made by `teach` or `load`. Teaching's modules are imported on demand, since recognising needs none of them."""

    def __init__(self, gallery: Gallery, features: str, knowledge: Knowledge, objects: Objects) -> None:
        reuse_pages()
        self.features = features
        self._versions: dict[Path, revisions.Version] = {}
        """Each file that this model came from or went to, as it was then."""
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

    @classmethod
    def from_gallery(
        cls,
        gallery: Gallery,
        features: str = DEFAULT_FEATURES,
        progress: bool = False,
        check: Callable[[], object] = lambda: None,
        objects: Objects | None = None,
    ) -> Self:
        from nextview.teaching.lessons import derive

        knowledge, objects = derive(gallery, features, progress, check), (objects or Objects()).derived(progress, check)
        return cls(gallery, "+".join(feature_names(features)), knowledge, objects)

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

    def add(self, views: Source, background: Array | None = None, progress: bool = False) -> None:
        """Teach more objects, or more views of taught ones, then refit and recalibrate."""
        from nextview.teaching.intake import take_views
        from nextview.teaching.meshes import take_keyframes

        kept = self.gallery.views
        gallery = Gallery(dict.fromkeys(kept + take_views(views, kept, background, progress)))
        self._refit(gallery, self.objects.changed(take_keyframes(views, progress)), progress)

    def remove(self, name: str, progress: bool = False) -> None:
        """Forget an object, then refit and recalibrate."""
        self.index(name)
        if len(self.names) == 1:
            raise InputError(f"{name!r} is the model's only object, and a model cannot be empty")
        self._refit(
            Gallery(view for view in self.gallery.views if view.name != name),
            self.objects.changed({}, [name]),
            progress,
        )

    def _refit(self, gallery: Gallery, objects: Objects, progress: bool) -> None:
        fitted = self.from_gallery(gallery, self.features, progress, objects=objects)
        self._become(gallery, fitted.knowledge, fitted.objects)

    def save(self, path: str | os.PathLike[str]) -> Path | None:
        """Write one file, wholly or not at all. Returns where the earlier one is kept, if this model lacks some of it.

        It is refused if the file is no model, or has changed since this model was loaded from it or saved to it.
        """
        return self._save(Path(path), self._versions.get(Path(path).resolve()))

    def _save(
        self, path: Path, based_on: revisions.Version | None, check: Callable[[], object] = lambda: None
    ) -> Path | None:
        contents = storage.Contents(self.gallery, self.features, self.knowledge, self.policies, self.objects)

        def loses() -> bool:
            lost = storage.would_lose(path, contents)
            check()
            return lost

        with drafting(path) as draft:
            storage.write(draft, contents)
            self._versions[path.resolve()], backup = revisions.commit(draft, path, based_on, loses)
        if backup:
            logging.getLogger("nextview").warning("%s held what the new model lacks, so it is kept as %s", path, backup)
        return backup


def update(
    path: Path, changed: Callable[[], Model], check: Callable[[], object] = lambda: None
) -> tuple[Model, Path | None]:
    """Save the model that `changed` makes of the file, and return it with what `Model.save` returns.

    If another writer gets in first, `changed` is called again, so both changes are kept. `check` is called just before
    the file is replaced, and may raise to leave it as it is.
    """
    while True:
        based_on = revisions.version(path)
        model = changed()
        with suppress(revisions.ConflictError):
            return model, model._save(path, based_on, check)


def teach(
    views: Source, features: str = DEFAULT_FEATURES, background: Array | None = None, progress: bool = False
) -> Model:
    """Make a model from a views.csv, meshes, a bag, or `View`s.

    `background` is a picture of the empty scene, which helps to find the object in views that have no mask.
    """
    from nextview.teaching.intake import take_views
    from nextview.teaching.meshes import take_keyframes

    feature_names(features)
    gallery = Gallery(dict.fromkeys(take_views(views, [], background, progress)))
    return Model.from_gallery(gallery, features, progress, objects=Objects().changed(take_keyframes(views, progress)))


def load(path: str | os.PathLike[str]) -> Model:
    """Read a model file. One from another release is derived again from its views, which takes as long as teaching."""
    version, contents = revisions.version(Path(path)), storage.read(path)
    if contents.knowledge is None:
        model = Model.from_gallery(contents.gallery, contents.features, objects=contents.objects)
    else:
        model = Model(contents.gallery, contents.features, contents.knowledge, contents.objects.derived())
    model.policies, model._versions = contents.policies, {Path(path).resolve(): version}
    return model
