"""The folder in which the views taken on a rig gather. Angles are in radians.

An orbit's views are listed in a table of their own until it has finished, so it can stop anywhere, and be resumed.
Only then do they take the place of that object's earlier ones in the folder's views.csv. No picture is ever replaced.
"""

import itertools
import re
import uuid
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.geometry import TURN, Array, view_gap, wrap
from nextview.geometry.limits import beyond
from nextview.io import revisions
from nextview.io.atomic import drafting
from nextview.io.images import read_image, write_image
from nextview.io.orbiting import Spacing, Viewpoint
from nextview.io.outputs import check_free, is_result, note_result
from nextview.io.viewtable import Row, draft_table, read_views
from nextview.model.roster import Roster, tidy_name


class Album:
    """One object's orbit. `rows` are its views so far, and `backups` the tables that it has set aside."""

    def __init__(self, folder: Path, name: str, restart: bool = False) -> None:
        self.folder, self.name = folder, tidy_name(name)
        self.table, _, listed = self._shared_table()
        Roster(row.name for row in listed if row.name != self.name).admit(self.name)
        self._pictures = folder / re.sub(r"\W", "_", self.name)[:50]
        self.unfinished = self._pictures / f"unfinished-{zlib.crc32(self.name.encode()):08x}.csv"
        check_free(self.unfinished)
        self.rows = read_views(self.unfinished).rows if self.unfinished.exists() and not restart else []
        self.backups: list[Path] = []
        try:
            self._pictures.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"cannot make the folder {self._pictures}: {error.strerror}") from None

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
        path = self._pictures / f"{len(self.rows):04}-{uuid.uuid4().hex[:6]}.png"
        write_image(path, image)
        row = Row(self.name, pan % TURN, float(np.clip(elevation, -TURN / 4, TURN / 4)), path)
        self._write(self.unfinished, [*self.rows, row], None, loses=not self.rows and self.unfinished.exists())
        self.rows.append(row)

    def finish(self) -> None:
        """List these views in `table`, in place of the object's earlier ones. The next orbit then starts afresh."""
        while True:
            self.table, version, listed = self._shared_table()
            others = [row for row in listed if row.name != self.name]
            with suppress(revisions.ConflictError):
                self._write(self.table, others + self.rows, version, loses=len(others) < len(listed))
                break
        self.unfinished.unlink(missing_ok=True)

    def landmark(self, origin: float, sector: Sequence[float]) -> Viewpoint | None:
        """Where `check_unmoved` is to look: at the latest saved viewpoint within reach. None if nothing is saved."""
        for row in reversed(self.rows):
            turn = float(wrap(row.azimuth - origin))
            for each in (turn, turn - TURN, turn + TURN):
                if not (sector and beyond(each, *sector)):
                    return origin + each, row.elevation
        if self.rows:
            raise InputError(f"the rig cannot reach the saved views of {self.name!r}: teach it with restart")
        return None

    def check_unmoved(self, image: Array, pan: float, elevation: float) -> None:
        """Refuse to resume unless the view from a saved viewpoint is like its picture.

        It must differ from it less than the neighbouring view does, and half as much as a blank picture does.
        """
        nearest = np.argsort(view_gap(pan, elevation, *self._angles()))[:2]
        now, then, *neighbours = map(_thumbnail, [image, *(read_image(self.rows[row].image) for row in nearest)])
        halfway_to_blank = (then + np.median(then, axis=(0, 1))) / 2
        allowed = min(np.abs(other - then).mean() for other in (halfway_to_blank, *neighbours))
        if np.abs(now - then).mean() > allowed + 0.002:
            raise InputError(
                f"{self.name!r} does not look as it did when its first {len(self.rows)} views were taken: "
                "put it and the rig back as they were, or teach it with restart"
            )

    def _shared_table(self) -> tuple[Path, revisions.Version, list[Row]]:
        """views.csv, with its version and rows; or views-2.csv and so on, if a user has made or edited that."""
        for number in itertools.count(1):
            table = self.folder / ("views.csv" if number == 1 else f"views-{number}.csv")
            if (version := revisions.version(table)) == revisions.ABSENT:
                break
            if is_result(table):
                with suppress(InputError):  # Its pictures are gone.
                    return table, version, read_views(table).rows
        return table, version, []

    def _write(self, table: Path, rows: list[Row], based_on: revisions.Version | None, loses: bool) -> None:
        with drafting(table) as draft:
            draft_table(draft, table.parent, rows)
            note_result(draft, table)
            if backup := revisions.commit(draft, table, based_on, lambda: loses).backup:
                self.backups.append(backup)

    def _angles(self) -> Array:
        return np.reshape([(row.azimuth, row.elevation) for row in self.rows], (-1, 2)).T


def _thumbnail(image: Array) -> Array:
    """Small, so that noise averages out, and of mean 1, so that the exposure does not count."""
    small = cv2.resize(image, (48, 48), interpolation=cv2.INTER_AREA).astype(float)
    return small / max(small.mean(), 1)
