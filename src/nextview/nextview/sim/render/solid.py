"""Coloured triangle meshes, and the round shapes that the toy figures are made of."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from nextview.geometry import TURN, Array
from nextview.geometry.rigid import unit

Colour = tuple[int, int, int]
"""Blue, green and red, from 0 to 255."""


@dataclass(frozen=True, eq=False)
class Skin:
    """Pictures wrapped round a mesh. They multiply its colours."""

    textures: Sequence[Array]
    of_face: Array
    """The index of each face's texture, or -1."""
    uv: Array
    """(vertices, 2), from a texture's lower left corner."""


@dataclass(frozen=True, eq=False)
class Solid:
    """A mesh with z up. `normals` and `colours` (BGR, 0 to 255) belong to the vertices."""

    vertices: Array
    faces: Array
    normals: Array
    colours: Array
    skin: Skin | None = None
    closed: bool = True
    """Whether every face winds counter-clockwise seen from outside. If not, both its sides are drawn, and lit flat."""

    def moved(self, offset: ArrayLike = (0, 0, 0), matrix: Array | None = None) -> "Solid":
        """The mesh after a linear map that does not mirror, and then a shift."""
        matrix = np.eye(3) if matrix is None else matrix
        normals = unit(self.normals @ np.linalg.inv(matrix))
        return replace(self, vertices=self.vertices @ matrix.T + np.asarray(offset), normals=normals)

    def fitted(self) -> "Solid":
        """The mesh with the centre of its bounding box at the origin, just filling the unit sphere."""
        centred = self.vertices - (self.vertices.min(axis=0) + self.vertices.max(axis=0)) / 2
        return replace(self, vertices=centred / np.linalg.norm(centred, axis=1).max())

    def write_obj(self, path: Path) -> None:
        """Write an OBJ file and, beside it, an MTL file with one flat material for each colour."""
        palette, paint = np.unique(self.colours[self.faces[:, 0]], axis=0, return_inverse=True)
        lines = [f"mtllib {path.stem}.mtl"]
        for tag, points in (("v", self.vertices), ("vn", self.normals)):
            lines += [f"{tag} {x:.5f} {y:.5f} {z:.5f}" for x, y, z in points]
        materials = []
        for index, colour in enumerate(palette):
            rgb = " ".join(f"{level / 255:.4f}" for level in colour[::-1])
            materials += [f"newmtl paint{index}", f"Ka {rgb}", f"Kd {rgb}", "Ks 0 0 0"]
            lines += [f"o part{index}", f"usemtl paint{index}"]
            lines += [f"f {a}//{a} {b}//{b} {c}//{c}" for a, b, c in self.faces[paint.ravel() == index] + 1]
        path.write_text("\n".join([*lines, ""]))
        path.with_suffix(".mtl").write_text("\n".join([*materials, ""]))


def join(*parts: Solid) -> Solid:
    """One mesh with the shapes and colours of several."""
    starts = np.cumsum([0, *(len(part.vertices) for part in parts)])
    return Solid(
        np.concatenate([part.vertices for part in parts]),
        np.concatenate([part.faces + start for part, start in zip(parts, starts, strict=False)]),
        np.concatenate([part.normals for part in parts]),
        np.concatenate([part.colours for part in parts]),
        closed=all(part.closed for part in parts),
    )


def lathe(profile: ArrayLike, colour: Colour, sides: int = 16) -> Solid:
    """Spin (radius, height) points round the z axis. Walking along the profile, the outside is on the right.

    The surface is smooth, but for a sharp edge wherever a point is given twice.
    """
    points = np.asarray(profile, float)
    steps = np.pad(unit(np.diff(points, axis=0)), ((1, 1), (0, 0)))
    outward = unit(steps[:-1] + steps[1:])[:, ::-1] * (1, -1)
    angles = np.arange(sides) * TURN / sides

    def spin(flat: Array) -> Array:
        across, up = flat[:, :1], flat[:, 1:]
        return np.stack([across * np.cos(angles), across * np.sin(angles), up * np.ones(sides)], -1).reshape(-1, 3)

    vertices = spin(points)
    here = np.arange(len(vertices) - sides)
    beside = here - here % sides + (here + 1) % sides
    faces = np.concatenate([np.c_[here, beside, beside + sides], np.c_[here, beside + sides, here + sides]])
    a, b, c = vertices[faces.T]
    faces = faces[np.linalg.norm(np.cross(b - a, c - a), axis=1) > 1e-12]
    return Solid(vertices, faces, spin(outward), np.tile(np.array(colour, float), (len(vertices), 1)))


def pointing(axis: ArrayLike) -> Array:
    """The rotation that turns z to `axis`, and keeps y level."""
    z = unit(np.asarray(axis, float))
    y = unit(np.array([-z[1], z[0], 0])) if z[:2].any() else np.array([0.0, 1, 0])
    return np.stack([np.cross(y, z), y, z], axis=1)


def ball(centre: ArrayLike, radii: ArrayLike, colour: Colour, sides: int = 10) -> Solid:
    """A sphere, or with three radii an ellipsoid."""
    angles = np.linspace(0, np.pi, sides // 2 + 2)
    return lathe(np.c_[np.sin(angles), -np.cos(angles)], colour, sides).moved(centre, np.eye(3) * np.asarray(radii))


def rod(start: ArrayLike, end: ArrayLike, radii: tuple[float, float], colour: Colour, sides: int = 10) -> Solid:
    """A cylinder or cone with flat ends, of the given radius at each."""
    axis = np.subtract(end, start)
    length = float(np.linalg.norm(axis))
    foot, head = (radii[0], 0.0), (radii[1], length)
    return lathe([(0, 0), foot, foot, head, head, (0, length)], colour, sides).moved(start, pointing(axis))
