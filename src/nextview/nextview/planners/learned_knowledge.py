"""The knowledge base of Derichs and Niemann, and the kernel estimate over it (equations 2, 4 and 5).

A state is a density over (object, elevation, azimuth). To compare two, both are smoothed onto a coarse grid and given
a floor f. With masses p and q, and lifts P = log(1 + p / f) and Q likewise, their symmetric Kullback-Leibler distance
is the sum of (p - q)(P - Q). Mass and lift are both zero for an object that is out of the question, so only the others
are stored and multiplied, and the cost does not grow with the number of objects taught.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import gaussian_filter1d

from nextview.belief import GRID_AZIMUTHS, Belief
from nextview.features.base import Arrays
from nextview.geometry import TURN, Array
from nextview.limits import Reach

COLUMNS = 24
SMOOTHING = np.radians(15)
"""The standard deviation of the smoothing, and the spacing of the coarse grid."""
FLOOR = 1e-3
LEAST_MASS, MOST_OBJECTS = 0.005, 8
"""A state keeps the likeliest objects, if they have this share of its mass."""
KERNEL_WIDTH = 2.0
"""D in K(x) = exp(-x^2 / D^2). The paper's 10 belongs to a distance on another scale."""


class State:
    """A belief, ready to be moved by many actions at once."""

    def __init__(self, belief: Belief, reach: Reach) -> None:
        self.reach, self.pan, self.elevations = reach, belief.pan, belief.grid_elevations
        grid = belief.grid[:MOST_OBJECTS].astype(np.float64) + 1e-300
        masses = grid.sum((1, 2))
        kept = masses >= LEAST_MASS * masses.sum()
        self.objects = belief.grid_objects[:MOST_OBJECTS][kept]
        density = (grid[kept] / masses[kept].sum()).astype(np.float32)
        self.density = gaussian_filter1d(density, SMOOTHING / GRID_AZIMUTHS[1], mode="wrap")
        self.rows = np.linspace(*reach.band, round((reach.band[1] - reach.band[0]) / SMOOTHING) + 1)

    def moved(self, actions: Array) -> Array:
        """theta(s, a) for actions (n, 2): masses (objects, n, cells).

        The rig's pan is known, so its limit folds the turn once. Each row of the belief meets the elevation's limit by
        itself, as each particle does (equations 7, 8 and 10).
        """
        turns = self.reach.fold_pan(self.pan, actions[:, :1]) - self.pan
        count = len(GRID_AZIMUTHS)
        left, part = np.divmod((np.arange(COLUMNS) / COLUMNS - turns / TURN) * count, 1)
        left, part = left.astype(int) % count, part.astype(np.float32)
        turned = self.density[..., left] * (1 - part) + self.density[..., (left + 1) % count] * part

        ends = self.reach.fold_elevation(self.elevations, actions[:, 1:])
        spread = np.exp(-0.5 * ((self.rows[:, None] - ends[:, None]) / SMOOTHING) ** 2).astype(np.float32)
        spread *= count / COLUMNS / spread.sum(1, keepdims=True)
        return (spread @ turned.transpose(0, 2, 1, 3)).reshape(len(self.objects), len(actions), -1)


def lift(mass: Array) -> Array:
    return np.log1p(mass * np.float32(1 / FLOOR))


class Experience(NamedTuple):
    """One move of a training episode."""

    objects: Array
    mass: Array
    """theta(s, a) as (objects, cells): the belief after the move, before its picture is fused."""
    reward: float
    met_limit: bool


def pack(episodes: Sequence[Sequence[Experience]]) -> Arrays:
    """Episodes of equal length as the arrays that a model stores: a block of `mass` for each move and object."""
    moves = [move for episode in episodes for move in episode]
    masses = [move.mass.astype(np.float16).astype(np.float32) for move in moves]
    return {
        "entries": np.repeat(np.arange(len(moves), dtype=np.int32), [len(mass) for mass in masses]),
        "objects": np.concatenate([move.objects for move in moves]).astype(np.int32),
        "mass": np.concatenate(masses).astype(np.float16),
        "own_terms": np.array([(mass * lift(mass)).sum() for mass in masses], np.float32),
        "rewards": np.array([[move.reward for move in episode] for episode in episodes], np.float32),
        "met_limit": np.array([[move.met_limit for move in episode] for episode in episodes]),
    }


def returns(rewards: Array, gamma: float) -> Array:
    """Equation 2 for rewards (episodes, moves): R_t is the sum of gamma^n r_(t+n), to the episode's end."""
    steps = np.arange(rewards.shape[1])
    return rewards @ np.tril(float(gamma) ** np.abs(steps[:, None] - steps))


class KnowledgeBase:
    """Q(s', a') for each stored move. A `penalty` takes the place of the reward of each move that met a limit."""

    def __init__(self, policy: Arrays, gamma: float, penalty: float | None) -> None:
        self.policy = policy
        rewards = policy["rewards"] if penalty is None else np.where(policy["met_limit"], penalty, policy["rewards"])
        self.values = returns(rewards, gamma).ravel().astype(np.float32)


class ActionValue:
    """The kernel estimate of equation 5 in one state, as a function of actions (n, 2)."""

    def __init__(self, knowledge: KnowledgeBase, state: State) -> None:
        policy, self.state = knowledge.policy, state
        slots = np.argmax(policy["objects"][:, None] == state.objects, axis=1)
        blocks = np.flatnonzero(state.objects[slots] == policy["objects"])
        # A stored state that shares no object with this one is at the greatest distance, and has next to no weight.
        entries, rows = np.unique(policy["entries"][blocks], return_inverse=True)
        stored = np.zeros((len(entries), len(state.objects), policy["mass"].shape[1]), np.float32)
        stored[rows, slots[blocks]] = policy["mass"][blocks]
        stored = stored.reshape(len(entries), stored.shape[1] * stored.shape[2])
        self.stored = np.hstack([stored, lift(stored)])
        self.own_terms, self.values = policy["own_terms"][entries], knowledge.values[entries]

    def distances(self, actions: Array) -> Array:
        """The extended Kullback-Leibler distance (n, stored moves) from theta(s, a) to each theta(s', a')."""
        mass = self.state.moved(actions).transpose(1, 0, 2).reshape(len(actions), -1)
        lifted = lift(mass)
        return (mass * lifted).sum(1, keepdims=True) + self.own_terms - np.hstack([lifted, mass]) @ self.stored.T

    def __call__(self, actions: Array) -> Array:
        if not len(self.values):
            return np.zeros(len(actions))
        exponents = np.square(self.distances(actions) / np.float32(KERNEL_WIDTH))
        # The ratio is the same for any common factor, and this one keeps it from being 0 / 0.
        weights = np.exp(np.maximum(exponents.min(1, keepdims=True) - exponents, -50))
        return weights @ self.values / weights.sum(1)

    def narrow(self, action: Array, keep: int) -> None:
        """Forget all but the stored moves that are nearest to an action, for a search that stays near it."""
        near = np.argsort(self.distances(action[None])[0])[:keep]
        self.stored, self.own_terms, self.values = self.stored[near], self.own_terms[near], self.values[near]
