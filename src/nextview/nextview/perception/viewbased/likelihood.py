"""One picture's likelihood over each object's grid of poses: from its overall appearance, and from its marks."""

import cv2
import numpy as np

from nextview.geometry import Array
from nextview.model.model import ModelData
from nextview.model.viewbased.log_odds import CLUTTERED
from nextview.model.viewbased.lookalike_pairs import MOST_NATS
from nextview.model.viewbased.pose_grid import COLUMNS, Poses
from nextview.perception.viewbased.observation import Sight
from nextview.perception.viewbased.retrieval import Findings

POSE_NATS = 9.0
"""The most that one view's appearance can count against a pose."""
MARKED_VIEWS = 5
WIDENING_GAPS = np.radians([10.5, 13])
"""Across this range of gaps to a taught view, more of the views round a pose must show a mark for it to be missed."""
TRUSTED_GAPS = np.radians([14, 20])
"""Missing a mark counts for less, and then nothing, as the widest gap to a taught view nearby crosses this range."""


def appearance(model: ModelData, findings: Findings, index: int, rows: Array, doubt: float) -> Array:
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


def marks(model: ModelData, sight: Sight, findings: Findings, poses: dict[int, Array], rows: Array) -> dict[int, Array]:
    """The likelihood ratio of marks for those of the first object's twins that have any in sight."""
    twins, gallery = model.knowledge.twins, model.gallery
    if not twins.marked[findings.scored].any():
        return {}
    family = twins.families[next(iter(poses))]
    poses = {index: pose for index, pose in poses.items() if twins.families[index] == family}
    comparison = sight.of(gallery.starts[family])
    found, fits, rival_fits = twins.look(comparison.pictures["dense"], _marked_views(model, findings, poses, rows))
    # A backdrop that is not plain can pass for a mark that sticks out.
    usable = (comparison.conditions[1] < CLUTTERED[0]) | (twins.backed[found].mean(1) > 0.75)
    nats: dict[int, Array] = {}
    for view, value in twins.evidence(found[usable], fits[usable], rival_fits[usable]).items():
        if (index := int(gallery.objects[view])) in poses:
            own = nats.setdefault(index, np.zeros(len(gallery.views_of(index)), np.float32))
            own[view - gallery.starts[index]] = value
    return {index: _ratios(model.knowledge.poses, index, values, rows) for index, values in nats.items()}


def _marked_views(model: ModelData, findings: Findings, poses: dict[int, Array], rows: Array) -> Array:
    """Of the closely compared views that bear marks, the few that are nearest to these objects' likely poses."""
    twins, starts = model.knowledge.twins, model.gallery.starts
    views = findings.scored[twins.marked[findings.scored]]
    shares = np.zeros(len(views))
    for index, pose in poses.items():
        proxies = twins.proxies[starts[index] : starts[index + 1]]
        dealt = model.knowledge.poses.shares(index, rows, pose, len(proxies))
        shares = np.maximum(shares, (views[:, None] == proxies) @ dealt)
    likeliest = np.argsort(-shares)[:MARKED_VIEWS]
    return views[likeliest[shares[likeliest] > 0.01]]


def _ratios(poses: Poses, index: int, nats: Array, rows: Array) -> Array:
    """From the evidence of marks for each of an object's views, its likelihood ratio at each pose.

    Between a taught view that shows a mark and one that does not, the mark may or may not show. So seeing it counts
    wherever any view round the pose shows it, but missing it only where most of them do.
    """
    ratios = poses.interpolate(index, np.exp(nats.clip(0, 4 * MOST_NATS)))[poses.select(rows)]
    if nats.min() < 0:
        missed = poses.interpolate(index, (-nats / MOST_NATS).clip(0, 1))[poses.select(rows)]
        spacing = cv2.dilate(np.tile(poses.gaps_in(index, rows), 3), np.ones((1, 9)))[:, COLUMNS:-COLUMNS]
        trust = np.interp(spacing, TRUSTED_GAPS, (1, 0)).astype(np.float32)
        onset = np.interp(spacing, WIDENING_GAPS, (0.1, 0.3)).astype(np.float32)
        ratios *= np.exp(-MOST_NATS * trust * np.square(((missed - onset) / 0.6).clip(0, 1)))
    return ratios
