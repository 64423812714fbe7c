"""The taught views: all that a model is derived from."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Self

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.features.inputs import bounds, checked_image, checked_mask
from nextview.features.viewbased.framing import cut
from nextview.geometry import TURN, Array, view_gap
from nextview.model.viewbased.panes import Panes
from nextview.model.views import View

MOST_OPEN = 2000
KEPT_EXTENT = 176
"""An object larger than this many pixels is kept at this size."""
KEPT_MARGIN = 0.5
"""The surroundings kept on each side, as a share of the object's extent."""


@dataclass(frozen=True)
class TaughtView:
    """One view as it is stored. `area` is the part of the frame that was kept, and `box` bounds the object.

    Both are (left, top, right, bottom) in the units of `nextview.features.viewbased.framing`.
    """

    name: str
    azimuth: float
    elevation: float
    area: tuple[float, ...]
    box: tuple[float, ...]
    image: bytes
    """JPEG."""
    mask: bytes
    """PNG."""

    @classmethod
    def keep(cls, view: View, mask: Array) -> Self:
        """Cut out and compress the part of a view round its mask."""
        image = checked_image(view.image)
        mask = checked_mask(mask, image)
        x, y, width, height = bounds(mask)
        extent, frame = max(width, height), np.array(image.shape[1::-1] * 2)
        box = np.array([x, y, x + width, y + height])
        area = np.clip(box + np.array([-1, -1, 1, 1]) * int(KEPT_MARGIN * extent + 2), 0, frame)
        size = np.maximum((area[2:] - area[:2]) * min(1, KEPT_EXTENT / extent), 1).round().astype(int).tolist()
        image, mask = (
            cv2.resize(picture[area[1] : area[3], area[0] : area[2]], size, interpolation=cv2.INTER_AREA)
            for picture in (image, mask)
        )
        area, box = ((corners - frame / 2) / frame.min() for corners in (area, box))
        return cls(
            view.name,
            round(float(view.azimuth % TURN), 9) % round(TURN, 9),
            round(float(view.elevation), 9),
            tuple(area.tolist()),
            tuple(box.tolist()),
            cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 95])[1].tobytes(),
            cv2.imencode(".png", mask, [cv2.IMWRITE_PNG_COMPRESSION, 3])[1].tobytes(),
        )


class Gallery:
    """Taught views, sorted by object. `objects`, `azimuths` and `elevations` hold one value for each."""

    def __init__(self, views: Iterable[TaughtView]) -> None:
        by_name: dict[str, list[TaughtView]] = {}
        for view in views:
            by_name.setdefault(view.name, []).append(view)
        if not by_name:
            raise InputError("a model needs at least one view of one object")
        self.names = tuple(by_name)
        self.views = [view for group in by_name.values() for view in group]
        counts = [len(group) for group in by_name.values()]
        self.starts = np.concatenate([[0], np.cumsum(counts)])
        self.objects = np.repeat(np.arange(len(counts)), counts)
        self.azimuths = np.array([view.azimuth for view in self.views])
        self.elevations = np.array([view.elevation for view in self.views])
        boxes = np.array([view.box for view in self.views])
        self.panes = Panes.around(boxes, np.column_stack([self.azimuths, self.elevations]), self.starts)

    def __len__(self) -> int:
        return len(self.views)

    @property
    def band(self) -> tuple[float, float]:
        """The lowest and the highest taught elevation."""
        return float(self.elevations.min()), float(self.elevations.max())

    def views_of(self, index: int) -> Array:
        return np.arange(self.starts[index], self.starts[index + 1])

    def nearest(self, index: int, azimuth: float, elevation: float) -> int:
        """The object's taught view that is nearest to a viewpoint."""
        views = self.views_of(index)
        return int(views[view_gap(self.azimuths[views], self.elevations[views], azimuth, elevation).argmin()])

    def image(self, view: int) -> Array:
        """The view, framed as its pane of a live crop is."""
        return self._framed(view, self.views[view].image, cv2.IMREAD_COLOR, cv2.BORDER_REPLICATE)

    def mask(self, view: int) -> Array:
        """The object's pixels in `image`, from 0 to 255."""
        return self._framed(view, self.views[view].mask, cv2.IMREAD_GRAYSCALE, cv2.BORDER_CONSTANT)

    def _framed(self, index: int, data: bytes, flag: int, border: int) -> Array:
        view, pane = self.views[index], self.panes.of(index)
        picture = cv2.imdecode(np.frombuffer(data, np.uint8), flag)
        if picture is None:
            raise InputError(f"a taught view of {view.name!r} is damaged")
        pixels = picture.shape[1] / (view.area[2] - view.area[0])
        x, y = (pane.centre_for(np.array(view.box)) - view.area[:2]) * pixels
        return cut(picture, x, y, pane.window.side * pixels, border=border)

    def digest(self) -> str:
        """A hash of everything taught."""
        hasher = hashlib.sha256()
        for view in self.views:
            hasher.update(repr(replace(view, image=b"", mask=b"")).encode() + view.image + view.mask)
        return hasher.hexdigest()


class OpenGallery(Gallery):
    """The same views, keeping the latest pictures decoded. Teaching reads each several times."""

    def __init__(self, gallery: Gallery) -> None:
        vars(self).update(vars(gallery))
        self._image, self._mask = (lru_cache(MOST_OPEN)(read) for read in (gallery.image, gallery.mask))

    def image(self, view: int) -> Array:
        return self._image(int(view))

    def mask(self, view: int) -> Array:
        return self._mask(int(view))
