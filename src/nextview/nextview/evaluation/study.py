"""An evaluation from start to end: the test views, the trials, their episodes and the report."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product
from typing import Any

from tqdm import tqdm

from nextview.choices import feature_names
from nextview.errors import InputError
from nextview.evaluation.holdout import hold_out
from nextview.evaluation.report import Report
from nextview.evaluation.runner import Runner, check_episodes
from nextview.evaluation.summary import summarize
from nextview.evaluation.trials import Arena, Conditions, Trial
from nextview.model.views import View
from nextview.settings import Settings
from nextview.sim.stages import RenderedStage, Stage, ViewBank
from nextview.teaching.api import Model

PLANNERS = ("information", "random", "sweep")
LEAST_EPISODES = 200
MANY_STALLS = 20
"""Above this % of moves that go nowhere, the views are too sparse to be fair to a planner that takes short steps."""


def evaluate(
    model: Model,
    views: Iterable[View] | RenderedStage,
    *,
    planners: Sequence[str] = PLANNERS,
    features: Sequence[str] | None = None,
    limits: Sequence[str] = (Settings.limits,),
    episodes: int | None = None,
    conditions: Conditions | None = None,
    runner: Runner | None = None,
    **settings: Any,
) -> Report:
    """Play the same episodes with each combination of planner, features and limit rule.

    Views that the model was taught are left out, and objects that it was not taught are strangers. The episodes are
    dealt to the objects in turn; by default there are at least 200, and as many for each. `settings` are those of
    `Recognizer`.
    """
    conditions, runner, base = conditions or Conditions(), runner or Runner(), Settings(**settings)
    trials = _trials(base, planners, features or [model.features], limits)
    check_episodes(LEAST_EPISODES if episodes is None else episodes)
    stage, notes = _stage(model, views, base, runner.progress)
    band = base.elevation_range or stage.band
    trials = [replace(trial, settings=replace(trial.settings, elevation_range=band)) for trial in trials]
    conditions = replace(conditions, scored_views=min(conditions.scored_views, base.max_views))
    episodes = episodes or math.ceil(LEAST_EPISODES / len(stage.names)) * len(stage.names)

    kinds = dict.fromkeys(trial.features for trial in trials)
    models = {
        kind: model if kind == model.features else Model.from_gallery(model.gallery, kind, runner.progress)
        for kind in kinds
    }
    records = runner.play(Arena(models, stage, conditions, framed=isinstance(stage, ViewBank)), trials, episodes)

    met = {record.truth: record.stranger for record in sorted(records[trials[0].label], key=lambda r: r.truth)}
    strangers = [name for name, stranger in met.items() if stranger]
    untested = [name for name in base.candidates or model.names if name not in met]
    lists = {"Strangers": strangers, "Not tested, for want of views or episodes": untested}
    notes += [f"{title}: {', '.join(names)}." for title, names in lists.items() if names]
    summaries = [_heading(trial) | summarize(records[trial.label], conditions.scored_views) for trial in trials]
    notes += [
        f"With {trial['label']}, {stalled['value']:.0f}% of the moves ended at the picture where they began."
        for trial in summaries
        if (stalled := trial["stalled_moves"]) and stalled["low"] > MANY_STALLS
    ]
    figures = {
        "model": model.digest,
        "episodes": episodes,
        **{name: getattr(base, name) for name in ("seed", "confidence", "max_views")},
        "elevation_range_deg": [round(math.degrees(angle), 1) for angle in band],
        "measured": conditions.odometry.measured,
        "slip_deg": round(math.degrees(conditions.odometry.slip), 3),
        "disturbance": conditions.disturbance,
        "objects": [name for name, stranger in met.items() if not stranger],
        "strangers": strangers,
        "notes": notes,
        "trials": summaries,
    }
    return Report(figures, records)


def _trials(base: Settings, planners: Sequence[str], features: Sequence[str], limits: Sequence[str]) -> list[Trial]:
    """Every combination, labelled by its planner and by whatever else varies."""
    kinds = list(dict.fromkeys("+".join(feature_names(kind)) for kind in features))
    planners, limits = list(dict.fromkeys(planners)), list(dict.fromkeys(limits))
    if not (planners and limits):
        raise InputError("name at least one planner and one limit rule")
    return [
        Trial(
            ", ".join([planner, *[kind] * (len(kinds) > 1), *[rule] * (len(limits) > 1)]),
            kind,
            replace(base, planner=planner, limits=rule),
        )
        for kind, rule, planner in product(kinds, limits, planners)
    ]


def _stage(
    model: Model, views: Iterable[View] | RenderedStage, settings: Settings, progress: bool
) -> tuple[Stage, list[str]]:
    """What shows the objects, and what the reader should know of it."""
    if isinstance(views, RenderedStage):
        return views, []
    reading = tqdm(views, "Reading the views", unit="view", leave=False, disable=not progress or None)
    holdout = hold_out(model.gallery, reading, settings.elevation_range)
    reasons = {
        "the model was taught them": holdout.taught,
        "they lie outside the elevation range": holdout.out_of_reach,
    }
    notes = [f"Views left out because {reason}: {count}." for reason, count in reasons.items() if count]
    return ViewBank(holdout.crops), notes


def _heading(trial: Trial) -> dict[str, Any]:
    settings = trial.settings
    return {"label": trial.label, "features": trial.features, "planner": settings.planner, "limits": settings.limits}
