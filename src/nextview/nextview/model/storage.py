"""The model file: an uncompressed zip of NumPy arrays, which runs no code when it is read.

`manifest` is UTF-8 JSON: the format, the features, the objects' names, and a checksum of the taught part and of the
derived part. `views/*` holds the taught views, and is what every later release must read. `derived/*` and `policies/*`
only save time, and are left unused if their checksum fails. Format 2 adds 3-D objects in the same way: `keyframes/*`
were taught, and `geometry/*` saves time. A model with none is still written as format 1.
"""

import json
import logging
import os
import zipfile
import zlib
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from nextview.errors import InputError
from nextview.features.base import Arrays
from nextview.features.viewbased.matching import prefixed, under
from nextview.model import packing
from nextview.model.collection import Objects
from nextview.model.gallery import Gallery, TaughtView
from nextview.model.roster import MOST_VIEWS
from nextview.model.viewbased.derived import DERIVATION, Knowledge
from nextview.model.viewbased.forms import check_forms

FORMAT = 2
MOST_BYTES = 16 * 2**30


class Contents(NamedTuple):
    gallery: Gallery
    features: str
    knowledge: Knowledge | None
    """None where another release derived it, or it is damaged."""
    policies: dict[str, Arrays]
    objects: Objects = Objects()

    def holds_all_of(self, other: "Contents") -> bool:
        """Whether nothing that was taught or trained would be lost if these took the place of the other's."""
        return (
            other.knowledge is not None  # Otherwise there is no telling what else that file holds.
            and set(other.gallery.views) <= set(self.gallery.views)
            and self.objects.holds_all_of(other.objects)
            and all(_checksum(self.policies.get(key, {})) == _checksum(its) for key, its in other.policies.items())
        )


def check_replaceable(path: Path) -> None:
    """Refuse a path that holds something other than a model, whole or damaged. Its first entry's name tells."""
    if path.exists():
        with path.open("rb") as file:
            start = file.read(64)
        if start and not (start.startswith(b"PK") and b"manifest.npy" in start):
            raise InputError(f"{path} exists, and is not a nextview model: move it away, or write somewhere else")


def would_lose(path: Path, contents: Contents) -> bool:
    """Whether the file holds anything that `contents` lack, as a damaged or newer model may."""
    check_replaceable(path)
    try:
        return path.exists() and path.stat().st_size > 0 and not contents.holds_all_of(read(path))
    except InputError:
        return True


def write(path: Path, contents: Contents) -> None:
    """Plainly, with no care for what is there. `Model.save` is the way to change a model's file."""
    gallery, features, knowledge, policies, objects = contents
    pictures = [data for view in gallery.views for data in (view.image, view.mask)]
    views = {
        "objects": gallery.objects,
        "geometry": np.array([(view.azimuth, view.elevation, *view.area, *view.box) for view in gallery.views]),
        **packing.pack_pictures(pictures),
    }
    groups = {"derived": knowledge.arrays() if knowledge else {}}
    derived = prefixed(groups | {f"policies/{number}": policy for number, policy in enumerate(policies.values())})
    manifest: dict[str, Any] = {
        "format": FORMAT if objects.keyframes else 1,
        "derivation": DERIVATION if knowledge else 0,
        "features": features,
    }
    manifest |= {"names": gallery.names, "policies": list(policies)}
    taught = _checksum(views, gallery.names, features)
    manifest["checksums"] = {"taught": taught, "derived": _checksum(derived, taught, list(policies))}
    if objects.keyframes:
        keyframes = packing.pack_keyframes(objects.keyframes)
        geometry = packing.pack_geometry(objects.geometry) if objects.geometry else {}
        manifest["objects"] = {"names": list(objects.keyframes), "derivation": packing.DERIVATION if geometry else 0}
        manifest["objects"]["keyframes"] = _checksum(keyframes, list(objects.keyframes))
        manifest["objects"]["geometry"] = _checksum(geometry, manifest["objects"]["keyframes"])
        derived |= prefixed({"keyframes": keyframes, "geometry": geometry})
    arrays = {"manifest": np.frombuffer(json.dumps(manifest).encode(), np.uint8)} | prefixed({"views": views}) | derived
    with path.open("wb") as file:
        np.savez(file, **arrays)  # type: ignore[arg-type, unused-ignore]


def read(path: str | os.PathLike[str]) -> Contents:
    try:
        with Path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            if size > MOST_BYTES:
                raise InputError(f"{path} is over {MOST_BYTES // 2**30} GB, the limit for a model")
            archive = zipfile.ZipFile(file)
            if sum(entry.file_size for entry in archive.infolist()) > size:
                raise ValueError("it claims more data than it holds")
            return _read(archive, path)
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"cannot read the model {path}: {error.strerror or error}") from error
    except Exception as error:  # Damage shows as almost any exception from zipfile, NumPy or json.
        cause = " ".join(str(error).split())
        raise InputError(f"{path} is truncated, damaged or not a nextview model ({cause})") from error


