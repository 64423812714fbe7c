"""The picture of an episode: its views, the probabilities after each, and the path over the hemisphere."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
from scipy.ndimage import gaussian_filter

from nextview.geometry import TURN, Array
from nextview.viz.canvas import ACCENT, CALM, FAINT, INK, canvas, hemisphere, place, radius, shade, shorten, show
from nextview.viz.steps import Frame, likeliest, move_text, percent, verdict

MOST_SHOWN = 6
"""Of a longer episode, the first and the last views are shown. The path is always whole."""
MARGIN, VIEW, PITCH, MAP = 1.45, 2.0, 2.15, 3.3
"""In inches: the room for the names, a view's side, the step from one view to the next, and the map's side."""


def save_episode(path: str | Path, frames: Sequence[Frame], names: Sequence[str], truth: str | None = None) -> None:
    """Draw an episode, and save it. `truth` is the object that was really there, if that is known."""
    shown = [*frames[: MOST_SHOWN // 2], *frames[MOST_SHOWN // 2 :][-MOST_SHOWN // 2 :]]
    listed = likeliest(
        np.max([frame.belief.probabilities for frame in frames], axis=0) + frames[-1].belief.probabilities
    )
    right = MARGIN + PITCH * max(len(shown), 2)
    with canvas(path, right + MAP + 1.1, 4.9) as figure:
        really = "" if truth is None else f"Shown {shorten(truth, 30)}  →  "
        figure.suptitle(f"{really}{verdict(frames[-1].estimate)}", y=0.97, fontsize=12, wrap=True)
        for column, frame in enumerate(shown):
            left = MARGIN + PITCH * column
            title = f"View {frame.estimate.views}\n" + move_text(frame).replace(", met", "\nmet")
            show(place(figure, left, 1.1, VIEW, VIEW), frame.image, title)
            labels = [*(shorten(names[index]) for index in listed), "unknown"] if column == 0 else []
            _bars(
                place(figure, left, 3.2, VIEW, 1.5), [*frame.belief.probabilities[listed], frame.belief.unknown], labels
            )
        axes = place(figure, right + 0.55, 1.2, MAP, MAP, projection="polar")
        _pose_belief(axes, frames)
        _path(axes, frames[-1])
        hemisphere(axes, frames[-1].belief.grid_elevations.min())
        axes.set_title("The path, and the believed viewpoints", fontsize=10, pad=12)


def _bars(axes: Any, shares: Sequence[float], labels: Sequence[str]) -> None:
    rows = -np.arange(len(shares))
    axes.barh(rows, 1, 0.8, color="#eef1f4")
    axes.barh(rows, shares, 0.8, color=[CALM if share > 0.7 else "#9dbfe0" for share in shares[:-1]] + [FAINT])
    for row, share in zip(rows, shares, strict=True):
        colour = "white" if share > 0.7 and row > rows[-1] else INK
        axes.text(0.02, row, percent(share), va="center_baseline", fontsize=9, color=colour)
    axes.set(xlim=(0, 1), xticks=[], yticks=rows[: len(labels)], yticklabels=labels, frame_on=False)
    axes.tick_params(length=0, labelcolor=INK)


def _pose_belief(axes: Any, frames: Sequence[Frame]) -> None:
    """Shade where the camera was believed to be after each view, each to its own peak."""
    masses = [gaussian_filter(frame.belief.grid.sum(axis=0), 0.7, mode=("nearest", "wrap")) for frame in frames]
    peaks = np.max([mass / max(mass.max(), 1e-30) for mass in masses], axis=0)
    shade(axes, frames[-1].belief.grid_elevations, np.sqrt(peaks), ["#f3f6f9", "#8db8e2", CALM])


def _path(axes: Any, last: Frame) -> None:
    """The camera's moves, placed so that they end at the last estimate."""
    places: Array = last.belief.path - last.belief.path[-1] + (last.estimate.azimuth, last.estimate.elevation)
    for start, end in pairwise(places):
        azimuths, elevations = np.linspace(start, end, 50).T
        axes.plot(azimuths, radius(elevations), color=ACCENT, linewidth=1.8)
        tail, head = ((azimuths[at] % TURN, radius(elevations[at])) for at in (25, 26))
        axes.annotate("", head, tail, arrowprops={"arrowstyle": "-|>", "color": ACCENT, "mutation_scale": 16})
    badge = {"boxstyle": "circle,pad=0.12", "facecolor": "white", "edgecolor": ACCENT}
    for number, (azimuth, elevation) in enumerate(places, 1):
        axes.text(azimuth, radius(elevation), number, ha="center", va="center", color=ACCENT, size=8, bbox=badge)
