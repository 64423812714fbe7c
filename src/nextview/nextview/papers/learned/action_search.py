"""The search for the best action (equation 6): Adaptive Random Search over all actions, then a local simplex."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import minimize

from nextview.geometry import Array

Objective = Callable[[Array], Array]
"""Values (n,) of points (n, axes)."""

GLOBAL_DRAWS, ROUNDS, DRAWS_A_SCALE = 72, 2, 6
SCALES = np.array([1, 1 / 3, 1 / 9])
SIMPLEX_SIZE, SIMPLEX_TOLERANCE, SIMPLEX_CALLS = np.radians(6), np.radians(2), 12


def adaptive_random_search(objective: Objective, span: Array, rng: np.random.Generator) -> Array:
    """The best point found within +-span.

    After uniform draws, each round tries Gaussian steps of several sizes from the best point so far, and the size that
    did best becomes the middle one of the next round.
    """
    points = rng.uniform(-span, span, (GLOBAL_DRAWS, len(span)))
    values = objective(points)
    best, record, size = points[values.argmax()], values.max(), 1 / 3
    for _ in range(ROUNDS):
        sizes = np.repeat(size * SCALES, DRAWS_A_SCALE)
        points = np.clip(best + sizes[:, None] * span * rng.normal(size=(len(sizes), len(span))), -span, span)
        values = objective(points)
        if values.max() > record:
            best, record, size = points[values.argmax()], values.max(), sizes[values.argmax()] / SCALES[1]
        else:
            size *= SCALES[1]
    return best


def simplex(objective: Objective, start: Array, span: Array) -> Array:
    """Nelder and Mead's climb from `start`, within +-span."""
    corners = np.vstack([start, start - np.diag(np.copysign(SIMPLEX_SIZE, start))])
    options = {"initial_simplex": corners, "xatol": SIMPLEX_TOLERANCE, "fatol": np.inf, "maxfev": SIMPLEX_CALLS}
    found = minimize(
        lambda x: -objective(np.clip(x, -span, span)[None])[0], start, method="Nelder-Mead", options=options
    )
    return np.clip(found.x, -span, span)
