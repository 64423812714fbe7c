"""One labelled picture of an object."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from nextview.geometry import Array


@dataclass(frozen=True, eq=False)
class View:
    """`image` is BGR uint8, `mask` is non-zero on the object, and the angles are in radians."""

    name: str
    azimuth: float
    elevation: float
    image: Array
    mask: Array | None = None


Source = str | os.PathLike[str] | Sequence[str | os.PathLike[str]] | Iterable[View]
"""Views, or the paths of tables, meshes or bags that hold them."""
