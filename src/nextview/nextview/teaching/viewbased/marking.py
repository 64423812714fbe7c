"""Listing the marks by which twins' views differ, and doubting those that an error of viewpoint could have made."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from nextview.features.base import Arrays
from nextview.features.viewbased.dense import Dense
from nextview.features.viewbased.dense.illumination import Placement
from nextview.features.viewbased.dense.marks import Mark, Sheet, find_marks
from nextview.model.gallery import Gallery
from nextview.model.viewbased.pose_grid import neighbours

EXACT, REPEATED = 0.015, 0.005
"""Twins whose `Member.least` is under these were seen from nearly the same viewpoints, and from just the same."""
PARALLAX = 8
"""Map pixels that a part may shift by between neighbouring views."""
DOUBTFUL = 0.3
"""What a doubted mark counts for."""


class Member(NamedTuple):
    """A view, how to lay it on its proxy, and the share of their pixels on which they differ."""

    placement: Placement | None
    difference: float
    least: float
    """The difference that a third of the two objects' views stay under."""


def sheet_of(gallery: Gallery, view: int, placement: Placement | None = None) -> Sheet:
    return Sheet.of(gallery.image(view), gallery.mask(view), placement)


def list_marks(
    gallery: Gallery, dense: Dense, groups: dict[int, dict[int, Member]]
) -> list[tuple[int, Arrays, set[int]]]:
    """Each mark's proxy, arrays and holders. Also refits, in `dense`, each proxy so that it overlooks its marks.

    Unless the viewpoints were just the same, a mark is trusted only if its colour is new to the twins that lack it,
    and if the same objects hold such a mark in another view too.
    """
    listed, unsure, novel_in = [], [], defaultdict(set)
    for proxy, members in sorted(groups.items()):
        if not any(member.difference for member in members.values()):
            continue
        sheets = {proxy: sheet_of(gallery, proxy)} | {v: sheet_of(gallery, v, m.placement) for v, m in members.items()}
        least = max(member.least for member in members.values())
        if marks := find_marks(sheets, exact=least < EXACT):
            dense.overlook(gallery, proxy, np.any([mark.region for mark in marks], axis=0))
        for mark in marks:
            listed.append((proxy, arrays := mark.arrays(), mark.holders))
            owners = frozenset(gallery.objects[list(mark.holders)])
            if novel := least < REPEATED or _is_novel(gallery, mark, sheets):
                novel_in[owners].add(proxy)
            if least >= REPEATED:
                unsure.append((arrays, owners, novel))
    for arrays, owners, novel in unsure:
        if not novel or len(novel_in[owners]) < 2:
            arrays["size"] = DOUBTFUL * arrays["size"]
    return listed


def _is_novel(gallery: Gallery, mark: Mark, sheets: dict[int, Sheet]) -> bool:
    """Whether the twins that lack a mark show its colour nowhere near, in this view or in its neighbours."""
    lacking = sheets.keys() - mark.holders
    others = [sheets[view] for view in lacking]
    others += [sheet_of(gallery, other) for view in lacking for other in neighbours(gallery, view)[0][:4]]
    return bool(others) and mark.sheet.novelty(mark.region, others, PARALLAX) > 0.4
