"""`nextview recognize`: judge each picture alone."""

import argparse
from pathlib import Path

from nextview.cli.main import complain
from nextview.cli.options import add_settings, estimate_fields, print_json, settings_from
from nextview.errors import InputError
from nextview.images import read_image, read_mask
from nextview.model import load
from nextview.pictures.steps import verdict
from nextview.recognizer import Recognizer


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE")
    where = parser.add_mutually_exclusive_group()
    where.add_argument(
        "--roi",
        type=int,
        nargs=4,
        metavar=("X", "Y", "WIDTH", "HEIGHT"),
        help="The object's box in pixels, if it is not where the taught objects were",
    )
    where.add_argument("--mask", type=Path, metavar="FILE", help="A picture that is white where the object is")
    add_settings(parser, leave_out=("planner", "limits", "max_views", "sector"))


def run(args: argparse.Namespace) -> int:
    """A picture that cannot be used gets its line of complaint and exit status 2, and the others are still judged."""
    settings, model, status = settings_from(args), load(args.model), 0
    for path in args.images:
        recognizer = Recognizer(model, **settings)
        try:
            image = read_image(path)
            estimate = recognizer.observe(image, roi=args.roi, mask=args.mask and read_mask(args.mask, image))
        except InputError as error:
            complain(error if str(path) in str(error) else InputError(f"{path}: {error}"))
            status = 2
            continue
        if args.json:
            print_json({"image": path} | estimate_fields(estimate))
        else:
            print(f"{path}: {verdict(estimate)}", flush=True)
    return status
