"""Runs Gazebo with one of the robots, and stands for that robot's own electronics."""

import shutil
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from rclpy.node import Node
from std_msgs.msg import String

from nextview.errors import InputError
from nextview.settings import setting
from nextview_gazebo.watchdog import Watchdog
from nextview_gazebo.world import STARTS, robot_description, toys, write_world
from nextview_ros.parameters import Parameters
from nextview_ros.process import every, run
from nextview_ros.topics import latched

GRACE = 2.0
"""Seconds that Gazebo gets to stop by itself: less than `ros2 launch` gives this process."""


@dataclass(frozen=True)
class Options:
    robot: str = setting("gantry", "The robot", choices=tuple(STARTS))
    toy: str = setting("quiver_lamp", "The toy on show at first", choices=tuple(toys()))
    speed: float = setting(1.0, "The most simulated seconds in a real one", range=(0.01, 100))
    gui: bool = setting(False, "Whether to open Gazebo's window")


class Simulator(Node):
    PARAMETERS = (Options,)

    def __init__(self) -> None:
        super().__init__("simulator")
        self._options = Parameters(self, Options).value
        if not shutil.which("gz"):
            raise InputError("there is no `gz` command: install ros_gz, or run `make gazebo`")
        description = String(data=robot_description(self._options.robot))
        self.create_publisher(String, "robot_description", latched()).publish(description)
        self._folder = TemporaryDirectory(prefix="nextview-world-")
        self._gazebo: subprocess.Popen[bytes] | None = None
        self._timer = every(self, 0.2, self._tend)

    def close(self) -> None:
        self._timer.cancel()
        if self._gazebo:
            self._gazebo.send_signal(signal.SIGINT)
            try:
                self._gazebo.wait(GRACE)
            except subprocess.TimeoutExpired:
                self._gazebo.kill()
        self._folder.cleanup()

    def _tend(self) -> None:
        """Gazebo starts only once this node spins, and so is sure to be closed. Its end is the node's."""
        options = self._options
        if self._gazebo is None:
            world = write_world(Path(self._folder.name), options.robot, options.toy, options.speed)
            headless = [] if options.gui else ["-s", "--headless-rendering"]
            # Where processors are short, simulated time should slow down rather than leave the controller behind.
            self._gazebo = subprocess.Popen(["nice", "gz", "sim", "-r", *headless, world])
        elif self._gazebo.poll():
            raise InputError(f"Gazebo ended with status {self._gazebo.returncode}")
        self.done = self._gazebo.returncode == 0


def main() -> int:
    return run(Simulator, Watchdog)
