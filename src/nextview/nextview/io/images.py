"""Picture files: reading them as they are meant to be seen, and writing them whole."""

import warnings
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from nextview.errors import InputError
from nextview.features.inputs import MOST_PIXELS, checked_mask
from nextview.geometry import Array
from nextview.io.atomic import replacing
from nextview.io.outputs import writing_result

FORMATS = ("JPEG", "PNG", "BMP", "TIFF", "WEBP", "PPM", "GIF", "TGA")


def _open(path: str | Path) -> Image.Image:
    """Decode a file and turn it upright by its EXIF tag. The size is checked before any pixel is decoded."""
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as picture:
            if picture.width * picture.height > MOST_PIXELS:
                raise Image.DecompressionBombError
            picture.load()
            ImageOps.exif_transpose(picture, in_place=True)
            return picture
    except Image.DecompressionBombError:
        raise InputError(f"{path} is larger than the limit of {MOST_PIXELS // 10**6} megapixels") from None
    except UnidentifiedImageError:
        raise InputError(f"{path} is not a picture in a known format ({', '.join(FORMATS)})") from None
    except (OSError, SyntaxError, ValueError) as error:
        raise InputError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def _cut_out(picture: Image.Image) -> Array | None:
    """The opaque part of a picture, if a real share of it is transparent."""
    if not picture.has_transparency_data:
        return None
    opaque = np.asarray(picture.convert("RGBA").getchannel("A")) > 127
    return opaque.astype(np.uint8) * 255 if 0 < opaque.mean() < 0.95 else None


def _bgr(picture: Image.Image) -> Array:
    if picture.mode.startswith("I"):
        return cv2.cvtColor((np.asarray(picture) >> 8).astype(np.uint8), cv2.COLOR_GRAY2BGR)
    return cv2.cvtColor(np.asarray(picture if picture.mode == "RGB" else picture.convert("RGB")), cv2.COLOR_RGB2BGR)


def read_image(path: str | Path) -> Array:
    """A picture as BGR uint8."""
    return _bgr(_open(path))


def read_cut_out(path: str | Path) -> tuple[Array, Array | None]:
    """A picture as BGR uint8, and the mask that its transparency gives, if any."""
    picture = _open(path)
    return _bgr(picture), _cut_out(picture)


def read_mask(path: str | Path, image: Array) -> Array:
    """The mask of `image` as 0 and 255, from a file in which the object is bright, or opaque, on any scale."""
    picture = _open(path)
    if picture.size != image.shape[1::-1]:
        height, width = image.shape[:2]
        raise InputError(f"the mask {path} is {picture.width}x{picture.height}, but its image is {width}x{height}")
    mask = _cut_out(picture)
    if mask is None:
        levels = np.asarray(picture) if picture.mode[0] in "1LI" and picture.mode != "LA" else _bgr(picture).max(axis=2)
        mask = (levels > levels.max() / 2).astype(np.uint8) * 255
    try:
        return checked_mask(mask, image)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def write_image(path: str | Path, image: Array) -> None:
    """Save a BGR or grey picture atomically, in the format that the file's ending names."""
    with replacing(path) as draft:
        draft.write_bytes(_encoded(path, image))


def write_drawing(path: str | Path, image: Array) -> None:
    """As `write_image`, for a picture that can be drawn again. It replaces only another such, never a photograph."""
    with writing_result(path) as draft:
        draft.write_bytes(_encoded(path, image))


def _encoded(path: str | Path, image: Array) -> bytes:
    suffix = Path(path).suffix
    if not cv2.haveImageWriter(f"picture{suffix}"):
        raise InputError(f"cannot tell a picture format from the name {path}: end it in .png or .jpg")
    return cv2.imencode(suffix, image)[1].tobytes()
