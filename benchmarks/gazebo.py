"""One Gazebo robot teaches the four figures by orbiting them, and is then tried on them and on strangers.

    scripts/run python benchmarks/gazebo.py gantry

The taught views, every episode, and the frames of each miss are kept in the folder. Run it again to resume.
"""

import argparse
import json
import math
import time
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
from figures import publish
from nav_msgs.msg import Odometry
from nextview_msgs.action import Recognize
from rclpy.parameter import Parameter
from rclpy.parameter_client import AsyncParameterClient

import nextview
from nextview.io.decoding import decode_image
from nextview.io.images import write_image
from nextview.io.wire import read_estimate
from nextview.render import toy_figures, toy_strangers
from nextview_gazebo import scene
from nextview_gazebo.meshes import mesh_views
from nextview_gazebo.session import is_right, keep_gazebo_local, present, start_nodes, start_world
from nextview_gazebo.world import STARTS
from nextview_ros import topics
from nextview_ros.client import Client, GoalFailed
from nextview_ros.launcher import Launcher

RINGS = math.radians(20)
TRIALS = {
    # name: the model, the planner, the toys and the number of episodes
    "figures": ("orbit", "information", toy_figures(), 40),
    "strangers": ("orbit", "information", toy_strangers(), 20),
    "random": ("orbit", "random", toy_figures(), 40),
    "meshes": ("meshes", "information", toy_figures(), 40),
}


class Bench:
    def __init__(self, robot, folder, launcher, client):
        self.robot, self.folder, self.launcher, self.client = robot, folder, launcher, client
        self.frames, self.nearest, self.model = defaultdict(dict), math.inf, None
        self.planner = AsyncParameterClient(client.node, "planner")
        client.node.create_subscription(Odometry, "odom", self.on_odometry, 100)
        client.node.create_subscription(topics.FRAME.type, topics.FRAME.name, self.on_frame, topics.FRAME.qos)

    def on_odometry(self, odometry):
        self.nearest = min(self.nearest, math.hypot(odometry.pose.pose.position.x, odometry.pose.pose.position.y))

    def on_frame(self, view):
        self.frames[view.episode][view.step] = view

    def note(self, **record):
        """Add a line to the journal, with the base's least distance from the toy since the line before."""
        record["nearest_m"], self.nearest = self.nearest if self.robot == "base" else None, math.inf
        with (self.folder / "episodes.jsonl").open("a") as journal:
            print(json.dumps(record), file=journal)
        self.frames.clear()

    def orbit(self):
        """Take the views that are missing, in the studio's own light."""
        if (self.folder / "taught").exists():
            return
        start_nodes(self.launcher, self.robot, self.folder / "orbit.nextview")
        for name in toy_figures():
            scene.show(name)
            result = self.client.teach(name, folder=str(self.folder / "views"), elevation_step=RINGS, capture_only=True)
            print(f"{name}: {result.views} views", flush=True)
            self.note(trial="teaching", toy=name, views=result.views)
        (self.folder / "taught").touch()

    def use(self, model):
        if model != self.model:
            views = self.folder / "views/views.csv" if model == "orbit" else mesh_views(self.robot)
            nextview.teach(views).save(path := self.folder / f"{model}.nextview")
            start_nodes(self.launcher, self.robot, path)
            self.model, self.band = model, None
            self.band = np.degrees(self.recognize(max_views=1)[1][0].motion.band).tolist()

    def recognize(self, settings=None, **goal):
        """The estimate, and the frames that led to it."""
        self.client.connect()
        self.planner.wait_for_services()
        done = self.planner.set_parameters_atomically([Parameter(k, value=v) for k, v in (settings or {}).items()])
        wait(done.done)
        assert done.result().result.successful, done.result().result.reason
        result = self.client.send(Recognize, **goal).result()
        frames = self.frames[result.episode]
        wait(lambda: len(frames) == result.estimate.views)
        return read_estimate(result.estimate), [frames[step] for step in sorted(frames)]

    def episode(self, trial, number):
        """Episodes with one number have the same toy, turn, light and first elevation in every trial."""
        model, planner, toys, _ = TRIALS[trial]
        self.use(model)
        toy, rng = list(toys)[number % len(toys)], np.random.default_rng(number)
        turn, height = present(toy, rng), rng.uniform(*self.band)
        record = {"trial": trial, "number": number, "toy": toy}
        try:
            self.recognize({"elevation_range_deg": [height, height]}, max_views=1)  # Only to take the camera there.
            settings = {"elevation_range_deg": self.band, "planner": planner, "seed": number}
            estimate, frames = self.recognize(settings, truth=toy)
        except GoalFailed as error:
            return self.note(**record, right=False, outcome="failed", error=str(error))
        places = np.degrees([((view.motion.pan - turn) % math.tau, view.motion.view_elevation) for view in frames])
        if not (right := is_right(estimate, toy)):
            for step, (view, (azimuth, elevation)) in enumerate(zip(frames, places, strict=True)):
                name = f"{trial}-{number}-{toy}-{step:02}-az{azimuth:.0f}-el{elevation:.0f}.png"
                write_image(self.folder / "misses" / name, decode_image(view.image))
        off = abs((math.degrees(estimate.azimuth) - places[-1, 0] + 180) % 360 - 180)
        answer = {"right": right, "outcome": estimate.outcome, "name": estimate.name, "views": estimate.views}
        return self.note(**record, **answer, azimuth_error_deg=off)


