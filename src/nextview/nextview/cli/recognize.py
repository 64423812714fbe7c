"""`nextview recognize`: judge each picture alone."""

import argparse
from pathlib import Path
from typing import Any

from nextview.cli.main import complain
from nextview.cli.options import (
    add_region,
    add_settings,
    estimate_fields,
    picture_file,
    print_json,
    settings_from,
    spare_inputs,
)
from nextview.errors import InputError
from nextview.files.images import read_image, read_mask, write_image
from nextview.model import load
from nextview.pictures.steps import verdict
from nextview.recognizer import Recognizer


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
    for number, path in enumerate(args.images, 1):
        try:
            image = read_image(path)
            crop = model.framing.crop(image, args.roi, args.mask and read_mask(args.mask, image))
        except InputError as error:
            complain(error if str(path) in str(error) else InputError(f"{path}: {error}"))
            status = 2
            continue
        recognizer = Recognizer(model, **settings)
        estimate = recognizer.observe(crop)
        if args.attention:
            _save_attention(args, number, model.illustrate(crop, recognizer.observation))
        if args.json:
            print_json({"image": path} | estimate_fields(estimate))
        else:
            print(f"{path}: {verdict(estimate)}", flush=True)
    return status


def _save_attention(args: argparse.Namespace, number: int, picture: Any) -> None:
    path = args.attention if len(args.images) == 1 else args.attention.with_stem(f"{args.attention.stem}-{number}")
    spare_inputs(path, args.mask, *args.images)
    write_image(path, picture)
