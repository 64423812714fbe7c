"""`views.csv`: which picture shows which object from where."""

import csv
import io
import math
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice, product
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from bs4.dammit import UnicodeDammit

from nextview.errors import InputError, Problems
from nextview.geometry.units import azimuths_look_like_radians, elevations_look_like_radians
from nextview.io.atomic import replacing
from nextview.io.folder import Folder
from nextview.io.images import read_cut_out, read_mask
from nextview.io.outputs import is_result
from nextview.model.roster import spelling, tidy_name
from nextview.model.views import View

REQUIRED = ("image", "object", "azimuth_deg", "elevation_deg")
MAX_ROWS = 250_000
MAX_BYTES = 100_000_000
TITLE_ROWS = 50
"""The header may stand below this many other rows."""
ENCODINGS = ["utf-8", "windows-1252", "iso-8859-1"]
"""For a file with no byte order mark. Excel gives UTF-16 one."""
FORMULA = re.compile(r"'*[=+\-@]")
"""How a cell begins that a spreadsheet would run, behind any apostrophes that mark it as text."""
NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(°|º|deg|degrees)?", re.IGNORECASE)


class Row(NamedTuple):
    """One line of the table. Angles are in radians."""

    name: str
    azimuth: float
    elevation: float
    image: Path
    mask: Path | None = None

    def read(self) -> View:
        image, cut_out = read_cut_out(self.image)
        mask = cut_out if self.mask is None else read_mask(self.mask, image)
        return View(self.name, self.azimuth, self.elevation, image, mask)


class _Cells(NamedTuple):
    """One line as it is written."""

    image: str
    object: str
    azimuth_deg: str
    elevation_deg: str
    mask: str


class ViewTable(Sequence[View]):
    """Views whose pictures are read each time that they are asked for. `rows` gives their labels at no cost."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[View]:
        """The views that can be read, and then one InputError that names all the others."""
        problems = Problems()
        for row in self.rows:
            with problems.at(str(row.image)):
                yield row.read()
        problems.raise_any()

    def __getitem__(self, index: Any) -> Any:
        return ViewTable(self.rows[index]) if isinstance(index, slice) else self.rows[index].read()


def read_views(path: str | Path, admit: Callable[[str], None] = lambda _: None) -> ViewTable:
    """Read and check a table, however a spreadsheet saved it. Its files must exist; a repeated row counts once.

    `admit` hears each row's name before any file is looked for, and may refuse the table by raising.
    """
    path = Path(path)
    records = _distinct_records(path, admit)
    rows: dict[Row, None] = {}
    names: dict[str, str] = {}
    files, problems = Folder(path.parent), Problems()
    for cells, line in records.items():
        with problems.at(f"line {line}"):
            row = _row(cells, files)
            if (first := names.setdefault(spelling(row.name), row.name)) != row.name:
                raise InputError(f"{row.name!r} is {first!r} further up: spell one object one way, or name two apart")
            rows[row] = None
    problems.raise_any(f"{path}, ")
    if not is_result(path):  # A rig's own table holds measured degrees, however small.
        _check_unit(path, records)
    return ViewTable(rows)


def write_table(path: str | Path, rows: Iterable[Row]) -> None:
    """Write a table atomically, with paths relative to it."""
    with replacing(path) as draft:
        draft_table(draft, Path(path).parent, rows)


def draft_table(draft: Path, folder: Path, rows: Iterable[Row]) -> None:
    """Write a table that is to be put in `folder`."""
    with draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*REQUIRED, "mask"])
        for row in rows:
            image, mask = (as_text(os.path.relpath(name, folder)) if name else "" for name in (row.image, row.mask))
            angles = (round(math.degrees(angle), 6) for angle in (row.azimuth, row.elevation))
            writer.writerow([image, as_text(row.name), *angles, mask])


def as_text(cell: str) -> str:
    """A cell that a spreadsheet shows, and does not run as a formula."""
    return f"'{cell}" if FORMULA.match(cell) else cell


def _plain(cell: str) -> str:
    """Undo `as_text`, and drop the padding."""
    cell = cell.strip()
    return cell[1:] if cell.startswith("'") and FORMULA.match(cell) else cell


def _column(title: str) -> str:
    """The column that a title means: "Azimuth (°)" is azimuth_deg."""
    return "_".join(re.findall(r"[^\W_]+", re.sub(r"°|degrees?", " deg", title.casefold())))


def _text(path: Path) -> str:
    try:
        if not (size := path.stat().st_size):
            raise InputError(f"{path} is empty")
        if size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
        return str(UnicodeDammit(path.read_bytes(), user_encodings=ENCODINGS).unicode_markup)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _header(path: Path, text: str) -> tuple[int, str, list[str]]:
    """The line number, separator and columns of the first line that names the most required columns."""
    readings = [
        (number, separator, [_column(title) for title in next(csv.reader([line[:10_000]], delimiter=separator))])
        for number, line in enumerate(islice(io.StringIO(text, newline=None), TITLE_ROWS + 1), 1)
        for separator in ",;\t|"
    ]
    number, separator, columns = max(readings, key=lambda each: len(set(REQUIRED) & set(each[2])), default=(0, "", []))
    if missing := [column for column in REQUIRED if column not in columns]:
        raise InputError(f"{path} has no column {missing[0]!r}: the header must name {', '.join(REQUIRED)}")
    if twice := [column for column in (*REQUIRED, "mask") if columns.count(column) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}")
    return number, separator, columns


def _records(path: Path) -> Iterator[tuple[int, _Cells]]:
    """Each line below the header that holds a view, with its number."""
    text = _text(path)
    start, separator, columns = _header(path, text)
    width = len(columns)
    wanted = itemgetter(*(columns.index(name) if name in columns else -1 for name in (*REQUIRED, "mask")))
    lines, column = islice(io.StringIO(text, newline=None), start, None), cache(_column)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for raw in reader:
            if len(raw) > width and any(map(_plain, raw[width:])):
                raise csv.Error(f"more cells than columns; put quotes round a value that holds {separator!r}")
            cells = _Cells._make(map(_plain, wanted(raw + [""] * (width + 1))))
            header_again = cells.azimuth_deg[:1].isalpha() and column(cells.azimuth_deg) == "azimuth_deg"
            if any(cells[: len(REQUIRED)]) and not header_again:
                yield start + reader.line_num, cells
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}") from None


def _distinct_records(path: Path, admit: Callable[[str], None]) -> dict[_Cells, int]:
    """Each with its first line's number. This pass is quick, so that a table past a limit is refused at once."""
    records: dict[_Cells, int] = {}
    tidy = cache(tidy_name)
    for line, cells in _records(path):
        if records.setdefault(cells, line) == line and cells.object:
            try:
                admit(tidy(cells.object))
            except InputError as error:
                raise InputError(f"{path}, line {line}: {error}") from None
        if len(records) > MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} views")
    if not records:
        raise InputError(f"{path} lists no views")
    return records


