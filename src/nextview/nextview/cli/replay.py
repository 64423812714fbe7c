"""`nextview replay MODEL BAG`."""

import argparse
import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nextview
from nextview.cli.options import add_settings, estimate_fields, print_json, settings_from
from nextview.evaluation import bag_replay
from nextview.io.bags.episodes import Episode, read_episodes
from nextview.io.bags.hints import BagHints
from nextview.io.bags.reader import Bag
from nextview.tracking.belief import Outcome
from nextview.viz.steps import Frame


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="MODEL")
    parser.add_argument("bag", type=Path, metavar="BAG", help="A rosbag2 folder, or a .mcap, .db3 or ROS 1 .bag file")
    parser.epilog = "A recorded episode keeps its own settings, but for those given here."
    BagHints.add_arguments(parser)
    add_settings(parser, leave_out=("planner", "gamma", "penalty", "sector"))


def run(args: argparse.Namespace) -> int:
    hints, changes, model = BagHints.from_arguments(args), settings_from(args), nextview.load(args.model)
    with Bag(args.bag) as bag:
        for episode in read_episodes(bag, model, hints, changes):
            frames = bag_replay.judge(model, episode, bag_replay.fuse(model, episode))
            if args.json:
                print_json(_report(model.names, episode, frames))
            else:
                print(*bag_replay.story(model, episode, frames), sep="\n", flush=True)
        for remark in bag.remarks:
            logging.getLogger("nextview").warning(remark)
    return 0


def _report(names: Sequence[str], episode: Episode, frames: Sequence[Frame]) -> dict[str, Any]:
    """The last estimate's fields, then how it came about."""
    decisions = (frame.estimate.views for frame in frames if frame.estimate.outcome != Outcome.UNDECIDED)
    steps = [
        {
            "time": look.time,
            "move": frame.move and frame.move._asdict(),
            **estimate_fields(frame.estimate),
            "probabilities": dict(zip(names, frame.belief.probabilities, strict=True)),
        }
        for look, frame in zip(episode.looks, frames, strict=True)
    ]
    recorded = episode.result and {
        **estimate_fields(episode.result),
        "error": episode.error,
        "seconds": episode.seconds,
        "difference": bag_replay.difference(episode, frames),
    }
    about = {"episode": episode.id, "truth": episode.truth or None, "decided_at": next(decisions, None)}
    return about | estimate_fields(frames[-1].estimate) | {"recorded": recorded, "steps": steps}
