"""One picture from the camera, made ready to be sampled."""

import cv2
import numpy as np

from nextview.errors import InputError
from nextview.features.colour import BIN_VOLUME, blur, colour_bins, histogram, log_chroma, opponent
from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import inverse
from nextview.model.projection import Projection

MOST_PIXELS = 1920 * 1080
"""A larger picture is reduced to this."""
LEVELS = 7
REMAP_LINES = 2048
PEAK_DENSITY = 12
"""The probability density, in log-chroma, of a colour that is exactly as predicted."""
FARTHEST = 100
"""Metres. A depth image that is mostly beyond this is in other units."""


class Frame:
    """`image` is BGR uint8, `pose` leads from the optical frame to the world, and `depth` is in metres, 0 for none.

    The lens's distortion is taken out, so the attribute `camera` is a pinhole.
    """

    def __init__(self, image: Array, camera: Camera, pose: Array | None = None, depth: Array | None = None) -> None:
        self.image, self.depth, self.camera, self.valid = _rectified(image, depth, camera)
        self.size = np.array(self.image.shape[1::-1])
        self.upright, self.pose = pose is not None, np.eye(4) if pose is None else pose
        self.levels = [blur(opponent(self.image), 0.6)]
        """Opponent planes, each half the size of the one before."""
        while len(self.levels) < LEVELS:
            self.levels.append(cv2.pyrDown(self.levels[-1]))
        self._tops = np.cumsum([0, *map(len, self.levels[:-1])], dtype=np.float32)
        pads = ((0, 0, 0, self.size[0] - level.shape[1], cv2.BORDER_REPLICATE) for level in self.levels)
        self._atlas = np.vstack([cv2.copyMakeBorder(level, *pad) for level, pad in zip(self.levels, pads, strict=True)])
        self.bins = colour_bins(log_chroma(self.levels[1]))
        self.histogram = histogram(self.bins)
        self.matches: dict[int, tuple[Array, Array]] = {}
        """For each object, its keypoints' patches (n, 6) and where they seem to show (n, 4). The search fills it."""
        self.token_maps: Array | None = None
        """What `tokens.similarity_maps` gives, if the objects have words. The search sets it."""

    @property
    def from_world(self) -> Array:
        return inverse(self.pose)

    @property
    def up(self) -> Array | None:
        """(3,): against gravity, in the optical frame, if that is known."""
        return self.pose[2, :3] if self.upright else None

    def commonness(self, colours: Array) -> Array:
        """How common log-chroma colours (3, ...) are in the frame, on the scale of `light.agreement`."""
        return self.histogram.take(colour_bins(colours, 0)) / np.float32(BIN_VOLUME * PEAK_DENSITY)

    def shows(self, pixels: Array) -> Array:
        """Whether pixels (2, ...) are in the picture."""
        (x, y), (width, height) = pixels, self.size.tolist()
        inside = (x > 1) & (y > 1) & (x < width - 2) & (y < height - 2)
        return inside if self.valid is None else inside & self.lookup(self.valid, pixels)

    def lookup(self, values: Array, pixels: Array) -> Array:
        """A map of the whole picture, at any resolution, at pixels (2, ...)."""
        sides = zip(pixels, values.shape[::-1], self.size.tolist(), strict=True)
        x, y = (((place + 0.5) * (cells / side)).clip(0, cells - 1).astype(np.int32) for place, cells, side in sides)
        return values.take(y * values.shape[1] + x)

    def sample(self, pixels: Array, steps: Array) -> Array:
        """Opponent planes (3, n, m) at pixels (2, n, m), blurred to suit samples that are `steps` (n,) pixels apart."""
        scales, tops = self._levels_for(steps)
        return self._read(pixels[0] * scales, pixels[1] * scales, scales, tops)

    def sample_round(self, lines: Projection, steps: Array, offsets: Array) -> Array:
        """The same (3, s, n, m) round each sample, at `offsets` (s, 2) in steps: along its direction, and across it."""
        scales, tops = self._levels_for(steps)
        dx, dy = lines.directions[:2] * (
            steps.astype(np.float32)[:, None] * scales / (np.hypot(*lines.directions[:2]) + 1e-9)
        )
        mixes = np.c_[np.ones(len(offsets)), offsets].astype(np.float32)
        x, y = (
            np.tensordot(mixes, np.stack(parts), 1)
            for parts in ((lines.pixels[0] * scales, dx, -dy), (lines.pixels[1] * scales, dy, dx))
        )
        return self._read(x, y, scales, tops)

    def _levels_for(self, steps: Array) -> tuple[Array, Array]:
        levels = np.log2(1.2 * steps + 1e-9).clip(0, LEVELS - 1).astype(int)[:, None]
        return (0.5**levels).astype(np.float32), self._tops[levels]

    def _read(self, x: Array, y: Array, scales: Array, tops: Array) -> Array:
        y = np.minimum(np.maximum(y, 0), np.float32(self.size[1] - 1) * scales) + tops
        values = np.empty((3, x.size // x.shape[-1], x.shape[-1]), np.float32)
        columns, lines = x.reshape(values.shape[1:]), y.reshape(values.shape[1:])
        for start in range(0, len(lines), REMAP_LINES):
            part = slice(start, start + REMAP_LINES)
            read = cv2.remap(self._atlas, columns[part], lines[part], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
            cv2.split(read, list(values[:, part]))
        return values.reshape(3, *x.shape)


def checked_depth(depth: Array, image: Array) -> Array:
    """A user's depth image as float32 metres, with 0 wherever it has no measurement."""
    given = getattr(depth, "shape", type(depth).__name__)
    if not isinstance(depth, np.ndarray) or given not in (image.shape[:2], (*image.shape[:2], 1)):
        raise InputError(f"depth must be an array of the picture's shape, {image.shape[:2]}, not {given}")
    if depth.dtype.kind != "f":
        raise InputError(f"depth must be floats in metres, not {depth.dtype}: divide millimetres by 1000")
    depth = np.nan_to_num(depth.reshape(image.shape[:2]).astype(np.float32), posinf=0, neginf=0)
    if depth.min() < 0 or (depth > FARTHEST).sum() > 0.5 * np.count_nonzero(depth):
        raise InputError(f"depth must be in metres, and not negative, but runs from {depth.min():g} to {depth.max():g}")
    return depth * (depth <= FARTHEST)


def _rectified(image: Array, depth: Array | None, camera: Camera) -> tuple[Array, Array | None, Camera, Array | None]:
    """The image, depth and camera at working size with no distortion; and which pixels are real, unless all are."""
    size, valid = np.array(image.shape[1::-1]), None
    if size.prod() > MOST_PIXELS:
        smaller = np.round(size * np.sqrt(MOST_PIXELS / size.prod())).astype(int)
        image = cv2.resize(image, smaller, interpolation=cv2.INTER_AREA)
        depth = None if depth is None else cv2.resize(depth, smaller, interpolation=cv2.INTER_NEAREST_EXACT)
        camera, size = camera.scaled(smaller / size), smaller
    if camera.distortion.any():
        # Keep the whole field of view, but no less than 0.7 of the detail in the middle.
        reach = np.abs(camera.rays(np.array([[0, 0], [1, 0], [0, 1], [1, 1]]) * (size - 1.0))[:, :2]).max(0)
        zoom = np.clip((size / 2 / camera.focal / reach).min(), 0.7, 1)
        flat = Camera(camera.matrix @ np.diag([zoom, zoom, 1]))
        x, y = cv2.initUndistortRectifyMap(camera.matrix, camera.distortion, None, flat.matrix, size, cv2.CV_32F)
        image = cv2.remap(image, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
        depth = None if depth is None else cv2.remap(depth, x, y, cv2.INTER_NEAREST)
        camera, valid = flat, (x >= 0) & (y >= 0) & (x <= size[0] - 1) & (y <= size[1] - 1)
    return image, depth, camera, valid
