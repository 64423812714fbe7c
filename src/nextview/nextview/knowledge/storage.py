"""The model file: an uncompressed zip of NumPy arrays, which runs no code when it is read.

`manifest` is UTF-8 JSON: the format, the features and the objects' names. `views/*` holds the taught views, and is the
part that every later release must read. `derived/*` and `policies/*` only save time.
"""

import json
import os
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from nextview.errors import InputError
from nextview.features.base import Arrays
from nextview.features.matching import prefixed, under
from nextview.files.atomic import replacing
from nextview.knowledge.derived import DERIVATION, Knowledge
from nextview.knowledge.gallery import MOST_VIEWS, Gallery, TaughtView

FORMAT = 1
MOST_BYTES = 16 * 2**30


class Contents(NamedTuple):
    gallery: Gallery
    features: str
    knowledge: Knowledge | None
    """None where another release derived it."""
    policies: dict[str, Arrays]


def write(path: str | os.PathLike[str], contents: Contents) -> None:
    gallery, features, knowledge, policies = contents
    manifest = {"format": FORMAT, "derivation": DERIVATION if knowledge else 0, "features": features}
    manifest |= {"names": gallery.names, "policies": list(policies)}
    pictures = [data for view in gallery.views for data in (view.image, view.mask)]
    views = {
        "objects": gallery.objects,
        "geometry": np.array([(view.azimuth, view.elevation, *view.area, *view.box) for view in gallery.views]),
        "ends": np.cumsum([len(data) for data in pictures]),
        "pictures": np.frombuffer(b"".join(pictures), np.uint8),
    }
    groups = {"views": views, "derived": knowledge.arrays() if knowledge else {}}
    groups |= {f"policies/{number}": policy for number, policy in enumerate(policies.values())}
    arrays = {"manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8)} | prefixed(groups)
    try:
        with replacing(path) as draft, draft.open("wb") as file:
            np.savez(file, **arrays)  # type: ignore[arg-type, unused-ignore]
    except OSError as error:
        raise InputError(f"cannot write the model {path}: {error.strerror}") from error


def read(path: str | os.PathLike[str]) -> Contents:
    try:
        size = Path(path).stat().st_size
        if size > MOST_BYTES:
            raise InputError(f"{path} is over {MOST_BYTES // 2**30} GB, the limit for a model")
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > size:
                raise ValueError("it claims more data than it holds")
            return _read(archive, path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}") from error
    except Exception as error:  # Damage shows as almost any exception from zipfile, NumPy or json.
        raise InputError(f"{path} is truncated, damaged or not a nextview model ({error})") from error


def _read(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> Contents:
    def arrays(prefix: str) -> Arrays:
        names = [name for name in archive.namelist() if name.startswith(prefix)]
        return {name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name)) for name in names}

    manifest = json.loads(arrays("manifest")["manifest"].tobytes())
    if manifest["format"] > FORMAT:
        raise InputError(
            f"{path} has format {manifest['format']}, from a newer nextview; this one reads up to {FORMAT}"
        )
    gallery, features = _gallery(manifest["names"], under(arrays("views/"), "views")), manifest["features"]
    if manifest["derivation"] != DERIVATION:
        return Contents(gallery, features, None, {})
    policies = {key: under(arrays(f"policies/{n}/"), f"policies/{n}") for n, key in enumerate(manifest["policies"])}
    return Contents(gallery, features, Knowledge.from_arrays(features, under(arrays("derived/"), "derived")), policies)


def _gallery(names: list[str], views: Arrays) -> Gallery:
    if len(views["objects"]) > MOST_VIEWS:
        raise ValueError(f"it has more than {MOST_VIEWS:,} views")
    pictures = [part.tobytes() for part in np.split(views["pictures"], views["ends"][:-1])]
    rows = zip(views["objects"].tolist(), views["geometry"].tolist(), pictures[::2], pictures[1::2], strict=True)
    return Gallery(
        TaughtView(names[index], row[0], row[1], tuple(row[2:6]), tuple(row[6:]), image, mask)
        for index, row, image, mask in rows
    )
