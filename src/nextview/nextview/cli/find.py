"""`nextview find`: every taught object in each picture, with its pose."""

import argparse
from dataclasses import asdict
from pathlib import Path

import numpy as np

from nextview.cli.main import complain_of
from nextview.cli.options import picture_file, picture_files, print_json
from nextview.errors import InputError
from nextview.io.images import read_image, write_drawing
from nextview.io.intrinsics import read_calibration, rough_camera
from nextview.scene import SceneRecognizer
from nextview.teaching.api import load
from nextview.tracking.belief import Outcome
from nextview.tracking.decision import Detection


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=Path, metavar="MODEL")
    add("images", type=Path, nargs="+", metavar="IMAGE")
    add("--camera", type=Path, metavar="FILE", help="ROS's calibration YAML; without it, distances are rough")
    add(
        "--picture", type=picture_file, metavar="OUT", help="Draw what is found; for several images, as OUT-1, OUT-2..."
    )
    add(
        "--confidence",
        type=float,
        default=0.99,
        help="The probability at which an object is recognized (default: 0.99)",
    )


def run(args: argparse.Namespace) -> int:
    """A picture that cannot be used gets its line of complaint and exit status 2, and the others are still judged."""
    calibrated, model, status = args.camera and read_calibration(args.camera), load(args.model), 0
    pictures = args.picture and picture_files(args.picture, len(args.images), *args.images)
    for number, path in enumerate(args.images):
        try:
            image = read_image(path)
            camera = calibrated or rough_camera(path, *image.shape[1::-1])
            camera.check_fits(*image.shape[1::-1])
        except InputError as error:
            complain_of(path, error)
            status = 2
            continue
        detections = SceneRecognizer(model, camera, confidence=args.confidence).observe(image)
        likely = [each for each in detections if each.outcome != Outcome.UNKNOWN]
        if args.json:
            listed = [asdict(each) | {"symmetries": [own._asdict() for own in each.symmetries]} for each in detections]
            print_json({"image": path, "rough": not calibrated, "detections": listed})
        else:
            print(
                *(f"{path}: {line}" for line in [_line(each, not calibrated) for each in likely] or ["nothing found"]),
                sep="\n",
                flush=True,
            )
        if args.picture:
            from nextview.viz.detections import draw_detections

            write_drawing(pictures[number], draw_detections(image, model, camera, likely))
    return status


def _line(detection: Detection, rough: bool) -> str:
    place = ", ".join(f"{metres:.{2 if rough else 3}f}" for metres in detection.centre)
    rivals = "".join(f", or {name}" for name in list(detection.candidates)[1:])
    share = np.floor(1000 * detection.probability) / 10
    return f"{detection.outcome} {detection.name} ({share:.1f}%){rivals} at {'roughly ' * rough}({place}) m"
