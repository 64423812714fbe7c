"""Every way that a camera packs a picture gives that picture back, and a broken frame is refused with its numbers."""

import struct

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rosbags.typesys import Stores, get_typestore

from nextview.errors import InputError
from nextview.io.decoding import ENCODINGS, decode

TYPES = get_typestore(Stores.ROS2_JAZZY).types
HEADER = TYPES["std_msgs/msg/Header"](TYPES["builtin_interfaces/msg/Time"](0, 0), "camera")
ROWS, COLUMNS = np.mgrid[:48, :64]
PICTURE = np.dstack([40 + 2 * COLUMNS, 60 + 2 * ROWS, 230 - ROWS - COLUMNS]).astype(np.uint8)


def samples(picture, encoding):
    """Rows of 8-bit samples, packed from the encoding's definition and not by OpenCV."""
    blue, green, red = picture.astype(float).transpose(2, 0, 1)
    planes = {"b": blue, "g": green, "r": red, "a": np.full_like(red, 255)}
    luma = 16 + 0.257 * red + 0.504 * green + 0.098 * blue
    every = 1 if encoding == "nv24" else 2
    u = (128 - 0.148 * red - 0.291 * green + 0.439 * blue)[:, ::every]
    v = (128 + 0.439 * red - 0.368 * green - 0.071 * blue)[:, ::every]
    name = {"8uc1": "mono", "8uc3": "bgr", "8uc4": "bgra", "yuv422": "uyvy", "yuv422_yuy2": "yuyv"}.get(encoding)
    name = name or encoding.removesuffix("8").removesuffix("16")
    if name == "mono":
        packed = green
    elif name.startswith("bayer"):
        packed = np.empty_like(red)
        for (row, column), colour in zip(np.ndindex(2, 2), name[-4:], strict=True):
            packed[row::2, column::2] = planes[colour][row::2, column::2]
    elif name in ("uyvy", "yuyv"):
        first, second = luma[:, ::2], luma[:, 1::2]
        packed = np.dstack([u, first, v, second] if name == "uyvy" else [first, u, second, v])
    elif name.startswith("nv"):
        packed = np.vstack([luma, np.dstack([v, u] if name == "nv21" else [u, v])[::every].reshape(-1, luma.shape[1])])
    else:
        packed = np.dstack([planes[colour] for colour in name])
    return packed.round().astype(np.uint8).reshape(len(packed), -1)


def raw(encoding="bgr8", picture=PICTURE, padding=0, big=False, white=65535, **changes):
    rows = samples(picture, encoding)
    if encoding.endswith("16"):
        rows = (rows * (white / 255)).round().astype(">u2" if big else "<u2").view(np.uint8)
    rows = np.pad(rows, [(0, 0), (0, padding)], constant_values=255)
    if encoding == "nv24":  # A row of chroma is as long as two of luma, and has all its padding at its end.
        pairs = rows[len(picture) :].reshape(len(picture), 2, -1)
        chroma = pairs[..., : picture.shape[1]].reshape(len(picture), -1)
        rows[len(picture) :] = np.pad(chroma, [(0, 0), (0, 2 * padding)]).reshape(2 * len(picture), -1)
    fields = {"height": picture.shape[0], "width": picture.shape[1], "step": rows.shape[1], "data": rows.ravel()}
    fields |= {"encoding": changes.pop("label", encoding), "is_bigendian": int(big)}
    return TYPES["sensor_msgs/msg/Image"](header=HEADER, **fields | changes)


def compressed(label, data):
    return TYPES["sensor_msgs/msg/CompressedImage"](HEADER, label, np.frombuffer(data, np.uint8))


def encoded(suffix, pixels=PICTURE, *options):
    return cv2.imencode(suffix, pixels, options)[1].tobytes()


def assert_shows(image, expected, within):
    assert (image.dtype, image.shape, image.flags.c_contiguous) == (np.uint8, expected.shape, True)
    assert np.abs(image.astype(int) - expected).max() <= within


@pytest.mark.parametrize("padding", [0, 5])
@pytest.mark.parametrize("big", [False, True])
@pytest.mark.parametrize("encoding", ENCODINGS)
def test_every_encoding_gives_the_picture(encoding, big, padding):
    expected = PICTURE[..., [1, 1, 1]] if encoding in ("mono8", "mono16", "8uc1") else PICTURE
    subsampled = encoding.startswith(("bayer", "yu", "uy", "nv"))
    assert_shows(decode(raw(encoding, padding=padding, big=big, white=65280)), expected, 6 if subsampled else 1)


def test_nv24_keeps_the_colour_of_each_pixel_at_any_size():
    noise = np.random.default_rng(0).integers(0, 256, (15, 21, 3), np.uint8)
    assert_shows(decode(raw("nv24", noise)), noise, 3)


@pytest.mark.parametrize(("encoding", "step"), [("nv12", 96), ("nv21", 96), ("nv24", 192)])
def test_the_step_of_a_planar_frame_may_count_all_its_planes(encoding, step):
    assert_shows(decode(raw(encoding, step=step)), PICTURE, 6)


@pytest.mark.parametrize("white", [1023, 4095, 65535])
def test_ten_and_twelve_bit_samples_are_not_black(white):
    assert_shows(decode(raw("rgb16", white=white, big=True)), PICTURE, 0)


@pytest.mark.parametrize("encoding", [name for name in ENCODINGS if name.endswith(("8", "16", "422"))])
def test_agrees_with_cv_bridge(encoding):
    pytest.importorskip("cv_bridge.boost.cv_bridge_boost", reason="needs cv_bridge's compiled part")
    from cv_bridge import CvBridge

    message = raw(encoding, np.random.default_rng(0).integers(0, 256, PICTURE.shape, np.uint8))
    assert_shows(decode(message), CvBridge().imgmsg_to_cv2(message, "bgr8"), 1)


