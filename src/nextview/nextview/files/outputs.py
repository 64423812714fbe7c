"""Results, such as pictures and reports. One takes the place of an earlier result, and never of a user's own file.

The checksum of each is noted in a hidden file beside it, so a result that has been edited is the user's too.
"""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nextview.errors import InputError
from nextview.files.atomic import replacing


def is_result(path: str | os.PathLike[str]) -> bool:
    """Whether nextview wrote this file, and it is still as it was."""
    try:
        noted = _notes(path).read_bytes().split()
        return _checksum(Path(path)) in noted
    except OSError:
        return False


def is_free(path: str | os.PathLike[str]) -> bool:
    """Whether nothing of a user's would be lost by writing here."""
    path = Path(path)
    return not path.exists() or (path.is_file() and (path.stat().st_size == 0 or is_result(path)))


def check_free(*paths: str | os.PathLike[str]) -> None:
    for path in paths:
        if not is_free(path):
            raise InputError(f"{path} exists, and is not as nextview wrote it: move it away, or write somewhere else")


def note_result(draft: Path, path: str | os.PathLike[str]) -> None:
    """Call before the draft takes the place of `path`. Earlier notes stay, so the work may be cut short anywhere."""
    with _notes(path).open("ab") as notes:
        notes.write(b"\n" + _checksum(draft))


@contextmanager
def writing_result(path: str | os.PathLike[str]) -> Iterator[Path]:
    """As `replacing`, but refuses to replace a user's file."""
    with replacing(path) as draft:
        yield draft
        check_free(path)
        note_result(draft, path)


def _notes(path: str | os.PathLike[str]) -> Path:
    target = Path(path).resolve()
    return target.with_name(f".{target.name}.written")


def _checksum(path: Path) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest().encode()
