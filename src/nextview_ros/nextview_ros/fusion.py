"""The fusion node: descriptors and the move that led to them in, the belief out."""

from nextview_msgs.msg import Belief, Error, Observation

from nextview.io import wire
from nextview.tracking.viewbased.fusion import Fusion
from nextview_ros import topics
from nextview_ros.messages import fill, step_of
from nextview_ros.models import ModelFile, ModelParameters
from nextview_ros.node import Follower
from nextview_ros.process import run


class FusionNode(Follower):
    PARAMETERS = (ModelParameters,)
    error_code = Error.MODEL

    def __init__(self) -> None:
        super().__init__("fusion")
        self.file = ModelFile(self)
        self.beliefs = self.publisher(topics.BELIEF)
        self.follow(topics.OBSERVATION, self.on_observation)

    def on_start(self) -> None:
        if not self.episode.teaching:
            self.model = self.file.for_episode(self.episode)

    def on_observation(self, observation: Observation) -> None:
        if observation.step == 0:
            self.fusion = Fusion(self.model, wire.read_settings(self.episode, observation.motion))
        belief = self.fusion.update(wire.read_tensors(observation.descriptors), **wire.read_move(observation.motion))
        fields = step_of(observation) | wire.belief_fields(belief, self.model.names)
        self.beliefs.publish(fill(Belief(), fields, particles=self.fusion.particles()))


def main() -> int:
    return run(FusionNode)
