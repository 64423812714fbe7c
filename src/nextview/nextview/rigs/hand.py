"""Moves in words, for a person who turns the object on a table marked in degrees."""

import math

from nextview.rigs.poses import Viewpoint


def rounded(view: Viewpoint) -> Viewpoint:
    """The nearest viewpoint in whole degrees."""
    return Viewpoint(*(math.radians(round(math.degrees(angle))) for angle in view))


def mark(view: Viewpoint) -> int:
    """The table's mark for a viewpoint: how far it has been turned clockwise from its start."""
    return round(math.degrees(view.pan)) % 360


def advice(view: Viewpoint, wanted: Viewpoint) -> str:
    """What to do. The viewpoint goes counter-clockwise when the table turns clockwise."""
    turn, rise = (round(math.degrees(new - old)) for old, new in zip(view, wanted, strict=True))
    way = "clockwise" if turn > 0 else "counter-clockwise"
    words = f"Turn the table {abs(turn)} degrees {way}, to its {mark(wanted)} mark" if turn else "Leave the table"
    if rise:
        words += f", {'raise' if rise > 0 else 'lower'} the camera to {math.degrees(wanted.elevation):.0f} degrees"
    return words
