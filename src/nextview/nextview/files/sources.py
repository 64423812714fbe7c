"""Where teaching views come from: tables, meshes and bags."""

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from nextview.bags.files import is_bag
from nextview.bags.hints import BagHints
from nextview.errors import InputError
from nextview.files.viewtable import read_views
from nextview.render import Solid, orbit
from nextview.views import View

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
TABLES = (".csv", ".tsv", ".txt")
MESHES = (".obj", ".glb", ".gltf", ".stl", ".ply")
NAMELESS = {"mesh", "meshes", "model", "models", "object", "scene", "textured", "textured_simple"}
"""A mesh file or folder with such a name says nothing of the object, so the folder above names it."""


def read_source(paths: Paths, hints: BagHints | None = None, up: str | None = None) -> Iterable[View]:
    """The views in one or more files or folders. Tables are checked at once, and pictures are read as they are needed.

    `hints` say how to read a bag, and their name also names a single mesh. `up` is the meshes' up axis.
    """
    files = _listed(paths)
    meshes = _named_meshes(files, hints)
    sources: list[Iterable[View]] = []
    for path in files:
        if path in meshes:
            sources.append(_mesh_views(meshes[path], path, up))
        elif path.suffix.lower() in TABLES:
            sources.append(read_views(path))
        elif is_bag(path):
            from nextview.bags import sweep

            sources.append(sweep.read_views(path, hints or BagHints()))
        else:
            raise InputError(f"{path} is not a table ({', '.join(TABLES)}), a mesh ({', '.join(MESHES)}) or a bag")
    return sources[0] if len(sources) == 1 else chain.from_iterable(sources)


def read_solids(paths: Paths, hints: BagHints | None = None, up: str | None = None) -> dict[str, Solid] | None:
    """The meshes, under the names that teaching gives them; None unless every file is a mesh."""
    files = _listed(paths)
    meshes = _named_meshes(files, hints)
    return {name: _load(path, up) for path, name in meshes.items()} if len(meshes) == len(files) else None


def _listed(paths: Paths) -> list[Path]:
    given = [paths] if isinstance(paths, str | os.PathLike) else paths
    return list(dict.fromkeys(file for path in given for file in _files(Path(path))))


def _files(path: Path) -> list[Path]:
    """What a path stands for: itself or, for a folder that is no bag, its `views.csv` or else all the meshes in it."""
    if not path.exists():
        raise InputError(f"there is no file or folder {path}")
    if path.is_dir() and (path / "views.csv").is_file():
        return [path / "views.csv"]
    if not path.is_dir() or is_bag(path):
        return [path]
    found = sorted(file for file in path.rglob("[!.]*") if file.suffix.lower() in MESHES and file.is_file())
    if not found:
        raise InputError(f"the folder {path} holds no views.csv, mesh or bag")
    return found


def _named_meshes(files: list[Path], hints: BagHints | None) -> dict[Path, str]:
    meshes: dict[str, Path] = {}
    for path in files:
        if path.suffix.lower() in MESHES:
            telling = (name for name in (path.stem, *path.resolve().parts[-2::-1]) if name.lower() not in NAMELESS)
            name = hints.name if hints and hints.name else next(telling)
            if meshes.setdefault(name, path) != path:
                raise InputError(f"{meshes[name]} and {path} would both be named {name!r}: rename or leave out one")
    return {path: name for name, path in meshes.items()}


def _load(path: Path, up: str | None) -> Solid:
    from nextview.render.meshes import load_solid

    return load_solid(path, up)


def _mesh_views(name: str, path: Path, up: str | None) -> Iterator[View]:
    yield from orbit({name: _load(path, up)})
