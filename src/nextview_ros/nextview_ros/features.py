"""The features node: a view in, its descriptors out."""

from nextview_msgs.msg import Error, Observation, View
from sensor_msgs.msg import Image

from nextview.features.viewbased.framing import Crop
from nextview.io.decoding import decode_image
from nextview.io.wire import tensor_fields
from nextview_ros import topics
from nextview_ros.messages import fill, image_message, step_of
from nextview_ros.models import ModelFile, ModelParameters
from nextview_ros.node import Follower
from nextview_ros.process import run


class FeaturesNode(Follower):
    PARAMETERS = (ModelParameters,)
    error_code = Error.MODEL

    def __init__(self) -> None:
        super().__init__("features")
        self.file = ModelFile(self)
        self.observations = self.publisher(topics.OBSERVATION)
        self.attention = self.create_publisher(Image, "attention", 1)
        self.follow(topics.VIEW, self.on_view)

    def on_start(self) -> None:
        if not self.episode.teaching:
            self.model = self.file.for_episode(self.episode)

    def on_view(self, view: View) -> None:
        crop = Crop(decode_image(view.image), view.located)
        observation = self.model.describe(crop)
        self.observations.publish(fill(Observation(), step_of(view), descriptors=tensor_fields(observation)))
        if (
            self.attention.get_subscription_count()
            and (picture := self.model.illustrate(crop, observation)) is not None
        ):
            self.attention.publish(image_message(picture, view.header))


def main() -> int:
    return run(FeaturesNode)
