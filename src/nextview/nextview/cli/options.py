"""What the subcommands share: flags derived from the settings, and the way that results are printed."""

import argparse
import json
import math
import os
from collections.abc import Collection
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any

from nextview.errors import InputError
from nextview.geometry.units import azimuths_look_like_radians, elevations_look_like_radians
from nextview.io.bags.hints import BagHints
from nextview.io.outputs import check_free
from nextview.settings import Settings
from nextview.tracking.belief import Estimate


def add_settings(parser: argparse.ArgumentParser, leave_out: Collection[str] = ()) -> None:
    """A flag for each setting. Angles are typed in degrees, under a name that ends in -deg."""
    group = parser.add_argument_group("settings")
    for spec in fields(Settings):
        if spec.name in leave_out:
            continue
        flag, rules = "--" + spec.name.replace("_", "-"), spec.metadata
        shape: dict[str, Any]
        if rules.get("angle"):
            flag, shape = f"{flag}-deg", {"type": degrees, "nargs": 2, "metavar": ("LOW", "HIGH")}
        elif spec.default is None:
            shape = {"nargs": "+", "metavar": "NAME"}
        else:
            shape = {"type": type(spec.default), "choices": rules.get("choices")}
        default = "" if spec.default is None else f" (default: {spec.default})"
        group.add_argument(flag, dest=spec.name, help=rules["help"] + default, **shape)


def settings_from(args: argparse.Namespace) -> dict[str, Any]:
    """The settings that were typed, checked, as keyword arguments for `Recognizer`."""
    typed = {spec.name: value for spec in fields(Settings) if (value := getattr(args, spec.name, None)) is not None}
    Settings(**typed)
    tests = {"sector": azimuths_look_like_radians, "elevation_range": elevations_look_like_radians}
    for name, look_like_radians in tests.items():
        if name in typed and look_like_radians([math.degrees(angle) for angle in typed[name]]):
            raise InputError(f"--{name.replace('_', '-')}-deg looks like radians: give degrees")
    return typed


def add_source_options(parser: argparse.ArgumentParser) -> None:
    """The flags that say how to read meshes and bags: `args.up`, and `BagHints.from_arguments(args)`."""
    parser.add_argument("--up", choices=("y", "z"), help="The meshes' up axis (default: y for glTF, otherwise z)")
    BagHints.add_arguments(parser)


def degrees(text: str) -> float:
    """Radians, from degrees as typed."""
    return math.radians(float(text))


def output_file(text: str) -> Path:
    """A path that can be written, so that a mistake in it shows before the work and not after."""
    path = Path(text)
    if path.is_dir():
        raise argparse.ArgumentTypeError(f"{path} is a folder, not a file")
    if not (path.parent.is_dir() and os.access(path.parent, os.W_OK)):
        raise argparse.ArgumentTypeError(f"{path.parent} is not a folder that can be written to")
    return path


def picture_file(text: str) -> Path:
    """A path for a drawing, at which there is nothing or an earlier one."""
    if not text.lower().endswith((".png", ".jpg", ".jpeg")):
        raise argparse.ArgumentTypeError(f"{text} must end in .png or .jpg")
    try:
        check_free(path := output_file(text))
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return path


def picture_files(first: Path, count: int, *inputs: Path | None) -> list[Path]:
    """One file for each of `count` pictures, FILE or else FILE-1, FILE-2..., all checked before any is written."""
    paths = [first] if count == 1 else [first.with_stem(f"{first.stem}-{n}") for n in range(1, count + 1)]
    for path in paths:
        if path.exists():
            spare_inputs(path, *inputs)
    check_free(*paths)
    return paths


def spare_inputs(output: Path | None, *inputs: Path | None) -> None:
    """Refuse to write a result over one of the files that it is made from."""
    if output is not None and any(path is not None and path.resolve() == output.resolve() for path in inputs):
        raise InputError(f"{output} is one of the inputs: write the result to another file")


def estimate_fields(estimate: Estimate) -> dict[str, Any]:
    """An estimate for JSON: its own fields, with the angles in radians, and those angles again in degrees."""
    own = asdict(estimate)
    angles = [name for name in own if name.startswith(("azimuth", "elevation"))]
    return own | {f"{name}_deg": math.degrees(own[name]) for name in angles}


def print_json(value: Any) -> None:
    """One line of JSON. NumPy's numbers and arrays become plain ones, and paths become text."""
    print(
        json.dumps(value, default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other)), flush=True
    )


def add_region(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--roi",
        type=int,
        nargs=4,
        metavar=("X", "Y", "WIDTH", "HEIGHT"),
        help="The object's box in pixels, if it is not where the taught objects were",
    )
