"""`nextview evaluate`: planners, features and limit rules on the same episodes."""

import argparse
import math
from pathlib import Path

import nextview
from nextview.choices import PLANNERS
from nextview.cli.options import add_settings, add_source_options, degrees, print_json, settings_from, spare_inputs
from nextview.evaluation import study
from nextview.evaluation.report import FILES
from nextview.evaluation.runner import Runner
from nextview.evaluation.trials import Conditions
from nextview.geometry.limits import LimitRule
from nextview.io.bags.hints import BagHints
from nextview.io.outputs import check_free
from nextview.io.sources import read_solids, read_source
from nextview.settings import Settings
from nextview.sim.stages import Odometry, RenderedStage


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("sources", type=Path, nargs="+", metavar="VIEWS", help="Tables of views, bags or meshes")
    compared = parser.add_argument_group("what is compared (every combination)")
    compared.add_argument(
        "--planners",
        nargs="+",
        choices=list(PLANNERS),
        default=study.PLANNERS,
        help=f"Default: {' '.join(study.PLANNERS)}",
    )
    compared.add_argument("--features", nargs="+", help="Each is fitted to the model's own views (default: its own)")
    compared.add_argument(
        "--limits", dest="rules", nargs="+", choices=list(map(str, LimitRule)), default=[Settings.limits]
    )
    world = parser.add_argument_group("conditions")
    world.add_argument("--episodes", type=int, help="For each combination (default: at least 200)")
    world.add_argument("--disturbance", type=float, default=0.0, help="Of light, aim and background, from 0 to 1")
    world.add_argument(
        "--slip-deg", dest="slip", type=degrees, default=math.radians(2), help="The error of each move (default: 2)"
    )
    world.add_argument("--commanded", action="store_true", help="Nothing measures the moves")
    add_source_options(parser)
    add_runner(parser, "nextview-report")
    add_settings(parser, leave_out=("planner", "limits"))


def add_runner(parser: argparse.ArgumentParser, folder: str) -> None:
    """The flags that `runner_from` reads."""
    group = parser.add_argument_group("running")
    group.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path(folder),
        metavar="FOLDER",
        help=f"For the results, and for the journal from which a run resumes (default: {folder})",
    )
    group.add_argument("-j", "--jobs", type=int, help="Worker processes (default: one a core)")
    group.add_argument("--scheduler", metavar="ADDRESS", help="A Dask scheduler, whose workers then play the episodes")


def runner_from(args: argparse.Namespace) -> Runner:
    return Runner(args.output, args.jobs, args.scheduler, progress=True)


def run(args: argparse.Namespace) -> int:
    for name in FILES:
        spare_inputs(args.output / name, args.model, *args.sources)
        check_free(args.output / name)
    conditions, runner = Conditions(Odometry(not args.commanded, args.slip), args.disturbance), runner_from(args)
    model, source = nextview.load(args.model), (args.sources, BagHints.from_arguments(args), args.up)
    solids = read_solids(*source)
    report = study.evaluate(
        model,
        RenderedStage(solids, model.gallery.band) if solids else read_source(*source),
        planners=args.planners,
        features=args.features,
        limits=args.rules,
        episodes=args.episodes,
        conditions=conditions,
        runner=runner,
        **settings_from(args),
    )
    report.save(args.output)
    if args.json:
        print_json(report.figures)
    else:
        print(report.table(), *report.figures["notes"], f"The report is {args.output / 'report.html'}", sep="\n")
    return 0
