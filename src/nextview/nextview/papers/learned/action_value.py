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

from nextview.features.base import Arrays
from nextview.geometry import TURN, Array
from nextview.geometry.limits import Reach
from nextview.geometry.sphere import GRID_AZIMUTHS
from nextview.tracking.belief import Belief

COLUMNS = 18
"""Of the coarse grid, whose rows are as far apart as its columns."""
SMOOTHING = np.radians(15)
"""The standard deviation of the Gaussian that smooths a density."""
FLOOR = 1e-3
TINY = 1e-12
"""Keeps products clear of subnormal numbers, which are slow."""
LEAST_MASS, MOST_OBJECTS = 0.005, 8
"""A state keeps the likeliest objects, if they have this share of its mass."""
KERNEL_WIDTH = 1.0
"""D in K(x) = exp(-x^2 / D^2). Distances here level off near 8, so the paper's 10 would average over everything."""


class State:
    """A belief, ready to be moved by many actions at once."""

    def __init__(self, belief: Belief, reach: Reach) -> None:
        self.reach, self.pan, self.elevations = reach, belief.pan, belief.grid_elevations
        grid = belief.grid[:MOST_OBJECTS].astype(np.float64) + 1e-300
        masses = grid.sum((1, 2))
        kept = masses >= LEAST_MASS * masses.sum()
        self.objects = belief.grid_objects[:MOST_OBJECTS][kept]
        density = (grid[kept] / masses[kept].sum() + TINY).astype(np.float32)
        self.density = gaussian_filter1d(density, SMOOTHING / GRID_AZIMUTHS[1], mode="wrap")
        self.rows = np.linspace(*reach.band, round((reach.band[1] - reach.band[0]) * COLUMNS / TURN) + 1)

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
        spread = np.exp(-0.5 * ((self.rows[:, None] - ends[:, None]) / SMOOTHING) ** 2).astype(np.float32) + TINY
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
    """Episodes of equal length as the arrays that a model stores.

    Each row of `blocks` holds the masses and then the lifts of one of `objects` in one of the `moves`.
    """
    moves = [move for episode in episodes for move in episode]
    objects, mass = np.concatenate([move.objects for move in moves]), np.concatenate([move.mass for move in moves])
    owners, order = np.repeat(range(len(moves)), [len(move.objects) for move in moves]), objects.argsort(kind="stable")
    return {
        "objects": objects[order],
        "moves": owners[order],
        "blocks": np.hstack([mass, lift(mass)])[order],
        "own_terms": np.bincount(owners, (mass * lift(mass)).sum(1)).astype(np.float32),
        "rewards": np.array([[move.reward for move in episode] for episode in episodes]),
        "met_limit": np.array([[move.met_limit for move in episode] for episode in episodes]),
    }


def returns(policy: Arrays, gamma: float, penalty: float | None = None) -> Array:
    """Equation 2 for each stored move: R_t is the sum of gamma^n r_(t+n), to the episode's end.

    A `penalty` takes the place of the reward of each move that met a limit.
    """
    rewards = policy["rewards"] if penalty is None else np.where(policy["met_limit"], penalty, policy["rewards"])
    steps = np.arange(rewards.shape[1])
    return (rewards @ np.tril(float(gamma) ** np.abs(steps[:, None] - steps))).ravel()


class ActionValue:
    """The kernel estimate of equation 5 in one state, as a function of actions (n, 2). `values` are Q(s', a')."""

    def __init__(self, policy: Arrays, values: Array, state: State) -> None:
        self.state, self.values, self.own_terms = state, values, policy["own_terms"]
        ends = np.searchsorted(policy["objects"], [state.objects, state.objects + 1])
        self.stored = [(policy["moves"][first:last], policy["blocks"][first:last]) for first, last in ends.T]

    def distances(self, actions: Array) -> Array:
        """The extended Kullback-Leibler distance (stored moves, n) from each theta(s', a') to each theta(s, a)."""
        mass = self.state.moved(actions)
        lifted = lift(mass)
        distances = self.own_terms[:, None] + (mass * lifted).sum((0, 2))
        for (moves, blocks), query in zip(self.stored, np.concatenate([lifted, mass], -1), strict=True):
            distances[moves] -= blocks @ query.T
        return distances

    def __call__(self, actions: Array) -> Array:
        exponents = np.square(self.distances(actions) / np.float32(KERNEL_WIDTH))
        # The ratio is the same for any common factor, and this one keeps it from being 0 / 0.
        weights = np.exp(np.maximum(exponents.min(0) - exponents, -50))
        return self.values @ weights / weights.sum(0, dtype=float)

    def narrow(self, action: Array, keep: int) -> None:
        """Forget all but the stored moves that are nearest to an action, for a search that stays near it."""
        near = np.zeros(len(self.values), bool)
        near[np.argsort(self.distances(action[None])[:, 0])[:keep]] = True
        places = np.cumsum(near) - 1
        self.stored = [(places[moves[near[moves]]], blocks[near[moves]]) for moves, blocks in self.stored]
        self.values, self.own_terms = self.values[near], self.own_terms[near]
