"""`nextview reproduce limits`: the experiment of Derichs and Niemann, as tables and figures."""

import argparse
from pathlib import Path
from typing import Any

from nextview.cli.evaluate import add_runner, runner_from
from nextview.cli.options import print_json
from nextview.evaluation.limit_charts import FIGURES, draw
from nextview.evaluation.limit_rules import BASELINES, EPISODES, MOVES, reproduce, trial_label
from nextview.evaluation.report import aligned, write_json
from nextview.evaluation.statistics import shown
from nextview.io.outputs import check_free
from nextview.papers.learned.training import EPISODES_AN_OBJECT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--episodes", type=int, default=EPISODES, help=f"For each bar (default: {EPISODES})")
    parser.add_argument("--training-episodes", type=int, help=f"For each rule (default: {EPISODES_AN_OBJECT} a figure)")
    parser.add_argument("--seed", type=int, default=0, help="Of the test episodes")
    parser.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="Print JSON instead of text")
    add_runner(parser, "nextview-limits")


def run(args: argparse.Namespace) -> int:
    check_free(*(args.output / name for name in ("limits.json", *FIGURES)))
    figures = reproduce(runner_from(args), args.episodes, args.training_episodes, args.seed)
    write_json(args.output / "limits.json", figures)
    pictures = draw(figures, Path(args.output))
    if args.json:
        print_json(figures)
    else:
        print(_tables(figures), f"The figures are {' and '.join(map(str, pictures))}", sep="\n\n")
    return 0


def _tables(figures: dict[str, Any]) -> str:
    rates = {
        trial_label(name, float(gamma)): [f"{rate['value']:.1f}" for rate in by_move["recognition"]]
        for gamma, planners in figures["gammas"].items()
        for name, by_move in planners.items()
    }
    rows = [[label, *rates[label]] for label in sorted(rates, key=BASELINES.__contains__)]
    claims = [
        [
            "{better} over {worse} in {figure}".format(**claim),
            f"{claim['gamma']:g}",
            shown(claim["lead"]),
            claim["verdict"],
        ]
        for claim in figures["rankings"]
    ]
    tables = [
        [["% right after so many moves", *map(str, range(MOVES + 1))], *rows],
        [["The paper's ranking, after moves 1 and 2", "Gamma", "Lead (95% interval)", "Here"], *claims],
    ]
    return "\n\n".join(map(aligned, tables))
