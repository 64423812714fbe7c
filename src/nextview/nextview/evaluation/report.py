"""The results of an evaluation, as JSON, CSV, one HTML page and a table for the terminal."""

import csv
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from nextview.evaluation.charts import charts
from nextview.evaluation.trials import Record
from nextview.io.outputs import check_free, writing_result
from nextview.io.viewtable import as_text

MOST_FILMS = 2000
"""The page shows this many failed episodes, wrong names first, which keeps it under about 50 MB."""
FILES = ("report.json", "trials.csv", "episodes.csv", "report.html")
HEADLINES = {
    "right": "Right %",
    "wrong": "Wrong %",
    "unknown": "Unknown %",
    "ambiguous": "Ambiguous %",
    "views": "Views",
    "travel_deg": "Travel deg",
    "strangers_unknown": "Strangers unknown %",
    "strangers_accepted": "Strangers named %",
}


@dataclass(frozen=True)
class Report:
    """`figures` is what report.json holds, and `records` has each trial's episodes by its label."""

    figures: dict[str, Any]
    records: dict[str, list[Record]]

    def headlines(self) -> dict[str, str]:
        """The main figures that these episodes give, and their titles."""
        return {key: title for key, title in HEADLINES.items() if self.figures["trials"][0][key] is not None}

    def table(self) -> str:
        columns = self.headlines()
        rows = [["", "Right after 1, 2... views %", *columns.values()]]
        for trial in self.figures["trials"]:
            by_view = " ".join(f"{rate['value']:3.0f}" for rate in trial["accuracy"] if rate)
            rows.append([trial["label"], by_view, *(f"{trial[key]['value']:.1f}" for key in columns)])
        return aligned(rows)

    def page(self) -> str:
        failed = [(label, record) for label, records in self.records.items() for record in records if record.failed]
        films: dict[str, list[Record]] = {label: [] for label in self.records}
        for label, record in sorted(failed, key=lambda pair: (not pair[1].wrong, pair[1].episode))[:MOST_FILMS]:
            films[label].append(record)
        pages = Environment(loader=PackageLoader(__package__, ""), autoescape=True, undefined=StrictUndefined)
        drawn = charts(self.figures["trials"])
        return pages.get_template("report.html").render(self.figures, films=films, charts=drawn, main=self.headlines())

    def save(self, folder: Path) -> None:
        """Write the FILES, each atomically. A user's own file of such a name stops them all."""
        figures, trials, episodes, page = (folder / name for name in FILES)
        check_free(figures, trials, episodes, page)
        folder.mkdir(parents=True, exist_ok=True)
        write_json(figures, self.figures)
        _write_csv(trials, [_flat(trial) for trial in self.figures["trials"]])
        _write_csv(episodes, [_row(label, r) for label, rs in self.records.items() for r in rs])
        with writing_result(page) as draft:
            draft.write_text(self.page(), encoding="utf-8")


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Rows as text: the first column to the left, and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
    return "\n".join("  ".join([row[0].ljust(first), *map(str.rjust, row[1:], widths)]) for row in rows)


def write_json(path: Path, figures: dict[str, Any]) -> None:
    with writing_result(path) as draft:
        draft.write_text(json.dumps(figures, indent=1, allow_nan=False) + "\n", encoding="utf-8")


def _flat(trial: dict[str, Any]) -> dict[str, Any]:
    """A trial's figures as one row: an interval takes three columns, and a figure by view takes some for each view."""
    row = {key: trial[key] for key in ("label", "features", "planner", "limits", "episodes", "stranger_episodes")}
    intervals = {key: trial[key] for key in [*HEADLINES, "precision"]}
    intervals |= {f"accuracy_{view}": rate for view, rate in enumerate(trial["accuracy"], 1)}
    for key, interval in intervals.items():
        parts = {key: "value", f"{key}_low": "low", f"{key}_high": "high"}
        row |= {column: interval and interval[part] for column, part in parts.items()}
    for key in ("azimuth_error_deg", "elevation_error_deg"):
        row |= {f"{key}_{view}": error for view, error in enumerate(trial[key], 1)}
    return row | {f"{stage}_ms": time for stage, time in trial["milliseconds"].items()}


def _row(label: str, record: Record) -> dict[str, Any]:
    last = record.decision
    return {
        "trial": label,
        **{key: getattr(record, key) for key in ("episode", "truth", "stranger", "outcome", "failed", "wrong")},
        "likeliest": last.guess,
        "probability": last.probability,
        "views": record.views,
        "travel_deg": record.travel_deg,
        "azimuth_error_deg": last.azimuth_error_deg,
        "elevation_error_deg": last.elevation_error_deg,
    }


def _write_csv(path: Path, rows: list[dict[str, Any]]) -> None:
    """With a byte order mark, without which Excel garbles names that are not ASCII."""
    with writing_result(path) as draft, draft.open("w", newline="", encoding="utf-8-sig") as file:
        csv.writer(file).writerows([list(rows[0]), *(_cells(row.values()) for row in rows)])


def _cells(values: Iterable[Any]) -> list[Any]:
    return [as_text(value) if isinstance(value, str) else value for value in values]
