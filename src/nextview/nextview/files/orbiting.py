"""Teaching on a rig: which viewpoints to visit, and the folder in which their views gather. Angles are in radians."""

import math
import re
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

import nextview
from nextview.errors import InputError
from nextview.files.images import read_image, write_image
from nextview.files.viewtable import Row, ViewTable, read_views, write_table
from nextview.geometry import TURN, Array, view_gap, wrap
from nextview.limits import Reach, beyond
from nextview.model import Model

STEP = math.radians(15)
Viewpoint = tuple[float, float]
"""A pan in the rig's own frame, and an elevation."""


@dataclass(frozen=True)
class Spacing:
    """The most that neighbouring views differ by."""

    azimuth: float = STEP
    elevation: float = STEP

    def __post_init__(self) -> None:
        for name, step in (("azimuth", self.azimuth), ("elevation", self.elevation)):
            if not math.radians(1) <= step <= math.pi:
                raise InputError(f"the {name} step is {math.degrees(step):g} degrees, but must be from 1 to 180")

    def viewpoints(self, reach: Reach, origin: float) -> list[Viewpoint]:
        """At most one turn from the pan `origin`, going up and down the rings, since a turn costs more than a rise.

        The pans are whole steps of the rig's frame, so that a later run finds the same ones.
        """
        count = math.ceil(TURN / self.azimuth - 1e-6)
        low, high = np.add(reach.sector or (-self.azimuth / 2, math.inf), origin) * count / TURN
        first = math.ceil(max(low, min(origin * count / TURN, high - count + 1) - 0.5) - 1e-6)
        pans = [step * TURN / count for step in range(first, first + count) if step <= high + 1e-6] or [origin]
        rings = np.linspace(*reach.band, math.ceil(np.ptp(reach.band) / self.elevation - 1e-3) + 1).tolist()
        return [(pan, ring) for turn, pan in enumerate(pans) for ring in (rings[::-1] if turn % 2 else rings)]


class Album:
    """One object's views in a folder's views.csv. The table is whole after every view, so a run can stop anywhere."""

    def __init__(self, folder: Path, name: str, restart: bool = False) -> None:
        self.name, self.table = name.strip(), folder / "views.csv"
        if not self.name or not self.name.isprintable():
            raise InputError(f"an object needs a name of printable characters, not {name!r}")
        rows = read_views(self.table).rows if self.table.exists() else []
        self.others = [row for row in rows if row.name != self.name]
        self.rows = [row for row in rows if row.name == self.name and not restart]
        self.folder = folder / re.sub(r"\W", "_", self.name)[:50]
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {self.folder}: {error.strerror}") from None

    def lacking(self, viewpoints: Sequence[Viewpoint], spacing: Spacing) -> list[Viewpoint]:
        """Those with no saved view within a quarter of a step."""
        azimuths, elevations = self._angles()
        return [
            (pan, ring)
            for pan, ring in viewpoints
            if not np.any(
                (np.abs(wrap(azimuths - pan)) < spacing.azimuth / 4)
                & (np.abs(elevations - ring) < spacing.elevation / 4)
            )
        ]

    def add(self, image: Array, pan: float, elevation: float) -> None:
        """The picture is saved first, under a new name, so that no row can ever point at another view's."""
        path = self.folder / f"{len(self.rows):04}-{uuid.uuid4().hex[:6]}.png"
        write_image(path, image)
        self.rows.append(Row(self.name, pan % TURN, float(np.clip(elevation, -TURN / 4, TURN / 4)), path))
        write_table(self.table, [*self.others, *self.rows])

    def landmark(self, origin: float, sector: Sequence[float]) -> Viewpoint | None:
        """The viewpoint of the last saved view, at which `check_unmoved` is to look, if there is one to reach."""
        if len(self.rows) < 2:
            return None
        turn = float(wrap(self.rows[-1].azimuth - origin))
        turns = [each for each in (turn, turn - TURN, turn + TURN) if not (sector and beyond(each, *sector))]
        return (origin + turns[0], self.rows[-1].elevation) if turns else None

    def check_unmoved(self, image: Array, pan: float, elevation: float) -> None:
        """Refuse to resume if the view from a saved viewpoint differs more from its picture than its neighbour does."""
        nearest = np.argsort(view_gap(pan, elevation, *self._angles()))[:2]
        now, then, neighbour = map(_thumbnail, [image, *(read_image(self.rows[row].image) for row in nearest)])
        if np.abs(now - then).mean() > np.abs(neighbour - then).mean() + 0.002:
            raise InputError(
                f"{self.name!r} does not look as it did when its first {len(self.rows)} views were taken: "
                "put it and the rig back as they were, or teach it with restart"
            )

    def teach(self, path: Path, features: str) -> Model:
        """Put this object in the model file, with any others of the table that it lacks. A new file gets `features`."""
        model = nextview.load(path) if path.exists() else None
        kept = set(model.names) - {self.name} if model else set()
        views = ViewTable([*(row for row in self.others if row.name not in kept), *self.rows])
        if model and kept:
            if self.name in model.names:
                model.remove(self.name)
            model.add(views)
        else:
            model = nextview.teach(views, features=model.features if model else features)
        model.save(path)
        return model

    def _angles(self) -> Array:
        return np.reshape([(row.azimuth, row.elevation) for row in self.rows], (-1, 2)).T


def _thumbnail(image: Array) -> Array:
    """Small, so that noise averages out, and of mean 1, so that the exposure does not count."""
    small = cv2.resize(image, (48, 48), interpolation=cv2.INTER_AREA).astype(float)
    return small / max(small.mean(), 1)
