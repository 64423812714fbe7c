"""The five node processes: latency, idle load, and a long run.

    scripts/run python benchmarks/graph.py latency   # settled frame to motion command, and the idle graph's load
    scripts/run python benchmarks/graph.py clock     # the idle graph's load while /clock ticks at 1 kHz
    scripts/run python benchmarks/graph.py soak      # 1,000 episodes

Each prints its figures beside their targets, and saves them in benchmarks/results.
"""

import argparse
import json
import subprocess
import sys
import tempfile
import threading
import time
from bisect import bisect
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from multiprocessing import get_context
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "test" / "graph"))

import numpy as np
import psutil
import rclpy
from cameras import FIGURES, framed, plain
from harness import Graph, wait_for
from nextview_msgs.action import Recognize
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from rclpy.time import Time
from rosgraph_msgs.msg import Clock
from sensor_msgs.msg import Image
from trajectory_msgs.msg import JointTrajectory

import nextview
from nextview import render
from nextview.io import wire
from nextview.threads import one_thread
from nextview_ros import topics
from nextview_ros.launcher import NODES, keep_local, rig_path
from nextview_ros.messages import seconds
from nextview_ros.process import settle_memory

SHOWN = "quiver_lamp"
COMMANDS = topics.Topic("joint_trajectory", JointTrajectory, QoSProfile(depth=50))
PAUSE = 0.15
"""Seconds: less than the quickest move takes."""
loaded = cache(nextview.load)


@one_thread  # Or idle BLAS threads would spin on, through the step that is timed.
def picture(motion, size):
    return framed(render.render(FIGURES[SHOWN], motion.pan + 4.0, motion.view_elevation)[0], *size)


def be_camera(namespace, reliability, *size):
    """Publish at 30 Hz, rendering only when the rig has settled, so that the camera takes little of the two cores."""
    rclpy.init()
    node = rclpy.create_node("bench_camera", namespace=namespace)
    qos = QoSProfile(depth=5, reliability=ReliabilityPolicy.get_from_short_key(reliability))
    publisher, latest = node.create_publisher(Image, "bench_image", qos), [plain(np.zeros((*size[::-1], 3), np.uint8))]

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


def recognizer_steps(path, motions, size, pause):
    """The seconds that the Recognizer takes from each frame of an episode to its next move, each after a pause."""
    recognizer, taken = nextview.Recognizer(loaded(path), elevation_range=tuple(motions[0].band)), []
    for motion, frame in [(motion, picture(motion, size)) for motion in motions]:
        time.sleep(pause)
        start = time.perf_counter()
        recognizer.observe(frame, **wire.read_move(motion))
        recognizer.next_move()
        taken.append(time.perf_counter() - start)
    return taken


def time_steps(path, rig, size, reliability, steps, watched=()):
    """From a frame's stamp, set before the camera hands it to ROS, to the sending of the next move's first command.

    A machine's speed drifts, so the Recognizer repeats each episode straight after it, in two other processes. The
    target is judged against its best: no pause between steps, and the nodes' allocator settings. The plain one has
    neither. The `watched` topics give the time of more hops, but listening to them slows the graph.
    """
    chain = (*watched, topics.BELIEF, topics.VIEW_ACTION)
    times, plainly, at_best, pool = [], [], [], get_context("spawn").Pool
    with Graph(verbose=False) as graph, pool(1) as ordinary, pool(1, settle_memory) as tuned:
        heard = defaultdict(list)
        for topic in (*chain, COMMANDS):
            graph.node.create_subscription(topic.type, topic.name, keeper(heard[topic.name]), topic.qos, raw=True)
        graph.start_nodes(path, rig, camera={"topic": "bench_image"})
        camera = subprocess.Popen([sys.executable, __file__, "camera", graph.namespace, reliability, *map(str, size)])
        try:
            wait_for(lambda: graph.node.count_publishers("bench_image"))
            graph.client.recognize()
            while len(times) < steps:
                result, motions = graph.client.send(Recognize).result(), []
                sent = [sendings(topic, heard[topic.name], result.episode) for topic in chain]
                commands = [when for when, _ in heard[COMMANDS.name]]
                for step in range(result.estimate.views - 1):
                    *hops, (believed, belief), (asked, _) = *(each[step] for each in sent[:-1]), sent[-1][step + 1]
                    commanded = commands[bisect(commands, asked)]
                    times.append([seconds(belief.header), *(when for when, _ in hops), believed, asked, commanded])
                    motions.append(belief.motion)
                if motions:
                    plainly += ordinary.apply(recognizer_steps, (path, motions, size, PAUSE))
                    tuned.apply(recognizer_steps, (path, motions[:1], size, 0))  # Warms the caches.
                    at_best += tuned.apply(recognizer_steps, (path, motions, size, 0))
            time.sleep(3)
            idle = load(graph, 5)
        finally:
            camera.kill()
            camera.wait()
    hops, names = 1e3 * np.diff(times), [topic.name for topic in (*chain, COMMANDS)]
    return {
        "steps": len(hops),
        "median_ms": np.median(hops.sum(axis=1)),
        "p99_ms": np.percentile(hops.sum(axis=1), 99),
        "recognizer_median_ms": 1e3 * np.median(at_best),
        "plain_recognizer_median_ms": 1e3 * np.median(plainly),
        "hop_medians_ms": dict(zip(names, np.median(hops, axis=0), strict=True)),
        "idle_percent": idle,
    }


