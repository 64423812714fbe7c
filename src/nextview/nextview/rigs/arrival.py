"""Whether a move has ended, and whether it still can. Both are judged on position alone."""

import math

import numpy as np
from numpy.typing import ArrayLike

from nextview.geometry import Array


class Settling:
    """Tells when readings have stayed within `still` of one place for `duration` seconds."""

    def __init__(self, duration: float, still: ArrayLike) -> None:
        self._duration, self._still = duration, np.asarray(still)
        self._place: Array | None = None
        self._since = 0.0

    def update(self, time: float, values: ArrayLike) -> bool:
        """Take readings with the time at which they were made, so that a repeated reading proves nothing."""
        if self._place is None or np.any(np.abs(values - self._place) > self._still):
            self._place, self._since = np.array(values, float), time
        return time - self._since >= self._duration


class Progress:
    """Tells when a move has made less than a tenth of its full speed for `timeout` seconds.

    So a move of t seconds at full speed ends, one way or the other, within 10 t + `timeout`.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._mark, self._waited = math.inf, 0.0

    def stalled(self, remaining: float, dt: float) -> bool:
        """Take the seconds of travel that remain at full speed, `dt` seconds after the last call."""
        self._waited += dt
        if remaining <= self._mark - self._timeout / 10:
            self._mark, self._waited = remaining, 0.0
        return self._waited > self._timeout
