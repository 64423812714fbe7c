"""A bag's views go through the live features and fusion nodes. There is no motion node, so nothing can move."""

from nextview_ros.launcher import rig_path
from nextview_ros.launching import COMMON, describe, node, path, watchers

REPLAY = {
    "model": (None, "The model file"),
    "bag": (None, "The bag to play; `none` waits for `ros2 bag play` instead"),
    "record_to": ("", "The new folder in which to record the replay; giving it implies record"),
    "topic": ("", "The bag's image topic, if there are several"),
    "poses": ("", "The bag's topic of camera poses, odometry, joint states or tf, if there are several"),
    "rig": ("", "The file or name of the rig, which says what the bag's joints do"),
}


def build(args):
    model = path(args["model"])
    nodes = watchers(args | {"bag": args["record_to"]})
    nodes += [node(args, role, model=model) for role in ("features", "fusion")]
    if args["bag"] == "none":
        return nodes
    hints = {"topic": args["topic"], "poses": args["poses"], "rig": args["rig"] and rig_path(args["rig"])}
    return [*nodes, node(args, "player", last=not args["rviz"], model=model, bag=path(args["bag"]), **hints)]


def generate_launch_description():
    return describe(build, COMMON | REPLAY, namespace="replay")
