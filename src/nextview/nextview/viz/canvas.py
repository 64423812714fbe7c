"""What the pictures share: their style, the map of the hemisphere, and saving."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from nextview.geometry import TURN, Array
from nextview.geometry.sphere import GRID_AZIMUTHS
from nextview.io.images import write_drawing

INK, FAINT, ACCENT, CALM = "#22303c", "#c9d1d9", "#d9541e", "#2f6fb0"
STYLE: Any = {"font.size": 10, "text.color": INK, "text.parse_math": False, "axes.edgecolor": FAINT}


@contextmanager
def canvas(path: str | Path, width: float, height: float) -> Iterator[Figure]:
    """A figure of this many inches, saved at 100 pixels an inch when the block ends. Names stay plain text on it."""
    with matplotlib.rc_context(STYLE):
        figure = Figure(figsize=(width, height), dpi=100)
        yield figure
        pixels = FigureCanvasAgg(figure)
        pixels.draw()
    write_drawing(path, np.asarray(pixels.buffer_rgba())[..., 2::-1])


def place(figure: Figure, left: float, top: float, width: float, height: float, **options: Any) -> Any:
    """Axes at a place measured in inches from the figure's top left corner."""
    across, down = figure.get_size_inches()
    return figure.add_axes((left / across, 1 - (top + height) / down, width / across, height / down), **options)


def show(axes: Any, image: Array, title: str) -> None:
    axes.imshow(image[..., ::-1], interpolation="antialiased")
    axes.set_title(title, fontsize=10)
    axes.set_axis_off()


def radius(elevation: ArrayLike) -> Any:
    """Where an elevation lies on the map: its distance from overhead, in degrees."""
    return 90 - np.degrees(elevation)


def hemisphere(axes: Any, lowest: float, labels: bool = True) -> None:
    """Make polar axes a map of the viewpoints seen from above, down to the horizon or the `lowest` elevation."""
    axes.set_theta_zero_location("S")
    axes.set_rlim(0, max(90, radius(lowest)) + 6)
    axes.set_thetagrids(range(0, 360, 90), None if labels else [""] * 4, color="#66717c")
    axes.set_rgrids([30, 60, 90], ["60°", "30°", "0°"] if labels else [""] * 3, angle=315, color="#66717c", fontsize=8)
    axes.grid(color=FAINT, linewidth=0.7)
    axes.spines["polar"].set_visible(False)


def shade(axes: Any, elevations: Array, values: Array, colours: Sequence[str]) -> None:
    """Paint values from 0 to 1, given at (elevations, GRID_AZIMUTHS), on the map. A single ring is given some width."""
    radii = radius(elevations)
    if len(radii) == 1:
        radii, values = radii + np.array([4, -4]), np.repeat(values, 2, axis=0)
    scale, closed = LinearSegmentedColormap.from_list("shade", colours), np.hstack([values, values[:, :1]])
    axes.grid(False)  # Or matplotlib 3.6 warns. `hemisphere` draws it afterwards.
    axes.pcolormesh(np.append(GRID_AZIMUTHS, TURN), radii, closed, shading="gouraud", cmap=scale, vmin=0, vmax=1)


def shorten(name: str, most: int = 18) -> str:
    """A name cut in the middle, since those of a series differ at the end."""
    return name if len(name) <= most else f"{name[: most // 2 - 1]}…{name[-most // 2 :]}"
