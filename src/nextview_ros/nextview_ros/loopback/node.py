"""The loopback node: the twin of any rig's file, and a camera that shows a stage from wherever that twin is."""

import numpy as np
from rcl_interfaces.msg import SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.time import Time
from sensor_msgs.msg import Image
from std_msgs.msg import Header, String

from nextview.errors import InputError
from nextview.io.viewtable import read_views
from nextview.rigs.mock_hardware import CameraTwin, Twin
from nextview.rigs.pilot import TICK
from nextview.sim.render import toy_figures, toy_strangers
from nextview.sim.stages import RenderedStage, Stage, ViewBank
from nextview_ros.loopback.controllers import MockController
from nextview_ros.loopback.options import Scene, Setup
from nextview_ros.loopback.ports import BasePort, JointsPort
from nextview_ros.messages import image_message
from nextview_ros.motion import RigParameters
from nextview_ros.parameters import Parameters
from nextview_ros.process import run
from nextview_ros.rigs.mover import MoverPort
from nextview_ros.topics import latched


class LoopbackNode(Node):
    """Shares nothing with the other nodes but the topics that hardware would."""

    PARAMETERS = (RigParameters, Setup, Scene)

    def __init__(self) -> None:
        super().__init__("loopback")
        rig, setup = Parameters(self, RigParameters).value.load(), Parameters(self, Setup).value
        self._scene, rng = Parameters(self, Scene, live=True), np.random.default_rng(setup.seed)
        self._stage: Stage = (
            ViewBank(read_views(setup.views)) if setup.views else RenderedStage(toy_figures() | toy_strangers())
        )
        self._check_object(self._scene.value.object)
        self.add_on_set_parameters_callback(self._check_change)
        self._twin = twin = Twin(rig, rng)
        self._camera, self._time, self._shown = CameraTwin(self._stage, rng), self.get_clock().now(), ""
        self._ports: list[JointsPort | BasePort] = []
        if twin.joints:
            self._ports.append(JointsPort(self, rig, twin.joints, rng))
            self.companions = [MockController(self, rig, each, twin.joints, self._advance) for each in rig.controllers]
        if rig.base and twin.base:
            self._ports.append(BasePort(self, rig.base, twin.base, self._advance))
        if mover := twin.mover:
            self._mover = MoverPort(self, lambda: mover.pose, mover.command, mover.stop)
        self._images = self.create_publisher(Image, "image_raw", 2)
        self._truth = self.create_publisher(String, "truth", latched())
        self.create_timer(TICK, self._tick)
        self.create_timer(1 / setup.rate, self._shoot)

    @property
    def _object(self) -> str:
        return "" if self._scene.value.empty else self._scene.value.object or self._stage.names[0]

    def _advance(self) -> float:
        """Bring the twin up to the present. Returns the time on the controllers' clock."""
        now, before = self.get_clock().now(), self._time
        self._twin.advance(min(max((now - before).nanoseconds / 1e9, 0.0), 1.0))
        self._time = now
        return max(now.nanoseconds / 1e9 + self._scene.value.clock_offset, 0.0)

    def _tick(self) -> None:
        header, scene = Header(stamp=Time(seconds=self._advance()).to_msg()), self._scene.value
        for port in self._ports:
            port.publish(header, scene)
        if self._twin.mover and not self._twin.mover.moving and scene.sends("mover"):
            self._mover.arrived()
        if self._shown != self._object:
            self._shown = self._object
            self._truth.publish(String(data=self._shown))

    def _shoot(self) -> None:
        scene = self._scene.value
        if scene.sends("image") and self._images.get_subscription_count():
            self._advance()
            header, (view, miss) = Header(stamp=self._time.to_msg(), frame_id="camera"), self._twin.look()
            picture = self._camera.shoot(self._object, view.pan + scene.azimuth, view.elevation, miss, scene.noise)
            self._images.publish(image_message(picture, header))

    def _check_object(self, name: object) -> None:
        if name not in ("", *self._stage.names):
            raise InputError(f"there is no object {name!r} to show: choose from {', '.join(self._stage.names)}")

    def _check_change(self, changes: list[Parameter]) -> SetParametersResult:
        try:
            for change in (change for change in changes if change.name == "object"):
                self._check_object(change.value)
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def main() -> int:
    return run(LoopbackNode)
