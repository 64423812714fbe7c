"""`nextview teach`: make a model, or add objects to one and remove them."""

import argparse
import filecmp
import itertools
import logging
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from nextview.bags.hints import BagHints
from nextview.choices import DEFAULT_FEATURES, FEATURES, feature_names
from nextview.cli.options import add_source_options, output_file, print_json, spare_inputs
from nextview.errors import InputError
from nextview.files.images import read_image
from nextview.files.sources import read_source
from nextview.knowledge import storage
from nextview.knowledge.gallery import TaughtView
from nextview.model import Model
from nextview.teaching.lessons import keep_views


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sources", nargs="*", type=Path, metavar="SOURCE", help="A views.csv, a mesh, a folder of meshes, or a bag")
    add("-o", "--output", required=True, type=output_file, metavar="MODEL", help="The model's file")
    add("--features", help=f"{', '.join(FEATURES)}, or several joined by '+' (default: {DEFAULT_FEATURES})")
    add("--background", type=Path, metavar="IMAGE", help="A picture of the empty scene, for views without masks")
    add("--add", action="store_true", help="Keep what MODEL already holds, and add the sources to it")
    add("--remove", action="append", default=[], metavar="NAME", help="Keep what MODEL holds, but for this object")
    add_source_options(parser)


def run(args: argparse.Namespace) -> int:
    changing = args.add or args.remove
    if not (args.sources or changing):
        raise InputError("there is nothing to teach: give a views.csv, meshes or a bag")
    spare_inputs(args.output, *args.sources, args.background)
    kept, features = _kept(args.output, args.remove) if changing else ([], DEFAULT_FEATURES)
    features = "+".join(feature_names(args.features or features))
    views = read_source(args.sources, BagHints.from_arguments(args), args.up)
    background = read_image(args.background) if args.background else None

    progress = sys.stderr.isatty()
    model = Model.from_gallery(keep_views(views, kept, background, progress), features, progress)
    backup = None if changing else _back_up(args.output, model.names)
    model.save(args.output)

    if args.json:
        summary = {"model": args.output, "objects": model.names, "views": len(model.gallery)}
        print_json(summary | {"features": model.features, "digest": model.digest, "backup": backup})
    else:
        print(f"Wrote {args.output}. Objects: {len(model.names)}, views: {len(model.gallery)}, features: {features}")
    return 0


def _kept(path: Path, removed: Collection[str]) -> tuple[list[TaughtView], str]:
    """The views of an existing model that are to stay, and its features."""
    gallery, features, *_ = storage.read(path)
    if strangers := [name for name in removed if name not in gallery.names]:
        raise InputError(f"{path} has no object {strangers[0]!r} to remove: 'nextview inspect' lists those it has")
    return [view for view in gallery.views if view.name not in removed], features


def _back_up(path: Path, names: Collection[str]) -> Path | None:
    """Copy the file at `path` aside, unless it is a model whose objects have all been taught again.

    A model may hold the only copy of its views, and a forgotten --add must not cost them.
    """
    if not path.exists() or path.stat().st_size == 0:
        return None
    try:
        if set(storage.read(path).gallery.names) <= set(names):
            return None
        cause = "held objects that the new model lacks (--add keeps them)"
    except InputError:
        cause = "could not be read as a model"
    places = (path.with_name(f"{path.name}.~{number}~") for number in itertools.count(1))
    backup = next(place for place in places if not place.exists() or filecmp.cmp(place, path, shallow=False))
    shutil.copy2(path, backup)
    logging.getLogger("nextview").warning("%s %s, so it is kept as %s", path, cause, backup)
    return backup
