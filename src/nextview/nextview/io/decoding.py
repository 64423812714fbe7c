"""Image messages to BGR uint8 arrays, for nodes and bags alike.

A message is anything with the fields of `sensor_msgs/Image` or `sensor_msgs/CompressedImage`. A frame that cannot be
trusted raises InputError, with the numbers that show why.
"""

import io
import re
import struct
import warnings
from contextlib import suppress
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL.TiffImagePlugin import IMAGELENGTH, IMAGEWIDTH, ImageFileDirectory_v2

from nextview.errors import InputError
from nextview.features.inputs import MOST_PIXELS
from nextview.geometry import Array


class Layout(NamedTuple):
    """How an encoding stores its pixels."""

    channels: int
    to_bgr: int | None
    """OpenCV's conversion code."""
    sample_bytes: int = 1
    planes: float = 1
    """The frame's size, in multiples of its first plane's."""


# ROS names a Bayer pattern by its first two rows; OpenCV, by the pixels one row down and one column in.
_OF_EITHER_DEPTH = {
    "bgr": Layout(3, None),
    "rgb": Layout(3, cv2.COLOR_RGB2BGR),
    "bgra": Layout(4, cv2.COLOR_BGRA2BGR),
    "rgba": Layout(4, cv2.COLOR_RGBA2BGR),
    "mono": Layout(1, cv2.COLOR_GRAY2BGR),
    "bayer_rggb": Layout(1, cv2.COLOR_BayerBG2BGR),
    "bayer_bggr": Layout(1, cv2.COLOR_BayerRG2BGR),
    "bayer_gbrg": Layout(1, cv2.COLOR_BayerGR2BGR),
    "bayer_grbg": Layout(1, cv2.COLOR_BayerGB2BGR),
}
ENCODINGS = {
    **{f"{name}{8 * n}": form._replace(sample_bytes=n) for name, form in _OF_EITHER_DEPTH.items() for n in (1, 2)},
    **dict.fromkeys(["uyvy", "yuv422"], Layout(2, cv2.COLOR_YUV2BGR_UYVY)),
    **dict.fromkeys(["yuyv", "yuv422_yuy2"], Layout(2, cv2.COLOR_YUV2BGR_YUY2)),
    "nv12": Layout(1, cv2.COLOR_YUV2BGR_NV12, planes=1.5),
    "nv21": Layout(1, cv2.COLOR_YUV2BGR_NV21, planes=1.5),
    "nv24": Layout(1, None, planes=3),
}
_BY_CHANNELS = {1: "mono8", 3: "bgr8", 4: "bgra8"}
ENCODINGS |= {f"8uc{channels}": ENCODINGS[name] for channels, name in _BY_CHANNELS.items()}

_DEPTH = re.compile(r"^(16uc1|16sc1|32fc1|64fc1)|compresseddepth")
_JPEG_MARKER = re.compile(rb"\xff([^\x00\xd0-\xd7\xff])")
_JPEG_FRAMES = {0xC0, 0xC1, 0xC2, 0xC9, 0xCA}
_JPEG_SEGMENTS = {*_JPEG_FRAMES, 0xC4, 0xCC, 0xDA, 0xDB, 0xDD, *range(0xE0, 0xF0), 0xFE}


def decode(message: Any) -> Array:
    """The picture in a raw or a compressed image message."""
    return decode_compressed(message) if hasattr(message, "format") else decode_image(message)


def is_depth(message: Any) -> bool:
    """Whether a raw or a compressed image message holds distances, not a picture."""
    return bool(_DEPTH.search((message.format if hasattr(message, "format") else message.encoding).lower()))


def decode_image(message: Any) -> Array:
    """The picture in a `sensor_msgs/Image`. A `bgr8` picture may share the message's memory."""
    encoding, width, height, step = message.encoding, int(message.width), int(message.height), int(message.step)
    frame = f"the {width}x{height} {encoding} frame"
    if is_depth(message):
        raise InputError(f"{frame} is a depth image: use the camera's colour or grey topic")
    if (layout := ENCODINGS.get(encoding.lower())) is None:
        raise InputError(f"unknown image encoding {encoding!r}: use one of {', '.join(ENCODINGS)}")
    _check_size(width, height, frame)
    if (layout.channels == 2 and width % 2) or (layout.planes == 1.5 and (width % 2 or height % 2)):
        raise InputError(f"{frame} has an odd size, which that encoding cannot have")

    data = np.frombuffer(message.data, np.uint8)
    rows, row_bytes = int(height * layout.planes), width * layout.channels * layout.sample_bytes
    if data.size == height * step >= rows * row_bytes:  # Some drivers count every plane in `step`.
        step = data.size // rows
    if step < row_bytes:
        raise InputError(f"{frame} has step {step}, but a row takes {row_bytes} bytes")
    if data.size < rows * step:
        raise InputError(f"{frame} has {data.size} bytes of data, but {rows} rows of step {step} take {rows * step}")
    if layout.planes == 3:
        return _nv24_to_bgr(data[: rows * step].reshape(rows, step), width)
    samples = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :row_bytes])
    if layout.sample_bytes == 2:
        samples = samples.view(">u2" if message.is_bigendian else "<u2").astype(np.uint16, copy=False)
    return _to_bgr(samples.reshape(rows, width, layout.channels), layout)


