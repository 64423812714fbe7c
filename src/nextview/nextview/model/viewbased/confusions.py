"""Which objects look alike, and from where they differ."""

from dataclasses import dataclass

import numpy as np

from nextview.geometry import Array

INSEPARABLE = 1.0
"""A view with less contrast than this, in nats, does not tell two objects apart."""


@dataclass(frozen=True)
class Lookalikes:
    rivals: Array
    """(objects, up to 7): the objects most like each one, the most alike first."""
    counterparts: Array
    """(views, rivals): each rival's taught view that is most like this one."""
    contrast: Array
    """(views, rivals): the evidence against that rival, in nats, from a clean picture at this view."""
    resolving: Array
    """(objects, rivals, rows, columns): the share of the doubt about that rival that a picture from there removes."""


def resolved(contrast: Array | float) -> Array:
    """The share of a doubt that this much evidence removes. It saturates slowly, so a plain view beats a glimpse."""
    return -np.expm1(-np.asarray(contrast) / 3)
