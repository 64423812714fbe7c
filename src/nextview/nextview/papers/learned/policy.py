"""The view planner of Derichs and Niemann: the move that, in beliefs like this one, paid best in random episodes."""

import numpy as np

from nextview.features.base import Arrays
from nextview.geometry import Array, Move, wrap
from nextview.geometry.limits import LimitRule, Reach
from nextview.model.model import ModelData
from nextview.papers.learned.action_search import adaptive_random_search, simplex
from nextview.papers.learned.action_value import ActionValue, State, returns
from nextview.papers.learned.training import action_span, policy_key, train
from nextview.planning.viewbased.planner import Planner
from nextview.tracking.belief import Belief

NEAR_MOVES = 128
"""The stored moves that the simplex weighs."""
TIE = 0.02
"""Values this close count as equal."""


def policy_for(model: ModelData, reach: Reach, progress: bool = False) -> Arrays:
    """The model's policy for this band and limit rule, trained now if it has none."""
    return model.policies.get(policy_key(reach)) or train(model, reach, progress=progress)


class LearnedPlanner(Planner):
    def plan(self, belief: Belief, reach: Reach) -> Move:
        """Equation 6: the action with the highest estimated return."""
        penalty = self.settings.penalty if reach.rule == LimitRule.PERSIST else None
        policy, span = policy_for(self.model, reach, progress=True), action_span(reach)
        value = ActionValue(policy, returns(policy, self.settings.gamma, penalty), State(belief, reach))
        action = adaptive_random_search(value, span, self.rng)
        value.narrow(action, NEAR_MOVES)
        return _plainest(simplex(value, action, span), value, belief, reach)


def _plainest(action: Array, value: ActionValue, belief: Belief, reach: Reach) -> Move:
    """The direct move to where the action ends, unless meeting the limit is worth more.

    Where the pose is known the two are equal, and the direct one also suits a rig that does not keep to the rule.
    """
    turn, rise = reach.land(belief.pan, belief.elevation, Move(*action)).move
    asked, direct = value(np.array([action, [action[0], rise]]))
    return Move(float(wrap(turn)) if reach.sector is None else turn, rise if direct > asked - TIE else float(action[1]))
