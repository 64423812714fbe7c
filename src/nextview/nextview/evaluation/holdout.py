"""The views that a model is tested on: framed as it would see them, and none of them taught."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, cast

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.features.inputs import bounds, checked_mask
from nextview.geometry import Array, view_gap
from nextview.geometry.units import check_viewpoint
from nextview.model.gallery import Gallery
from nextview.model.roster import MOST_VIEWS, spelling
from nextview.model.viewbased.panes import Panes
from nextview.model.views import View

PRINT_SIDE = 32
SAME_PLACE = np.radians(1)
SAME_PICTURE = 4.0
"""The root mean square difference on the object, in grey levels, that resizing and compression stay within."""
STANDS_OUT = 8
"""A picture with other angles is still a taught one if the next taught view differs this many times more."""


class _Packed(NamedTuple):
    name: str
    azimuth: float
    elevation: float
    image: bytes
    mask: bytes | None


class Crops(Sequence[View]):
    """Views kept as PNG, so that a long bag of large frames fits in memory."""

    def __init__(self) -> None:
        self.packed: list[_Packed] = []

    def append(self, view: View) -> None:
        image, mask = (None if p is None else cv2.imencode(".png", p)[1].tobytes() for p in (view.image, view.mask))
        self.packed.append(_Packed(view.name, float(view.azimuth), float(view.elevation), image or b"", mask))

    def __len__(self) -> int:
        return len(self.packed)

    def __getitem__(self, index: Any) -> Any:
        name, azimuth, elevation, *files = self.packed[index]
        image, mask = (data and cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED) for data in files)
        return View(name, azimuth, elevation, image, mask)


@dataclass
class Holdout:
    crops: Crops
    taught: int = 0
    """The views that were left out because the model was taught them."""
    out_of_reach: int = 0


def hold_out(gallery: Gallery, views: Iterable[View], band: tuple[float, float] | None = None) -> Holdout:
    """Keep the views that make a fair test, and that lie within `band` if one is given."""
    holdout, taught = Holdout(Crops()), TaughtPictures(gallery)
    spellings = {spelling(name): name for name in gallery.names}
    for count, view in enumerate(views):
        check_viewpoint(view.azimuth, view.elevation)
        if view.name not in gallery.names and (known := spellings.get(spelling(view.name))):
            raise InputError(f"the test views have {view.name!r} and the model has {known!r}: spell them alike")
        if count == MOST_VIEWS:
            raise InputError(f"a test takes at most {MOST_VIEWS:,} views")
        if band is not None and not band[0] - SAME_PLACE <= view.elevation <= band[1] + SAME_PLACE:
            holdout.out_of_reach += 1
        elif taught.include(view):
            holdout.taught += 1
        else:
            holdout.crops.append(_framed(gallery.panes, view))
    if holdout.taught and not any(packed.name in gallery.names for packed in holdout.crops.packed):
        raise InputError(
            f"the model was taught all {holdout.taught} of these views of its objects, so they are no test: "
            "teach it some of the views, or take new ones"
        )
    if not holdout.crops and holdout.out_of_reach:
        raise InputError(f"all {holdout.out_of_reach} views lie outside elevation_range")
    return holdout


def _box(view: View) -> Array | None:
    """Where the view's mask puts the object, in the units of a `Framing`."""
    if view.mask is None:
        return None
    x, y, width, height = bounds(checked_mask(view.mask, view.image))
    frame = np.array(view.image.shape[1::-1] * 2)
    return (np.array([x, y, x + width, y + height]) - frame / 2) / frame.min()


def _framed(panes: Panes, view: View) -> View:
    """The crop that the model would see. Where a mask puts the object outside the window, the window follows."""
    window, centre = panes.whole, np.array([panes.whole.x, panes.whole.y])
    if (box := _box(view)) is None:
        return replace(view, image=window.crop(view.image).image)
    if np.abs(box - np.tile(centre, 2)).max() > 0.501 * window.side:
        x, y = centre + (box[:2] + box[2:]) / 2 - panes.each[0].spots[0]
        window = replace(window, x=x, y=y)
    mask = window.crop(checked_mask(cast(Array, view.mask), view.image)).image[..., 0]
    return replace(view, image=window.crop(view.image).image, mask=mask)


class TaughtPictures:
    """Knows a taught view by its pixels, since its file may have been renamed, resized or saved again.

    A new photograph from a taught place is a fair test, if it differs by more than a camera's noise.
    """

    def __init__(self, gallery: Gallery) -> None:
        self.gallery = gallery
        self.prints: dict[str, tuple[Array, Array]] = {}

    def include(self, view: View) -> bool:
        gallery = self.gallery
        if view.name not in gallery.names:
            return False
        own = gallery.views_of(gallery.names.index(view.name))
        if view.name not in self.prints:
            pictures, outlines = ([_print(read(index)) for index in own] for read in (gallery.image, gallery.mask))
            self.prints[view.name] = np.stack(pictures), np.stack(outlines)
        prints, masks = self.prints[view.name]
        apart = view_gap(gallery.azimuths[own], gallery.elevations[own], view.azimuth, view.elevation)
        near, pane, box = apart < SAME_PLACE, gallery.panes.of(own[0]), _box(view)
        x, y = pane.centre_for(np.array(gallery.views[own[apart.argmin()]].box) if box is None else box)
        image = replace(pane.window, x=x, y=y).crop(view.image).image
        errors = np.square(prints - _print(image).astype(np.float32)).mean(2)
        gaps = np.sqrt((errors * masks[..., 0]).sum(1) / np.maximum(masks.sum((1, 2)), 1))
        alone = STANDS_OUT * gaps < np.delete(gaps, gaps.argmin()).min(initial=np.inf)
        return bool(((gaps < SAME_PICTURE) & (near | alone)).any())


def _print(image: Array) -> Array:
    """A picture's fingerprint: (pixels, channels) of a small copy."""
    return cv2.resize(image, (PRINT_SIDE, PRINT_SIDE), interpolation=cv2.INTER_AREA).reshape(PRINT_SIDE**2, -1)
