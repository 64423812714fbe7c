"""Which objects look alike, and from where they differ."""

from dataclasses import dataclass

from nextview.geometry import Array

INSEPARABLE = 0.5
"""A view with less contrast than this, in nats, does not tell two objects apart."""


@dataclass(frozen=True)
class Lookalikes:
    rivals: Array
    """(objects, up to 7): the objects most like each one, the most alike first."""
    counterparts: Array
    """(views, rivals): each rival's taught view that is most like this one."""
    contrast: Array
    """(views, rivals): the evidence against that rival, in nats, from a clean picture at this view."""
