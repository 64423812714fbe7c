"""Serving a Recognize goal."""

import math
import time
from dataclasses import asdict, replace
from typing import Any

from nextview_msgs.action import Recognize
from nextview_msgs.msg import Error, Estimate

from nextview.errors import InputError
from nextview.geometry import Move
from nextview.io import wire
from nextview.planning.viewbased.director import Director
from nextview.settings import Settings
from nextview.teaching.api import Model
from nextview.tracking.belief import Outcome
from nextview_ros.messages import fill
from nextview_ros.node import Fault
from nextview_ros.planner.run import Run


def recognize(run: Run, handle: Any, result: Recognize.Result) -> None:
    """Move and judge until there is an outcome. `result` always holds the latest estimate."""
    goal, node, result.episode = handle.request, run.node, run.id
    model = node.file.current()
    settings = _settings_for(goal, node.settings.value, model)
    deadline = time.monotonic() + (goal.max_seconds or math.inf)
    run.open(
        ("camera", "features", "fusion", "motion"),
        **{name: getattr(goal, name) for name in ("centre", "roi", "truth")},
        model=model.digest,
        model_path=node.file.path,
        settings=wire.settings_text(settings),
        framing=list(asdict(model.framing).values()),
    )
    run.command(Move(0.0, 0.0))
    while (message := run.answer(deadline)) is not None:
        if message.step == 0:
            director = Director(model, wire.read_settings(run.episode, message.motion))
        director.reach = wire.read_reach(message.motion, settings)
        belief = wire.read_belief(message)
        estimate = director.judge(belief)
        if estimate.outcome == Outcome.UNDECIDED:
            run.command(director.next_move(belief))
        result.estimate = run.episode.estimate = fill(Estimate(), asdict(estimate))
        chances = [belief.probabilities[model.names.index(name)] for name in estimate.candidates]
        step = {"episode": run.id, "step": message.step, "motion": message.motion}
        handle.publish_feedback(fill(Recognize.Feedback(), step, estimate=result.estimate, probabilities=chances))
        if estimate.outcome != Outcome.UNDECIDED:
            return
    if not result.estimate.outcome:
        raise Fault(Error.BAD_GOAL, f"the goal's {goal.max_seconds:g} s ran out before the first view")
    result.estimate.outcome = Estimate.AMBIGUOUS


def _settings_for(goal: Recognize.Goal, settings: Settings, model: Model) -> Settings:
    """The planner's settings with the goal's choices, checked before anything moves."""
    if not goal.max_seconds >= 0:
        raise InputError(f"max_seconds must be 0 or more, not {goal.max_seconds}")
    chosen = {name: value for name in ("confidence", "max_views", "candidates") if (value := getattr(goal, name))}
    settings = replace(settings, elevation_range=settings.elevation_range or model.gallery.band, **chosen)
    for name in settings.candidates or ():
        model.index(name)
    return settings
