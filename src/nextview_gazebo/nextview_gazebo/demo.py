"""Headless Gazebo episodes on each robot, with the toy turned and the light changed. Exit status 1: a wrong answer."""

import argparse
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from nextview_msgs.action import Recognize

import nextview
from nextview.io.wire import read_estimate
from nextview.viz.steps import ruling
from nextview_gazebo.meshes import mesh_views
from nextview_gazebo.session import is_right, keep_gazebo_local, present, start_nodes, start_world
from nextview_gazebo.world import STARTS, toys
from nextview_ros.client import Client
from nextview_ros.launcher import Launcher
from nextview_ros.tools.command import execute
from nextview_ros.tools.recognize import Story


def play(robot: str, args: argparse.Namespace, stop: threading.Event) -> int:
    """The exit status for one robot's episodes."""
    print(f"The {robot}: teaching the four figures from their meshes, and starting Gazebo", flush=True)
    rng, answers = np.random.default_rng(abs(args.seed)), []
    with Launcher() as launcher, Client(stop=stop, peer_timeout=15) as client, ThreadPoolExecutor() as pool:
        start_nodes(launcher, robot, model := launcher.folder / "toys.nextview")
        teaching = pool.submit(lambda: nextview.teach(mesh_views(robot)).save(model))
        start_world(launcher, client.node, robot)
        teaching.result()
        for toy in args.toys:
            present(toy, rng)
            story = Story(client)
            story.finish(result := client.send(Recognize, story.on_feedback, truth=toy).result())
            answers.append(is_right(estimate := read_estimate(result.estimate), toy))
            print(ruling(estimate, toy, answers[-1]), end="\n\n")
            if args.pictures:
                args.pictures.mkdir(parents=True, exist_ok=True)
                story.save(args.pictures / f"{robot}_{toy}.png", toy)
    return 0 if all(answers) else 1


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--robots", nargs="+", choices=list(STARTS), default=list(STARTS))
    parser.add_argument("--toys", nargs="+", choices=list(toys()), default=["quiver", "lamp", "snowman"])
    parser.add_argument("--seed", type=int, default=0, help="Chooses the turns and the lights")
    parser.add_argument("--pictures", type=Path, metavar="FOLDER", help="Save a picture of each episode here")
    return execute(
        parser, lambda args, stop: max(play(robot, args, stop) for robot in args.robots), lambda _: keep_gazebo_local()
    )


if __name__ == "__main__":
    sys.exit(main())
