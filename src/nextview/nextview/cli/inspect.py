"""`nextview inspect`: coverage, gaps and look-alikes."""

import argparse
from math import degrees
from pathlib import Path
from typing import Any

from nextview.cli.options import picture_file, print_json, spare_inputs
from nextview.teaching.api import Model, load
from nextview.viz.inspection import ALIKE, NEAR, Coverage, Pair, coverage, distinct, pairs_of


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("objects", nargs="*", metavar="NAME", help="Only these objects (default: all)")
    parser.add_argument(
        "--picture", type=picture_file, metavar="FILE", help="Draw the gaps, and where look-alikes differ"
    )


def run(args: argparse.Namespace) -> int:
    spare_inputs(args.picture, args.model)
    model = load(args.model)
    coverages = {index: coverage(model.gallery, index) for index in map(model.index, args.objects or model.names)}
    rivals = {index: pairs_of(model, index) for index in coverages}
    alike = [pair for pair in distinct([pair for pairs in rivals.values() for pair in pairs]) if pair.telling < ALIKE]
    if args.picture:
        from nextview.viz.coverage import save_overview

        save_overview(
            args.picture, model, coverages, alike or distinct([pairs[0] for pairs in rivals.values() if pairs])
        )
    report = {
        "features": model.features,
        "digest": model.digest,
        "views": len(model.gallery),
        "elevation_range_deg": [degrees(end) for end in model.gallery.band],
        "policies": list(model.policies),
        "objects": [_object(model, index, coverages[index], rivals[index]) for index in coverages],
        "lookalikes": [_pair(model, pair) for pair in alike],
    }
    if args.json:
        print_json(report)
    else:
        print(*_objects_text(report), "", *_pairs_text(report["lookalikes"]), sep="\n")
    return 0


def _object(model: Model, index: int, covered: Coverage, pairs: list[Pair]) -> dict[str, Any]:
    gap = dict(zip(("size_deg", "azimuth_deg", "elevation_deg"), map(degrees, covered.widest), strict=True))
    return {
        "name": model.names[index],
        "views": len(covered.views),
        "covered": covered.share,
        "widest_gap": gap,
        "most_like": model.names[pairs[0].rival] if pairs else None,
    }


def _pair(model: Model, pair: Pair) -> dict[str, Any]:
    azimuth, elevation = model.gallery.azimuths[pair.view], model.gallery.elevations[pair.view]
    return {
        "names": [model.names[pair.index], model.names[pair.rival]],
        "telling": pair.telling,
        "best_view": {"azimuth_deg": degrees(azimuth), "elevation_deg": degrees(elevation)} if pair.telling else None,
    }


def _place(angles: dict[str, float]) -> str:
    return f"azimuth {angles['azimuth_deg']:.0f}°, elevation {angles['elevation_deg']:.0f}°"


def _objects_text(report: dict[str, Any]) -> list[str]:
    rows = [("object", "views", f"within {degrees(NEAR):.0f}°", "widest gap", "most like")]
    for one in report["objects"]:
        gap = f"{one['widest_gap']['size_deg']:.0f}° at {_place(one['widest_gap'])}"
        rows.append((one["name"], str(one["views"]), f"{one['covered']:.0%}", gap, one["most_like"] or ""))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    low, high = report["elevation_range_deg"]
    title = f"Model {report['digest']}: {report['features']} features, elevations {low:.0f}° to {high:.0f}°"
    return [title, "", *("  ".join(map(str.ljust, row, widths)).rstrip() for row in rows)]


def _pairs_text(pairs: Any) -> list[str]:
    lines = [
        " and ".join(pair["names"])
        + (
            f" differ in {max(pair['telling'], 0.01):.0%} of the views, best from {_place(pair['best_view'])}"
            if pair["telling"]
            else " cannot be told apart from any taught view"
        )
        for pair in pairs
    ]
    return lines or ["No look-alikes: nearly every taught view tells its object from the others."]
