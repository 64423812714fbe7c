"""Five node processes and a simulated gantry tell four toy figures apart. The exit status is 1 for a wrong answer."""

import argparse
import os
import sys
import threading
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from nextview_msgs.action import Recognize

import nextview
from nextview.cli.options import picture_file
from nextview.io.wire import read_estimate
from nextview.sim import render
from nextview.viz.steps import is_right, ruling
from nextview_ros import sandbox
from nextview_ros.client import Client
from nextview_ros.launcher import Launcher, keep_local, node_parameters, rig_path
from nextview_ros.process import abandonable
from nextview_ros.tools.command import execute, parser_for
from nextview_ros.tools.recognize import Story

OBJECT = "quiver_lamp"


def start_nodes(launcher: Launcher, model: Path, shown: str, seed: int) -> None:
    rig, azimuth = rig_path("loopback"), np.random.default_rng(seed).uniform(0, 360)
    launcher.start("loopback", {"rig": rig, "object": shown, "azimuth_deg": float(azimuth), "seed": seed})
    for role, parameters in node_parameters(model, rig, camera={"lag": 0.0}, planner={"seed": seed}).items():
        launcher.start(role, parameters)
    print("Started", ", ".join(f"{label} (pid {process.pid})" for label, process in launcher.processes.items()))


def demo(args: argparse.Namespace, stop: threading.Event) -> int:
    print("Teaching four figures that differ only by a quiver and a lamp", flush=True)
    with abandonable(status=2):
        model = nextview.teach(render.toy_views(), progress=sys.stderr.isatty())
    with ExitStack() as stack:
        if args.model:
            model.save(args.model)
        else:
            args.namespace = f"/demo_{os.getpid()}"
            launcher = stack.enter_context(Launcher(args.namespace))
            model.save(launcher.folder / "toys.nextview")
            start_nodes(launcher, launcher.folder / "toys.nextview", args.object, args.seed)
        client = stack.enter_context(Client(args.namespace, stop=stop))
        story = Story(client)
        result = client.send(Recognize, story.on_feedback, truth=args.object).result()
        story.finish(result)
    answer = read_estimate(result.estimate)
    right = is_right(answer, args.object, model.names)
    print(ruling(answer, args.object, right))
    if args.picture:
        story.save(args.picture, args.object)
        print(f"The episode's picture is {args.picture}")
    return 0 if right else 1


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--object", choices=render.toy_figures(), default=OBJECT, help="What stands on the table")
    parser.add_argument("--seed", type=int, default=0, help="Chooses how it is turned")
    parser.add_argument("--picture", type=picture_file, metavar="FILE", help="Save a picture of the episode")
    parser.add_argument(
        "--model", type=Path, help="Start no nodes, and save the toy model here for those in the sandbox"
    )
    return execute(parser, demo, lambda args: sandbox.enter() if args.model else keep_local())


if __name__ == "__main__":
    sys.exit(main())
