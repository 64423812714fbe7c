"""Where teaching views come from: tables, meshes and bags."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path

from nextview.errors import InputError
from nextview.io.bags.hints import BagHints
from nextview.io.bags.paths import is_bag
from nextview.io.viewtable import read_views
from nextview.model.views import View
from nextview.sim.render import Solid, orbit

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
TABLES = (".csv", ".tsv", ".txt")
MESHES = (".obj", ".glb", ".gltf", ".stl", ".ply")
NAMING = (".obj", ".mtl", ".gltf", ".ply")
"""The kinds of file that name others, near their start."""
FILE_NAME = re.compile(r"\b\w+\W?\.[a-z]\w*")
"""A file name's last word and its ending."""
NAMELESS = {"mesh", "meshes", "model", "models", "object", "scene", "textured", "textured_simple"}
"""A mesh file or folder with such a name says nothing of the object, so the folder above names it."""


def read_source(paths: Paths, hints: BagHints | None = None, up: str | None = None) -> Iterable[View]:
    """The views in one or more files or folders. Tables are checked at once, and pictures are read as they are needed.

    `hints` say how to read a bag, and their name also names a single mesh. `up` is the meshes' up axis.
    """
    sources = list(open_sources(paths, hints, up).values())
    return sources[0] if len(sources) == 1 else chain.from_iterable(sources)


def open_sources(
    paths: Paths, hints: BagHints | None = None, up: str | None = None, admit: Callable[[str], None] = lambda _: None
) -> dict[Path, Iterable[View]]:
    """As `read_source`, file by file. `admit` hears each name that is known before a picture is read, and may raise."""
    given = _given(paths)
    files = _listed(given)
    meshes = _named_meshes(files, hints)
    sources: dict[Path, Iterable[View]] = {}
    used = list(files)
    for path in files:
        if path in meshes:
            admit(meshes[path])
            sources[path] = _mesh_views(meshes[path], path, up)
        elif path.suffix.lower() in TABLES:
            sources[path] = table = read_views(path, admit)
            used += [file for row in table.rows for file in (row.image, row.mask) if file]
        elif is_bag(path):
            from nextview.io.bags import sweep

            sources[path] = sweep.read_views(path, hints or BagHints())
        else:
            raise InputError(f"{path} is not a table ({', '.join(TABLES)}), a mesh ({', '.join(MESHES)}) or a bag")
    _name_unused([path for path in given if path not in files], used)
    return sources


def read_solids(paths: Paths, hints: BagHints | None = None, up: str | None = None) -> dict[str, Solid] | None:
    """The meshes, under the names that teaching gives them; None unless every file is a mesh."""
    given = _given(paths)
    files = _listed(given)
    meshes = _named_meshes(files, hints)
    if len(meshes) < len(files):
        return None
    _name_unused([path for path in given if path not in files], files)
    return {name: _load(path, up) for path, name in meshes.items()}


def are_paths(source: object) -> bool:
    paths = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(path, str | os.PathLike) for path in paths)


def meshes_in(paths: Paths, hints: BagHints | None = None) -> dict[Path, str]:
    """The mesh files among the sources, with the names that teaching gives them."""
    return _named_meshes(_listed(_given(paths)), hints)


def _given(paths: Paths) -> list[Path]:
    return [Path(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _listed(given: list[Path]) -> list[Path]:
    return list(dict.fromkeys(file for path in given for file in _files(path)))


def _files(path: Path) -> list[Path]:
    """What a path stands for: itself or, for a folder that is no bag, its `views.csv` or else all the meshes in it."""
    if not path.exists():
        raise InputError(f"there is no file or folder {path}")
    if path.is_dir() and (path / "views.csv").is_file():
        return [path / "views.csv"]
    if not path.is_dir() or is_bag(path):
        return [path]
    files = _files_below(path)
    if not (found := [file for file in files if file.suffix.lower() in MESHES]):
        held = f", but {', '.join(str(file.relative_to(path)) for file in files)}" if files else ""
        raise InputError(f"the folder {path} holds no views.csv, mesh or bag{held}")
    return found


def _files_below(folder: Path) -> list[Path]:
    """Without hidden files, and those in hidden folders. A broken link counts, so that it is not passed over."""
    visible = (path for path in folder.rglob("*") if not any(p.startswith(".") for p in path.relative_to(folder).parts))
    return sorted(path for path in visible if not path.is_dir())


def _name_unused(folders: list[Path], used: list[Path]) -> None:
    """Log each file in the folders that is not used, nor named by a mesh as its material, texture or data."""
    files = [file for folder in folders for file in _files_below(folder)]
    known = {file.resolve() for file in used} if files else set()
    named = {word for file in files if file.suffix.lower() in NAMING for word in _file_names_in(file)}
    for file in files:
        if file.resolve() not in known and named.isdisjoint(FILE_NAME.findall(file.name.casefold())[-1:]):
            logging.getLogger("nextview").warning("%s is not used: no table lists it, and it is read as no mesh", file)


def _file_names_in(path: Path) -> list[str]:
    with suppress(OSError), path.open(encoding="utf-8", errors="replace") as file:
        return FILE_NAME.findall(file.read(2**16).casefold())
    return []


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
    from nextview.io.mesh_files import load_solid

    return load_solid(path, up)


def _mesh_views(name: str, path: Path, up: str | None) -> Iterator[View]:
    yield from orbit({name: _load(path, up)})
