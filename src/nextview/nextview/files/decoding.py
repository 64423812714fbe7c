"""Image messages to BGR uint8 arrays, for nodes and bags alike.

A message is anything with the fields of `sensor_msgs/Image` or `sensor_msgs/CompressedImage`. A frame that cannot be
trusted raises InputError, with the numbers that show why.
"""

import re
import struct
from typing import Any, NamedTuple

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.framing import MOST_PIXELS
from nextview.geometry import Array


class Layout(NamedTuple):
    """How an encoding stores its pixels."""

    channels: int
    to_bgr: int | None
    """OpenCV's conversion code."""
    sample_bytes: int = 1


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
    "nv12": Layout(1, cv2.COLOR_YUV2BGR_NV12),
    "nv21": Layout(1, cv2.COLOR_YUV2BGR_NV21),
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
    planar = encoding.lower().startswith("nv")
    if ((planar or layout.channels == 2) and width % 2) or (planar and height % 2):
        raise InputError(f"{frame} has an odd size, which that encoding cannot have")

    data = np.frombuffer(message.data, np.uint8)
    rows, row_bytes = height * 3 // 2 if planar else height, width * layout.channels * layout.sample_bytes
    if step < row_bytes:
        raise InputError(f"{frame} has step {step}, but a row takes {row_bytes} bytes")
    if data.size < rows * step:
        raise InputError(f"{frame} has {data.size} bytes of data, but {rows} rows of step {step} take {rows * step}")
    samples = np.ascontiguousarray(data[: rows * step].reshape(rows, step)[:, :row_bytes])
    if layout.sample_bytes == 2:
        samples = samples.view(">u2" if message.is_bigendian else "<u2").astype(np.uint16, copy=False)
    return _to_bgr(samples.reshape(rows, width, layout.channels), layout)


def decode_compressed(message: Any) -> Array:
    """The picture in a `sensor_msgs/CompressedImage`. The data says whether it is JPEG or PNG, not `format`."""
    data, label = bytes(message.data), message.format.lower()
    frame = f"the {message.format!r} frame of {len(data)} bytes"
    if is_depth(message):
        raise InputError(f"{frame} is a depth image: use the camera's colour or grey topic")
    if data.startswith(b"\xff\xd8"):
        size = _jpeg_size(data)
    elif data.startswith(b"\x89PNG\r\n\x1a\n"):
        size = struct.unpack_from(">II", data, 16) if data.rfind(b"IEND") > 24 else None
    else:
        raise InputError(f"{frame} is neither JPEG nor PNG")
    if size is not None:
        _check_size(*size, f"{frame} is {size[0]}x{size[1]}, so it")
    if size is None or (pixels := cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
        raise InputError(f"{frame} is corrupt or cut short")

    # image_transport writes "<the camera's encoding>; <codec> compressed <the encoding given to the codec>".
    pixels = np.atleast_3d(pixels)
    encoding, source = _BY_CHANNELS[pixels.shape[2]], label.partition(";")[0]
    if encoding == "mono8" and source.startswith("bayer") and source in ENCODINGS:
        encoding = source
    elif "compressed rgb" in label:
        encoding = encoding.replace("bgr", "rgb")
    return _to_bgr(pixels, ENCODINGS[encoding])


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


def _to_bgr(pixels: Array, layout: Layout) -> Array:
    if pixels.dtype == np.uint16:
        # Many drivers put 10 or 12 bits in the low end of the word; scaled as 16, those would be all but black.
        peak = pixels[..., :3].max()
        white = next(white for white in (2**10 - 1, 2**12 - 1, 2**16 - 1) if peak <= white)
        pixels = cv2.convertScaleAbs(pixels, alpha=255 / white)
    return pixels if layout.to_bgr is None else cv2.cvtColor(pixels, layout.to_bgr)
