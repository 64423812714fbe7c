"""Finding twins among the taught objects, pairing their views, and listing the marks by which they differ."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from nextview.features.dense import Dense
from nextview.features.dense.light import Placement
from nextview.features.dense.marks import Sheet, find_marks
from nextview.features.subspace import spread_sample
from nextview.geometry import Array
from nextview.knowledge.gallery import Gallery
from nextview.knowledge.poses import neighbours
from nextview.knowledge.twins import Twins
from nextview.teaching.rivals import MOST_RIVALS, Rivals

EXACT = 0.015
"""Objects are twins if a third of their views differ in less than this share of their pixels..."""
ASKEW, MOST_ASKEW = np.radians(8), 0.1
"""...or in less than a turn of this angle would change, up to this share, as they may have been stood askew."""
SAME_POSE = np.radians(3)
MOST_DIFFERENT = 0.5
TRIED_RIVALS, TRIED_VIEWS = 2, 7


class Member(NamedTuple):
    """A view, and how to lay it on its proxy."""

    placement: Placement | None
    difference: float
    exact: bool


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
            exact, usual = bool(np.quantile(differences, 1 / 3) < EXACT), float(np.median(differences))
            if exact or (usual < MOST_ASKEW and usual < _askew(gallery, dense, views[trial[:3]])):
                families[index] = families[other]
                kept = gaps <= (SAME_POSE if exact else ASKEW)
                for view, proxy in zip(views[kept].tolist(), proxies[partners[kept]].tolist(), strict=True):
                    member = Member(*_compare(gallery, dense, view, proxy), exact)
                    if member.difference < MOST_DIFFERENT:
                        proxies[view], groups[proxy][view] = proxy, member
                break

    marks = []
    for proxy, members in sorted(groups.items()):
        if any(member.difference for member in members.values()):
            sheets = {proxy: _sheet(gallery, proxy)} | {v: _sheet(gallery, v, m.placement) for v, m in members.items()}
            found = find_marks(sheets, exact=all(member.exact for member in members.values()))
            marks += [(proxy, mark.arrays(), mark.holders) for mark in found]
            if found:
                dense.overlook(gallery, proxy, np.any([mark.region for mark in found], axis=0))
    return Twins.of(families, proxies, marks)


def _sheet(gallery: Gallery, view: int, placement: Placement | None = None) -> Sheet:
    return Sheet.of(gallery.image(view), gallery.mask(view), placement)


def _compare(gallery: Gallery, dense: Dense, view: int, other: int) -> tuple[Placement | None, float]:
    """How far two views differ: as they lie, or once aligned if that is less."""
    theirs = _sheet(gallery, other)
    if (plain := _sheet(gallery, view).difference(theirs)) < EXACT / 3:
        return None, plain
    placement = dense.overlay(gallery, view, other)
    aligned = _sheet(gallery, view, placement).difference(theirs)
    return (placement, aligned) if aligned < 0.9 * plain else (None, plain)


def _askew(gallery: Gallery, dense: Dense, views: Array) -> float:
    """How much a turn of ASKEW changes these views, judged from their neighbours."""
    changes = [
        _compare(gallery, dense, view, other)[1] * min(ASKEW / max(gap, 1e-6), 2)
        for view in views
        for other, gap in list(zip(*neighbours(gallery, view), strict=True))[:2]
    ]
    return float(np.median(changes or [0]))
