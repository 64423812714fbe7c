"""Changes the toy on show, and the light, in a running world."""

import argparse
import math
import subprocess
from typing import NamedTuple

import numpy as np

from nextview.errors import InputError
from nextview.geometry import TURN, direction
from nextview_gazebo.world import STORE, toys
from nextview_ros import sandbox

WAITS = (3, 3, 6, 6, 12, 30)
"""Seconds for each try. On a busy machine Gazebo is slow, or loses its reply; asking again does no harm."""


class Light(NamedTuple):
    """The sun: where it stands, in radians, its strength, and its colour (red, green, blue; 0 to 1)."""

    azimuth: float
    elevation: float
    intensity: float
    colour: tuple[float, ...]


def random_light(rng: np.random.Generator) -> Light:
    """From any side, 30 to 80 degrees high, half to twice as strong as the studio's own, and tinted by up to 30%."""
    height, intensity = math.radians(rng.uniform(30, 80)), 0.6 * 2 ** rng.uniform(-1, 1)
    return Light(rng.uniform(0, TURN), height, intensity, tuple(rng.uniform(0.7, 1, 3)))


def show(name: str, turn: float = 0.0) -> None:
    """Put one toy in the middle, turned counter-clockwise by `turn` radians, and the others away."""
    heading = f"orientation {{z: {math.sin(turn / 2)} w: {math.cos(turn / 2)}}}"
    poses = (f'pose {{name: "{toy}" position {{z: {0 if toy == name else STORE}}} {heading}}}' for toy in toys())
    _call("set_pose_vector", "Pose_V", " ".join(poses))


def shine(light: Light) -> None:
    x, y, z = -direction(light.azimuth, light.elevation)
    red, green, blue = light.colour
    _call(
        "light_config",
        "Light",
        f'name: "sun" type: DIRECTIONAL intensity: {light.intensity} direction {{x: {x} y: {y} z: {z}}} '
        f"diffuse {{r: {red} g: {green} b: {blue} a: 1}}",
    )


def _call(service: str, kind: str, request: str) -> None:
    """Through the `gz` command, which every installation has, unlike the Python bindings."""
    types = ["--reqtype", f"gz.msgs.{kind}", "--reptype", "gz.msgs.Boolean"]
    command = ["gz", "service", "-s", f"/world/studio/{service}", *types, "-r", request, "--timeout"]
    for seconds in WAITS:
        if "true" in subprocess.run([*command, str(1000 * seconds)], capture_output=True, text=True).stdout:
            return
    raise InputError("Gazebo does not answer: start it first, with the same NEXTVIEW_DOMAIN")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("toy", choices=list(toys()))
    parser.add_argument("--turn-deg", type=float, default=0.0, help="counter-clockwise, seen from above")
    parser.add_argument("--light", type=int, metavar="SEED", help="also change to a random light")
    args = parser.parse_args()
    try:
        sandbox.enter()
        show(args.toy, math.radians(args.turn_deg))
        if args.light is not None:
            shine(random_light(np.random.default_rng(abs(args.light))))
    except InputError as error:
        parser.exit(2, f"{error}\n")
