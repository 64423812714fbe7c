"""Dense maps of edges and colour, matched under each taught view's mask. They need no pretrained weights."""

from nextview.features.viewbased.dense.feature import Dense

__all__ = ["Dense"]
