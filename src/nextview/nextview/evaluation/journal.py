"""The episodes already played, on disk, so that an interrupted run goes on from where it was."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

from nextview.errors import InputError
from nextview.evaluation.trials import Record

OPENING = re.compile(rb'([\0\n](\[("[0-9a-f]*)?)?)*')
"""The first bytes of a journal, in lines that a power loss may have cut short."""


@cache
def code_digest() -> str:
    """A hash of nextview's own source, since other code gives other results."""
    sources = sorted(Path(__file__).parents[1].rglob("*.py"))
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()


def run_key(*causes: object) -> str:
    """A name for the results that follow from these causes and this code."""
    return hashlib.sha256(repr([code_digest(), *causes]).encode()).hexdigest()[:32]


class Journal:
    """A file with a line for each episode, which is only ever added to. Without a path, nothing is kept on disk."""

    def __init__(self, path: Path | None, keys: Iterable[str]) -> None:
        self.path = path
        self.records: dict[str, dict[int, Record]] = {key: {} for key in keys}
        if path is not None and path.exists():
            with path.open("rb") as file:
                if not OPENING.fullmatch(file.read(32)):
                    raise InputError(f"{path} exists, and is not nextview's: move it away, or write somewhere else")
                file.seek(0)
                for line in file:
                    with suppress(ValueError, KeyError, TypeError):  # Another run's line, or one that was cut short.
                        key, fields = json.loads(line)
                        self.records[key][fields["episode"]] = Record.from_dict(fields)

    def add(self, key: str, records: list[Record]) -> None:
        self.records[key].update((record.episode, record) for record in records)
        if self.path is not None:
            with self.path.open("a", encoding="ascii") as file:
                file.write("".join("\n" + json.dumps([key, asdict(record)]) for record in records))
