"""Check the model, the camera and the rig, and say what to fix. It moves nothing. The exit status is 1 for a fault."""

import argparse
import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any

import rclpy
from nextview_msgs.msg import Episode
from rclpy.node import Node
from rclpy.qos import ReliabilityPolicy

import nextview
from nextview.errors import InputError
from nextview.geometry import Move
from nextview.geometry.limits import Reach
from nextview.rigs.config import load_rig
from nextview.rigs.driver import RigError
from nextview.rigs.pilot import Pilot, show
from nextview_ros import topics
from nextview_ros.camera.freshness import clock_problem
from nextview_ros.camera.sources import TopicSource, VideoSource
from nextview_ros.launcher import rig_path
from nextview_ros.messages import seconds
from nextview_ros.rigs.controllers import WrongJoints
from nextview_ros.rigs.hardware import Hardware
from nextview_ros.tools.command import execute, parser_for
from nextview_ros.transport import bottleneck

Findings = Iterator[tuple[str, str]]
"""Each is "ok", "warn" or "FIX", and a line of text."""
DISCOVERY = 2.0
"""Seconds in which a running planner is found."""


class Doctor:
    def __init__(self, node: Node, args: argparse.Namespace, stop: threading.Event) -> None:
        self.node, self.args, self.stop = node, args, stop
        self.band, self.episodes = (-math.pi / 2, math.pi / 2), [Episode()]
        node.create_subscription(Episode, topics.EPISODE.name, self.episodes.append, topics.EPISODE.qos)

    def now(self) -> float:
        return self.node.get_clock().now().nanoseconds / 1e9

    def listen(self, enough: Callable[[], object]) -> bool:
        """Spin until there is enough, or the time is up."""
        deadline = time.monotonic() + self.args.wait
        while not enough():
            if time.monotonic() > deadline or self.stop.is_set():
                return False
            rclpy.spin_once(self.node, timeout_sec=0.05)
        return True

    def episode_runs(self) -> bool:
        """Listens for a while, since a planner may be discovered later than the rig."""
        until = time.monotonic() + DISCOVERY
        self.listen(lambda: time.monotonic() > until)
        return self.episodes[-1].state == Episode.RUNNING

    def model(self) -> Findings:
        model = nextview.load(self.args.model)
        self.band = model.gallery.band
        yield "ok", f"{len(model.names)} objects, {model.features} features, taught at {show(self.band)}"

    def clock(self) -> Findings:
        if self.node.get_parameter("use_sim_time").value and not self.listen(self.now):
            yield "FIX", "use_sim_time is set, but nothing arrives on /clock: start the simulator, or unset it"

    def camera(self) -> Findings:
        frames: list[tuple[float, Any]] = []
        kind = VideoSource if self.args.video else TopicSource
        source = kind(self.node, self.args.video or self.args.camera, lambda frame: frames.append((self.now(), frame)))

        def enough() -> bool:
            source.open()
            return len(frames) >= 5

        self.listen(enough)
        if not frames:
            raise InputError(f"no frame from {source.name}: {source.silence()}")
        height, width = frames[-1][1].read().shape[:2]
        source.close()
        yield "ok", f"{len(frames)} frames of {width}x{height} from {source.name}"
        publishers = [] if self.args.video else self.node.get_publishers_info_by_topic(source.name)
        if len(publishers) > 1:
            yield "FIX", f"{len(publishers)} publishers share {source.name}: give each camera a topic of its own"
        lossy = any(each.qos_profile.reliability != ReliabilityPolicy.RELIABLE for each in publishers)
        if lossy and (cause := bottleneck()):
            yield "warn", f"best-effort frames may be lost: {cause}"
        stamps = [seconds(frame.header) for _, frame in frames]
        if problem := clock_problem(
            stamps[-1], min(now - stamp for (now, _), stamp in zip(frames, stamps, strict=True))
        ):
            yield "warn", f"{problem}, which slows each view: set use_sim_time, or synchronise the clocks"
        if len(frames) > 1 and stamps[-1] and stamps[0] == stamps[-1]:
            yield "FIX", "the stamps stand still: the driver repeats one frame"

    def rig(self) -> Findings:
        rig = load_rig(rig_path(self.args.rig))
        hardware = Hardware(self.node, rig)
        try:
            self.listen(lambda: _settled(hardware))
            pilot = Pilot(hardware.ready_rig(), Reach(self.band))
            yield "ok", f"a controller listens on {', '.join(link.publisher.topic_name for link in hardware.links)}"
            for link in hardware.joint_links:
                if not link.peer.controllers:
                    yield "warn", f"what listens on {link.publisher.topic_name} does not say which joints it has"
            if rig.mover and self.episode_runs():
                yield "warn", "the mover's answer to a stop is not checked while an episode runs"
                return
            hardware.listen(lambda feed, message: feed.hear(pilot.driver, self.now(), message))

            def heard() -> bool:
                if rig.mover:  # It says where it is only in answer to a stop.
                    hardware.send(pilot.driver.wait(self.now()))
                return not pilot.driver.silence(self.now())

            self.listen(heard)
            if silence := pilot.driver.silence(self.now()):
                raise silence
            pilot.ask(Move(0.0, 0.0))
            pilot.step(self.now())  # Checks the place and the limits; its command is never sent.
        except RigError as error:
            raise InputError(hardware.explain(error)) from None
        band, sector = pilot.driver.reach()
        pans = f"pans of {show(sector)}" if math.isfinite(sector[0]) else "any pan"
        answers = "it answers a stop" if rig.mover else "its feedback arrives"
        yield "ok", f"{answers}, and it reaches elevations of {show(band)}, and {pans}"


def _settled(hardware: Hardware) -> bool:
    """Whether the rig's peers are known to be right, or to be wrong."""
    try:
        hardware.ready_rig()
    except RigError as error:
        return isinstance(error, WrongJoints)
    return all(link.peer.controllers for link in hardware.joint_links)


def examine(args: argparse.Namespace, stop: threading.Event) -> int:
    doctor, verdicts = Doctor(rclpy.create_node("doctor", namespace=args.namespace), args, stop), []
    for check in (doctor.model, doctor.clock, doctor.camera, doctor.rig):
        part = check.__name__
        findings = [("--", f"not checked: give --{part}")] if getattr(args, part, "") is None else []
        try:
            findings += [] if findings else check()
        except InputError as error:
            findings.append(("FIX", str(error)))
        for verdict, text in findings:
            verdicts.append(verdict)
            print(f"{verdict:<5}{part}: {text}", flush=True)
    return int("FIX" in verdicts)


def main() -> int:
    parser = parser_for(__doc__)
    parser.add_argument("--model", help="The model file")
    parser.add_argument("--rig", help="The rig's file, or the name of one in config/rigs")
    parser.add_argument("--camera", default="image_raw", help="The image topic (default: %(default)s)")
    parser.add_argument("--video", help="A video device or file to read in place of the topic")
    parser.add_argument("--wait", type=float, default=5, help="Seconds to wait for each peer (default: %(default)s)")
    return execute(parser, examine)
