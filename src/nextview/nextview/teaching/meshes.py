"""From meshes to keyframes, and from keyframes to a model's 3-D objects."""

import logging
from collections.abc import Callable, Mapping

import numpy as np
from tqdm import tqdm

from nextview.io.bags.hints import BagHints
from nextview.io.sources import are_paths, meshes_in
from nextview.model.objects import Appearance
from nextview.model.packing import Geometry, Keyframes
from nextview.model.views import Source
from nextview.teaching.appearance import derive_appearance
from nextview.teaching.register import align

SIZES = (0.005, 2.5)
"""The least and greatest extent of an object, in metres. A mesh outside them is taken to be in other units."""


def take_keyframes(source: Source, progress: bool = False, hints: BagHints | None = None) -> Keyframes:
    """The keyframes of each mesh in `source` that is at its real size."""
    taken: Keyframes = {}
    meshes = meshes_in(source, hints) if are_paths(source) else {}  # type: ignore[arg-type]
    for path, name in tqdm(meshes.items(), "rendering", disable=not progress, leave=False):
        from nextview.io.mesh_files import load_mesh
        from nextview.sim.render.keyframes import keyframes_of

        solid = load_mesh(path)
        if SIZES[0] <= (size := np.ptp(solid.vertices, axis=0).max()) <= SIZES[1]:
            taken[name] = keyframes_of(solid)
        else:
            message = "%s is %g across, so taken to be not in metres: it can be recognised alone, not found in a scene"
            logging.getLogger("nextview").warning(message, path, size)
    return taken


def derive_geometry(
    keyframes: Keyframes, known: Mapping[str, Appearance], tokens: bool, progress: bool, check: Callable[[], object]
) -> Geometry:
    """`known` are the appearances that need not be derived again. `check` may raise to give up."""
    appearances = {}
    for name in tqdm(keyframes, "sampling objects", disable=not progress, leave=False):
        check()
        appearances[name] = known.get(name) or derive_appearance(keyframes[name], tokens)
    return Geometry(appearances, align(list(appearances.values())))
