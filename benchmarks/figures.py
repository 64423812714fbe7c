"""Printing measured figures beside their targets, and keeping them."""

import json
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"


def publish(name, rows):
    """Print rows (dictionaries with the same keys) as a Markdown table, and save them in benchmarks/results."""
    keys = list(rows[0])
    for cells in [keys, ["---"] * len(keys), *([row[key] for key in keys] for row in rows)]:
        print("| " + " | ".join(map(str, cells)) + " |")
    folder = ROOT / "benchmarks" / "results"
    folder.mkdir(exist_ok=True)
    (folder / f"{name}.json").write_text("[\n" + ",\n".join(map(json.dumps, rows)) + "\n]\n")


def figure(what, measured, target, unit):
    """A row for a figure that should stay under its target."""
    return {
        "what": what,
        "measured": float(f"{measured:.3g}"),
        "target": target,
        "unit": unit,
        "met": bool(measured < target),
    }
