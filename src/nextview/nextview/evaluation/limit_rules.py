"""The experiment of Derichs and Niemann: five ways to handle a move past a limit, each with two values of gamma."""

import math
from dataclasses import replace
from typing import Any

from joblib import delayed

import nextview
from nextview.evaluation.runner import Runner, check_episodes
from nextview.evaluation.statistics import Interval, mean
from nextview.evaluation.summary import accuracy
from nextview.evaluation.trials import Arena, Conditions, Record, Trial
from nextview.evaluation.workers import pool
from nextview.geometry.limits import LimitRule, Reach
from nextview.papers.learned.training import policy_key, train
from nextview.settings import Settings
from nextview.sim import render
from nextview.sim.stages import Odometry, RenderedStage
from nextview.teaching.api import Model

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


def reproduce(runner: Runner, episodes: int = EPISODES, training: int | None = None, seed: int = 0) -> dict[str, Any]:
    """Teach the toy figures, train a policy for each rule, and play the same episodes with every planner."""
    check_episodes(episodes)
    base = Settings(elevation_range=HEMISPHERE, max_views=MOVES + 1, seed=seed)
    trials = [Trial(planner, "pca", replace(base, planner=planner)) for planner in BASELINES]
    trials += [
        Trial(trial_label(handling, gamma), "pca", replace(base, planner="learned", gamma=gamma, **chosen))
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
            f"{gamma:g}": {name: _by_move(records[trial_label(name, gamma)]) for name in [*HANDLINGS, *BASELINES]}
            for gamma in GAMMAS
        },
        "rankings": [
            {"figure": figure, "better": better, "worse": worse, "gamma": gamma}
            | ranking(figure, records[trial_label(better, gamma)], records[trial_label(worse, gamma)])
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


def trial_label(name: str, gamma: float) -> str:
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
