"""Which objects a model may hold: under what names, how many, and with how many views."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from nextview.errors import InputError

MOST_OBJECTS, MOST_VIEWS, MOST_VIEWS_OF_ONE = 2000, 250_000, 5000
RESERVED = "unknown"
"""The answer for an object that was not taught."""


def tidy_name(name: str) -> str:
    """A name without the differences that cannot be seen: of spacing, and of how accents are encoded."""
    tidy = " ".join(unicodedata.normalize("NFC", name).replace("\N{ZERO WIDTH SPACE}", "").split())
    if not tidy:
        raise InputError(f"an object needs a name, not {name!r}")
    if any(unicodedata.category(letter) == "Cc" for letter in tidy):
        raise InputError(f"the name {name!r} holds a control character")
    return tidy


def spelling(name: str) -> str:
    """What two names have in common if a person would take them for the same."""
    return " ".join(unicodedata.normalize("NFKC", name).replace("\N{ZERO WIDTH SPACE}", "").casefold().split())


class Roster:
    """Counts views by their objects' names. Those that it starts with are stored already, so they are never refused."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._counts = Counter(names)
        self._spellings = {spelling(name): name for name in self._counts}
        self._total = self._counts.total()

    def admit(self, name: str) -> None:
        """Count one more view of an object, or refuse it."""
        if not isinstance(name, str):
            raise InputError(f"an object's name must be text, not {name!r}")
        if name not in self._counts:
            if (key := spelling(tidy_name(name))) == RESERVED:
                raise InputError(f"no object can be named {name!r}, which is the answer for one that was not taught")
            if (other := self._spellings.setdefault(key, name)) != name:
                raise InputError(f"{name!r} is too like {other!r}: spell one object one way, or name two apart")
        self._counts[name] += 1
        self._total += 1
        if len(self._counts) > MOST_OBJECTS or self._total > MOST_VIEWS:
            raise InputError(f"a model holds at most {MOST_OBJECTS:,} objects and {MOST_VIEWS:,} views")
        if self._counts[name] > MOST_VIEWS_OF_ONE:
            raise InputError(f"{name!r} has more than {MOST_VIEWS_OF_ONE:,} views, the most for one object")
