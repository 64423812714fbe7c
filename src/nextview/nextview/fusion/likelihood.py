"""One picture's likelihood over each object's grid of poses: from its overall appearance, and from its marks."""

import cv2
import numpy as np

from nextview.features.matching import Comparison
from nextview.fusion.search import Findings
from nextview.geometry import Array
from nextview.knowledge.poses import COLUMNS
from nextview.knowledge.twins import MOST_NATS
from nextview.model import Model

POSE_NATS = 9.0
"""The most that one view's appearance can count against a pose."""
MARKED_VIEWS = 5
PLAIN_BACKDROP = 2.3
"""Above this clutter (see `overview`), the background can pass for a mark that sticks out, so those say nothing."""
TRUSTED_GAPS = np.radians([14, 20])
"""Missing a mark counts for less, and then nothing, as the widest gap to a taught view nearby crosses this range."""


def appearance(model: Model, findings: Findings, index: int, rows: Array, doubt: float) -> Array:
    """The likelihood, up to a constant. It is flat for an object that was not compared closely.

    The likeness of the views round a pose says which way the camera is from them. `doubt`, from 0 to 1, that the
    picture shows the object at all says that the camera is not at a taught view.
    """
    poses, calibration = model.knowledge.poses, model.knowledge.calibration
    if index not in findings.views:
        return np.ones((len(rows), COLUMNS), np.float32)
    grid = (poses.interpolate(index, findings.views[index]) + calibration.bulges[index])[poses.select(rows)]
    grid = np.exp(np.maximum((grid - grid.max()) * np.float32(calibration.sharpness * (1 - doubt / 2)), -POSE_NATS))
    return grid * (1 - np.float32(0.85 * doubt) * poses.nearness(index, rows))


def marks(
    model: Model, comparison: Comparison, findings: Findings, poses: dict[int, Array], rows: Array
) -> dict[int, Array]:
    """The likelihood ratio of marks for those of the first object's twins that have any in sight.

    Between a taught view that shows a mark and one that does not, the mark may or may not show. So seeing it counts
    wherever any view round the pose shows it, but missing it only where most of them do.
    """
    twins, gallery, grid = model.knowledge.twins, model.gallery, model.knowledge.poses
    if not twins.marked[findings.scored].any():
        return {}
    family = twins.families[next(iter(poses))]
    poses = {index: pose for index, pose in poses.items() if twins.families[index] == family}
    shares = np.zeros(len(findings.scored))
    for index, pose in poses.items():
        proxies = twins.proxies[gallery.starts[index] : gallery.starts[index + 1]]
        shares = np.maximum(
            shares, (findings.scored[:, None] == proxies) @ grid.shares(index, rows, pose, len(proxies))
        )
    shares *= twins.marked[findings.scored]
    likeliest = np.argsort(-shares)[:MARKED_VIEWS]
    found, fits, rival_fits = twins.look(
        comparison.pictures["dense"], findings.scored[likeliest[shares[likeliest] > 0.01]]
    )
    usable = (comparison.conditions[1] < PLAIN_BACKDROP) | (twins.backed[found].mean(1) > 0.75)
    held = twins.evidence(found[usable], fits[usable], rival_fits[usable])

    nats: dict[int, Array] = {}
    for view, value in held.items():
        if (index := int(gallery.objects[view])) in poses:
            nats.setdefault(index, np.zeros(len(gallery.views_of(index)), np.float32))[view - gallery.starts[index]] = (
                value
            )
    ratios = {}
    for index, values in nats.items():
        seen = grid.interpolate(index, np.exp(values.clip(0, 4 * MOST_NATS)))[grid.select(rows)]
        missed = grid.interpolate(index, (-values / MOST_NATS).clip(0, 1))[grid.select(rows)]
        spacing = cv2.dilate(np.tile(grid.gaps_in(index, rows), 3), np.ones((1, 9)))[:, COLUMNS:-COLUMNS]
        trust = np.interp(spacing, TRUSTED_GAPS, (1, 0)).astype(np.float32)
        ratios[index] = seen * np.exp(-MOST_NATS * trust * np.square(((missed - 0.1) / 0.6).clip(0, 1)))
    return ratios
