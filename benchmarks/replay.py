"""The figures in docs/bags.md: how fast frames are decoded and bags replayed, and in how much memory.

    scripts/run python benchmarks/replay.py

It records live episodes, and then writes one large bag at a time to the temporary folder and deletes it.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import timeit
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

import cv2
import numpy as np
from ament_index_python import get_package_share_path
from figures import publish
from rosbags.rosbag2 import StoragePlugin, Writer

import nextview
from nextview.io.bags.reader import Bag
from nextview.io.bags.writer import Recording, message_types
from nextview.io.decoding import ENCODINGS, decode, decode_image
from nextview.render import render, toy_figures, toy_views
from nextview_ros.client import Client
from nextview_ros.launcher import Launcher, keep_local, rig_path

TYPES = message_types(get_package_share_path("nextview_msgs").glob("msg/*.msg"))
RNG = np.random.default_rng(0)
# A child's ru_maxrss starts at its parent's, so the child reads its own peak.
REPLAY = """
import sys, time
from nextview.cli.main import main
status = main(sys.argv[1:])
peak = next(line for line in open("/proc/self/status") if line.startswith("VmHWM")).split()[1]
print(time.process_time(), int(peak) / 1024)
sys.exit(status)
"""


def record_live(model, bag, episodes):
    """On the loopback twin of config/rigs/gantry.yaml, which turns at 30 degrees a second."""
    keep_local()
    rig, names, patient = {"rig": rig_path("gantry")}, list(toy_figures()), {"peer_timeout": 15.0}
    with Launcher("/bench") as launcher, Client("/bench", connect_timeout=120, peer_timeout=20) as client:
        launcher.start("graph", {"model": model, "bag": bag, "lag": 0.0, **rig, **patient})
        for number in range(episodes):
            launcher.start(
                "loopback", {"object": names[number % len(names)], "azimuth_deg": RNG.uniform(0, 360), **rig}
            )
            client.connect()
            while not client.node.count_publishers("/bench/joint_states"):
                time.sleep(0.1)
            client.recognize()
            launcher.stop("loopback")


def noisy(picture):
    return cv2.add(picture, RNG.integers(0, 24, picture.shape, np.uint8))


def with_pixels(image, pixels):
    return replace(image, height=pixels.shape[0], width=pixels.shape[1], step=pixels[0].size, data=pixels.ravel())


def enlarged(source, target, size):
    """The recorded episodes again and again, under new ids, with their whole frames enlarged to a noisy 1080p."""
    with Bag(source) as bag:
        recording = Recording(target, {name: topic.type for name, topic in bag.topics.items()}, TYPES)
        events = list(bag.messages(bag.topics))
    for topic, _, message in events:
        if topic.endswith("/frame"):
            message.image = with_pixels(message.image, noisy(cv2.resize(decode_image(message.image), (1920, 1080))))
    for turn in count():
        for topic, seconds, message in events:
            ids = {name: f"{getattr(message, name)}-{turn}" for name in ("id", "episode") if hasattr(message, name)}
            data = TYPES.serialize_cdr(replace(message, **ids), message.__msgtype__)
            recording.write(topic, int((seconds + turn * (events[-1][1] - events[0][1] + 1)) * 1e9), data)
        if bytes_of(target) >= size:
            break
    recording.close()
    return target


def foreign(target, size):
    """A gantry that stops every two seconds: raw 640x480 frames at 30 Hz, and joint states at 90 Hz."""
    make, solid = TYPES.types, toy_figures()["lamp"]
    with Writer(target, version=9, storage_plugin=StoragePlugin.MCAP) as writer:
        images = writer.add_connection("/image_raw", "sensor_msgs/msg/Image", typestore=TYPES)
        joints = writer.add_connection("/joint_states", "sensor_msgs/msg/JointState", typestore=TYPES)
        for tick in range(3 * int(size / (640 * 480 * 3))):
            stop, phase = divmod(tick, 180)
            pan, nanoseconds = 0.7 * (stop - 1 + min(phase / 90, 1)), 10**9 + tick * 10**9 // 90
            header = make["std_msgs/msg/Header"](make["builtin_interfaces/msg/Time"](*divmod(nanoseconds, 10**9)), "")
            state = make[joints.msgtype](header, ["pan", "tilt"], np.array([pan, 0.5]), np.empty(0), np.empty(0))
            writer.write(joints, nanoseconds, TYPES.serialize_cdr(state, joints.msgtype))
            if phase == 0:
                pixels = noisy(render(solid, 0.7 * stop, 0.5, (640, 480))[0]).ravel()
            if tick % 3 == 0:
                image = make[images.msgtype](header, 480, 640, "bgr8", 0, 1920, pixels)
                writer.write(images, nanoseconds, TYPES.serialize_cdr(image, images.msgtype))
    return target, tick / 90


def bytes_of(bag):
    return sum(file.stat().st_size for file in bag.iterdir())


def measure(label, model, bag, seconds=None):
    """One run of the command, start-up and loading included. `seconds` is the bag's length, if it has no episodes."""
    command = [sys.executable, "-c", REPLAY, "replay", str(model), str(bag), "--json"]
    *lines, usage = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()
    reports, (cpu, peak) = [json.loads(line) for line in lines], map(float, usage.split())
    recorded = [report["recorded"] for report in reports if report["recorded"]]
    seconds = seconds or sum(each["seconds"] for each in recorded)
    return {
        "bag": label,
        "MB": round(bytes_of(bag) / 1e6),
        "views": sum(report["views"] for report in reports),
        "lasted, s": round(seconds),
        "replay, s": round(cpu, 1),
        "times faster": round(seconds / cpu),
        "peak memory, MB": round(peak),
        "beliefs differ by": max((each["difference"] for each in recorded), default="-"),
    }


def decoding():
    picture = noisy(render(toy_figures()["lamp"], 0.0, 0.5, (1920, 1080))[0])
    messages = {"jpeg": TYPES.types["sensor_msgs/msg/CompressedImage"](None, "jpeg", cv2.imencode(".jpg", picture)[1])}
    for name in "rgb8", "yuyv", "bayer_rggb8", "mono16":
        step = 1920 * ENCODINGS[name].channels * ENCODINGS[name].sample_bytes
        messages[name] = TYPES.types["sensor_msgs/msg/Image"](None, 1080, 1920, name, 0, step, picture.ravel())
    cv2.setNumThreads(1)
    for name, message in messages.items():
        times = timeit.repeat(partial(decode, message), timer=time.process_time, number=1, repeat=21)
        yield {"1080p frame": name, "decoding, ms": round(1000 * float(np.median(times)), 1)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--episodes", type=int, default=12)
    parser.add_argument("--gigabytes", type=float, default=2.0)
    args = parser.parse_args()
    size = args.gigabytes * 1e9
    publish("decoding", list(decoding()))
    with tempfile.TemporaryDirectory(prefix="nextview-") as name:
        model, live, large = (Path(name) / part for part in ("toys.nextview", "live", "large"))
        nextview.teach(toy_views()).save(model)
        record_live(model, live, args.episodes)
        rows = [measure("Recorded live", model, live)]
        rows.append(measure("The same, repeated, with 1080p frames", model, enlarged(live, large, size)))
        (large / "metadata.yaml").unlink()
        os.truncate(large / "large.mcap", bytes_of(large) - 10**6)
        rows.append(measure("That, cut short and so without its index", model, large))
        shutil.rmtree(large)
        rows.append(measure("Raw 640x480 at 30 Hz, and joint states", model, *foreign(large, size)))
    publish("replay", rows)


if __name__ == "__main__":
    main()
