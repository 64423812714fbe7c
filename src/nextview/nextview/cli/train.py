"""`nextview train`: the learned planner's policy, saved in the model so that no episode has to wait for it."""

import argparse
from dataclasses import fields
from pathlib import Path

import nextview
from nextview.cli.options import add_settings, print_json, settings_from
from nextview.planners.director import Director
from nextview.planners.learned_training import EPISODES_AN_OBJECT, MOST_EPISODES, policy_key, train
from nextview.settings import Settings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL", help="It is changed in place")
    parser.add_argument(
        "--episodes", type=int, help=f"Default: {EPISODES_AN_OBJECT} an object, up to {MOST_EPISODES} in all"
    )
    add_settings(parser, leave_out={spec.name for spec in fields(Settings)} - {"limits", "elevation_range"})


def run(args: argparse.Namespace) -> int:
    settings, model = Settings(**settings_from(args)), nextview.load(args.model)
    reach = Director(model, settings).reach
    episodes = len(train(model, reach, args.episodes, progress=True)["rewards"])
    model.save(args.model)
    if args.json:
        print_json({"policy": policy_key(reach), "episodes": episodes, "policies": list(model.policies)})
    else:
        print(f"Trained the policy '{policy_key(reach)}' on {episodes} episodes, and saved it in {args.model}")
    return 0
