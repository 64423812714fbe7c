"""The one exception that reports bad input."""

from collections.abc import Iterator
from contextlib import contextmanager

MOST_NAMED = 20


class InputError(ValueError):
    """Something that the user gave cannot be used. The message is one line, and names the cause."""


class Problems:
    """Gathers what is wrong with each of many inputs, so that one run names them all."""

    def __init__(self) -> None:
        self._places: dict[str, list[str]] = {}
        self._tried = 0

    @contextmanager
    def at(self, place: str) -> Iterator[None]:
        """Try one input, and note an InputError in place of raising it."""
        self._tried += 1
        try:
            yield
        except InputError as error:
            self._places.setdefault(str(error), []).append(place)

    def raise_any(self, prefix: str = "") -> None:
        """One InputError for them all. If there are many and every one failed, the first stands for the others."""
        found = [(place, cause) for cause, places in self._places.items() for place in places]
        if len(found) == self._tried > MOST_NAMED:
            place, cause = found[0]
            raise InputError(f"{prefix}{_told([place], cause)} (and none of the other {len(found) - 1:,} can be used)")
        if found:
            raise InputError(prefix + "; ".join(_told(places, cause) for cause, places in self._places.items()))


def _told(places: list[str], cause: str) -> str:
    return cause if len(places) == 1 and places[0] in cause else f"{', '.join(places)}: {cause}"
