"""Orbit one object, add it to the model, and end. Launch it again to resume."""

from nextview_ros.launching import ROBOT, describe, node, robot

TEACH = {
    "object": (None, "The object's name"),
    "folder": ("", "Where the views gather (MODEL.views by default)"),
    "azimuth_step_deg": ("15", "Between views on a ring"),
    "elevation_step_deg": ("15", "Between rings"),
    "restart": ("false", "Take every view again, as is needed if the object has been moved"),
}


def build(args):
    options = [
        f"--{name.replace('_', '-')}={args[name]}" for name in ("folder", "azimuth_step_deg", "elevation_step_deg")
    ]
    options += ["--restart"] if args["restart"] else []
    teacher = node(args, "teach", [*options, "--", args["object"]], last=True)
    return [*robot(args, ("camera", "planner", "motion")), teacher]


def generate_launch_description():
    return describe(build, ROBOT | TEACH)
