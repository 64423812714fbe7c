"""`nextview teach`: make a model, or add objects to one and remove them."""

import argparse
import sys
from pathlib import Path

from nextview.choices import DEFAULT_FEATURES, FEATURES, feature_names
from nextview.cli.options import add_source_options, output_file, print_json, spare_inputs
from nextview.errors import InputError
from nextview.io.bags.hints import BagHints
from nextview.io.images import read_image
from nextview.model import storage
from nextview.model.collection import Objects
from nextview.model.gallery import Gallery, TaughtView
from nextview.teaching.api import Model
from nextview.teaching.changes import Change
from nextview.teaching.intake import take_views
from nextview.teaching.meshes import take_keyframes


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
    storage.check_replaceable(args.output)
    features = args.features and "+".join(feature_names(args.features))
    kept = _kept(args.output, args.remove) if changing else []
    background = read_image(args.background) if args.background else None

    progress = sys.stderr.isatty()
    hints = BagHints.from_arguments(args)
    added = take_views(args.sources, kept, background, progress, hints, args.up)
    keyframes = take_keyframes(args.sources, progress, hints)
    if changing:
        model, backup = Change(args.output, args.remove, features).apply(added, progress, keyframes=keyframes)
    else:
        gallery, objects = Gallery(dict.fromkeys(added)), Objects().changed(keyframes)
        model = Model.from_gallery(gallery, features or DEFAULT_FEATURES, progress, objects=objects)
        backup = model.save(args.output)

    if args.json:
        summary = {"model": args.output, "objects": model.names, "views": len(model.gallery)}
        print_json(summary | {"features": model.features, "digest": model.digest, "backup": backup})
    else:
        size = f"Objects: {len(model.names)}, views: {len(model.gallery)}"
        print(f"Wrote {args.output}. {size}, features: {model.features}")
    return 0


def _kept(path: Path, removed: list[str]) -> list[TaughtView]:
    """The views of an existing model that are to stay."""
    gallery = storage.read(path).gallery
    if missing := [name for name in removed if name not in gallery.names]:
        raise InputError(f"{path} has no object {missing[0]!r} to remove: 'nextview inspect' lists those it has")
    return [view for view in gallery.views if view.name not in removed]
