"""One episode in one object: the stages that the ROS nodes run, called in turn."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any

from nextview.errors import InputError
from nextview.features.viewbased.framing import Crop
from nextview.features.viewbased.matching import Observation
from nextview.geometry import Array, Move
from nextview.model.model import ModelData
from nextview.planning.viewbased.director import Director
from nextview.settings import Settings
from nextview.tracking.belief import Belief, Estimate
from nextview.tracking.viewbased.fusion import Fusion


class Recognizer:
    """Keeps a belief about one object. The keywords are the fields of `Settings`."""

    def __init__(self, model: ModelData, **settings: Any) -> None:
        self.model, self.settings = model, Settings(**settings)
        self.fusion, self.director = Fusion(model, self.settings), Director(model, self.settings)
        self.observation: Observation = {}
        self.seconds: dict[str, float] = {}
        """How long each stage last took."""

    @property
    def belief(self) -> Belief:
        if self.fusion.belief is None:
            raise InputError("there is no belief yet: call observe first")
        return self.fusion.belief

    def observe(
        self,
        image: Array | Crop,
        *,
        measured: Move | None = None,
        commanded: Move | None = None,
        roi: Sequence[float] | None = None,
        mask: Array | None = None,
    ) -> Estimate:
        """Fuse a BGR uint8 picture.

        Give the move since the last picture as `measured`, or as `commanded` where nothing measures it; with neither,
        the camera has not moved. `roi` (x, y, width, height) or `mask` says where the object is, if not where taught.
        """
        with self._timing("framing"):
            crop = self.model.framing.crop(image, roi, mask)
        with self._timing("features"):
            self.observation = self.model.describe(crop)
        with self._timing("fusion"):
            return self.director.judge(self.fusion.update(self.observation, measured, commanded))

    def next_move(self) -> Move:
        """Where to look next, relative to the current view."""
        with self._timing("planning"):
            return self.director.next_move(self.belief)

    @contextmanager
    def _timing(self, stage: str) -> Iterator[None]:
        start = perf_counter()
        yield
        self.seconds[stage] = perf_counter() - start
