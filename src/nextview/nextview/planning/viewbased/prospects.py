"""What each viewpoint is expected to settle."""

import numpy as np

from nextview.geometry import Array, wrap
from nextview.geometry.limits import Reach
from nextview.model.model import ModelData
from nextview.model.viewbased.confusions import INSEPARABLE, resolved
from nextview.model.viewbased.pose_grid import COLUMNS, STEP
from nextview.tracking.belief import Belief


def _rows(belief: Belief) -> Array:
    return np.rint(belief.grid_elevations / STEP).astype(int)


def prospects(model: ModelData, belief: Belief, index: int) -> tuple[Array, Array]:
    """If the object is `index`: the doubt that a picture from each cell would remove, for each source of doubt.

    Returns the sources' probabilities, and the share of each that is removed (sources, rows, COLUMNS). The sources are
    the object's likely look-alikes, and lastly all the rest, `unknown` included.
    """
    poses, rows, lookalikes = model.knowledge.poses, _rows(belief), model.lookalikes
    clarity = np.sqrt(poses.nearness(index, rows))
    rivals, families = lookalikes.rivals[index], model.knowledge.twins.families
    doubts = belief.probabilities[rivals]
    excluded = (doubts == 0) & (families[rivals] == families[index])  # A twin that is no candidate counts as unknown.
    doubts[excluded] = belief.unknown / max(excluded.sum(), 1)
    likely = doubts > 1e-4
    resolving = lookalikes.resolving[index, likely][:, poses.select(rows)]
    removed = np.concatenate([resolving, np.full_like(clarity, 0.7)[None]])
    return np.append(
        doubts[likely], max(1 - belief.probabilities[index] - doubts[likely].sum(), 1e-6)
    ), removed * clarity


def inseparable(model: ModelData, belief: Belief, reach: Reach) -> Array:
    """The likeliest object, and the look-alikes that no reachable view tells from it."""
    index, rows = int(belief.grid_objects[0]), model.knowledge.poses.select(_rows(belief))
    reachable = np.ones(COLUMNS, bool)
    if reach.sector is not None:
        mass = belief.grid[0].sum(0)
        middle = np.flatnonzero(mass > 0.02 * mass.max()) * STEP + np.mean(reach.sector) - belief.pan
        offsets = wrap(np.arange(COLUMNS)[:, None] * STEP - middle)
        reachable = (np.abs(offsets) <= (np.ptp(reach.sector) + STEP) / 2).any(1)
    best = model.lookalikes.resolving[index][:, rows][..., reachable].max((1, 2), initial=0)
    identical = model.knowledge.twins.identical(index, model.gallery.objects)
    return np.union1d(identical, model.lookalikes.rivals[index][best < resolved(INSEPARABLE)])
