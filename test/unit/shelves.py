"""Small models and tables, for the tests of what is stored."""

from pathlib import Path

import numpy as np

import nextview
from nextview import render
from nextview.cli.main import main
from nextview.io.images import write_image
from nextview.io.viewtable import Row, write_table
from nextview.model import storage
from nextview.sim.stages import RenderedStage

STAGE = RenderedStage(render.toy_strangers())


def ring(solid, count=4, name=None):
    views = [STAGE.look(solid, azimuth, 0.5) for azimuth in np.arange(count) * 2 * np.pi / count]
    return [nextview.View(name or solid, view.azimuth, view.elevation, view.image, view.mask) for view in views]


def table(path, views):
    """Write the views' pictures beside a table of them."""
    path = Path(path)
    rows = [Row(v.name, v.azimuth, v.elevation, path.with_name(f"{path.stem}-{n}.png")) for n, v in enumerate(views)]
    for row, view in zip(rows, views, strict=True):
        write_image(row.image, view.image)
    write_table(path, rows)
    return path


def held(path):
    """How many views a model's file has of each object."""
    gallery = storage.read(path).gallery
    return dict(zip(gallery.names, np.diff(gallery.starts).tolist(), strict=True))


def files(folder="."):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def run(command):
    return main(command.split())
