"""Changing a stored file, of any format, so that neither its contents nor another writer's change is lost.

A writer notes the file's `version`, reads it, and prepares a draft for as long as that takes. Then, holding the lock,
it checks that the version is still the same, sets aside what the draft would lose, and puts the draft in place.
The system releases the lock if its holder dies. Readers take none, since they always see a whole file.
"""

import filecmp
import itertools
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from nextview.errors import InputError
from nextview.io.atomic import put_in_place, replacing

Version = tuple[int, ...]
ABSENT: Version = ()
LOCK_SECONDS = 120


class ConflictError(InputError):
    """Another writer changed the file after it was read."""


class Revision(NamedTuple):
    version: Version
    backup: Path | None
    """Where the earlier file is kept, if it held anything that this one lacks."""


def version(path: Path) -> Version:
    """A value that differs whenever the file has been written or replaced."""
    try:
        status = path.stat()
    except OSError:
        return ABSENT
    return status.st_ino, status.st_mtime_ns, status.st_size


def commit(draft: Path, path: Path, based_on: Version | None, loses: Callable[[], bool]) -> Revision:
    """Put a draft in the place of `path`, or raise and leave that as it is.

    `based_on` is the version that the draft was made from; None if it is to replace whatever is there. `loses` is the
    last thing asked, under the lock: whether the present file holds anything that the draft lacks. It may raise.
    """
    target = path.resolve()
    try:
        with FileLock(target.with_name(f".{target.name}.lock"), LOCK_SECONDS, mode=0o666):
            if based_on is not None and version(path) not in (based_on, ABSENT):
                raise ConflictError(f"{path} has changed since it was read: load it again, or save to another file")
            backup = back_up(path) if loses() else None
            put_in_place(draft, path)
            return Revision(version(path), backup)
    except Timeout:
        raise InputError(f"another program has been writing {path} for {LOCK_SECONDS} s: is it suspended?") from None


def back_up(path: Path) -> Path:
    """Copy the file to the first free NAME.~N~ beside it, unless one of those is such a copy already."""
    places = (path.with_name(f"{path.name}.~{number}~") for number in itertools.count(1))
    backup = next(place for place in places if not place.exists() or filecmp.cmp(place, path, shallow=False))
    if not backup.exists():
        with replacing(backup) as draft:
            shutil.copyfile(path, draft)
        shutil.copymode(path, backup)
    return backup
