"""A teaching, as a change to a model's file."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from nextview.choices import DEFAULT_FEATURES
from nextview.model import storage
from nextview.model.collection import Objects
from nextview.model.gallery import Gallery, TaughtView
from nextview.model.packing import Keyframes
from nextview.model.roster import Roster
from nextview.teaching.api import Model, update


@dataclass(frozen=True)
class Change:
    """What is asked of the model at `path`, whatever that holds by the time that it is done."""

    path: Path
    removed: Collection[str] = ()
    """The objects that lose the views that they have."""
    features: str | None = None
    """None keeps the model's own."""
    new_features: str = DEFAULT_FEATURES
    """Those of a model that has no file yet."""

    def kept(self) -> tuple[list[TaughtView], Objects, str]:
        """The views and 3-D objects that stay, and the features to fit."""
        if not self.path.exists():
            return [], Objects(), self.features or self.new_features
        contents = storage.read(self.path)
        views = [view for view in contents.gallery.views if view.name not in self.removed]
        return views, contents.objects.changed({}, self.removed), self.features or contents.features

    def apply(
        self,
        added: Sequence[TaughtView],
        progress: bool = False,
        check: Callable[[], object] = lambda: None,
        keyframes: Keyframes | None = None,
    ) -> tuple[Model, Path | None]:
        """Refit with these views too, and save, as `update` does. `check` is called often, and may raise to give up."""

        def changed() -> Model:
            views, objects, features = self.kept()
            roster = Roster(view.name for view in views)
            for view in added:
                roster.admit(view.name)
            gallery = Gallery(dict.fromkeys([*views, *added]))
            return Model.from_gallery(gallery, features, progress, check, objects.changed(keyframes or {}))

        return update(self.path, changed, check)
