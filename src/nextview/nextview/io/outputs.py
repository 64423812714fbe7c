"""Results, such as pictures and reports. One takes the place of an earlier result, and never of a user's own file.

The checksum of each is noted in a hidden file beside it, so a result that has been edited is the user's too. A file
with no notes may be the first release's result, edited or not, so one of that form is replaced once a copy is kept.
"""

import hashlib
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from nextview.errors import InputError
from nextview.io.atomic import replacing
from nextview.io.revisions import back_up
from nextview.io.unnoted import has_form_of_result


def is_result(path: str | os.PathLike[str]) -> bool:
    """Whether nextview wrote this file, and it is still as it was, as far as can be told."""
    try:
        if not _notes(path).exists():
            return has_form_of_result(Path(path))
        return _checksum(Path(path)) in _notes(path).read_bytes().split()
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
    results = [draft]
    if not _notes(path).exists() and is_result(path):
        logging.getLogger("nextview").warning("the earlier %s is kept as %s", path, back_up(Path(path)))
        results.append(Path(path))
    with _notes(path).open("ab") as notes:
        notes.writelines(b"\n" + _checksum(result) for result in results)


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
