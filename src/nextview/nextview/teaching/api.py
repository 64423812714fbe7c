"""Teaching, changing, saving and loading a model.

The rest of teaching is imported on demand, since loading a model and recognising need none of it.
"""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Self

from nextview.choices import DEFAULT_FEATURES, feature_names
from nextview.errors import InputError
from nextview.geometry import Array
from nextview.io import revisions
from nextview.io.atomic import drafting
from nextview.model import storage
from nextview.model.collection import Objects
from nextview.model.gallery import Gallery
from nextview.model.model import ModelData
from nextview.model.viewbased.derived import Knowledge
from nextview.model.views import Source


class Model(ModelData):
    """Made by `teach` or `load`."""

    def __init__(self, gallery: Gallery, features: str, knowledge: Knowledge, objects: Objects) -> None:
        super().__init__(gallery, features, knowledge, objects)
        self._versions: dict[Path, revisions.Version] = {}
        """Each file that this model came from or went to, as it was then."""

    @classmethod
    def from_gallery(
        cls,
        gallery: Gallery,
        features: str = DEFAULT_FEATURES,
        progress: bool = False,
        check: Callable[[], object] = lambda: None,
        objects: Objects | None = None,
    ) -> Self:
        from nextview.teaching.viewbased.lessons import derive

        knowledge = derive(gallery, features, progress, check)
        objects = with_geometry(objects or Objects(), features, progress, check)
        return cls(gallery, "+".join(feature_names(features)), knowledge, objects)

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
        objects = with_geometry(contents.objects, contents.features)
        model = Model(contents.gallery, contents.features, contents.knowledge, objects)
    model.policies, model._versions = contents.policies, {Path(path).resolve(): version}
    return model


def with_geometry(
    objects: Objects,
    features: str = DEFAULT_FEATURES,
    progress: bool = False,
    check: Callable[[], object] = lambda: None,
) -> Objects:
    """The same objects, with their geometry derived from their keyframes if they lack it for these features."""
    tokens, known = (
        "dinov2" in feature_names(features),
        objects.geometry.appearances if objects.geometry else objects.known,
    )
    known = {name: each for name, each in known.items() if bool(len(each.words)) == tokens}
    if not objects.keyframes or (objects.geometry and len(known) == len(objects.keyframes)):
        return objects
    from nextview.teaching.meshes import derive_geometry

    return Objects(objects.keyframes, derive_geometry(objects.keyframes, known, tokens, progress, check))
