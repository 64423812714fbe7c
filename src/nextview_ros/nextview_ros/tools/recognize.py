"""Have the robot recognise the object before it, and print each step. The exit status is 1 if it is not named."""

import argparse
import threading
from functools import partial
from typing import Any

from nextview_msgs.action import Recognize

from nextview.cli.options import add_region, estimate_fields, picture_file, print_json
from nextview.geometry import Move
from nextview.io.decoding import decode_image
from nextview.io.wire import read_belief, read_estimate
from nextview.tracking.belief import Outcome
from nextview.viz.steps import Frame, step_line, verdict
from nextview_ros import topics
from nextview_ros.client import Client
from nextview_ros.tools.command import execute, parser_for


class Story:
    """Gathers each step of one goal from its feedback and the graph's topics, whose messages come in any order."""

    def __init__(self, client: Client, quiet: bool = False) -> None:
        self.frames, self.names, self.quiet = list[Frame](), list[str](), quiet
        self._heard: dict[tuple[str, str, int], Any] = {}
        self._episode, self._changed = "", threading.Condition()
        for topic in (topics.VIEW_ACTION, topics.VIEW, topics.BELIEF):
            client.node.create_subscription(topic.type, topic.name, partial(self._hear, topic.name), topic.qos)

    def on_feedback(self, feedback: Recognize.Feedback) -> None:
        self._episode = feedback.episode
        self._hear("feedback", feedback)

    def finish(self, result: Recognize.Result) -> None:
        """The result may overtake the last feedback, which rclpy then drops; so it stands in for it."""
        with self._changed:
            self._episode = result.episode
            self._heard.setdefault(("feedback", result.episode, result.estimate.views - 1), result)
            self._changed.wait_for(lambda: self._tell() >= result.estimate.views, timeout=5)

    def save(self, path: str, truth: str | None = None) -> None:
        from nextview.viz.episode import save_episode

        save_episode(path, self.frames, self.names, truth)

    def _hear(self, kind: str, message: Any) -> None:
        with self._changed:
            self._heard[kind, message.episode, message.step] = message
            self._tell()
            self._changed.notify()

    def _tell(self) -> int:
        """Print the steps that have become whole. Returns how many there are in all."""
        kinds = ("feedback", topics.VIEW_ACTION.name, topics.VIEW.name, topics.BELIEF.name)
        while all((kind, self._episode, len(self.frames)) in self._heard for kind in kinds):
            judged, action, view, belief = (self._heard.pop((kind, self._episode, len(self.frames))) for kind in kinds)
            move = Move(action.azimuth, action.elevation) if action.step else None
            seen = decode_image(view.image), read_estimate(judged.estimate), read_belief(belief)
            self.frames.append(Frame(*seen, move, belief.motion.met_pan, belief.motion.met_elevation))
            self.names = belief.names
            if not self.quiet:
                print(step_line(self.frames[-1], self.names), flush=True)
        return len(self.frames)


def recognize(args: argparse.Namespace, stop: threading.Event) -> int:
    fields = ("confidence", "max_views", "max_seconds", "candidates", "roi", "centre", "frame_id", "truth")
    with Client(args.namespace, stop=stop) as client:
        story = Story(client, quiet=args.json) if args.picture or not args.json else None
        goal = {name: getattr(args, name) for name in fields if getattr(args, name) is not None}
        result = client.send(Recognize, story.on_feedback if story else None, **goal).result()
        if story:
            story.finish(result)
    estimate = read_estimate(result.estimate)
    if args.json:
        print_json(estimate_fields(estimate))
    else:
        print(verdict(estimate))
    if story and args.picture:
        story.save(args.picture, args.truth)
    return int(estimate.outcome != Outcome.RECOGNIZED)


def main() -> int:
    parser = parser_for(__doc__, centre=True)
    parser.add_argument("--confidence", type=float, help="The probability at which to decide")
    parser.add_argument("--max-views", type=int, choices=range(1, 1001), metavar="N", help="The most views to take")
    parser.add_argument("--max-seconds", type=float, help="The most time to take")
    parser.add_argument("--candidates", nargs="+", metavar="NAME", help="The taught objects that this one may be")
    add_region(parser)
    parser.add_argument("--truth", metavar="NAME", help="The object's real name, for a recording")
    parser.add_argument("--picture", type=picture_file, metavar="FILE", help="Save a picture of the episode")
    parser.add_argument("--json", action="store_true", help="Print only the result, as JSON")
    return execute(parser, recognize)
