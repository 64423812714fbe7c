"""The annotated image: a view, above a bar for each of the likeliest answers."""

import unicodedata
from collections.abc import Sequence

import cv2
import numpy as np

from nextview.geometry import Array
from nextview.viz.steps import percent

SIDE, ROW, MARGIN = 384, 22, 8
"""Pixels: the view's side, the height of each row below it, and the space round the rows."""
BARS = (150, 310)
"""The columns between which the bars lie. Names stand to their left, and percentages to their right."""
INK, TRACK, TAUGHT, UNTAUGHT, WHITE = (60, 48, 34), (86, 74, 60), (230, 160, 80), (60, 120, 235), (255, 255, 255)
FONT = (cv2.FONT_HERSHEY_SIMPLEX, 0.5)


def annotate(view: Array, number: int, shares: Sequence[tuple[str, float]]) -> Array:
    """`shares` are names with their probabilities, and the last is that of an untaught object."""
    panel = np.full((len(shares) * ROW + 2 * MARGIN, SIDE, 3), INK, np.uint8)
    for row, (name, share) in enumerate(shares):
        top, (left, right) = MARGIN + row * ROW, BARS
        bar = panel[top + 5 : top + ROW - 5, left:right]
        bar[:] = TRACK
        bar[:, : round(share * (right - left))] = TAUGHT if row < len(shares) - 1 else UNTAUGHT
        _write(panel, _fitted(name, left - 2 * MARGIN), MARGIN, top)
        _write(panel, percent(share), SIDE - MARGIN - _width(percent(share)), top)
    picture, caption = cv2.resize(view, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC), f"view {number}"
    picture[:ROW, : _width(caption) + 2 * MARGIN] = INK
    _write(picture, caption, MARGIN, 0)
    return np.vstack([picture, panel])


def _fitted(name: str, width: int) -> str:
    """A name without accents, which the font lacks. A long one loses its middle, since a series differs at the end."""
    text = plain = "".join(each for each in unicodedata.normalize("NFKD", name) if not unicodedata.combining(each))
    kept = len(plain) // 2
    while _width(text) > width:
        kept -= 1
        text = f"{plain[:kept]}..{plain[-kept:]}"
    return text


def _width(text: str) -> int:
    return cv2.getTextSize(text, *FONT, 1)[0][0]


def _write(image: Array, text: str, left: int, top: int) -> None:
    cv2.putText(image, text, (left, top + ROW - 6), *FONT, WHITE, 1, cv2.LINE_AA)
