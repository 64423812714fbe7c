"""Cameras, rigid poses and the view sphere. Lengths are in metres and angles in radians."""

from nextview.geometry.sphere import TURN, Array, Move, direction, mean_and_spread, separation, view_gap, wrap

__all__ = ["TURN", "Array", "Move", "direction", "mean_and_spread", "separation", "view_gap", "wrap"]
