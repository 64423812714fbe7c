"""One observation, in which each taught view is looked for in its own pane."""

from collections.abc import Callable

import numpy as np

from nextview.features.viewbased.conditions import GLIMPSE, LOCATED
from nextview.features.viewbased.matching import Comparison, Observation, pane_observations
from nextview.geometry import Array
from nextview.model.model import ModelData


class Sight:
    def __init__(self, model: ModelData, observation: Observation) -> None:
        parts = pane_observations(observation)
        self.comparisons = [Comparison(model.extractors, part) for part in parts]
        self.glimpse, self.located = np.stack([part[GLIMPSE] for part in parts]), bool(observation[LOCATED][0])
        twins = model.knowledge.twins
        self.families = twins.sizeless if self.located else twins.families
        """For each object, the first of those that this picture's overall appearance cannot tell it from."""
        self.panes = model.gallery.panes.of_views

    def of(self, view: int) -> Comparison:
        return self.comparisons[self.panes[view] if len(self.comparisons) > 1 else 0]

    def screen(self, views: Array) -> Array | None:
        return self._by_pane(Comparison.screen, views)

    def cues(self, views: Array) -> Array:
        return np.asarray(self._by_pane(Comparison.cues, views))

    def conditions(self, views: Array) -> Array:
        return np.array([each.conditions for each in self.comparisons]).take(self.panes[views], 0, mode="clip")

    def _by_pane(self, method: Callable[[Comparison, Array], Array | None], views: Array) -> Array | None:
        if len(self.comparisons) == 1:
            return method(self.comparisons[0], views)
        panes = self.panes[views]
        parts = [method(self.comparisons[pane], views[panes == pane]) for pane in np.unique(panes)]
        found = [part for part in parts if part is not None]
        return np.concatenate(found)[panes.argsort(kind="stable").argsort()] if found else None
