"""Training the learned planner: random episodes, each move of which is stored with its reward."""

from collections.abc import Callable
from itertools import islice, pairwise

import numpy as np
from tqdm import tqdm

from nextview.errors import InputError
from nextview.features.base import Arrays
from nextview.geometry import TURN, Array, Move
from nextview.geometry.limits import Reach
from nextview.model.model import ModelData
from nextview.papers.learned.action_value import Experience, State, pack
from nextview.recognizer import Recognizer
from nextview.sim.disturb import Disturbance
from nextview.sim.stages import Camera, Odometry, Stage, TaughtStage, random_start, walk
from nextview.threads import one_thread
from nextview.tracking.belief import Belief

EPISODES_AN_OBJECT, MOVES = 50, 8
"""The paper's."""
MOST_EPISODES = 400
"""Unless more are asked for, so that the first use of a large model does not stall."""
EPISODE_LIMIT = 20_000
DISTURBANCE = 0.3


def action_span(reach: Reach) -> Array:
    """The largest turn and rise that an action may ask for: enough to get from anywhere to anywhere."""
    turn = np.pi if reach.sector is None else min(reach.sector[1] - reach.sector[0], TURN)
    return np.array([turn, reach.band[1] - reach.band[0]])


def reward(belief: Belief) -> float:
    """Equation 3: the probability of the likeliest object. The paper has no `unknown`, so it is left out of the sum."""
    probabilities = belief.probabilities + 1e-300
    return float(probabilities.max() / probabilities.sum())


def policy_key(reach: Reach) -> str:
    """What a policy is valid for. Gamma and the penalty are applied to its rewards when it is used."""
    low, high = np.degrees(reach.band).round(1) + 0.0
    return f"{reach.rule} {low:g} to {high:g}"


@one_thread
def train(
    model: ModelData,
    reach: Reach,
    episodes: int | None = None,
    *,
    stage: Stage | None = None,
    cameras: Callable[[np.random.Generator], Camera] = lambda rng: Disturbance(rng, DISTURBANCE).apply,
    odometry: Odometry | None = None,
    progress: bool = False,
) -> Arrays:
    """Train a policy for a band and a limit rule, and keep it in the model.

    By default the episodes are played on the model's own views, disturbed, with measured moves. `cameras` makes each
    episode's way of spoiling pictures. Training has seeds of its own, so the same model always gets the same policy.
    """
    if episodes is not None and not 1 <= episodes <= EPISODE_LIMIT:
        raise InputError(f"training takes from 1 to {EPISODE_LIMIT:,} episodes, not {episodes}")
    reach, count = Reach(reach.band, None, reach.rule), len(model.names)
    order = np.random.default_rng(0).permutation(count)
    played = []
    indices = range(episodes or min(EPISODES_AN_OBJECT * count, max(MOST_EPISODES, count)))
    for index in tqdm(indices, "Training the planner", unit="episode", leave=False, disable=not progress or None):
        rng = np.random.default_rng([1, index])
        name = model.names[order[index % count]]
        played.append(_random_episode(model, reach, name, stage, cameras(rng), odometry, rng))
    model.policies[policy_key(reach)] = policy = pack(played)
    return policy


def _random_episode(
    model: ModelData,
    reach: Reach,
    name: str,
    stage: Stage | None,
    camera: Camera,
    odometry: Odometry | None,
    rng: np.random.Generator,
) -> list[Experience]:
    span, seed = action_span(reach), int(rng.integers(2**31))
    steps = walk(
        Recognizer(model, planner="random", limits=reach.rule, elevation_range=reach.band, seed=seed),
        stage or TaughtStage(model.gallery),
        name,
        random_start(rng, reach.band),
        odometry=odometry,
        camera=camera,
        choose=lambda: Move(*rng.uniform(-span, span)),
        rng=rng,
        framed=stage is None,
    )
    experiences = []
    for before, after in pairwise(islice(steps, MOVES + 1)):
        state, met = State(before.belief, reach), after.landing is not None and after.landing.met_elevation
        mass = state.moved(np.array([after.reported]))[:, 0]
        experiences.append(Experience(state.objects, mass, reward(after.belief), met))
    return experiences
