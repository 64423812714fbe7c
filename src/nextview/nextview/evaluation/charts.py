"""The report's charts. Each trial keeps its colour and marker in all of them."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from nextview.evaluation.statistics import Interval

COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
"""Okabe and Ito's, which stay apart for the colour-blind."""
MARKERS = "osD^vP"
Summaries = Sequence[dict[str, Any]]


def bars(intervals: Sequence[Interval | None]) -> dict[str, Any]:
    """Heights and error bars, as Matplotlib takes them. What is missing is not drawn."""
    rows = [(np.nan,) * 3 if i is None else (i["value"], i["low"], i["high"]) for i in intervals]
    value, low, high = np.reshape(rows, (-1, 3)).T
    return {"y": value, "yerr": np.abs([value - low, high - value]) if any(intervals) else None}


def tidy(axes: Axes, across: str, up: str) -> None:
    axes.set(xlabel=across, ylabel=up, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", color="#e3e3e3")


def legend_below(figure: Figure, columns: int, **style: Any) -> None:
    """The first axes' legend, in a strip that the constrained layout leaves free. Matplotlib 3.6 has no "outside"."""
    entries = figure.axes[0].get_legend_handles_labels()
    legend = figure.legend(*entries, loc="lower center", ncols=columns, frameon=False, **style)
    top = legend.get_window_extent().y1 / figure.bbox.height
    figure.set_layout_engine("constrained", rect=(0, top, 1, 1 - top))


def _style(index: int, trial: dict[str, Any]) -> dict[str, Any]:
    marker = MARKERS[index % len(MARKERS)]
    return {"color": COLOURS[index % len(COLOURS)], "marker": marker, "markersize": 5, "label": trial["label"]}


def _accuracy(axes: Axes, trials: Summaries) -> None:
    views = np.arange(len(trials[0]["accuracy"])) + 1
    for index, trial in enumerate(trials):
        beside = 0.25 * (index - (len(trials) - 1) / 2) / len(trials)
        axes.errorbar(views + beside, **bars(trial["accuracy"]), capsize=2, **_style(index, trial))
    axes.set(xticks=views, ylim=(0, 102))
    tidy(axes, "Views", "Likeliest name is right, %")


def _cost(axes: Axes, trials: Summaries) -> None:
    for index, trial in enumerate(trials):
        travel = bars([trial["travel_deg"]])
        axes.errorbar(travel["y"], xerr=travel["yerr"], **bars([trial["views"]]), capsize=2, **_style(index, trial))
    axes.update_datalim([(0, 0)])
    axes.set(xlim=(0, None), ylim=(0, None))
    tidy(axes, "Degrees travelled to a decision", "Views to a decision")


def reliability(axes: Axes, trials: Summaries) -> None:
    axes.plot([0, 100], [0, 100], color="#999999", linestyle="--", linewidth=1)
    for index, trial in enumerate(trials):
        stated, right = ([row[key] for row in trial["reliability"]] for key in ("stated", "right"))
        axes.errorbar(stated, **bars(right), elinewidth=0.6, **_style(index, trial))
    tidy(axes, "Stated probability, %", "Right, %")


def _pose(axes: Axes, trials: Summaries) -> None:
    views = np.arange(len(trials[0]["accuracy"])) + 1
    for index, trial in enumerate(trials):
        style = _style(index, trial)
        axes.plot(views, np.array(trial["azimuth_error_deg"], float), **style)
        style.update(linestyle=":", label=None)
        axes.plot(views, np.array(trial["elevation_error_deg"], float), **style)
    axes.set(xticks=views, ylim=(0, None))
    tidy(axes, "Views", "Median error, degrees")


def charts(trials: Summaries) -> dict[str, str]:
    """Each chart as base64 SVG."""
    drawn = {}
    for name, draw in {"accuracy": _accuracy, "cost": _cost, "reliability": reliability, "pose": _pose}.items():
        figure, file = Figure((5.4, 3.5 + 0.11 * len(trials)), layout="constrained"), io.BytesIO()
        draw(figure.subplots(), trials)
        legend_below(figure, 2, fontsize=9)
        with rc_context({"svg.hashsalt": name}):
            figure.savefig(file, format="svg", metadata={"Date": None})
        drawn[name] = base64.b64encode(file.getvalue()).decode()
    return drawn
