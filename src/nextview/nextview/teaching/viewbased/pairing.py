"""Finding twins among the taught objects, and pairing their views."""

from collections import defaultdict

import numpy as np

from nextview.features.subspace import spread_sample
from nextview.features.viewbased.dense import Dense
from nextview.features.viewbased.dense.illumination import Placement
from nextview.geometry import Array
from nextview.model.gallery import Gallery
from nextview.model.viewbased.lookalike_pairs import Twins
from nextview.model.viewbased.pose_grid import neighbours
from nextview.teaching.viewbased.marking import EXACT, Member, list_marks, sheet_of
from nextview.teaching.viewbased.rivals import MOST_RIVALS, Rivals

ASKEW, MOST_ASKEW = np.radians(8), 0.1
"""Objects are twins if a third of their views differ in less than EXACT of their pixels. So are those that differ in
less than a turn of this angle would change, up to this share, as they may have been stood askew."""
SAME_POSE = np.radians(3)
MOST_DIFFERENT = 0.5
TRIED_RIVALS, TRIED_VIEWS = 2, 7


def find_twins(gallery: Gallery, dense: Dense, rivals: Rivals) -> Twins:
    """Also refits, in `dense`, each proxy that has marks so that it overlooks them."""
    families, proxies = np.arange(len(gallery.names)), np.arange(len(gallery))
    groups: dict[int, dict[int, Member]] = defaultdict(dict)
    panes = gallery.panes.of_views[gallery.starts[:-1]]
    for index, near in enumerate(rivals.near[:, :MOST_RIVALS]):
        for other in near[(near < index) & (panes[near] == panes[index])][:TRIED_RIVALS]:
            views, partners, gaps = rivals.pairs(index, other, ASKEW)
            trial = spread_sample(len(views), TRIED_VIEWS)
            differences = [_compare(gallery, dense, views[at], partners[at])[1] for at in trial]
            least, usual = np.quantile(differences, [1 / 3, 1 / 2]).tolist()
            if least < EXACT or (usual < MOST_ASKEW and usual < _askew(gallery, dense, views[trial[:3]])):
                families[index] = families[other]
                kept = gaps <= (SAME_POSE if least < EXACT else ASKEW)
                for view, proxy in zip(views[kept].tolist(), proxies[partners[kept]].tolist(), strict=True):
                    member = Member(*_compare(gallery, dense, view, proxy), least)
                    if member.difference < MOST_DIFFERENT:
                        proxies[view], groups[proxy][view] = proxy, member
                break

    return Twins.of(families, proxies, list_marks(gallery, dense, groups))


def _compare(gallery: Gallery, dense: Dense, view: int, other: int) -> tuple[Placement | None, float]:
    """How far two views differ: as they lie, or once aligned if that is less."""
    theirs = sheet_of(gallery, other)
    if (plain := sheet_of(gallery, view).difference(theirs)) < EXACT / 3:
        return None, plain
    placement = dense.overlay(gallery, view, other)
    aligned = sheet_of(gallery, view, placement).difference(theirs)
    return (placement, aligned) if aligned < 0.9 * plain else (None, plain)


def _askew(gallery: Gallery, dense: Dense, views: Array) -> float:
    """How much a turn of ASKEW changes these views, judged from their neighbours."""
    changes = [
        _compare(gallery, dense, view, other)[1] * min(ASKEW / max(gap, 1e-6), 2)
        for view in views
        for other, gap in list(zip(*neighbours(gallery, view), strict=True))[:2]
    ]
    return float(np.median(changes or [0]))
