"""Writing a file so that it is never seen half written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nextview.errors import InputError


@contextmanager
def drafting(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a scratch path on the disk of `path`, with its ending. Whatever is left there after the block is deleted."""
    target = Path(path).resolve()
    try:
        with tempfile.TemporaryDirectory(prefix=".nextview-", dir=target.parent) as folder:
            yield Path(folder) / f".unfinished{target.suffix}"
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror or error}") from error


def put_in_place(draft: Path, path: str | os.PathLike[str]) -> None:
    """Make a finished draft the file at `path` in one step, which a power loss cannot leave half done."""
    target = Path(path).resolve()
    with draft.open("r+b") as file:
        os.fsync(file.fileno())
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path to write to. It takes the place of `path` if the block succeeds, and is deleted otherwise."""
    with drafting(path) as draft:
        yield draft
        put_in_place(draft, path)
