"""Gazebo with one of the two robots, the bridge, and the five nodes. Nothing moves until a goal is sent."""

import atexit
import shutil
import tempfile

from launch.actions import Shutdown

import nextview
from nextview.errors import InputError
from nextview_gazebo.meshes import mesh_views
from nextview_gazebo.world import STARTS, bridge
from nextview_ros.launching import COMMON, describe, process, robot
from nextview_ros.share import config_path

GAZEBO = {
    "robot": ("gantry", "gantry or base"),
    "toy": ("quiver_lamp", "The toy on show at first"),
    "model": ("", "The model file; teaching makes it if it is missing. By default, one taught from the toys' meshes"),
    "speed": ("1", "The most simulated seconds in a real one"),
    "gui": ("false", "Open Gazebo's window"),
}


def essential(args, package, executable, **parameters):
    """A node without which the launch ends."""
    ending = Shutdown(reason=f"{executable} ended")
    return process(args, package, executable, parameters=[parameters], output="screen", on_exit=ending)


def build(args):
    if args["robot"] not in STARTS:
        raise InputError(f"unknown robot {args['robot']!r}: choose from {', '.join(STARTS)}")
    world = {"robot": args["robot"], "toy": args["toy"], "speed": float(args["speed"]), "gui": bool(args["gui"])}
    simulation = [
        essential(args, "nextview_gazebo", "simulator", **world),
        essential(args, *bridge(), config_file=str(config_path("bridge.yaml"))),
    ]
    if not args["model"]:
        atexit.register(shutil.rmtree, folder := tempfile.mkdtemp(prefix="nextview-"))
        args["model"] = f"{folder}/toys.nextview"
        nextview.teach(mesh_views(args["robot"])).save(args["model"])
    rig = {"rig": f"gazebo_{args['robot']}", "use_sim_time": "true", "lag": "0"}
    return [*simulation, *robot(args | rig | dict.fromkeys(("camera", "video", "loopback"), ""))]


def generate_launch_description():
    return describe(build, {name: COMMON[name] for name in COMMON if name != "use_sim_time"} | GAZEBO, simulated=True)
