"""Where to look next within an image: Q-learning on the drop in entropy."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from typing import Self

import numpy as np

from nextview.geometry import Array
from nextview.papers.attention.foci import ScanPath, Scene
from nextview.papers.attention.parzen import entropy
from nextview.papers.attention.posteriors import Evidence
from nextview.papers.attention.saliency import FOCI

DISCOUNT, EXPLORATION = 0.5, 0.5
GOAL = 0.1
"""The entropy in bits at which our variant stops."""
CAUTION = 30
"""A weight's learning rate is 1 / (CAUTION + its updates so far), so one that is rarely met stays near zero."""

Policy = Callable[[Scene, ScanPath], int]
"""Gives the next focus."""


def random_policy(rng: np.random.Generator) -> Policy:
    """Takes any open direction, each as likely."""

    def choose(scene: Scene, path: ScanPath) -> int:
        targets = list(scene.actions(path).values())
        return targets[rng.integers(len(targets))]

    return choose


class QFunction:
    """Q(state, direction), as a sum of table entries that runs from general to particular.

    The entries are for the number of saccades, for the last code with the direction, and for the whole state with the
    direction. So a state that training never met still has a value. With `ranked`, the second entry is instead for
    the saliency rank of the focus that the direction leads to.
    """

    def __init__(self, ranked: bool) -> None:
        self.ranked = ranked
        self.weights: dict[tuple[int, ...], float] = {}
        self.updates: Counter[tuple[int, ...]] = Counter()

    @classmethod
    def from_table(cls, table: Array) -> Self:
        q = cls(ranked=True)
        q.weights = {tuple(int(part) for part in key if part >= 0): weight for *key, weight in table.tolist()}
        return q

    def table(self) -> Array:
        """The weights of a ranked function, for a model file: in each row a key, padded with -1, and its weight."""
        rows = [[*key, *[-1] * (2 * FOCI - len(key)), weight] for key, weight in self.weights.items()]
        return np.array(rows, np.float32)

    def _keys(self, scene: Scene, path: ScanPath, target: int) -> list[tuple[int, ...]]:
        state = scene.state((*path, target))[:-1]
        return [(0, len(path)), (1, target) if self.ranked else (1, *state[-2:]), (2, *state)]

    def value(self, scene: Scene, path: ScanPath, target: int) -> float:
        return sum(self.weights.get(key, 0.0) for key in self._keys(scene, path, target))

    def choose(self, scene: Scene, path: ScanPath) -> int:
        """The focus in the direction of the largest Q."""
        return max(sorted(scene.actions(path).values()), key=lambda target: self.value(scene, path, target))

    def update(self, scene: Scene, path: ScanPath, target: int, reward: float) -> None:
        """Equation 2, with its bracket put right: Q += alpha (R + gamma max Q' - Q)."""
        after = (*path, target)
        future = max((self.value(scene, after, focus) for focus in scene.actions(after).values()), default=0.0)
        error = reward + DISCOUNT * future - self.value(scene, path, target)
        for key in self._keys(scene, path, target):
            self.updates[key] += 1
            self.weights[key] = self.weights.get(key, 0.0) + error / (CAUTION + self.updates[key])


def scan(
    scene: Scene, start: int, policy: Policy, evidence: Evidence, goal: float = 0.0
) -> Iterator[tuple[ScanPath, Array]]:
    """The path and the posterior after each fixation, until the entropy is below `goal` bits or no focus is left."""
    path: ScanPath = (start,)
    while True:
        posterior = evidence(scene, path)
        yield path, posterior
        if len(path) == len(scene.codes) or entropy(posterior) < goal:
            return
        path = (*path, policy(scene, path))


def learn(q: QFunction, scenes: Sequence[Scene], evidence: Evidence, episodes: int, rng: np.random.Generator) -> None:
    """Train on taught scenes from random first foci. A saccade's reward is the entropy that it removes."""
    wander, scenes = random_policy(rng), [scene for scene in scenes if scene.codes]

    def explore(scene: Scene, path: ScanPath) -> int:
        return (wander if rng.random() < EXPLORATION else q.choose)(scene, path)

    for index in rng.integers(len(scenes), size=episodes):
        scene, before = scenes[index], 0.0
        for path, posterior in scan(scene, int(rng.integers(len(scene.codes))), explore, evidence):
            bits = float(entropy(posterior))
            if len(path) > 1:
                q.update(scene, path[:-1], path[-1], before - bits)
            before = bits
