"""Gazebo and the five nodes as plain processes, and episodes whose true answer is known."""

import os
import threading
import time
import uuid
from pathlib import Path
from subprocess import Popen

import numpy as np
from rclpy.node import Node
from sensor_msgs.msg import Image

from nextview.errors import InputError
from nextview.geometry import TURN
from nextview.sim.render import toy_figures
from nextview.tracking.belief import Estimate
from nextview.viz import steps
from nextview_gazebo import scene
from nextview_gazebo.world import bridge
from nextview_ros.launcher import Launcher, keep_local, node_parameters, rig_path
from nextview_ros.share import config_path

PATIENCE = 120.0
"""Seconds for Gazebo's first picture, before which a software renderer compiles its shaders."""
BUSY = {"peer_timeout": 15.0}
"""Rendering without a GPU can starve a node for a while, which must not look like its death."""


def keep_gazebo_local() -> None:
    """Keep this process and its children in a sandbox of their own, and apart from any earlier Gazebo in it."""
    keep_local()
    os.environ["GZ_PARTITION"] = f"nextview-{uuid.uuid4().hex[:8]}"


def start_world(launcher: Launcher, node: Node, robot: str, speed: float = 1.0) -> None:
    """Start the simulator and the bridge, and wait until they work."""
    package, executable = bridge()
    simulator = launcher.start("simulator", {"robot": robot, "speed": speed}, package="nextview_gazebo")
    relay = launcher.start(executable, {"config_file": config_path("bridge.yaml")}, package=package, label="bridge")
    wait_for_picture(node, simulator, relay)


def wait_for_picture(node: Node, *needed: Popen[bytes]) -> None:
    """Until `node`, which must be spinning, gets one from the robot's camera. Gives up if a `needed` process ends."""
    seen, deadline = threading.Event(), time.monotonic() + PATIENCE
    subscription = node.create_subscription(Image, "image_raw", lambda _: seen.set(), 1, raw=True)
    while not seen.wait(0.1):
        if time.monotonic() > deadline or any(process.poll() is not None for process in needed):
            raise InputError("no picture came from Gazebo")
    assert node.executor is not None
    node.executor.create_task(node.destroy_subscription, subscription)


def start_nodes(launcher: Launcher, robot: str, model: Path) -> None:
    """Start the five nodes, or start them anew."""
    rig, timed = rig_path(f"gazebo_{robot}"), {"use_sim_time": True, **BUSY}
    parameters = node_parameters(model, rig, camera={"lag": 0.0, **timed}, planner=BUSY, motion=timed)
    for role, values in parameters.items():
        launcher.start(role, values)


def present(toy: str, rng: np.random.Generator) -> float:
    """Show a toy turned at random, in a random light. Returns the turn, in radians."""
    scene.show(toy, turn := rng.uniform(0, TURN))
    scene.shine(scene.random_light(rng))
    return turn


def is_right(estimate: Estimate, toy: str) -> bool:
    """For a model of the four figures."""
    return steps.is_right(estimate, toy, toy_figures())