def decode_compressed(message: Any) -> Array:
    """The picture in a `sensor_msgs/CompressedImage`. The data says whether it is JPEG, PNG or TIFF."""
    data, label = bytes(message.data), message.format.lower()
    frame = f"the {message.format!r} frame of {len(data)} bytes"
    if is_depth(message):
        raise InputError(f"{frame} is a depth image: use the camera's colour or grey topic")
    if data.startswith(b"\xff\xd8"):
        size = _jpeg_size(data)
    elif data.startswith(b"\x89PNG\r\n\x1a\n"):
        size = struct.unpack_from(">II", data, 16) if data.rfind(b"IEND") > 24 else None
    elif data.startswith((b"II*\0", b"MM\0*")):
        size = _tiff_size(data)
    else:
        raise InputError(f"{frame} is not JPEG, PNG or TIFF")
    pixels = None
    if size is not None:
        _check_size(*size, f"{frame} is {size[0]}x{size[1]}, so it")
        with suppress(cv2.error):
            pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if pixels is None:
        raise InputError(f"{frame} is corrupt or cut short")
    channels = np.atleast_3d(pixels).shape[2]
    if pixels.dtype not in (np.uint8, np.uint16) or channels not in _BY_CHANNELS:
        raise InputError(f"{frame} holds {channels} channels of {pixels.dtype}, not an 8-bit or 16-bit picture")
    return _to_bgr(np.atleast_3d(pixels), _stored_layout(label, channels))


def _stored_layout(label: str, channels: int) -> Layout:
    """What a codec was given. image_transport labels it "<the camera's encoding>; <codec> compressed <converted to>".

    The last word is missing if it converted nothing. Under any other label, the samples are grey or in OpenCV's order.
    """
    found = re.fullmatch(r"(\w+); *\w+ compressed *(\w*)", label.strip())
    named = _OF_EITHER_DEPTH.get((found[2] or found[1]).rstrip("168")) if found else None
    return named if named and named.channels == channels else ENCODINGS[_BY_CHANNELS[channels]]


def _check_size(width: int, height: int, frame: str) -> None:
    if width * height == 0:
        raise InputError(f"{frame} is empty")
    if width * height > MOST_PIXELS:
        raise InputError(f"{frame} is past the limit of {MOST_PIXELS // 10**6} megapixels")


def _jpeg_size(data: bytes) -> tuple[int, int] | None:
    """Width and height, if the JPEG's markers lead to its end. OpenCV paints over a missing or garbled part."""
    size, position = None, 2
    while (found := _JPEG_MARKER.search(data, position)) and found[1][0] in _JPEG_SEGMENTS:
        segment = data[found.end() : found.end() + 7]
        if found[1][0] in _JPEG_FRAMES and size is None:
            size = int.from_bytes(segment[5:7]), int.from_bytes(segment[3:5])
        position = found.end() + int.from_bytes(segment[:2])
    return size if found and found[1] == b"\xd9" else None


def _tiff_size(data: bytes) -> tuple[int, int] | None:
    """Width and height, if the TIFF's directory can be read."""
    with suppress(LookupError, TypeError, ValueError, struct.error), warnings.catch_warnings(action="ignore"):
        tags, file = ImageFileDirectory_v2(data[:8]), io.BytesIO(data)
        file.seek(tags.next)
        tags.load(file)
        return int(tags[IMAGEWIDTH]), int(tags[IMAGELENGTH])
    return None


def _nv24_to_bgr(rows: Array, width: int) -> Array:
    """(3 x height, step) bytes: a plane of Y, then one of U and V for every pixel.

    OpenCV has no such conversion, so each pixel is given to it as a YUYV pair.
    """
    height = len(rows) // 3
    luma, chroma = rows[:height, :width].repeat(2, axis=1), rows[height:].reshape(height, -1)[:, : 2 * width]
    return np.ascontiguousarray(cv2.cvtColor(np.dstack([luma, chroma]), cv2.COLOR_YUV2BGR_YUY2)[:, ::2])


def _to_bgr(pixels: Array, layout: Layout) -> Array:
    if pixels.dtype == np.uint16:
        # Many drivers put 10 or 12 bits in the low end of the word; scaled as 16, those would be all but black.
        peak = pixels[..., :3].max()
        white = next(white for white in (2**10 - 1, 2**12 - 1, 2**16 - 1) if peak <= white)
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / white)
    return pixels if layout.to_bgr is None else cv2.cvtColor(pixels, layout.to_bgr)