def _row(cells: _Cells, files: Folder) -> Row:
    """Angles are rounded once wrapped, so that -170.1 and 189.9 degrees give the very same number."""
    azimuth, elevation = (_degrees(column, getattr(cells, column))[0] for column in REQUIRED[2:])
    if empty := [column for column in REQUIRED if not getattr(cells, column)]:
        raise InputError(f"{empty[0]} is empty")
    if not (abs(elevation) <= 90 or 270 <= elevation <= 360):
        raise InputError(f"elevation_deg is {elevation:g}, but runs from -90 (below) by 0 (level) to 90 (overhead)")
    angles = round(azimuth % 360, 6) % 360, round((elevation + 180) % 360 - 180, 6)
    image, mask = files.find(cells.image), files.find(cells.mask) if cells.mask else None
    return Row(tidy_name(cells.object), math.radians(angles[0]), math.radians(angles[1]), image, mask)


def _check_unit(path: Path, records: Iterable[_Cells]) -> None:
    """Refuse an object whose azimuths or elevations look like radians, unless one of those cells names its unit."""
    objects = defaultdict(list)
    for cells in records:
        objects[cells.object].append(cells)
    tests = {"azimuth_deg": azimuths_look_like_radians, "elevation_deg": elevations_look_like_radians}
    for (name, own), (column, look_like_radians) in product(objects.items(), tests.items()):
        angles, stated = zip(*(_degrees(column, getattr(cells, column)) for cells in own), strict=True)
        if look_like_radians(angles) and not any(stated):
            largest = max(angles, key=abs)
            raise InputError(
                f"{path}: {column} of {name!r} goes no further than {largest:g}, which looks like radians: "
                f"give degrees, or write '{largest:g} deg' if it is degrees"
            )


def _degrees(column: str, cell: str) -> tuple[float, bool]:
    """The number, and whether the cell says that it is degrees."""
    match = NUMBER.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))
    if not match or not math.isfinite(value := float(match[1].replace(",", "."))):
        raise InputError(f"{column} is {cell!r}, which is not a number of degrees")
    return value, bool(match[2])
