"""A test that plays the planner, so as to choose the moves of real motion and loopback processes."""

import math
import time
import uuid
from dataclasses import astuple
from pathlib import Path

import numpy as np
import yaml
from geometry_msgs.msg import Twist, TwistStamped
from harness import RELAXED, Graph, of, wait_for
from nav_msgs.msg import Odometry
from nextview_msgs.msg import Episode, Heartbeat, ViewAction
from sensor_msgs.msg import JointState

from nextview.features.viewbased.framing import Framing
from nextview.io.wire import settings_text
from nextview.rigs.config import load_rig
from nextview.settings import Settings
from nextview_ros import topics
from nextview_ros.messages import fill
from nextview_ros.process import every
from nextview_ros.rigs.joints import COMMAND_TYPES

RIGS = Path(__file__).parents[2] / "config" / "rigs"
QUICK_BASE = {"speed": 1.0, "acceleration": 2.0, "turn_speed_deg": 180, "turn_acceleration_deg": 450}


def quick_rig(folder, name, **changes):
    """A shipped rig's file, made fast. A mapping is merged into its section, and None removes a key."""
    rig = yaml.safe_load((RIGS / f"{name}.yaml").read_text())
    quick = {"pan": {"speed_deg": 360}, "tilt": {"speed_deg": 360}, "lift": {"speed": 2}, "base": QUICK_BASE}
    for key, value in [*((key, quick[key]) for key in quick if key in rig), *changes.items()]:
        rig[key] = {k: v for k, v in (rig[key] | value).items() if v is not None} if isinstance(value, dict) else value
    rig |= {"settle": 0.1} if "pan" in rig else {}
    path = folder / f"{name}.yaml"
    path.write_text(yaml.dump(rig))
    return path


class Watched(Graph):
    """A graph whose rig's commands and feedback are collected."""

    def watch(self, path):
        self.path, self.rig = path, (rig := load_rig(path))
        self.results = self.listen(topics.MOTION_RESULT)
        if rig.joints:
            self.states = self.listen(rig.joint_states_topic, JointState)
            self.controller = rig.joints[0].controller
            self.commands = self.listen(self.controller.topic, COMMAND_TYPES[self.controller.kind])
        if rig.base:
            self.odometry = self.listen(rig.base.odometry_topic, Odometry)
            self.twists = self.listen(rig.base.velocity_topic, TwistStamped if rig.base.stamped else Twist)
        return self

    def positions(self, joint):
        """All that a joint has reported so far."""
        pairs = (pair for state in list(self.states) for pair in zip(state.name, state.position, strict=True))
        return np.array([position for name, position in pairs if name == joint])

    def setpoints(self):
        read = {"trajectory": lambda m: m.points[-1].positions, "array": lambda m: m.data}
        return np.array([read.get(self.controller.kind, lambda m: m.position)(m) for m in list(self.commands)])

    def places(self):
        """The base's track, from the object's centre."""
        places = [message.pose.pose.position for message in list(self.odometry)]
        return np.array([(place.x, place.y) for place in places]) - self.rig.centre[:2]

    def velocities(self):
        twists = [getattr(message, "twist", message) for message in list(self.twists)]
        return [(twist.linear.x, twist.angular.z) for twist in twists]

    def wait_moving(self):
        if self.rig.base:
            self.odometry.clear()
            wait_for(lambda: any(abs(m.twist.twist.linear.x) > 0.1 for m in list(self.odometry)), "the base to drive")
        else:
            self.commands.clear()
            wait_for(lambda: len(self.commands) > 8, "the joints to move")

    def wait_still(self):
        """Until no command has come for 15 joint states, over which nothing has moved."""

        def still():
            sent = len(self.commands) + (len(self.twists) if self.rig.base else 0)
            self.states.clear()
            wait_for(lambda: len(self.states) >= 15, "joint states")
            spread = max(np.ptp(self.positions(joint.name)) for joint in self.rig.joints)
            if self.rig.base:
                spread += np.ptp(self.places()[-10:], axis=0).max()
            return spread < 0.005 and sent == len(self.commands) + (len(self.twists) if self.rig.base else 0)

        wait_for(still, "the rig to stand still")


class Conductor(Watched):
    """Publishes what the planner would: episodes, heartbeats and moves."""

    def __init__(self):
        super().__init__()
        self.episode, self.beating, self._status = Episode(), True, self.listen(topics.STATUS)
        self._out = {t.name: self.node.create_publisher(t.type, t.name, t.qos) for t in CONDUCTED}
        every(
            self.node, 0.1, lambda: self.beating and self._publish(Heartbeat(node="planner", episode=self.episode.id))
        )

    def start_rig(self, path, loopback=(), motion=()):
        """Start motion and, unless `loopback` is None, the twin."""
        self.start("motion", {"rig": path, **RELAXED, **dict(motion)})
        if loopback is not None:
            self.start("loopback", {"rig": path, **dict(loopback)})
            assert not self.set("loopback", slip=0.0)
        return self.watch(path)

    def begin(self, limits="stop", band=(-math.pi / 2, math.pi / 2), sector=None, **fields):
        """Start an episode, and give the result of its first move."""
        self._status.clear()
        mover = wait_for(lambda: [beat.instance for beat in list(self._status) if beat.node == "motion"], "motion")[-1]
        settings = settings_text(Settings(limits=limits, elevation_range=band, sector=sector))
        fields.setdefault("framing", astuple(Framing()))
        self.episode = fill(
            Episode(), fields, id=uuid.uuid4().hex, state=Episode.RUNNING, mover=mover, settings=settings
        )
        self._step, self.beating = -1, True
        self._publish(self.episode)
        return self.move()

    def ask(self, azimuth_deg=0, elevation_deg=0):
        self._step += 1
        azimuth, elevation = math.radians(azimuth_deg), math.radians(elevation_deg)
        self._publish(ViewAction(episode=self.episode.id, step=self._step, azimuth=azimuth, elevation=elevation))

    def answer(self, messages=None):
        """This step's MotionResult, or its message in another list."""
        messages = self.results if messages is None else messages
        return wait_for(lambda: [m for m in of(messages, self.episode.id) if m.step == self._step], "an answer")[0]

    def move(self, azimuth_deg=0, elevation_deg=0):
        self.ask(azimuth_deg, elevation_deg)
        return self.answer()

    def failure(self, azimuth_deg=0, within=30):
        """The error of a move that must fail."""
        began, error = time.monotonic(), self.move(azimuth_deg).error
        assert error.code and time.monotonic() - began < within
        return error.message

    def end(self):
        self.episode.state = Episode.FAILED
        self._publish(self.episode)

    def _publish(self, message):
        self._out[next(topic.name for topic in CONDUCTED if isinstance(message, topic.type))].publish(message)


CONDUCTED = (topics.EPISODE, topics.HEARTBEAT, topics.VIEW_ACTION)


def made(result):
    """A successful move, in degrees."""
    assert not result.error.code, result.error.message
    return math.degrees(result.azimuth), math.degrees(result.elevation)
