"""The pictures of the attention experiment: some to teach, and others to test on."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.geometry import Array
from nextview.io.images import read_image
from nextview.io.viewtable import read_views

SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".tif", ".tiff", ".webp", ".ppm", ".pgm"}
VIEW_SIDE, MOST_VIEWS = 160, 10_000
PHOTO_SIDE, MOST_PHOTOS = 640, 1000
LEAST_SIDE = 16
TURNS = np.radians([-30, 30])

Files = list[tuple[str, Path]]


@dataclass(frozen=True)
class Pictures:
    """BGR images, each with the index of its object."""

    images: list[Array]
    labels: Array


@dataclass(frozen=True)
class Split:
    objects: int
    taught: Pictures
    tested: Pictures
    files: list[Path]
    outdoors: bool
    """Whole photographs, on which the paper uses SIFT, and not views of an object, on which it uses patches."""


def read_split(source: Path) -> Split:
    """From a views.csv, or from a folder that holds `teach` and `query`, whose pictures are named by their objects.

    An object that is taught from one picture gets two turned copies, since a descriptor's own image is left out.
    """
    outdoors = source.is_dir()
    taught, tested = (_folder(source, "teach"), _folder(source, "query")) if outdoors else _alternate(source)
    side, most = (PHOTO_SIDE, MOST_PHOTOS) if outdoors else (VIEW_SIDE, MOST_VIEWS)
    if len(taught) + len(tested) > most:
        raise InputError(f"{source} has {len(taught) + len(tested):,} pictures; the limit is {most:,}")
    counts = Counter(name for name, _ in taught)
    if len(counts) < 2 or not tested:
        raise InputError(f"{source} needs at least two objects, and a second view of one to test on")
    if strangers := [path for name, path in tested if name not in counts]:
        raise InputError(f"{strangers[0]} has no picture of the same name in the folder 'teach'")
    labels = {name: label for label, name in enumerate(counts)}
    first, second = ([(name, _read(path, side)) for name, path in part] for part in (taught, tested))
    first += [(name, _turned(image, turn)) for name, image in first if counts[name] == 1 for turn in TURNS]
    files = [path for _, path in taught + tested]
    return Split(len(labels), _pictures(first, labels), _pictures(second, labels), files, outdoors)


def _alternate(table: Path) -> tuple[Files, Files]:
    """Each object's even views and its odd ones, in order of elevation and then of azimuth."""
    by_name: dict[str, Files] = {}
    for row in sorted(read_views(table).rows, key=lambda row: (row.name, row.elevation, row.azimuth)):
        by_name.setdefault(row.name, []).append((row.name, row.image))
    even, odd = ([file for files in by_name.values() for file in files[start::2]] for start in (0, 1))
    return even, odd


def _folder(source: Path, part: str) -> Files:
    folders = [path for path in source.iterdir() if path.name.casefold() == part and path.is_dir()]
    paths = [path for folder in folders for path in folder.iterdir() if path.suffix.lower() in SUFFIXES]
    files = sorted((path.stem.casefold(), path) for path in paths if not path.name.startswith("."))
    if not files:
        raise InputError(
            f"{source / part} has no pictures: give a views.csv, or a folder that holds 'teach' and 'query'"
        )
    return files


def _read(path: Path, side: int) -> Array:
    """The picture, reduced to at most `side` pixels either way."""
    image = read_image(path)
    size = (np.array(image.shape[1::-1]) * min(1, side / max(image.shape))).round().astype(int).tolist()
    if min(size) < LEAST_SIDE:
        raise InputError(f"{path} is too small or too narrow, at {image.shape[1]}x{image.shape[0]} pixels")
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def _turned(image: Array, turn: float) -> Array:
    """The picture as a flat facade turned about its upright axis, seen from as far away as it is wide."""
    height, width = image.shape[:2]
    camera = np.array([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]])
    warp = camera @ [[np.cos(turn), 0, 0], [0, 1, 0], [np.sin(turn), 0, 1]] @ np.linalg.inv(camera)
    return cv2.warpPerspective(image, warp, (width, height), borderMode=cv2.BORDER_REPLICATE)


def _pictures(named: Iterable[tuple[str, Array]], labels: dict[str, int]) -> Pictures:
    names, images = zip(*named, strict=True)
    return Pictures(list(images), np.array([labels[name] for name in names]))
