"""The scenes on which the scene engine's weights are fitted: real photographs, and tables that nextview renders."""

import csv
import json
from dataclasses import dataclass, replace

import cv2
import numpy as np
from figures import SHARED

import nextview
from nextview.choices import DEFAULT_FEATURES
from nextview.geometry.rigid import rigid, rotation
from nextview.io.mesh_files import load_mesh
from nextview.sim.table import CAMERA, Table, cameras_round, scattered

DATA = SHARED / "data"
VIEWS, TABLES = 5, 48


@dataclass
class Shot:
    image: np.ndarray
    camera: nextview.Camera
    pose: np.ndarray | None
    depth: np.ndarray | None
    truths: list
    """(name, pose from the object's own frame to the optical frame)."""
    unsure: frozenset = frozenset()
    """Names of things that move between shots."""


def _meshes():
    """The YCB meshes that no benchmark teaches, and those that it does, which serve here as untaught things."""
    with (DATA / "table.csv").open() as file:
        folders = [DATA / row["folder"] for row in csv.DictReader(file)]
    return folders[12:], folders[:12]


def model_for(name, work):
    """`name` is a set's, followed by "-dinov2" for those features."""
    if not (path := work / f"{name}.nextview").exists():
        name, _, features = name.partition("-")
        meshes = _meshes()[0] if name == "others" else DATA / "real" / name / "meshes"
        nextview.teach(meshes, features or DEFAULT_FEATURES).save(path)
    return nextview.load(path)


def symmetric(name):
    """The objects whose turns may not be told apart, so that a turned pose is not wrong; None if any may be."""
    return None if name == "others" else json.loads((DATA / "real" / name / "frames.json").read_text())["symmetric"]


def episodes(name, library, rng):
    """Lists of shots."""
    return _rendered(library, rng) if name == "others" else _photographed(DATA / "real" / name, library, rng)


def _photographed(folder, library, rng):
    contents = json.loads((folder / "frames.json").read_text())
    camera, frames = (
        nextview.Camera(np.reshape(contents["matrix"], (3, 3))),
        {f["image"]: f for f in contents["frames"]},
    )

    def shot(image, still=None):
        truths = [(each["name"], np.array(each["pose"])) for each in frames[image]["things"]]
        pose, unsure = (
            still and np.array(frames[image]["camera"]),
            frozenset(library.names) - set(still or library.names),
        )
        return Shot(cv2.imread(str(folder / image)), camera, pose, None, truths, unsure)

    yield from ([shot(image)] for image in frames)
    for group in contents["groups"]:
        for images in np.array_split(rng.permutation(group["images"]), max(len(group["images"]) // VIEWS, 1)):
            yield [shot(image, group["still"]) for image in images]


def _cloth(photographs, rng):
    """Plain, or photographs, or those under rows of bars and panels such as planks, tiles and shelves make."""
    tiles = [cv2.resize(cv2.imread(str(path)), (600, 600)) for path in rng.choice(photographs, 9)]
    cloth, kind = np.vstack([np.hstack(tiles[row::3]) for row in range(3)]).astype(np.float32), rng.integers(4)
    if kind == 0:
        cloth = 0.1 * cloth + 0.9 * (rng.uniform(70, 210) + rng.normal(0, 15, 3))
    for _ in range(60 * (kind > 1)):
        colour = rng.uniform(25, 230) * np.exp(rng.normal(0, 0.2) * np.array([-1.3, 0, 1]) + rng.normal(0, 0.08, 3))
        angle, size = rng.choice([0, 90, rng.uniform(0, 180)]), (rng.uniform(30, 400), rng.uniform(5, 40))
        start, stride = rng.uniform(400, 1400, 2), rng.normal(0, 50, 2)
        for place in start + np.outer(np.arange(rng.integers(1, 6)), stride):
            corners = cv2.boxPoints((place.tolist(), size, float(angle))).astype(np.int32)
            cv2.fillConvexPoly(cloth, corners, colour.tolist())
    return cv2.GaussianBlur(cloth + rng.normal(0, 8, (*cloth.shape[:2], 1)), (0, 0), 0.8).clip(0, 255).astype(np.uint8)


def _rendered(library, rng):
    taught, untaught = ({folder.name: load_mesh(folder / "textured.obj") for folder in part} for part in _meshes())
    photographs = sorted(path for path in (DATA / "real").rglob("*.jpg") if "meshes" not in path.parts)
    for number in range(TABLES):
        names = [*rng.choice(list(taught), 4), *rng.choice(list(untaught), 3, replace=False)]
        downs = [rng.choice(library.appearances[library.names.index(name)].rests) for name in names[:4]]
        solids = [(taught | untaught)[name] for name in names]
        poses = scattered(solids, [*downs, *np.eye(3)[rng.integers(3, size=3)]], rng)
        cloth = _cloth(photographs, rng)
        gain = np.exp(rng.normal(-0.1, 0.2) + rng.normal(0, 0.05, 3))
        looks = (*rng.uniform(-1, 1, 2), 1), gain, np.exp(rng.normal(0, 0.13)), rng.uniform(0.5, 1.2), rng.uniform(1, 6)
        table, error, shots = Table(list(zip(solids, poses, strict=True)), cloth, *looks), rng.uniform(0.001, 0.008), []
        for pose in cameras_round(3 + number % 2, rng):
            image, depth = table.photograph(pose, rng)
            depth += 0.003 * depth**2 * cv2.resize(rng.standard_normal((48, 64), np.float32), depth.shape[::-1])
            reported = pose @ rigid(rotation(rng.normal(0, 1.5 * error, 3)), rng.normal(0, error, 3))
            truths = [(name, np.linalg.inv(pose) @ own) for name, own in zip(names[:4], poses, strict=False)]
            shots.append(Shot(image, CAMERA, reported, depth if number % 3 == 0 else None, truths))
        yield shots
        if number % 2:
            yield [replace(shots[-1], pose=None, depth=None)]
