"""The player node: takes the place of camera and planner, and leads a bag's views through features and fusion.

It publishes `episode` and `view` alone, and its episodes name no mover, so nothing that it says can move a rig.
"""

import uuid
from collections.abc import Generator
from dataclasses import asdict, astuple, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from nextview_msgs.msg import Belief, Episode, Heartbeat, View
from rclpy.node import Node
from std_msgs.msg import Header

import nextview
from nextview.errors import InputError
from nextview.io import wire
from nextview.io.bags.hints import BagHints
from nextview.settings import Settings, setting
from nextview_ros import topics
from nextview_ros.messages import fill, image_message
from nextview_ros.parameters import Parameters
from nextview_ros.process import every, run
from nextview_ros.recorder import require_bag_libraries

if TYPE_CHECKING:
    from nextview.io.bags import episodes

Script = Generator[None, Any, None]
"""Pauses after each view, and is sent that view's Belief."""


@dataclass(frozen=True)
class PlayerOptions:
    bag: str = setting("", "The bag to play")
    model: str = setting("", "The model file that features and fusion hold")
    topic: str = setting("", "The bag's image topic, if there are several")
    poses: str = setting("", "The bag's topic of camera poses, odometry, joint states or tf, if there are several")
    rig: str = setting("", "The rig's file, which says what the bag's joints do")
    answer_timeout: float = setting(60.0, "Seconds to wait for the belief of a view", range=(0.5, 3600))


class PlayerNode(Node):
    """Sends each view as soon as the last is answered. A setting given as a parameter replaces the recorded one."""

    PARAMETERS = (PlayerOptions, Settings)

    def __init__(self) -> None:
        super().__init__("player")
        require_bag_libraries()
        self._options, given = Parameters(self, PlayerOptions).value, Parameters(self, Settings)
        if not (self._options.bag and self._options.model):
            raise InputError("the player needs the parameters bag and model")
        self._changes = {(name := given.specs[key].name): getattr(given.value, name) for key in given.given}
        self._model = nextview.load(self._options.model)
        self._episodes = self.create_publisher(Episode, topics.EPISODE.name, topics.EPISODE.qos)
        self._views = self.create_publisher(View, topics.VIEW.name, topics.VIEW.qos)
        self.create_subscription(Belief, topics.BELIEF.name, self._on_belief, topics.BELIEF.qos)
        self.create_subscription(Heartbeat, topics.STATUS.name, self._on_status, topics.STATUS.qos)
        self._script, self._sent, self.done = self._play(), View(), False
        self._starter = every(self, 0.01, self._advance)
        self._watchdog = every(self, self._options.answer_timeout, self._give_up)

    def close(self) -> None:
        """Called before the process ends."""
        self._sent = View()
        self._script.close()

    def _play(self) -> Script:
        from nextview.io.bags.episodes import read_episodes
        from nextview.io.bags.reader import Bag

        options = self._options
        hints = BagHints(options.topic or None, options.poses or None, Path(options.rig) if options.rig else None)
        with Bag(options.bag) as bag:
            for episode in read_episodes(bag, self._model, hints, self._changes):
                yield from self._play_episode(episode)
            for remark in bag.remarks:
                self.get_logger().warning(remark)

    def _play_episode(self, episode: "episodes.Episode") -> Script:
        from nextview.evaluation.bag_replay import judge, story

        model, name = self._model, f"{episode.id}-replay-{uuid.uuid4().hex[:6]}"
        goal: dict[str, Any] = {"id": name, "model": model.digest, "model_path": self._options.model}
        goal |= {
            "truth": episode.truth,
            "settings": wire.settings_text(episode.settings),
            "framing": astuple(model.framing),
        }
        self._episodes.publish(fill(Episode(), goal, header=self._header(), state=Episode.RUNNING))
        beliefs = []
        for look in episode.looks:
            header, step = self._header(), {"episode": name, "step": look.motion.step}
            self._sent = fill(View(), step, header=header, motion=look.motion._asdict() | step)
            self._sent.image, self._sent.located = image_message(look.crop.image, header), bool(look.crop.located)
            self._views.publish(self._sent)
            beliefs.append(wire.read_belief((yield)))
        frames = judge(model, episode, beliefs)
        result = asdict(frames[-1].estimate)
        self._episodes.publish(fill(Episode(), goal, header=self._header(), state=Episode.FINISHED, estimate=result))
        print(*story(model, episode, frames), sep="\n", flush=True)

    def _header(self) -> Header:
        return Header(stamp=self.get_clock().now().to_msg())

    def _advance(self, belief: Belief | None = None) -> None:
        self._starter.cancel()
        try:
            self._script.send(belief)
        except StopIteration:
            self.done = True
        self._watchdog.reset()

    def _on_belief(self, belief: Belief) -> None:
        if (belief.episode, belief.step) == (self._sent.episode, self._sent.step):
            self._advance(belief)

    def _on_status(self, status: Heartbeat) -> None:
        if status.error.code and status.episode == self._sent.episode and status.node in ("features", "fusion"):
            self.close()
            raise InputError(f"the {status.node} node failed: {status.error.message}")

    def _give_up(self) -> None:
        self._watchdog.cancel()
        belief = self.resolve_topic_name(topics.BELIEF.name)
        raise InputError(f"nothing came on {belief} for {self._options.answer_timeout:g} s: start features and fusion")


def main() -> int:
    return run(PlayerNode)
