"""The five nodes on a rig. Nothing moves until a goal is sent."""

from nextview_ros.launching import ROBOT, describe, robot


def generate_launch_description():
    return describe(robot, ROBOT)
