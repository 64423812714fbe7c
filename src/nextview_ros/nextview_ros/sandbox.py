"""Run a command, or a shell, in the sandbox of the simulated rigs: it can reach them, and no real robot."""

import argparse
import os
import sys

from ament_index_python import has_resource

from nextview.errors import InputError
from nextview_ros.share import config_path
from nextview_ros.transport import profile_variable

RMW = "rmw_fastrtps_cpp"
DOMAIN = "87"
"""The sandbox's ROS domain, unless NEXTVIEW_DOMAIN gives another."""
ROUTES = (
    *(
        "ROS_DISCOVERY_",
        "ROS_SUPER_CLIENT",
        "ROS_STATIC_PEERS",
        "ROS_LOCALHOST_ONLY",
        "ROS2_EASY_MODE",
        "ROS_SECURITY_",
    ),
    *("RMW_", "FASTDDS_", "FASTRTPS_", "GZ_RELAY", "GZ_DISCOVERY_"),
)
"""How the names begin of the variables that choose a middleware, or tell it where its peers are."""


def environment() -> dict[str, str]:
    """This process's environment, with every way out of the sandbox closed.

    A domain alone is no barrier: a robot may be on any, and the clients of a discovery server meet across domains. So
    the sandbox has its own middleware settings, in config/sandbox.xml, whatever the user's are.
    """
    if not has_resource("packages", RMW):
        raise InputError(f"simulated rigs run on Fast DDS, which keeps them from real ones: install {RMW}")
    if not (profile := config_path("sandbox.xml")).is_file():  # Fast DDS would go on without it.
        raise InputError(f"{profile} is missing: build nextview_bringup again")
    domain = os.environ.get("NEXTVIEW_DOMAIN") or DOMAIN
    if not (domain.isdecimal() and int(domain) <= 231):
        raise InputError(f"NEXTVIEW_DOMAIN must be a ROS domain from 0 to 231, not {domain!r}")
    return {name: value for name, value in os.environ.items() if not name.startswith(ROUTES)} | {
        "RMW_IMPLEMENTATION": RMW,
        profile_variable(): str(profile),
        "SKIP_DEFAULT_XML_FILE": "1",  # Or Fast DDS would also read a profile in the working folder.
        "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST",
        "ROS_DOMAIN_ID": domain,
        "GZ_IP": "127.0.0.1",
        "GZ_PARTITION": f"nextview-{domain}",
    }


def enter() -> None:
    """Move this process and its later children into the sandbox, before any node is made.

    Importing rclpy loads the middleware for good, so a process that has loaded another is started again.
    """
    inside = environment()
    rclpy = sys.modules.get("rclpy")
    if rclpy and rclpy.get_rmw_implementation_identifier() != RMW:
        os.execve(sys.executable, sys.orig_argv, inside)
    for name in os.environ.keys() - inside.keys():
        del os.environ[name]
    os.environ.update(inside)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("command", nargs=argparse.REMAINDER, help="By default, your shell")
    command = parser.parse_args().command or [os.environ.get("SHELL", "sh")]
    try:
        os.execvpe(command[0], command, environment())
    except InputError as error:
        parser.exit(2, f"nextview: {error}\n")
    except OSError as error:
        parser.exit(2, f"nextview: cannot run {command[0]}: {error.strerror}\n")
