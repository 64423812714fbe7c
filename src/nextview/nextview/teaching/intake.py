"""From labelled pictures to views that a model can keep: all of them, or an error that names each bad one."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from tqdm import tqdm

from nextview.errors import InputError, Problems
from nextview.features.inputs import checked_image
from nextview.geometry import Array
from nextview.geometry.units import azimuths_look_like_radians, check_viewpoint
from nextview.io.bags.hints import BagHints
from nextview.io.sources import are_paths, open_sources
from nextview.io.viewtable import Row, ViewTable
from nextview.model.gallery import TaughtView
from nextview.model.roster import Roster
from nextview.model.views import Source, View
from nextview.teaching.segment import find_object


def take_views(
    source: Source,
    kept: Sequence[TaughtView] = (),
    background: Array | None = None,
    progress: bool = False,
    hints: BagHints | None = None,
    up: str | None = None,
) -> list[TaughtView]:
    """The views of `source`, cut out and compressed, which are to join those `kept`.

    Names and counts are checked before any picture is decoded, as far as the source tells them beforehand.
    """
    beforehand, roster = (Roster(view.name for view in kept) for _ in range(2))
    views, problems, azimuths = [], Problems(), defaultdict(list)
    entries = _entries(_parts(source, beforehand, hints, up), problems)
    for entry in tqdm(entries, "reading", unit="view", disable=not progress, leave=False):
        roster.admit(entry.name)
        if isinstance(entry, View):
            check_viewpoint(entry.azimuth, entry.elevation)
            azimuths[entry.name].append(math.degrees(entry.azimuth))
        with problems.at(_place(entry)):
            view = entry.read() if isinstance(entry, Row) else entry
            mask = find_object(checked_image(view.image), background) if view.mask is None else view.mask
            views.append(TaughtView.keep(view, mask))
    problems.raise_any()
    for name, degrees in azimuths.items():
        if azimuths_look_like_radians(degrees) and not are_paths(source):
            raise InputError(f"the azimuths of {name!r} span a few degrees: were radians converted to radians again?")
    return views


def _parts(source: Any, roster: Roster, hints: BagHints | None, up: str | None) -> dict[str, Iterable[Any]]:
    """The source's files, or else itself, each by a name for messages. `roster` hears the names that are known now."""
    if are_paths(source):
        return {str(path): views for path, views in open_sources(source, hints, up, roster.admit).items()}
    if isinstance(source, View):
        source = [source]
    if not isinstance(source, Iterable):
        raise InputError(f"views come from a path, a list of paths, or nextview.View objects, not {source!r}")
    if isinstance(source, ViewTable | list | tuple):
        for entry in _labels(source):
            roster.admit(entry.name)
    return {"the views": source}


def _labels(views: Iterable[Any]) -> Iterator[Row | View]:
    """A table's rows, whose pictures are still unread, or the views themselves."""
    if isinstance(views, ViewTable):
        yield from views.rows
        return
    for view in views:
        if not isinstance(view, View):
            raise InputError(f"each view must be a nextview.View, not {type(view).__name__}")
        yield view


def _entries(parts: dict[str, Iterable[Any]], problems: Problems) -> Iterator[Row | View]:
    """Those of every part. A mesh or a bag that cannot be read is noted, and the other parts are still tried."""
    for name, views in parts.items():
        try:
            yield from _labels(views)
        except InputError as error:
            if len(parts) == 1:
                raise
            with problems.at(name):
                raise error


def _place(entry: Row | View) -> str:
    if isinstance(entry, Row):
        return str(entry.image)
    return f"{entry.name!r} at azimuth {math.degrees(entry.azimuth):g}, elevation {math.degrees(entry.elevation):g}"
