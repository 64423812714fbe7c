"""The display node: the belief as RViz markers, an annotated image and a classification. It affects no episode."""

from importlib.util import find_spec
from typing import Any

import numpy as np
from nextview_msgs.msg import Belief, View, ViewAction
from sensor_msgs.msg import Image
from visualization_msgs.msg import MarkerArray

from nextview.geometry import Move
from nextview.io import wire
from nextview.io.decoding import decode_image
from nextview.viz.steps import likeliest, percent
from nextview_ros import topics
from nextview_ros.annotation import annotate
from nextview_ros.markers import belief_markers, next_view_marker
from nextview_ros.messages import image_message
from nextview_ros.node import Follower
from nextview_ros.process import run


class DisplayNode(Follower):
    """Draws only what someone subscribes to."""

    def __init__(self) -> None:
        super().__init__("display")
        self.markers = self.create_publisher(MarkerArray, "markers", 5)
        self.annotated = self.create_publisher(Image, "annotated", 1)
        self.classifications = None
        if find_spec("vision_msgs"):
            from vision_msgs.msg import Classification

            self.classifications = self.create_publisher(Classification, "classification", 10)
        self.follow(topics.VIEW, self.on_view)
        self.follow(topics.BELIEF, self.on_belief)
        self.follow(topics.VIEW_ACTION, self.on_action)

    def on_start(self) -> None:
        self.view: Any = None
        self.belief: Any = None
        self.action: Any = None

    def on_view(self, view: View) -> None:
        self.view = view
        self.show_view()

    def on_action(self, action: ViewAction) -> None:
        self.action = action
        self.point_ahead()

    def on_belief(self, belief: Belief) -> None:
        self.belief = belief
        if self.classifications and self.classifications.get_subscription_count():
            self.classifications.publish(_classification(belief))
        if self.markers.get_subscription_count():
            name, share = max(_shares(belief), key=lambda pair: pair[1])
            drawn = belief_markers(
                wire.read_belief(belief), np.reshape(belief.particles, (-1, 4)), f"{name} {percent(share)}"
            )
            self.markers.publish(MarkerArray(markers=drawn))
        self.show_view()
        self.point_ahead()

    def point_ahead(self) -> None:
        message, action = self.belief, self.action
        if message and action and action.step == message.step + 1 and self.markers.get_subscription_count():
            belief, reach = wire.read_belief(message), wire.read_reach(message.motion, wire.read_settings(self.episode))
            landing = reach.land(belief.pan, message.motion.view_elevation, Move(action.azimuth, action.elevation))
            self.markers.publish(MarkerArray(markers=[next_view_marker(belief, landing.move)]))

    def show_view(self) -> None:
        if not (self.view and self.belief and self.view.step == self.belief.step):
            return
        if self.annotated.get_subscription_count():
            picture = annotate(decode_image(self.view.image), self.view.step + 1, _shares(self.belief))
            self.annotated.publish(image_message(picture, self.view.header))


def _shares(belief: Belief) -> list[tuple[str, float]]:
    listed = likeliest(np.asarray(belief.probabilities))
    return [*((belief.names[index], belief.probabilities[index]) for index in listed), ("unknown", belief.unknown)]


def _classification(belief: Belief) -> Any:
    """The likeliest first. What the scores lack of 1 is the probability of an untaught object."""
    from vision_msgs.msg import Classification, ObjectHypothesis

    ranked = sorted(zip(belief.probabilities, belief.names, strict=True), reverse=True)
    results = [ObjectHypothesis(class_id=name, score=score) for score, name in ranked]
    return Classification(header=belief.header, results=results)


def main() -> int:
    return run(DisplayNode)
