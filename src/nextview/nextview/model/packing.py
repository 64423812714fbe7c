"""3-D objects as flat arrays, for the model file. The keyframes are what was taught; the rest can be derived again."""

from collections.abc import Sequence
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from nextview.geometry import Array
from nextview.model.keyframe import Keyframe
from nextview.model.objects import Alignments, Appearance

DERIVATION = 3
"""Raise this with any change to an Appearance or Alignments. Older models then derive them again on loading."""

Keyframes = dict[str, Sequence[Keyframe]]


class Geometry(NamedTuple):
    """What is derived from the keyframes of a model's 3-D objects."""

    appearances: dict[str, Appearance]
    alignments: Alignments


def pack_pictures(pictures: Sequence[bytes]) -> dict[str, Array]:
    """Compressed pictures end to end, with where each one ends."""
    return {"ends": np.cumsum([len(data) for data in pictures]), "pictures": np.frombuffer(b"".join(pictures), "u1")}


def unpack_pictures(arrays: dict[str, Array]) -> list[bytes]:
    return [part.tobytes() for part in np.split(arrays["pictures"], arrays["ends"][:-1])]


def pack_keyframes(objects: Keyframes) -> dict[str, Array]:
    frames = [frame for own in objects.values() for frame in own]
    pictures = [data for frame in frames for data in (frame.image_jpeg, frame.depth_png)]
    return {
        "counts": np.array([len(own) for own in objects.values()]),
        "matrices": np.array([frame.matrix for frame in frames]),
        "poses": np.array([frame.pose for frame in frames]),
        "depth_ranges": np.array([frame.depth_range for frame in frames]),
        **pack_pictures(pictures),
    }


def unpack_keyframes(names: Sequence[str], arrays: dict[str, Array]) -> Keyframes:
    pictures = unpack_pictures(arrays)
    columns = arrays["matrices"], arrays["poses"], arrays["depth_ranges"], pictures[::2], pictures[1::2]
    frames, ends = [Keyframe(*row) for row in zip(*columns, strict=True)], np.cumsum(arrays["counts"])
    return {name: frames[end - count : end] for name, count, end in zip(names, arrays["counts"], ends, strict=True)}


def pack_geometry(geometry: Geometry) -> dict[str, Array]:
    tables = {"alignments": geometry.alignments} | dict(enumerate(geometry.appearances.values()))
    return {f"{key}/{part.name}": getattr(table, part.name) for key, table in tables.items() for part in fields(table)}


def unpack_geometry(names: Sequence[str], arrays: dict[str, Array]) -> Geometry:
    def columns(key: object, kind: type) -> list[Array]:
        return [arrays[f"{key}/{part.name}"] for part in fields(kind)]

    appearances = {name: Appearance(*columns(number, Appearance)) for number, name in enumerate(names)}
    return Geometry(appearances, Alignments(*columns("alignments", Alignments)))
