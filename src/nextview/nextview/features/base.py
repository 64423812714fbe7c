"""What a kind of feature must do."""

from abc import ABC, abstractmethod
from typing import Any, Protocol, Self

from nextview.features.viewbased.framing import Crop
from nextview.geometry import Array

Arrays = dict[str, Array]


class TaughtViews(Protocol):
    """What a feature may read of a model's views, which are numbered from 0.

    `objects` (indices into `names`), `azimuths` and `elevations` (radians) hold one value for each view.
    """

    names: tuple[str, ...]
    objects: Array
    azimuths: Array
    elevations: Array

    def __len__(self) -> int: ...

    def views_of(self, index: int) -> Array:
        """The numbers of one object's views."""

    def image(self, view: int) -> Array:
        """The view as a square BGR picture, framed as a live crop is."""

    def mask(self, view: int) -> Array:
        """The object's pixels in `image`, from 0 to 255."""


class Feature(ABC):
    """Describes a picture, and says how like each taught view it is. Teaching turns those cues into likelihoods.

    All that a feature learns is in `arrays`, which the model file stores and gives back to the constructor.
    """

    needs_silhouette = False
    """Whether `describe` must be given `Crop.silhouette`. The dense feature finds it, so it must be there too."""

    def __init__(self, arrays: Arrays) -> None:
        self.arrays = arrays

    @classmethod
    @abstractmethod
    def fit(cls, gallery: TaughtViews) -> Self:
        """Learn from the taught views."""

    @abstractmethod
    def describe(self, crop: Crop) -> Arrays:
        """The descriptors of one picture, whatever the belief."""

    def prepare(self, descriptors: Arrays) -> Any:
        """Whatever `screen` and `score` should be given for these descriptors: the place for work that they share."""
        return descriptors

    @abstractmethod
    def score(self, picture: Any, views: Array, /) -> Array:
        """Cues (len(views), any number), each higher for a taught view that is more like the picture.

        A view's cues must not depend on which other views are asked for, since teaching leaves views out.
        """

    def screen(self, picture: Any, views: Array, /) -> Array | None:
        """A cheap, rough likeness to each of many views, which picks the few that `score` gets. None scores all."""
        return None

    def recall(self, gallery: TaughtViews, view: int) -> Arrays:
        """The descriptors of a taught view, for comparing it with other taught views."""
        return self.describe(Crop(gallery.image(view)))

    def illustrate(self, crop: Crop, descriptors: Arrays) -> Array | None:
        """A BGR picture of what this feature attends to, if it has one."""
        return None
