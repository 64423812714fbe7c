"""Charts are drawn with the oldest matplotlib that we allow."""

import numpy as np
import pytest
from matplotlib.figure import Figure

from nextview.evaluation.charts import bars, legend_below


@pytest.mark.parametrize("lines", [1, 12])
def test_a_legend_lies_inside_the_figure_and_below_the_axes_labels(lines):
    figure = Figure((5, 4), layout="constrained")
    axes = figure.subplots()
    axes.set_xlabel("Views")
    for number in range(lines):
        axes.plot([0, number], label=f"trial {number}")
    legend_below(figure, columns=2)
    figure.draw_without_rendering()
    box = figure.legends[0].get_window_extent()
    assert len(figure.legends[0].texts) == lines
    assert 0 <= box.y0 < box.y1 <= axes.get_tightbbox().y0 < box.y1 + 20


@pytest.mark.filterwarnings("error")
def test_a_figure_that_no_episode_gives_is_left_out_without_a_warning():
    line, *_ = Figure().subplots().errorbar([1, 2], **bars([None, None]), capsize=2)
    assert np.isnan(np.asarray(line.get_ydata(), float)).all()
