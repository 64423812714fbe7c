"""The five node processes: latency, idle load, and a long run.

    scripts/run python benchmarks/graph.py latency   # settled frame to motion command, and the idle graph's load
    scripts/run python benchmarks/graph.py soak      # 1,000 episodes

Each prints its figures beside their targets, and saves them in benchmarks/results.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from bisect import bisect
from collections import Counter, defaultdict
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "test" / "graph"))

import numpy as np
import psutil
import rclpy
from cameras import FIGURES, framed, plain
from harness import Graph, wait_for
from nextview_msgs.action import Recognize
from sensor_msgs.msg import Image
from trajectory_msgs.msg import JointTrajectory

import nextview
from nextview import render, wire
from nextview_ros import topics
from nextview_ros.client import GoalFailed
from nextview_ros.launcher import NODES, config_path, keep_local, rig_path
from nextview_ros.messages import seconds

SHOWN = "quiver_lamp"


def picture(motion, size):
    return framed(render.render(FIGURES[SHOWN], motion.pan + 4.0, motion.view_elevation)[0], *size)


def be_camera(namespace, *size):
    """Publish at 30 Hz, rendering only when the rig has settled, so that the camera takes little of the two cores."""
    rclpy.init()
    node = rclpy.create_node("bench_camera", namespace=namespace)
    publisher, latest = node.create_publisher(Image, "bench_image", 10), [plain(np.zeros((*size[::-1], 3), np.uint8))]

    def on_motion(motion):
        latest[0] = plain(picture(motion, size))

    def shoot():
        latest[0].header.stamp = node.get_clock().now().to_msg()
        publisher.publish(latest[0])

    node.create_subscription(topics.MOTION_RESULT.type, topics.MOTION_RESULT.name, on_motion, topics.MOTION_RESULT.qos)
    node.create_timer(1 / 30, shoot)
    rclpy.spin(node)


def load(graph, duration):
    """The five nodes' share of one core, in percent."""
    nodes = [psutil.Process(graph.processes[name].pid) for name in NODES]
    before = sum(sum(node.cpu_times()[:2]) for node in nodes)
    time.sleep(duration)
    return 100 * (sum(sum(node.cpu_times()[:2]) for node in nodes) - before) / duration


def recognizer_steps(model, views, size):
    """Seconds that the Recognizer takes from the same frames to its next move."""
    for view in views:
        if view.step == 0:
            recognizer = nextview.Recognizer(model, elevation_range=tuple(view.motion.band))
        frame, start = picture(view.motion, size), time.perf_counter()
        recognizer.observe(frame, **wire.read_move(view.motion))
        recognizer.next_move()
        yield time.perf_counter() - start


def time_steps(model, rig, size, episodes, environment):
    """From a frame's stamp, which is when it is sent, to the arrival of the first joint command of the next move."""
    with Graph(verbose=False) as graph:
        commands, views, actions = [], graph.listen(topics.VIEW), graph.listen(topics.VIEW_ACTION)
        graph.node.create_subscription(JointTrajectory, "joint_trajectory", lambda _: commands.append(time.time()), 50)
        graph.start_nodes(model, rig, camera={"topic": "bench_image"})
        command = [sys.executable, __file__, "camera", graph.namespace, *map(str, size)]
        camera = subprocess.Popen(command, env=os.environ | environment)
        try:
            wait_for(lambda: graph.node.count_publishers("bench_image"))
            warm_up = graph.client.send(Recognize).result().episode
            for _ in range(episodes):
                graph.client.recognize()
            time.sleep(3)
            idle = load(graph, 10)
        finally:
            camera.kill()
            camera.wait()
    asked = {(action.episode, action.step - 1): seconds(action.header) for action in actions}
    views = [view for view in views if (view.episode, view.step) in asked and view.episode != warm_up]
    graph_ms = [1e3 * (commands[bisect(commands, asked[v.episode, v.step])] - seconds(v.header)) for v in views]
    own_ms = 1e3 * np.array(list(recognizer_steps(nextview.load(model), views, size)))
    return {
        "steps": len(views),
        "median_ms": np.median(graph_ms),
        "p99_ms": np.percentile(graph_ms, 99),
        "recognizer_median_ms": np.median(own_ms),
        "idle_percent": idle,
    }


