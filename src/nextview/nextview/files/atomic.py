"""Writing a file so that it is never seen half written."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Give a path to write to. It takes the place of `path` if the block succeeds, and is deleted otherwise."""
    target = Path(path).resolve()
    with tempfile.TemporaryDirectory(prefix=".nextview-", dir=target.parent) as folder:
        draft = Path(folder) / target.name
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)
