"""Deciding when an episode is over, and asking the planner where to look until then."""

import numpy as np

from nextview.choices import planner_class
from nextview.geometry import Move
from nextview.model.model import ModelData
from nextview.planning.viewbased.prospects import inseparable
from nextview.settings import Settings
from nextview.threads import one_thread
from nextview.tracking.belief import Belief, Estimate, Outcome
from nextview.tracking.viewbased.fusion import reach_of

PROBABLY_UNKNOWN = 0.8
"""When the views run out, an object this likely to be untaught is `unknown`, not a choice among taught ones."""


class Director:
    """One episode's decisions. `reach` may be narrowed at any time, as when a base meets an obstacle."""

    def __init__(self, model: ModelData, settings: Settings) -> None:
        self.model, self.settings, self.reach = model, settings, reach_of(model, settings)
        self.planner = planner_class(settings.planner)(model, settings, np.random.default_rng([settings.seed, 1]))

    def judge(self, belief: Belief) -> Estimate:
        order = np.argsort(-belief.probabilities, kind="stable")
        mass = np.cumsum(belief.probabilities[order])
        needed = int(np.searchsorted(mass, self.settings.confidence * mass[-1])) + 1
        return Estimate(
            outcome=self._outcome(belief),
            name=self.model.names[order[0]],
            probability=float(mass[0]),
            azimuth=belief.azimuth,
            elevation=belief.elevation,
            azimuth_spread=belief.azimuth_spread,
            elevation_spread=belief.elevation_spread,
            unknown=belief.unknown,
            candidates=tuple(self.model.names[index] for index in order[:needed]),
            views=belief.views,
        )

    @one_thread
    def next_move(self, belief: Belief) -> Move:
        move = self.planner.plan(belief, self.reach)
        return Move(float(move.azimuth), float(move.elevation))

    def _outcome(self, belief: Belief) -> Outcome:
        confidence = self.settings.confidence
        if belief.probabilities.max() >= confidence:
            return Outcome.RECOGNIZED
        if belief.unknown >= confidence:
            return Outcome.UNKNOWN
        if belief.views >= self.settings.max_views:
            return Outcome.UNKNOWN if belief.unknown >= PROBABLY_UNKNOWN else Outcome.AMBIGUOUS
        if belief.unknown < 1 - confidence:
            alike = inseparable(self.model, belief, self.reach)
            if belief.probabilities[alike].sum() >= confidence:
                return Outcome.AMBIGUOUS
        return Outcome.UNDECIDED