def latency(model, rig, episodes):
    figures, profile = {}, {"FASTRTPS_DEFAULT_PROFILES_FILE": str(config_path("fastdds.xml"))}
    for transport, environment in (("config/fastdds.xml", profile), ("its default transport", {})):
        sizes = ((640, 480), (1920, 1080))
        try:
            small, large = (time_steps(model, rig, size, episodes or 100, environment) for size in sizes)
        except GoalFailed as error:
            figures[transport] = {"failed": str(error)}
            print(f"The camera with {transport}: FAILED, {error}")
            continue
        figures[transport] = {"640x480": small, "1920x1080": large}
        over = small["median_ms"] - small["recognizer_median_ms"]
        print(f"The camera with {transport}")
        print(f"  640x480: median {small['median_ms']:.1f} ms, {over:.1f} over the Recognizer's step (target: 10)")
        print(f"  640x480: 99th percentile {small['p99_ms']:.1f} ms of {small['steps']} steps (target: 60)")
        print(f"  1080p at 30 Hz: {large['median_ms'] - small['median_ms']:.1f} ms more (target: 15)")
        print(f"  idle beside that camera: {large['idle_percent']:.1f}% of one core (target: 10)", flush=True)
    return figures


def footprint(graph):
    nodes = {name: psutil.Process(graph.processes[name].pid) for name in NODES}
    return {name: {"mb": node.memory_info().rss / 1e6, "threads": node.num_threads()} for name, node in nodes.items()}


def soak(model, rig, episodes):
    """Every topic must carry each episode's steps 0, 1, 2... once, in order, with no other episode's between."""
    episodes, names, outcomes, expected, heard = episodes or 1000, list(FIGURES), Counter(), [], defaultdict(list)
    chain = (topics.VIEW_ACTION, topics.MOTION_RESULT, topics.VIEW, topics.OBSERVATION, topics.BELIEF)
    with Graph(verbose=False) as graph:
        for topic in chain:
            keep = heard[topic.name].append
            graph.node.create_subscription(topic.type, topic.name, lambda m, k=keep: k((m.episode, m.step)), topic.qos)
        graph.start_nodes(model, rig)
        for count, azimuth in enumerate(np.random.default_rng(0).uniform(0, 360, episodes).tolist()):
            graph.set("loopback", object=names[count % 4], azimuth_deg=azimuth)
            result = graph.client.send(Recognize).result()
            answer = result.estimate
            wrong = answer.outcome == "recognized" and answer.name != names[count % 4]
            outcomes["wrong" if wrong else answer.outcome] += 1
            expected += [(result.episode, step) for step in range(answer.views)]
            if count == episodes // 10:
                early = footprint(graph)
            if count % 50 == 0:
                print(
                    count,
                    dict(outcomes),
                    {name: round(use["mb"]) for name, use in footprint(graph).items()},
                    flush=True,
                )
        time.sleep(1)
        late = footprint(graph)
    spoiled = [name for name, steps in heard.items() if steps != expected]
    print(f"{episodes} episodes, {len(expected)} views: {dict(outcomes)}")
    print(f"topics with a lost, repeated or mixed message: {spoiled or 'none'} (target: none)")
    for name in NODES:
        growth = {key: late[name][key] - early[name][key] for key in ("mb", "threads")}
        print(f"{name}: {growth['mb']:+.1f} MB and {growth['threads']:+} threads after the first tenth (target: none)")
    return {"outcomes": outcomes, "views": len(expected), "spoiled_topics": spoiled, "early": early, "late": late}


def main():
    if sys.argv[1:2] == ["camera"]:
        return be_camera(sys.argv[2], *map(int, sys.argv[3:]))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("latency", "soak"))
    parser.add_argument("--episodes", type=int, help="By default, 100 for each camera, and 1,000 for the soak")
    parser.add_argument("--model", type=Path, help="A model of the toy figures; by default, one is taught")
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()
    keep_local()
    with tempfile.TemporaryDirectory() as folder:
        model, rig = args.model or Path(folder) / "toys.nextview", Path(folder) / "rig.yaml"
        if not args.model:
            nextview.teach(render.toy_views()).save(model)
        rig.write_text(rig_path("loopback").read_text().replace("540", "3000").replace("360", "3000"))
        figures = {"latency": latency, "soak": soak}[args.what](model, rig, args.episodes)
    args.results.mkdir(exist_ok=True)
    (args.results / f"graph-{args.what}.json").write_text(json.dumps(figures, indent=1) + "\n")
    return None


if __name__ == "__main__":
    main()
