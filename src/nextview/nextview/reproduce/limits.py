"""The experiment of Derichs and Niemann: five ways to handle a move past a limit, each with two values of gamma."""

import argparse
import math
from dataclasses import replace
from pathlib import Path
from typing import Any

from joblib import delayed

import nextview
from nextview import render
from nextview.cli.evaluate import add_runner, runner_from
from nextview.cli.options import print_json
from nextview.evaluation.episodes import Arena, Conditions, Record, Trial
from nextview.evaluation.report import aligned, write_json
from nextview.evaluation.runner import Runner, check_episodes
from nextview.evaluation.statistics import Interval, mean, shown
from nextview.evaluation.summary import accuracy
from nextview.evaluation.workers import pool
from nextview.files.outputs import check_free
from nextview.limits import LimitRule, Reach
from nextview.model.model import Model
from nextview.planners.learned_training import EPISODES_AN_OBJECT, policy_key, train
from nextview.reproduce.limits_figures import FIGURES, draw
from nextview.settings import Settings
from nextview.simulation import Odometry, RenderedStage

HEMISPHERE = (0.0, math.pi / 2)
MOVES, EPISODES, NOISE, SLIP = 5, 400, 20.0, math.radians(3)
GAMMAS = (0.0, 0.5)
HANDLINGS: dict[str, dict[str, Any]] = {
    "persist -1": {"limits": "persist", "penalty": -1.0},
    "persist 0": {"limits": "persist", "penalty": 0.0},
    "persist 0.5": {"limits": "persist", "penalty": 0.5},
    "stop": {"limits": "stop"},
    "reflect": {"limits": "reflect"},
}
BASELINES = ("random", "information")
RANKINGS = [
    *(("recognition", better, worse) for better in ("reflect", "stop") for worse in list(HANDLINGS)[:3]),
    ("recognition", "reflect", "stop"),
    ("elevation_error_deg", "reflect", "stop"),
    ("recognition", "reflect", "random"),
]
"""The paper's claims: by this figure, the first is better than the second."""
EARLY = (1, 2)
"""The moves after which it ranks them: at its second and third image."""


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


def reproduce(runner: Runner, episodes: int = EPISODES, training: int | None = None, seed: int = 0) -> dict[str, Any]:
    """Teach the toy figures, train a policy for each rule, and play the same episodes with every planner."""
    check_episodes(episodes)
    base = Settings(elevation_range=HEMISPHERE, max_views=MOVES + 1, seed=seed)
    trials = [Trial(planner, "pca", replace(base, planner=planner)) for planner in BASELINES]
    trials += [
        Trial(_label(handling, gamma), "pca", replace(base, planner="learned", gamma=gamma, **chosen))
        for gamma in GAMMAS
        for handling, chosen in HANDLINGS.items()
    ]
    model = nextview.teach(render.orbit(render.toy_figures(), HEMISPHERE), features="pca", progress=runner.progress)
    stage = RenderedStage(band=HEMISPHERE)
    conditions = Conditions(Odometry(measured=False, slip=SLIP), noise=NOISE, scored_views=MOVES + 1)
    _train(model, stage, conditions, training, runner)
    records = runner.play(Arena({"pca": model}, stage, conditions), trials, episodes)
    return {
        "episodes": episodes,
        "seed": seed,
        "gammas": {
            f"{gamma:g}": {name: _by_move(records[_label(name, gamma)]) for name in [*HANDLINGS, *BASELINES]}
            for gamma in GAMMAS
        },
        "rankings": [
            {"figure": figure, "better": better, "worse": worse, "gamma": gamma}
            | ranking(figure, records[_label(better, gamma)], records[_label(worse, gamma)])
            for figure, better, worse in RANKINGS
            for gamma in GAMMAS
        ],
    }


def _train(model: Model, stage: RenderedStage, conditions: Conditions, episodes: int | None, runner: Runner) -> None:
    """As in the paper, training has the test's noisy pictures and commanded moves."""
    reaches = [Reach(HEMISPHERE, None, rule) for rule in LimitRule]
    world = {"stage": stage, "cameras": conditions.camera, "odometry": conditions.odometry, "progress": runner.progress}
    policies = pool(runner.jobs or -1)(delayed(train)(model, reach, episodes, **world) for reach in reaches)
    model.policies.update(zip(map(policy_key, reaches), policies, strict=True))


def _label(name: str, gamma: float) -> str:
    return name if name in BASELINES else f"{name}, gamma {gamma:g}"


def _by_move(records: list[Record]) -> dict[str, list[Interval | None]]:
    """After 0, 1... moves. The figures share one body, so a pose counts whether or not the name is right."""
    errors = [mean(record.looks[move].elevation_error_deg for record in records) for move in range(MOVES + 1)]
    return {"recognition": accuracy(records, MOVES + 1), "elevation_error_deg": errors}


def ranking(figure: str, better: list[Record], worse: list[Record]) -> dict[str, Any]:
    """The first's lead over the second in the early moves, episode by episode, and whether its interval clears 0."""

    def merit(record: Record) -> float:
        looks = [record.looks[move] for move in EARLY]
        if figure == "recognition":
            return 100 * sum(look.guess == record.truth for look in looks) / len(looks)
        return -sum(look.elevation_error_deg for look in looks) / len(looks)

    lead = mean(merit(first) - merit(second) for first, second in zip(better, worse, strict=True))
    verdict = "holds" if lead and lead["low"] > 0 else "reversed" if lead and lead["high"] < 0 else "not shown"
    return {"lead": lead, "verdict": verdict}


def _tables(figures: dict[str, Any]) -> str:
    rates = {
        _label(name, float(gamma)): [f"{rate['value']:.1f}" for rate in by_move["recognition"]]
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
