"""Figures 4 and 5 of Derichs and Niemann, with 95% intervals."""

from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from nextview.evaluation.charts import bars, legend_below, tidy
from nextview.io.outputs import writing_result

COLOURS = {
    "persist -1": "#f6cf8d",
    "persist 0": "#e69f00",
    "persist 0.5": "#b04d00",
    "stop": "#56b4e9",
    "reflect": "#0072b2",
    "random": "#aaaaaa",
    "information": "#009e73",
}
FIGURES = {
    "figure-4.png": ("recognition", "Recognition rate, %"),
    "figure-5.png": ("elevation_error_deg", "Mean elevation error, degrees"),
}


def draw(figures: dict[str, Any], folder: Path) -> list[Path]:
    """Save both, each with a panel for each gamma, and give their paths."""
    for file, (measure, title) in FIGURES.items():
        figure = Figure((11, 3.9), layout="constrained")
        panels = figure.subplots(1, len(figures["gammas"]), sharey=True)
        for axes, (gamma, planners) in zip(panels, figures["gammas"].items(), strict=True):
            width = 0.84 / len(planners)
            for index, (name, by_move) in enumerate(planners.items()):
                heights = bars(by_move[measure])
                places = np.arange(len(heights["y"])) + width * (index - (len(planners) - 1) / 2)
                axes.bar(places, heights["y"], width, color=COLOURS[name], label=name)
                axes.errorbar(places, **heights, linestyle="none", color="#222222", elinewidth=0.8)
            axes.set_title(rf"$\gamma$ = {gamma}")
            tidy(axes, "Planned moves", title)
            axes.label_outer()
        legend_below(figure, len(COLOURS))
        with writing_result(folder / file) as draft:
            figure.savefig(draft, dpi=100)
    return [folder / file for file in FIGURES]
