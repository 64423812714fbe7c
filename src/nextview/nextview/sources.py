"""Where teaching views come from: tables, meshes and bags."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING

from nextview.bags.files import is_bag
from nextview.errors import InputError
from nextview.render import orbit
from nextview.views import View
from nextview.viewtable import read_views

if TYPE_CHECKING:
    from nextview.bags.hints import BagHints

PathLike = str | os.PathLike[str]
TABLES = (".csv", ".tsv", ".txt")
MESHES = (".obj", ".glb", ".gltf", ".stl", ".ply")
NAMELESS = {"mesh", "meshes", "model", "models", "object", "scene", "textured", "textured_simple"}
"""A mesh file or folder with such a name says nothing of the object, so the folder above names it."""


def read_source(
    paths: PathLike | Iterable[PathLike], hints: BagHints | None = None, up: str | None = None
) -> Iterable[View]:
    """The views in one or more files or folders. Tables are checked at once, and pictures are read as they are needed.

    `hints` say how to read a bag, and their name also names a single mesh. `up` is the meshes' up axis.
    """
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    sources: list[Iterable[View]] = []
    meshes: dict[str, Path] = {}
    for path in dict.fromkeys(file for given in listed for file in _files(Path(given))):
        if path.suffix.lower() in TABLES:
            sources.append(read_views(path))
        elif path.suffix.lower() in MESHES:
            name = (hints and hints.name) or _object_name(path)
            if meshes.setdefault(name, path) != path:
                raise InputError(f"{meshes[name]} and {path} would both be named {name!r}: rename or leave out one")
            sources.append(_mesh_views(name, path, up))
        elif is_bag(path):
            from nextview.bags import sweep

            sources.append(sweep.read_views(path, hints) if hints else sweep.read_views(path))
        else:
            raise InputError(f"{path} is not a table ({', '.join(TABLES)}), a mesh ({', '.join(MESHES)}) or a bag")
    return sources[0] if len(sources) == 1 else chain.from_iterable(sources)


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


def _object_name(mesh: Path) -> str:
    names = reversed(mesh.resolve().parent.parts)
    return next(name for name in chain([mesh.stem], names) if name.lower() not in NAMELESS)


def _mesh_views(name: str, path: Path, up: str | None) -> Iterator[View]:
    from nextview.render.meshes import load_solid

    yield from orbit({name: load_solid(path, up)})
