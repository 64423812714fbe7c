"""`nextview demo`: one episode on the toy figures, in one process and without ROS."""

import argparse
import sys

import numpy as np

import nextview
from nextview.cli.options import add_settings, estimate_fields, picture_file, print_json, settings_from
from nextview.sim import render
from nextview.sim.stages import RenderedStage, Step, random_start, until_decided, walk
from nextview.viz.episode import save_episode
from nextview.viz.steps import Frame, is_right, ruling, step_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shown = [*render.toy_figures(), *render.toy_strangers()]
    parser.add_argument(
        "--object",
        choices=shown,
        default="quiver_lamp",
        help="What stands on the table; only the first four are taught (default: %(default)s)",
    )
    parser.add_argument("--picture", type=picture_file, metavar="FILE", help="Save a picture of the episode")
    add_settings(parser)


def run(args: argparse.Namespace) -> int:
    """Exit status 1 means a wrong answer, or none."""
    settings = settings_from(args)
    model = nextview.teach(render.toy_views(), progress=sys.stderr.isatty())
    recognizer = nextview.Recognizer(model, **settings)
    stage = RenderedStage(render.toy_figures() | render.toy_strangers())
    start = random_start(np.random.default_rng(args.seed or 0), recognizer.director.reach.band)
    frames = []
    for step in until_decided(walk(recognizer, stage, args.object, start)):
        frames.append(_frame(step))
        if not args.json:
            print(step_line(frames[-1], model.names), flush=True)

    answer = frames[-1].estimate
    right = is_right(answer, args.object, model.names)
    if args.picture:
        save_episode(args.picture, frames, model.names, args.object)
    if args.json:
        steps = [_fields(frame, model.names) for frame in frames]
        print_json(estimate_fields(answer) | {"shown": args.object, "right": right, "steps": steps})
    else:
        print(ruling(answer, args.object, right))
    return 0 if right else 1


def _frame(step: Step) -> Frame:
    met = step.landing[1:] if step.landing else (False, False)
    return Frame(step.view.image, step.estimate, step.belief, step.move, *met)


def _fields(frame: Frame, names: tuple[str, ...]) -> dict[str, object]:
    return {
        "move_deg": None if frame.move is None else np.degrees(frame.move),
        "met_pan": frame.met_pan,
        "met_elevation": frame.met_elevation,
        "probabilities": dict(zip(names, frame.belief.probabilities, strict=True)),
        "unknown": frame.belief.unknown,
    }