def sendings(topic, kept, episode):
    """Take an episode's messages out of what a keeper has kept. Gives each step's time and message."""
    messages = [(when, deserialize_message(data, topic.type)) for when, data in kept]
    kept.clear()
    return {message.step: (when, message) for when, message in messages if message.episode == episode}


def keeper(kept):
    """A callback that keeps each message with the time at which it was sent."""
    return lambda data, info: kept.append((info["source_timestamp"] / 1e9, data))


def latency(model, rig, args):
    figures, watched = {}, (topics.VIEW, topics.OBSERVATION) if args.hops else ()
    for reliability in ("reliable", "best_effort"):
        sizes = ((640, 480), (1920, 1080))
        small, large = (time_steps(model, rig, size, reliability, args.steps, watched) for size in sizes)
        figures[reliability] = {"640x480": small, "1920x1080": large}
        over = small["median_ms"] - small["recognizer_median_ms"]
        print(f"A {reliability} camera")
        print(f"  640x480: median {small['median_ms']:.1f} ms, {over:.1f} over the Recognizer's step (target: 10)")
        print(f"  640x480: {small['median_ms'] - small['plain_recognizer_median_ms']:.1f} over a plain Recognizer's")
        print(f"  640x480: 99th percentile {small['p99_ms']:.1f} ms of {small['steps']} steps (target: 60)")
        print(f"  1080p at 30 Hz: {large['median_ms'] - small['median_ms']:.1f} ms more (target: 15)")
        print(f"  idle beside that camera: {large['idle_percent']:.1f}% of one core (target: 10)", flush=True)
    return figures


def clock(model, rig, args):
    """The nodes are on simulated time, and have served a goal."""
    timed, stop = {"use_sim_time": True}, threading.Event()
    with Graph(verbose=False) as graph, ThreadPoolExecutor() as pool:
        ticks = pool.submit(tick, graph.node.create_publisher(Clock, "/clock", 1), stop)
        try:
            graph.start_nodes(model, rig, **dict.fromkeys((*NODES, "loopback"), timed))
            graph.client.recognize()
            graph.stop("loopback")
            time.sleep(3)
            idle = load(graph, 10)
        finally:
            stop.set()
    print(f"idle with /clock at {ticks.result():.0f} Hz: {idle:.1f}% of one core (target: 15)")
    return {"clock_hz": ticks.result(), "idle_percent": idle}


def tick(publisher, stop, period=0.001):
    """Publish the seconds since the start, until `stop` is set. Returns the rate that was kept up."""
    start, count = time.monotonic(), 0
    while not stop.wait(max(start + count * period - time.monotonic(), 0)):
        count += 1
        publisher.publish(Clock(clock=Time(seconds=count * period).to_msg()))
    return count / (time.monotonic() - start)


def footprint(graph):
    nodes = {name: psutil.Process(graph.processes[name].pid) for name in NODES}
    return {name: {"mb": node.memory_info().rss / 1e6, "threads": node.num_threads()} for name, node in nodes.items()}


def soak(model, rig, args):
    """Every topic must carry each episode's steps 0, 1, 2... once, in order, with no other episode's between."""
    episodes, names, outcomes, expected, heard = args.episodes, list(FIGURES), Counter(), [], defaultdict(list)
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
        return be_camera(*sys.argv[2:4], *map(int, sys.argv[4:]))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=("latency", "clock", "soak"))
    parser.add_argument("--episodes", type=int, default=1000, help="Of the soak")
    parser.add_argument("--steps", type=int, default=100, help="The fewest that are timed for each camera")
    parser.add_argument("--hops", action="store_true", help="Time the camera and features nodes apart, too")
    parser.add_argument("--model", type=Path, help="A model of the toy figures; by default, one is taught")
    parser.add_argument("--results", type=Path, default=Path(__file__).parent / "results")
    args = parser.parse_args()
    keep_local()
    with tempfile.TemporaryDirectory() as folder:
        model, rig = args.model or Path(folder) / "toys.nextview", Path(folder) / "rig.yaml"
        if not args.model:
            nextview.teach(render.toy_views()).save(model)
        rig.write_text(rig_path("loopback").read_text().replace("540", "3000").replace("360", "3000"))
        figures = {"latency": latency, "clock": clock, "soak": soak}[args.what](model, rig, args)
    args.results.mkdir(exist_ok=True)
    (args.results / f"graph-{args.what}.json").write_text(json.dumps(figures, indent=1) + "\n")
    return None


if __name__ == "__main__":
    main()
