"""Where teaching views come from: tables, meshes and bags."""

import os
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from nextview.views import View
from nextview.viewtable import read_views

PathLike = str | os.PathLike[str]


def read_source(paths: PathLike | Iterable[PathLike]) -> Iterable[View]:
    """The views in one or more files."""
    listed = [paths] if isinstance(paths, str | os.PathLike) else paths
    return chain.from_iterable([read_views(Path(path)) for path in listed])
