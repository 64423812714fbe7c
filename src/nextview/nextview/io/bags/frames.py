"""A bag's camera: finding its topic, and decoding its frames."""

from collections.abc import Iterator
from typing import Any

from nextview.errors import InputError
from nextview.features.inputs import checked_image
from nextview.geometry import Array
from nextview.io.bags.reader import Bag
from nextview.io.decoding import decode, is_depth

IMAGES = ("sensor_msgs/msg/Image", "sensor_msgs/msg/CompressedImage")


class Camera:
    """The image topic that is `wanted`, or else the only one that is neither depth nor a compressed copy."""

    def __init__(self, bag: Bag, wanted: str | None) -> None:
        names = bag.named(*IMAGES)
        if wanted is None and len(names) > 1:
            originals = [name for name in names if name.rpartition("/")[0] not in names or "/compressed" not in name]
            names = [name for name in originals if not any(map(is_depth, bag.first(name, 1)))] or names
        self.bag, self.topic = bag, bag.choose(names, wanted, "image", "--topic")
        self._refused, self._reason = 0, ""

    def messages(self) -> Iterator[tuple[float, Any]]:
        """Each frame, still encoded, with the time that it was received."""
        return ((time, message) for _, time, message in self.bag.messages([self.topic]))

    def picture(self, message: Any) -> Array | None:
        """The frame's picture or, with a note, None."""
        try:
            return checked_image(decode(message))
        except InputError as error:
            self.refuse(str(error))
            return None

    def refuse(self, reason: str) -> None:
        """Count a frame that is left out."""
        self._refused, self._reason = self._refused + 1, self._reason or reason
        self.bag.notes[self.topic] = f"left out {self._refused} of the frames on {self.topic}, first as {self._reason}"

    def nothing_usable(self, otherwise: str = "none could be read") -> InputError:
        return self.bag.refusal(f"has no usable frame on {self.topic}: {self._reason or otherwise}")
