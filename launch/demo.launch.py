"""The five nodes and a simulated gantry recognise a toy figure."""

import atexit
import shutil
import tempfile

from nextview_ros.launching import COMMON, describe, node, path, robot

DEMO = {
    "object": ("quiver_lamp", "The figure that stands on the table"),
    "picture": ("", "A file in which to save a picture of the episode"),
    "keep_running": ("false", "Leave the nodes running after the episode, for more goals"),
}


def build(args):
    folder = tempfile.mkdtemp(prefix="nextview-")
    atexit.register(shutil.rmtree, folder)
    args |= {"model": f"{folder}/toys.nextview", "rig": "loopback", "loopback": "true", "camera": "", "video": ""}
    options = ["--model", args["model"], f"--object={args['object']}"]
    options += ["--picture", path(args["picture"])] if args["picture"] else []
    last = not (args["keep_running"] or args["rviz"])
    return [*robot(args, object=args["object"], azimuth_deg=229.0), node(args, "demo", options, last=last)]


def generate_launch_description():
    return describe(build, COMMON | DEMO, simulated=True, namespace="demo")
