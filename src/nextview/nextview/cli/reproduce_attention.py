"""`nextview reproduce attention`: the experiments of Paletta, Fritz and Seifert, on pictures that were not taught."""

import argparse
from pathlib import Path

from nextview.cli.options import picture_file, print_json, spare_inputs
from nextview.errors import InputError
from nextview.evaluation.charts import COLOURS, legend_below, tidy
from nextview.evaluation.report import aligned
from nextview.papers.attention.dataset import read_split
from nextview.papers.attention.descriptors import keypoint_sift, patches
from nextview.papers.attention.experiment import Method, Result, study
from nextview.papers.attention.saliency import FOCI
from nextview.threads import one_thread
from nextview.viz.canvas import canvas

VARIANT, PICTURE = "variant", "nextview-attention.png"
OURS = {VARIANT: Method(keypoint_sift), "variant, keeping all": Method(keypoint_sift, select=False)}
OUTDOORS = {"published": Method(keypoint_sift, published=True)} | OURS
INDOORS = {"published": Method(patches, published=True), "variant on patches": Method(patches)} | OURS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "source",
        type=Path,
        metavar="VIEWS.csv|FOLDER",
        help="A table (even views are taught, odd ones tested), or a folder with teach/NAME.jpg and query/NAME.jpg",
    )
    parser.add_argument("-o", "--output", type=picture_file, default=PICTURE, help=f"The chart (default: {PICTURE})")
    parser.add_argument("--seed", type=int, default=0, help="Of the Q-learning and of the random saccades")
    only_variant = "Run only our variant, and print its %% right after 0, 1, 2... saccades as JSON"
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help=only_variant)


@one_thread
def run(args: argparse.Namespace) -> int:
    if args.seed < 0:
        raise InputError("the seed must be 0 or more")
    split = read_split(args.source)
    spare_inputs(args.output, *split.files)
    methods = {VARIANT: OURS[VARIANT]} if args.json else OUTDOORS if split.outdoors else INDOORS
    results = {name: study(method, split, args.seed, name) for name, method in methods.items()}
    if args.json:
        print_json({policy: curves.accuracy.round(2) for policy, curves in results[VARIANT].curves.items()})
    else:
        print(f"{split.objects} objects, tested on {len(split.tested.images)} pictures that were not taught\n")
        print(f"{_table(results)}\n\nThe chart is {args.output}")
    _draw(results, args.output)
    return 0


def _table(results: dict[str, Result]) -> str:
    rows = [["% right after so many saccades", *map(str, range(FOCI)), "At the goal", "Saccades to it", "Kept, %"]]
    for name, result in results.items():
        for policy, curves in result.curves.items():
            rates = [f"{rate:.1f}" for rate in (*curves.accuracy, curves.accuracy_at_goal)]
            rows.append([f"{name}: {policy}", *rates, f"{curves.saccades_to_goal:.2f}", f"{result.kept:.1f}"])
    return aligned(rows)


def _draw(results: dict[str, Result], path: Path) -> None:
    """Accuracy and entropy by saccade, as in the paper's figures 4 and 7."""
    with canvas(path, 10, 4.4) as figure:
        figure.set_layout_engine("constrained")
        panels = figure.subplots(1, 2)
        for colour, (name, result) in zip(COLOURS, results.items(), strict=False):
            for policy, curves in result.curves.items():
                for axes, values in zip(panels, (curves.accuracy, curves.entropy), strict=True):
                    axes.plot(values, "o-" if policy == "learned" else "x--", color=colour, label=f"{name}: {policy}")
        for axes, title in zip(panels, ("Right, %", "Mean entropy, bits"), strict=True):
            axes.set(xticks=range(FOCI), ylim=(0, None))
            tidy(axes, "Saccades", title)
        panels[0].set_ylim(0, 103)
        legend_below(figure, len(results), fontsize=9)
