"""What a kind of feature must do."""

from abc import ABC, abstractmethod
from typing import Any, Self

from nextview.framing import Crop
from nextview.geometry import Array
from nextview.knowledge.gallery import Gallery

Arrays = dict[str, Array]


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
    def fit(cls, gallery: Gallery) -> Self:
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

    def recall(self, gallery: Gallery, view: int) -> Arrays:
        """The descriptors of a taught view, for comparing it with other taught views."""
        return self.describe(Crop(gallery.image(view)))

    def illustrate(self, crop: Crop, descriptors: Arrays) -> Array | None:
        """A BGR picture of what this feature attends to, if it has one."""
        return None
