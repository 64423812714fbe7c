"""Finding the files that a table or a mesh names, which may have been written on Windows or a Mac."""

import unicodedata
from pathlib import Path

from nextview.errors import InputError


class Folder:
    """The folder that written paths start from. Each listing that it needs is read once."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._listings: dict[Path, dict[str, list[Path]]] = {}

    def find(self, written: str) -> Path:
        """The file at a path with either kind of slash; failing that, the only one that differs just in letter case."""
        relative = Path(written.replace("\\", "/"))
        path = self.root / relative
        try:
            if path.is_file():
                return path
            found = self.root
            for part in relative.parts:
                (found,) = [found / part] if (found / part).exists() else self._listing(found).get(_folded(part), [])
            if found.is_file():
                return found
        except (OSError, ValueError):
            pass
        raise InputError(f"there is no file {path}")

    def _listing(self, folder: Path) -> dict[str, list[Path]]:
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for child in folder.iterdir():
                listing.setdefault(_folded(child.name), []).append(child)
        return self._listings[folder]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
