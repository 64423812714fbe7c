"""Two ways from a scan path to a posterior over objects. Each reads only the foci on the path."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from itertools import permutations

import numpy as np

from nextview.geometry import Array
from nextview.papers.attention.foci import ScanPath, Scene

Evidence = Callable[[Scene, ScanPath], Array]

STRAY = 0.05
"""The chance that a fixated descriptor says nothing of the object."""
BACK_OFF = 2.0
"""How many images the estimate from shorter patterns is worth."""


def fixated_product(scene: Scene, path: ScanPath) -> Array:
    """Our variant: the product of the fixated descriptors' Parzen posteriors, none of which can veto an object."""
    product = ((1 - STRAY) * scene.posteriors[list(path)] + STRAY / scene.posteriors.shape[1]).prod(0)
    return product / product.sum()


class PatternCounts:
    """The paper's: P(object | state), from how many taught images of each object hold the state.

    Most long states are seen once or never, so P = (counts + BACK_OFF B) / (total + BACK_OFF), where B chains the
    state's shorter parts. A taught scene's own count is left out, or learning would be rewarded for memorising.
    """

    def __init__(self, scenes: Iterable[Scene], objects: int) -> None:
        self.objects = objects
        self.holders: dict[tuple[int, ...], list[int | None]] = defaultdict(list)
        for scene in scenes:
            foci = range(len(scene.codes))
            for state in {scene.state(path) for last in foci for path in permutations(foci, last + 1)}:
                self.holders[state].append(scene.label)

    def __call__(self, scene: Scene, path: ScanPath) -> Array:
        return self._posterior(scene.state(path), scene.label)

    def _posterior(self, state: tuple[int, ...], own: int | None) -> Array:
        guess: Array = np.ones(self.objects)
        if len(state) == 3:
            guess = self._posterior(state[:1], own) * self._posterior(state[2:], own)
        elif len(state) > 3:
            before, last, shared = (self._posterior(part, own) for part in (state[:-2], state[-3:], state[-3:-2]))
            guess = before * last / shared
        counts = np.bincount(np.array(self.holders.get(state, []), int), minlength=self.objects)
        if own is not None:
            counts[own] -= 1
        return (counts + BACK_OFF * guess / guess.sum()) / (counts.sum() + BACK_OFF)
