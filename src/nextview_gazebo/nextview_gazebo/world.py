"""Writes the world that Gazebo loads: the studio, one robot, and every toy."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import xacro
from ament_index_python import get_package_share_path, has_resource

from nextview.errors import InputError
from nextview.sim.render import Solid, toy_figures, toy_strangers

STARTS = {"gantry": "0 0 0 0 0 0", "base": f"0.6 0 0 0 0 {np.pi / 2}"}
"""Each robot's first pose (x, y, z, roll, pitch, yaw). The base stands on its orbit, with the toy on its left."""
TOY_RADIUS = 0.18
STORE = -5.0
"""The height, under the floor, at which the toys wait that are not on show."""
GAMMA = 2.2


def toys() -> dict[str, Solid]:
    return toy_figures() | toy_strangers()


def bridge() -> tuple[str, str]:
    """The package and executable that carry bridge.yaml's topics."""
    if has_resource("packages", "ros_gz_bridge"):
        return "ros_gz_bridge", "parameter_bridge"
    if find_spec("gz") and find_spec("gz.transport14"):
        return "nextview_gazebo", "relay"
    raise InputError("found neither ros_gz_bridge nor Gazebo's Python bindings: install ros_gz, or run `make gazebo`")


def robot_description(robot: str) -> str:
    """The robot's URDF."""
    return str(xacro.process_file(str(get_package_share_path("nextview_gazebo") / f"urdf/{robot}.xacro")).toxml())


def write_world(folder: Path, robot: str, shown: str, speed: float = 1.0) -> Path:
    """Write the world and the files that it names into `folder`. It aims to run at `speed` times real time."""
    folder = folder.resolve()
    (folder / "robot.urdf").write_text(robot_description(robot))
    studio = (get_package_share_path("nextview_gazebo") / "worlds/studio.sdf.xacro").as_posix()
    for name, solid in toys().items():
        _standing(solid).write_obj(folder / f"{name}.obj")
    cast = {"start": STARTS[robot], "toys": " ".join(toys()), "shown": shown}
    values = cast | {"folder": str(folder), "store": str(STORE), "speed": str(speed)}
    path = folder / f"{robot}.sdf"
    path.write_text(xacro.process_file(studio, mappings=values).toxml())
    return path


def _standing(solid: Solid) -> Solid:
    """A fitted solid in metres, on the floor, and in the linear colours that Gazebo expects."""
    scaled = solid.moved((0, 0, -TOY_RADIUS * solid.vertices[:, 2].min()), TOY_RADIUS * np.eye(3))
    return replace(scaled, colours=255 * (solid.colours / 255) ** GAMMA)
