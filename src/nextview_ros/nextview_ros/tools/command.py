"""What the commands share: their arguments, their client, and their exit status."""

import argparse
import sys
import threading
from collections.abc import Callable

from rclpy.utilities import remove_ros_args

from nextview.errors import InputError
from nextview_ros.client import GoalFailed
from nextview_ros.process import ros_process


def parser_for(description: str | None, centre: bool = False) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--namespace", help="The graph's namespace")
    if centre:
        parser.add_argument("--centre", type=float, nargs=3, metavar=("X", "Y", "Z"), help="The object's, in metres")
        parser.add_argument("--frame-id", default="odom", help="The frame of --centre (default: %(default)s)")
    return parser


def execute(
    parser: argparse.ArgumentParser,
    command: Callable[[argparse.Namespace, threading.Event], int],
    prepare: Callable[[argparse.Namespace], None] = lambda _: None,
) -> int:
    """Run a command, giving it an event that a signal sets. A failed goal is one line, and exit status 2.

    `prepare` is called before ROS starts.
    """
    args = parser.parse_args(remove_ros_args(sys.argv)[1:])
    try:
        prepare(args)
    except InputError as error:
        parser.exit(2, f"nextview: {error}\n")
    with ros_process() as stop:
        try:
            return command(args, stop)
        except GoalFailed as error:
            print(f"nextview: {error}", file=sys.stderr)
            return 2