def _read(archive: zipfile.ZipFile, path: str | os.PathLike[str]) -> Contents:
    manifest = json.loads(_arrays(archive, "manifest")["manifest"].tobytes())
    if manifest["format"] > FORMAT:
        raise InputError(
            f"{path} has format {manifest['format']}, from a newer nextview; this one reads up to {FORMAT}"
        )
    names, features, checksums = manifest["names"], manifest["features"], manifest.get("checksums")
    views = under(_arrays(archive, "views/"), "views")
    if checksums and checksums["taught"] != _checksum(views, names, features):
        raise ValueError("its views are not those that were saved")
    if not all(isinstance(text, str) for text in (features, *names)):
        raise ValueError("its names are not text")
    gallery = _gallery(names, views)
    objects = _objects(archive, manifest["objects"]) if manifest["format"] > 1 or "objects" in manifest else Objects()
    if manifest["derivation"] == DERIVATION:
        try:
            return Contents(gallery, features, *_derived(archive, manifest, gallery), objects)
        except Exception:  # As in `read`; but all of this can be derived again.
            logging.getLogger("nextview").warning("%s is damaged, but its views are whole, so they are used", path)
    return Contents(gallery, features, None, {}, objects)


def _objects(archive: zipfile.ZipFile, entry: dict[str, Any]) -> Objects:
    names, arrays = entry["names"], under(_arrays(archive, "keyframes/"), "keyframes")
    if entry["keyframes"] != _checksum(arrays, names):
        raise ValueError("its keyframes are not those that were saved")
    keyframes = packing.unpack_keyframes(names, arrays)
    with suppress(Exception):  # As in `read`; but this can be derived again.
        arrays = under(_arrays(archive, "geometry/"), "geometry")
        if entry["derivation"] == packing.DERIVATION and entry["geometry"] == _checksum(arrays, entry["keyframes"]):
            return Objects(keyframes, packing.unpack_geometry(names, arrays))
    return Objects(keyframes)


def _derived(
    archive: zipfile.ZipFile, manifest: dict[str, Any], gallery: Gallery
) -> tuple[Knowledge, dict[str, Arrays]]:
    arrays, checksums = _arrays(archive, "derived/", "policies/"), manifest.get("checksums")
    if not checksums:
        check_forms(under(arrays, "derived"), gallery)
    elif checksums["derived"] != _checksum(arrays, checksums["taught"], manifest["policies"]):
        raise ValueError("its arrays are not those that were saved")
    policies = {key: under(arrays, f"policies/{number}") for number, key in enumerate(manifest["policies"])}
    return Knowledge.from_arrays(manifest["features"], under(arrays, "derived")), policies


def _arrays(archive: zipfile.ZipFile, *prefixes: str) -> Arrays:
    arrays = {}
    for name in archive.namelist():
        if name.startswith(prefixes):
            with archive.open(name) as entry:
                arrays[name.removesuffix(".npy")] = np.lib.format.read_array(entry)
                if entry.read(1):  # The zip's own checksum is tested only at the entry's end.
                    raise ValueError(f"{name} is longer than it says")
    return arrays


def _checksum(arrays: Arrays, *labels: object) -> int:
    """A CRC-32 of the labels, and of each array's name, type, shape and values."""
    checksum = zlib.crc32(json.dumps(labels).encode())
    for name in sorted(arrays):
        array = np.asarray(arrays[name])
        checksum = zlib.crc32(f"{name} {array.dtype.str} {array.shape}".encode(), checksum)
        checksum = zlib.crc32(array.ravel().view(np.uint8).data, checksum)
    return checksum


def _gallery(names: list[str], views: Arrays) -> Gallery:
    """The taught views. Their form is checked too, since files of the first release have no checksums."""
    objects, geometry, ends, data = (views[name] for name in ("objects", "geometry", "ends", "pictures"))
    if (count := len(objects)) > MOST_VIEWS:
        raise ValueError(f"it has more than {MOST_VIEWS:,} views")
    forms = (objects.shape, geometry.shape, geometry.dtype, ends.shape, data.shape, data.dtype)
    if forms != ((count,), (count, 10), np.float64, (2 * count,), (ends[-1],), np.uint8):
        raise ValueError("its views have the wrong type or shape")
    if set(objects.tolist()) != set(range(len(names))) or not np.isfinite(geometry).all():
        raise ValueError("its views have impossible values")
    pictures = packing.unpack_pictures(views)
    rows = zip(objects.tolist(), geometry.tolist(), pictures[::2], pictures[1::2], strict=True)
    return Gallery(
        TaughtView(names[index], row[0], row[1], tuple(row[2:6]), tuple(row[6:]), image, mask)
        for index, row, image, mask in rows
    )
