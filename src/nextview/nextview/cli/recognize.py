"""`nextview recognize`: judge each picture alone."""

import argparse
from pathlib import Path

from nextview.cli.main import complain_of
from nextview.cli.options import (
    add_region,
    add_settings,
    estimate_fields,
    picture_file,
    picture_files,
    print_json,
    settings_from,
)
from nextview.errors import InputError
from nextview.io.images import read_image, read_mask, write_drawing
from nextview.recognizer import Recognizer
from nextview.teaching.api import load
from nextview.viz.steps import verdict


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE")
    where = parser.add_mutually_exclusive_group()
    add_region(where)
    where.add_argument("--mask", type=Path, metavar="FILE", help="A picture that is white where the object is")
    parser.add_argument(
        "--attention",
        type=picture_file,
        metavar="FILE",
        help="Save the saliency map and scan path of isift features; for several images, as FILE-1, FILE-2...",
    )
    add_settings(parser, leave_out=("planner", "limits", "max_views", "sector"))


def run(args: argparse.Namespace) -> int:
    """A picture that cannot be used gets its line of complaint and exit status 2, and the others are still judged."""
    settings, model, status = settings_from(args), load(args.model), 0
    if args.attention and "isift" not in model.extractors:
        raise InputError(f"--attention needs isift features, but {args.model} has {model.features}")
    drawings = picture_files(args.attention, len(args.images), args.mask, *args.images) if args.attention else []
    for number, path in enumerate(args.images):
        try:
            image = read_image(path)
            crop = model.framing.crop(image, args.roi, args.mask and read_mask(args.mask, image))
        except InputError as error:
            complain_of(path, error)
            status = 2
            continue
        recognizer = Recognizer(model, **settings)
        estimate = recognizer.observe(crop)
        if drawings and (picture := model.illustrate(crop, recognizer.observation)) is not None:
            write_drawing(drawings[number], picture)
        if args.json:
            print_json({"image": path} | estimate_fields(estimate))
        else:
            print(f"{path}: {verdict(estimate)}", flush=True)
    return status
