"""What a planner must do."""

from abc import ABC, abstractmethod

import numpy as np

from nextview.geometry import Move
from nextview.geometry.limits import Reach
from nextview.model.model import ModelData
from nextview.settings import Settings
from nextview.tracking.belief import Belief


class Planner(ABC):
    """Chooses views during one episode. It must be cheap to make."""

    def __init__(self, model: ModelData, settings: Settings, rng: np.random.Generator) -> None:
        self.model, self.settings, self.rng = model, settings, rng

    @abstractmethod
    def plan(self, belief: Belief, reach: Reach) -> Move:
        """The next move, relative to the current view."""
