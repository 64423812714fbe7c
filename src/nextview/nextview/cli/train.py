"""`nextview train`: the learned planner's policy, saved in the model so that no episode has to wait for it."""

import argparse
from dataclasses import fields
from pathlib import Path

from nextview.cli.options import add_settings, print_json, settings_from
from nextview.papers.learned.training import EPISODES_AN_OBJECT, MOST_EPISODES, policy_key, train
from nextview.planning.viewbased.director import Director
from nextview.settings import Settings
from nextview.teaching.api import Model, load, update


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="It is changed in place")
    parser.add_argument(
        "--episodes", type=int, help=f"Default: {EPISODES_AN_OBJECT} an object, up to {MOST_EPISODES} in all"
    )
    add_settings(parser, leave_out={spec.name for spec in fields(Settings)} - {"limits", "elevation_range"})


def run(args: argparse.Namespace) -> int:
    settings = Settings(**settings_from(args))

    def trained() -> Model:
        model = load(args.model)
        train(model, Director(model, settings).reach, args.episodes, progress=True)
        return model

    model, backup = update(args.model, trained)
    key = policy_key(Director(model, settings).reach)
    episodes = len(model.policies[key]["rewards"])
    if args.json:
        print_json({"policy": key, "episodes": episodes, "policies": list(model.policies), "backup": backup})
    else:
        print(f"Trained the policy '{key}' on {episodes} episodes, and saved it in {args.model}")
    return 0
