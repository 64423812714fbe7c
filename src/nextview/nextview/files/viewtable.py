"""`views.csv`: which picture shows which object from where."""

import csv
import io
import math
import os
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from nextview.errors import InputError
from nextview.files.atomic import replacing
from nextview.files.folder import Folder
from nextview.files.images import read_cut_out, read_mask
from nextview.views import View

REQUIRED = ("image", "object", "azimuth_deg", "elevation_deg")
MAX_ROWS = 250_000
MAX_BYTES = 100_000_000
TITLE_ROWS = 50
"""The header may stand below this many other rows."""
FORMULA = re.compile(r"'*[=+\-@]")
"""How a cell begins that a spreadsheet would run, behind any apostrophes that mark it as text."""
NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[+-]?\d+)?)\s*(?:°|º|deg|degrees)?", re.IGNORECASE)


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


class ViewTable(Sequence[View]):
    """Views whose pictures are read each time that they are asked for. `rows` gives their labels at no cost."""

    def __init__(self, rows: Iterable[Row]) -> None:
        self.rows = list(rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, index: Any) -> Any:
        return ViewTable(self.rows[index]) if isinstance(index, slice) else self.rows[index].read()


def read_views(path: str | Path) -> ViewTable:
    """Read and check a table, however a spreadsheet saved it. Its files must exist; a repeated row counts once."""
    path = Path(path)
    rows: dict[Row, None] = {}
    names: dict[str, str] = {}
    files, largest = Folder(path.parent), 0.0
    for count, (line, cells) in enumerate(_records(path)):
        if count == MAX_ROWS:
            raise InputError(f"{path} has more than the limit of {MAX_ROWS:,} views")
        try:
            azimuth, elevation = (_degrees(column, cells.get(column, "")) for column in REQUIRED[2:])
            row = _row(cells, azimuth, elevation, files)
            if (first := names.setdefault(row.name.casefold(), row.name)) != row.name:
                raise InputError(f"{row.name!r} is {first!r} further up: spell one object one way, or name two apart")
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from None
        rows[row], largest = None, max(largest, abs(azimuth), abs(elevation))
    if not rows:
        raise InputError(f"{path} lists no views")
    if 1 < largest < 6.3 and largest % 1 and len({row.azimuth for row in rows}) > 2:
        raise InputError(f"{path} has no angle over {largest:g}, which looks like radians: give degrees")
    return ViewTable(rows)


def write_table(path: str | Path, rows: Iterable[Row]) -> None:
    """Write a table atomically, with paths relative to it."""
    folder = Path(path).parent
    with replacing(path) as draft, draft.open("w", newline="", encoding="utf-8") as file:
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
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it as 'CSV UTF-8'") from None
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _header(path: Path, text: str) -> tuple[int, str, list[str]]:
    """The line number, separator and columns of the first line that names the most required columns."""
    readings = [
        (number, separator, [_column(title) for title in next(csv.reader([line[:10_000]], delimiter=separator))])
        for number, line in enumerate(islice(io.StringIO(text), TITLE_ROWS + 1), 1)
        for separator in ",;\t|"
    ]
    if not text.strip():
        raise InputError(f"{path} is empty")
    number, separator, columns = max(readings, key=lambda reading: len(set(REQUIRED) & set(reading[2])))
    if missing := [column for column in REQUIRED if column not in columns]:
        raise InputError(f"{path} has no column {missing[0]!r}: the header must name {', '.join(REQUIRED)}")
    if twice := [column for column in (*REQUIRED, "mask") if columns.count(column) > 1]:
        raise InputError(f"{path} has two columns named {twice[0]!r}")
    return number, separator, columns


def _records(path: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """Each line below the header that holds a view, with its number."""
    text = _text(path)
    start, separator, columns = _header(path, text)
    reader = csv.reader(islice(io.StringIO(text), start, None), delimiter=separator, skipinitialspace=True, strict=True)
    try:
        for raw in reader:
            cells = [_plain(cell) for cell in raw]
            if any(cells[len(columns) :]):
                raise csv.Error(f"more cells than columns; put quotes round a value that holds {separator!r}")
            record = dict(zip(columns, cells, strict=False))
            header_again = _column(record.get("azimuth_deg", "")) == "azimuth_deg"
            if any(map(record.get, REQUIRED)) and not header_again:
                yield start + reader.line_num, record
    except csv.Error as error:
        raise InputError(f"{path}, line {start + reader.line_num}: {error}") from None


def _row(cells: dict[str, str], azimuth: float, elevation: float, files: Folder) -> Row:
    """Angles are rounded once wrapped, so that -170.1 and 189.9 degrees give the very same number."""
    if empty := [column for column in REQUIRED if not cells.get(column)]:
        raise InputError(f"{empty[0]} is empty")
    if not (abs(elevation) <= 90 or 270 <= elevation <= 360):
        raise InputError(f"elevation_deg is {elevation:g}, but runs from -90 (below) by 0 (level) to 90 (overhead)")
    angles = round(azimuth % 360, 6) % 360, round((elevation + 180) % 360 - 180, 6)
    image, mask = files.find(cells["image"]), files.find(cells["mask"]) if cells.get("mask") else None
    return Row(_name(cells["object"]), math.radians(angles[0]), math.radians(angles[1]), image, mask)


def _name(cell: str) -> str:
    """An object's name, so that two that look the same are the same."""
    name = " ".join(unicodedata.normalize("NFC", cell).replace("\N{ZERO WIDTH SPACE}", "").split())
    if any(unicodedata.category(letter) == "Cc" for letter in name):
        raise InputError(f"the name {name!r} holds a control character")
    return name


def _degrees(column: str, cell: str) -> float:
    match = NUMBER.fullmatch(cell.replace("\N{MINUS SIGN}", "-"))
    value = float(match[1].replace(",", ".")) if match else math.nan
    if not math.isfinite(value):
        raise InputError(f"{column} is {cell!r}, which is not a number of degrees")
    return value