@pytest.mark.parametrize(
    ("label", "data"),
    [
        ("jpg", encoded(".jpg")),
        ("", encoded(".jpg") + bytes(100)),
        ("jpeg", encoded(".jpg", PICTURE, cv2.IMWRITE_JPEG_PROGRESSIVE, 1, cv2.IMWRITE_JPEG_RST_INTERVAL, 2)),
        ("rgb8; jpeg compressed bgr8", encoded(".jpg")),
        ("rgb8; jpeg compressed rgb8", encoded(".jpg", PICTURE[..., ::-1])),
        ("jpeg", encoded(".png")),
        ("bgra8; png compressed bgra8", encoded(".png", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2BGRA))),
        ("rgb16; png compressed bgr16", encoded(".png", PICTURE.astype(np.uint16) * 257)),
        ("bayer_grbg8; png compressed ", encoded(".png", samples(PICTURE, "bayer_grbg8"))),
        ("yuv422; jpeg compressed bgr8", encoded(".jpg")),
        ("rgb8", encoded(".jpg")),
        ("tiff", encoded(".tiff")),
        # To TIFF, image_transport gives the camera's samples as they are.
        ("bgr8; tiff compressed ", encoded(".tiff")),
        ("rgb8; tiff compressed ", encoded(".tiff", PICTURE[..., ::-1])),
        ("rgba8; tiff compressed ", encoded(".tiff", cv2.cvtColor(PICTURE, cv2.COLOR_BGR2RGBA))),
        ("rgb16; tiff compressed ", encoded(".tiff", PICTURE[..., ::-1].astype(np.uint16) * 257)),
        ("bayer_rggb8; tiff compressed ", encoded(".tiff", samples(PICTURE, "bayer_rggb8"))),
    ],
    ids=lambda value: value if isinstance(value, str) else len(value),
)
def test_compressed_frames_give_the_picture(label, data):
    assert_shows(decode(compressed(label, data)), PICTURE, 6)


@pytest.mark.parametrize("camera", ["bayer_rggb8", "bayer_grbg16", "mono16"])
def test_a_stream_that_was_made_grey_is_not_demosaiced_again(camera):
    stripes = np.where(COLUMNS % 2, 200, 50).astype(np.uint8)
    message = compressed(f"{camera}; jpeg compressed mono8", encoded(".jpg", stripes))
    assert_shows(decode(message), np.dstack([stripes] * 3), 3)


JPEG, PNG, TIFF = encoded(".jpg"), encoded(".png"), encoded(".tiff")


def tiff_tag(number, value):
    return struct.pack("<HHII", number, 3, 1, value)


HUGE_TIFF = TIFF.replace(tiff_tag(256, 64), tiff_tag(256, 30000)).replace(tiff_tag(257, 48), tiff_tag(257, 30000))


@pytest.mark.parametrize(
    ("message", "complaint"),
    [
        (raw(step=64), "64x48 bgr8 frame has step 64, but a row takes 192 bytes"),
        (raw(data=np.zeros(9000, np.uint8)), "9000 bytes of data, but 48 rows of step 192 take 9216"),
        (raw(width=0), "empty"),
        (raw(width=9000, height=9000), "9000x9000 .* 64 megapixels"),
        (raw("yuyv", width=63), "odd size"),
        (raw("mono16", label="16UC1"), "16UC1 frame is a depth image"),
        (raw("rgba8", label="32FC1"), "depth image"),
        (raw(label="h264"), "unknown image encoding 'h264': use one of bgr8"),
        (compressed("16UC1; compressedDepth png", bytes(12) + PNG), "depth image"),
        (compressed("h264", bytes(50)), "'h264' frame of 50 bytes is not JPEG, PNG or TIFF"),
        (compressed("tiff", TIFF[:-200]), "corrupt"),
        (compressed("tiff", HUGE_TIFF), "30000x30000.* 64 megapixels"),
        (compressed("tiff", encoded(".tiff", np.ones((4, 4), np.float32))), "float32"),
        (raw("nv24", data=np.zeros(9000, np.uint8)), "9000 bytes of data, but 144 rows of step 64 take 9216"),
        (compressed("jpeg", JPEG[:-200]), f"{len(JPEG) - 200} bytes is corrupt or cut short"),
        (compressed("jpeg", JPEG[:-200] + b"\xff\x37" * 50 + JPEG[-100:]), "corrupt"),
        (compressed("png", PNG[:-40]), "corrupt"),
        (compressed("png", PNG[:16] + struct.pack(">II", 30000, 30000) + PNG[24:]), "30000x30000.* 64 megapixels"),
        (compressed("jpeg", JPEG.replace(struct.pack(">HH", 48, 64), b"\x75\x30" * 2)), "30000x30000.* 64 megapixels"),
    ],
)
def test_a_broken_frame_is_refused_with_its_numbers(message, complaint):
    with pytest.raises(InputError, match=complaint):
        decode(message)


@settings(max_examples=300)
@given(st.sampled_from([JPEG, PNG, TIFF]), st.integers(-200, len(JPEG)), st.binary(max_size=8))
def test_damage_anywhere_gives_a_picture_or_a_refusal(data, position, junk):
    try:
        image = decode(compressed("jpeg", data[:position] + junk + data[position + 4 :]))
    except InputError:
        return
    assert (image.dtype, image.shape[2]) == (np.uint8, 3)