def wait(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "the graph does not answer"
        time.sleep(0.02)


def read_journal(folder):
    path = folder / "episodes.jsonl"
    return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []


def summary(trial, records):
    """One trial's row. `nearest_m` is the base's least distance from the toy's centre."""
    records = [record for record in records if record["trial"] == trial]
    misses = Counter(each["outcome"] for each in records if not each["right"])
    errors = [each["azimuth_error_deg"] for each in records if each["right"] and trial != "strangers"]
    distances = [each["nearest_m"] for each in records if each["nearest_m"]]
    return {
        "trial": trial,
        "episodes": len(records),
        "right": len(records) - misses.total(),
        "wrong": misses.pop("recognized", 0),
        "other": dict(misses),
        "views": round(float(np.mean([each["views"] for each in records if "views" in each])), 2),
        "azimuth_error_deg": round(float(np.median(errors)), 1) if errors else None,
        "nearest_m": round(min(distances), 3) if distances else None,
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("robot", choices=list(STARTS))
    parser.add_argument("--trials", nargs="*", choices=list(TRIALS), default=list(TRIALS))
    parser.add_argument("--episodes", type=int, default=40, help="The most of each trial")
    parser.add_argument("--folder", type=Path, default="out/gazebo")
    parser.add_argument("--speed", type=float, default=2.0, help="The most simulated seconds in a real one")
    parser.add_argument("--bag", type=Path, help="Record the run to this new folder")
    args = parser.parse_args()
    folder = args.folder.absolute() / args.robot
    (folder / "misses").mkdir(parents=True, exist_ok=True)
    done = {(record["trial"], record.get("number")) for record in read_journal(folder)}
    keep_gazebo_local()
    with Launcher() as launcher, Client(connect_timeout=120, peer_timeout=30) as client:
        bench = Bench(args.robot, folder, launcher, client)
        if args.bag:
            launcher.start("recorder", {"bag": args.bag})
        start_world(launcher, client.node, args.robot, args.speed)
        bench.orbit()
        for trial in args.trials:
            for number in range(min(TRIALS[trial][-1], args.episodes)):
                if (trial, number) not in done:
                    bench.episode(trial, number)
    records = read_journal(folder)
    tried = {record["trial"] for record in records}
    publish(f"gazebo-{args.robot}", [summary(trial, records) for trial in TRIALS if trial in tried])


if __name__ == "__main__":
    main()
