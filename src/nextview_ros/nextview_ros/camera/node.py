"""The camera node: after each move it takes one fresh frame, and cuts the object's window from it."""

import re
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from diagnostic_msgs.msg import DiagnosticStatus
from nextview_msgs.msg import Error, MotionResult, View
from rclpy.exceptions import InvalidTopicNameException
from rclpy.validate_topic_name import validate_topic_name
from std_msgs.msg import Header

from nextview.errors import InputError
from nextview.features.viewbased.framing import Framing
from nextview.geometry import Array
from nextview.settings import setting
from nextview.sim.stages import RenderedStage, Stage, ViewBank
from nextview_ros import topics
from nextview_ros.camera.freshness import Freshness
from nextview_ros.camera.sources import Frame, Source, TopicSource, VideoSource
from nextview_ros.messages import fill, image_message, seconds
from nextview_ros.node import Fault, Follower, Liveness
from nextview_ros.parameters import Parameters
from nextview_ros.process import every, run

VISIBLE_MOVE = 0.03
"""A move of this many radians changes any picture but a blank one."""
SAMPLE_ROWS = 36
"""About so many rows of a picture are compared with the one before the move."""


@dataclass(frozen=True)
class CameraParameters:
    topic: str = setting("image_raw", "The Image or CompressedImage topic")
    video: str = setting("", "A video device, such as /dev/video0, or a video file, to read in place of the topic")
    video_size: str = setting("", "The size that the device must give, such as 1920x1080; by default, 640x480 or near")
    scene: str = setting("", "A views.csv, or 'toys' for the built-in renderer, to show in place of the topic")

    def __post_init__(self) -> None:
        if self.video and self.scene:
            raise InputError("give the camera node a video or a scene, not both")
        if self.video_size and not (self.video and self.size):
            raise InputError(f"video_size needs a video, and a value such as 1920x1080; it is {self.video_size!r}")
        try:
            validate_topic_name(self.topic)
        except InvalidTopicNameException:
            raise InputError(f"{self.topic!r} is not a valid topic name") from None

    @property
    def size(self) -> tuple[int, int] | None:
        """The width and height in `video_size`."""
        found = re.fullmatch(r"([1-9]\d{0,4})x([1-9]\d{0,4})", self.video_size)
        return (int(found[1]), int(found[2])) if found else None


@dataclass(frozen=True)
class LiveParameters:
    lag: float = setting(
        0.4, "Seconds by which a picture may be older than its stamp; 0 if stamps are exposure times", range=(0, 10)
    )
    frame_timeout: float = setting(10.0, "Seconds to wait for a fresh frame", range=(0.5, 600))
    scene_object: str = setting("", "The object that a scene shows; by default, its first")
    scene_azimuth: float = setting(0.0, "The object's azimuth that faces the rig's pan 0", angle=True)


class CameraNode(Follower):
    PARAMETERS = (CameraParameters, LiveParameters, Liveness)
    error_code = Error.CAMERA

    def __init__(self) -> None:
        super().__init__("camera", active=True)
        options = Parameters(self, CameraParameters).value
        self.live = Parameters(self, LiveParameters, live=True)
        self.stage = _open_scene(options.scene) if options.scene else None
        kind = partial(VideoSource, size=options.size) if options.video else TopicSource
        self.source: Source = kind(self, options.video or options.topic, lambda frame: self.guard(self.on_frame, frame))
        self.views, self.frames = self.publisher(topics.VIEW), self.publisher(topics.FRAME)
        self.ticker = every(self, 0.2, lambda: self.guard(self.tick))
        self.ticker.cancel()
        self.follow(topics.MOTION_RESULT, self.on_motion)

    def on_start(self) -> None:
        self.freshness, self.taken = Freshness(self.live.value.lag), np.empty(0)
        if self.stage is None:
            self.ticker.reset()
            self.source.open()

    def on_stop(self) -> None:
        self.ticker.cancel()
        self.source.close()

    def on_motion(self, motion: MotionResult) -> None:
        self.motion = motion
        if motion.error.code:
            return
        if self.stage is not None:
            shown = self.live.value
            name = shown.scene_object or self.stage.names[0]
            self.take(
                self.stage.look(name, shown.scene_azimuth + motion.pan, motion.view_elevation).image, self.header()
            )
            return
        # Our own clock, since the motion node's may be another host's. A simulator's is shared, but comes in steps.
        simulated = self.get_parameter("use_sim_time").value
        self.freshness.settled = max(seconds(self.header()), seconds(motion.header) if simulated else 0.0)
        self.deadline, self.refused, self.objection = time.monotonic() + self.live.value.frame_timeout, 0, ""

    def on_frame(self, frame: Frame) -> None:
        if not self.running:
            return
        objection = self.freshness.objection(seconds(frame.header), seconds(self.header()), frame.sample)
        if self.freshness.jumped:
            raise Fault(Error.CLOCK, f"the stamps on {self.source.name} jumped back: a looped bag, or a reset")
        if self.freshness.settled is not None and (objection := objection or self.use(frame)):
            self.refused, self.objection = self.refused + 1, objection

    def use(self, frame: Frame) -> str:
        """Take the frame, or say why it is of no use."""
        try:
            image = frame.read()
        except InputError as error:
            self.report("frames", f"refused a frame from {self.source.name}: {error}", DiagnosticStatus.WARN)
            return str(error)
        stride = max(min(image.shape[:2]) // SAMPLE_ROWS, 1)
        sample = image[::stride, ::stride].copy()
        moved = max(abs(self.motion.azimuth), abs(self.motion.elevation)) > VISIBLE_MOVE
        if moved and np.array_equal(sample, self.taken) and np.ptp(sample, axis=(0, 1)).max() > 8:
            return "the picture is frozen: it is the same as before the move"
        self.freshness.settled, self.taken = None, sample
        self.take(image, frame.header)
        self.report("frames", f"{image.shape[1]}x{image.shape[0]} from {self.source.name}")
        if problem := self.freshness.problem:
            self.report("stamps", f"{problem}, so frames are timed by their arrival", DiagnosticStatus.WARN)
        else:
            self.report("stamps", "in step with this node's clock")
        return ""

    def take(self, image: Array, header: Header) -> None:
        episode, roi = self.episode, self.episode.roi
        step = {"header": header, "episode": episode.id, "step": self.motion.step, "motion": self.motion}
        if not episode.teaching:
            region = (roi.x_offset, roi.y_offset, roi.width, roi.height) if roi.width else None
            crop = Framing(*map(float, episode.framing)).crop(image, region)
            self.views.publish(fill(View(), step, image=image_message(crop.image, header), located=crop.located))
        if episode.teaching or self.frames.get_subscription_count():
            self.frames.publish(fill(View(), step, image=image_message(image, header)))

    def tick(self) -> None:
        self.source.open()
        if self.freshness.settled is not None and time.monotonic() > self.deadline:
            cause = f"{self.refused} were refused, the last because {self.objection}" if self.refused else None
            waited = f"no fresh frame from {self.source.name} in {self.live.value.frame_timeout:g} s"
            raise InputError(f"{waited}: {cause or self.source.silence()}")


def _open_scene(scene: str) -> Stage:
    from nextview.io.viewtable import read_views

    return RenderedStage() if scene == "toys" else ViewBank(read_views(scene))


def main() -> int:
    return run(CameraNode)
