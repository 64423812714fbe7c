"""Mesh files as solids: upright, centred and scaled to the unit sphere, whatever their units and origin."""

import io
import logging
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath
from typing import Any

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.extras import importing
from nextview.geometry import Array
from nextview.io.folder import Folder
from nextview.io.images import read_image
from nextview.sim.render.solid import Skin, Solid, join

with importing("meshes"):
    import trimesh

MAX_BYTES, MAX_FACES = 300_000_000, 3_000_000
TEXTURE_SIDE = 512
"""Finer textures would only alias in a teaching view."""
GREY = (150, 150, 150)
UPRIGHT = {"z": np.eye(3), "y": np.array([[0.0, 0, 1], [1, 0, 0], [0, 1, 0]])}
"""Turns the up axis to z. With y up, as in glTF, the front faces z, and that becomes azimuth 0."""
GLTF = (".glb", ".gltf")


class _Companions(trimesh.resolvers.FilePathResolver):
    """Finds the files that a mesh names, and notes the unusable ones, which trimesh leaves out in silence."""

    def __init__(self, mesh: Path) -> None:
        super().__init__(str(mesh))
        self.missing: list[str] = []

    def get(self, name: str) -> bytes:
        for written in (name.strip(), PureWindowsPath(name.strip()).name):
            with suppress(InputError):
                path = Folder(Path(self.parent)).find(written)
                if path.suffix.lower() not in (".mtl", ".bin"):
                    read_image(path)
                return path.read_bytes()
        self.missing.append(name.strip())
        raise FileNotFoundError(name)


def load_solid(path: Path, up: str | None = None) -> Solid:
    """Read a mesh. `up` is "y" or "z"; by default y for glTF, whose standard says so, and z for the rest."""
    return load_mesh(path).moved(matrix=UPRIGHT[up or ("y" if path.suffix.lower() in GLTF else "z")]).fitted()


def load_mesh(path: Path) -> Solid:
    """Read a mesh, in its own frame and units."""
    gltf = path.suffix.lower() in GLTF
    parts = _parts(path)
    if not 0 < (count := sum(len(mesh.faces) for mesh, _ in parts)) <= MAX_FACES:
        raise InputError(f"{path} has {count:,} triangles, but a mesh needs from 1 to {MAX_FACES:,}")
    solids, uvs, of_face = [], [], []
    textures: list[Array] = []
    numbers: dict[int, int] = {}
    for mesh, pose in parts:
        colours, picture = _paint(mesh.visual, gltf)
        if picture is not None and numbers.setdefault(id(picture), len(numbers)) == len(textures):
            textures.append(_texture(picture, path))
        vertices = trimesh.transform_points(mesh.vertices, pose)
        colours = np.broadcast_to(colours, vertices.shape)
        solids.append(Solid(vertices, np.asarray(mesh.faces), np.empty((0, 3)), colours, closed=False))
        uvs.append(np.zeros((len(vertices), 2)) if picture is None else mesh.visual.uv)
        of_face.append(np.full(len(mesh.faces), numbers.get(id(picture), -1)))
    skin = Skin(textures, np.concatenate(of_face), np.concatenate(uvs)) if textures else None
    solid = replace(join(*solids), skin=skin)
    if not np.isfinite(solid.vertices).all() or not np.ptp(solid.vertices, axis=0).any():
        raise InputError(f"{path} has no size, or coordinates that are not numbers")
    return solid


def _parts(path: Path) -> list[tuple[Any, Array]]:
    """Each mesh in the file, with its pose."""
    if path.stat().st_size > MAX_BYTES:
        raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB for a mesh")
    companions = _Companions(path)
    try:
        kind = path.suffix.lower()[1:]
        file = io.StringIO(path.read_text("utf-8-sig", "replace")) if kind == "obj" else io.BytesIO(path.read_bytes())
        scene: Any = trimesh.load(file, kind, force="scene", process=False, resolver=companions)
        placed = [(scene.geometry[name], pose) for pose, name in map(scene.graph.get, scene.graph.nodes_geometry)]
        parts = [(mesh, pose) for mesh, pose in placed if len(getattr(mesh, "faces", ()))]
        for mesh, _ in parts:
            mesh.remove_unreferenced_vertices()
            if mesh.visual.kind == "face":
                mesh.unmerge_vertices()
    except Exception as error:  # Each of trimesh's parsers fails in its own ways.
        if not companions.missing:
            raise InputError(f"{path} cannot be read as a mesh: {error}") from None
        parts = []
    for name in companions.missing:
        if not (parts and name.lower().endswith(".mtl")):
            raise InputError(f"{path} needs the file {name}, which is missing or damaged")
        logging.getLogger("nextview").warning("%s is taught in plain grey, since %s is not beside it", path, name)
    return parts


def _paint(visual: Any, gltf: bool) -> tuple[Any, Any]:
    """A part's colour (BGR, one for all or for each vertex) and its texture. glTF's colours are linear in light."""
    picture = None
    if visual.kind in ("vertex", "face"):
        rgb = visual.vertex_colors
    elif visual.kind != "texture":
        return GREY, None
    elif gltf:
        picture, rgb = (
            getattr(visual.material, "baseColorTexture", None),
            getattr(visual.material, "baseColorFactor", None),
        )
    else:
        picture = visual.material.image
        rgb = visual.material.diffuse if picture is None or visual.uv is None else None
    shares = np.ones(3) if rgb is None else np.asarray(rgb)[..., 2::-1] / 255
    return 255 * shares ** (1 / 2.2 if gltf else 1), None if getattr(visual, "uv", None) is None else picture


def _texture(picture: Any, path: Path) -> Array:
    try:
        rgb = np.asarray(picture.convert("RGB"))
    except OSError as error:
        raise InputError(f"a texture of {path} is damaged: {error}") from None
    size = [min(side, TEXTURE_SIDE) for side in picture.size]
    return cv2.cvtColor(cv2.resize(rgb, size, interpolation=cv2.INTER_AREA), cv2.COLOR_RGB2BGR)
