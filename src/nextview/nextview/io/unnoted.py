"""Knowing the first release's results by their form, since it noted no checksums."""

import re
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

OPENINGS = (
    rb'\{\n "model": "[0-9a-f]{16}",\n "episodes": ',
    rb'\{\n "episodes": \d+,\n "seed": \d+,\n "gammas": ',
    rb"\xef\xbb\xbflabel,features,planner,limits,",
    rb"\xef\xbb\xbftrial,episode,truth,stranger,outcome,",
    rb"<!doctype html>.{0,400}<title>nextview evaluation<",
    rb"image,object,azimuth_deg,elevation_deg,mask\r\n([^/,]+/\d{4}-[0-9a-f]{6}\.png,[^\r]+,\r\n)++\Z",
)
"""How report.json, limits.json, trials.csv, episodes.csv and report.html begin, and the whole of a rig's views.csv."""
MOST_BYTES = 2**24
EPISODE_HEIGHT, OVERVIEW_WIDTHS, CHART_SIZES = 490, (1189, 1190), ((1000, 440), (1100, 390))
"""In pixels. Each of these drawings has a white margin."""


def has_form_of_result(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(MOST_BYTES)
    return any(re.match(opening, start, re.DOTALL) for opening in OPENINGS) or _is_drawing(path)


def _is_drawing(path: Path) -> bool:
    if path.suffix.lower() not in (".png", ".jpg", ".jpeg"):
        return False
    with suppress(OSError, Image.DecompressionBombError), Image.open(path, formats=["PNG", "JPEG"]) as picture:
        if picture.height == EPISODE_HEIGHT or picture.width in OVERVIEW_WIDTHS or picture.size in CHART_SIZES:
            pixels = np.asarray(picture.convert("L"))
            return bool(min(pixels[[0, -1]].min(), pixels[:, [0, -1]].min()) >= 250)
    return False
