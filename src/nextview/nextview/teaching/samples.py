"""From one keyframe, the points that stand for it: on its outline, on its inner edges, and over its surface."""

import cv2
import numpy as np

from nextview.features.colour import blur, edge_tensor, log_chroma, opponent
from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import GOLDEN, transform, unit
from nextview.model.keyframe import Keyframe

OUTLINE, EDGES, COARSE, FINE = 72, 48, 64, 640
SIDE, MARGIN = 112, 6
"""The object is resized to this many pixels across, whatever its size in the keyframe."""
FAINT = 0.04
"""An edge with this gradient, in log-chroma a pixel, is as likely to show as not."""


class Maps:
    """A keyframe cut down to its object. All maps are float32; `points` and `normals` are in its optical frame."""

    def __init__(self, keyframe: Keyframe) -> None:
        image, depth = keyframe.image(), keyframe.depth()
        x, y, width, height = cv2.boundingRect((depth > 0).view("u1"))
        size = np.maximum(np.round(np.array([width, height]) * SIDE / max(width, height)), 1).astype(int)

        def cut(values: Array, interpolation: int = cv2.INTER_AREA) -> Array:
            inner = cv2.resize(values[y : y + height, x : x + width], size, interpolation=interpolation)
            return cv2.copyMakeBorder(inner, *[MARGIN] * 4, cv2.BORDER_CONSTANT)

        matrix = keyframe.matrix - np.outer((x, y, 0), (0, 0, 1))
        self.camera = Camera(
            Camera(matrix).scaled(size / (width, height)).matrix + np.outer((MARGIN, MARGIN, 0), (0, 0, 1))
        )
        self.pose, self.cover = keyframe.pose, cut((depth > 0).astype(np.float32))
        self.mask = (self.cover >= 0.5 * self.cover.max()).view("u1")
        self.inside = cv2.erode(self.mask, np.ones((3, 3)))
        self.image = cut(image.astype(np.float32))
        self.planes = opponent(self.image)
        depth = cut(depth) / np.maximum(self.cover, 1e-6)
        self.pixel = float(np.median(depth[self.mask > 0]) / self.camera.focal.mean())
        """Metres."""
        smooth = self.smoothed(depth, 1.0)
        self.depth = np.where(self.mask, depth, smooth)
        slopes = [cv2.Sobel(smooth, -1, *order, scale=0.125 / self.pixel) for order in ((1, 0), (0, 1))]
        length = np.sqrt(slopes[0] ** 2 + slopes[1] ** 2 + 1)
        self.normals = cv2.merge([slopes[0] / length, slopes[1] / length, -1 / length])
        self.colours = self.colours_at(1.0)
        self.paint = edge_tensor(self.colours)
        steps = np.minimum(length / 16, 0.5) ** 2
        form = (
            edge_tensor(0.3 * self.normals)
            + edge_tensor(smooth / np.float32(self.pixel)) * (steps / length**2 * 0.1)[..., None]
        )
        self.tensor = (self.paint + form) * cv2.erode(self.inside, np.ones((3, 3)))[..., None]
        """Of edges in colour, normal or depth, inside the outline."""

    def smoothed(self, values: Array, sigma: float) -> Array:
        """A blur that takes in nothing from outside the mask."""
        mask = self.mask.astype(np.float32)
        weight = blur(mask, sigma) + 1e-9
        if values.ndim == 3:
            mask, weight = cv2.merge([mask] * values.shape[2]), cv2.merge([weight] * values.shape[2])
        return blur(values * mask, sigma) / weight

    def colours_at(self, sigma: float) -> Array:
        planes = self.smoothed(self.planes, sigma)
        np.maximum(planes[..., 0], 36, out=planes[..., 0])
        return log_chroma(planes)

    def points(self, pixels: Array, depths: Array) -> Array:
        """(n, 3) in the object's own frame."""
        return transform(self.pose, self.camera.rays(pixels) * depths[:, None])

    def rows(self, pixels: Array, depths: Array, directions: Array, *rest: Array) -> Array:
        """Rows of a sample table, in the object's own frame. `directions` (n, 2 or 3) are in the optical frame."""
        return np.c_[(self.points(pixels, depths), directions @ self.pose[:3, : directions.shape[1]].T, *rest)]


def _scattered(total: int, count: int) -> Array:
    """`count` of `total` places along a line, of which every prefix is evenly spread."""
    return (np.arange(count) * GOLDEN % 1 * total).astype(int)


def outline(maps: Maps) -> Array:
    rim = np.concatenate(cv2.findContours(maps.mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0])[:, 0]
    pixels = rim[_scattered(len(rim), OUTLINE)]
    (x, y), cover = pixels.T, blur(maps.cover, 1.0)
    slope = np.stack([cv2.Sobel(blur(cover, 1.0), -1, *order)[y, x] for order in ((1, 0), (0, 1))], 1)
    outward = unit(-slope)
    on_edge = pixels + outward * (2.6 * (cover[y, x] - 0.5)).clip(0, 1)[:, None]
    within = (pixels - 1.5 * outward).round().astype(int)
    within = np.where(maps.mask[within[:, 1], within[:, 0], None], within, pixels)
    ahead = outward @ on_edge.T - (outward * on_edge).sum(1, keepdims=True)
    in_line = (np.abs(ahead) < 0.02 * SIDE) & (outward @ outward.T > np.cos(np.radians(15)))
    shape = np.c_[ahead.max(1) / (0.08 * SIDE), (in_line.mean(1) - 0.06) / 0.12].clip(0, 1)
    return maps.rows(on_edge, maps.depth[y, x], outward, maps.colours[within[:, 1], within[:, 0]], shape)


def inner_edges(maps: Maps) -> Array:
    """The strongest edge in each cell of a grid, the strongest first."""
    strength = np.sqrt(np.hypot(maps.tensor[..., 0], maps.tensor[..., 1]))
    y, x = np.nonzero(maps.mask)
    order = np.argsort(-strength[y, x])
    cell = max(np.sqrt(len(x) / (2 * EDGES)), 1)
    best = order[np.sort(np.unique((y // cell * 1000 + x // cell)[order], return_index=True)[1])]
    x, y = np.resize(x[best], EDGES), np.resize(y[best], EDGES)
    angle = np.arctan2(maps.tensor[y, x, 1], maps.tensor[y, x, 0]) / 2
    across = np.c_[np.cos(angle), np.sin(angle)]
    dx, dy = across.round().astype(int).T
    behind, here, ahead = (strength[y + k * dy, x + k * dx] for k in (-1, 0, 1))
    peak = (0.5 * (ahead - behind) / np.maximum(2 * here - ahead - behind, 1e-6)).clip(-1, 1)
    painted = (maps.paint[y, x, 2] / (maps.tensor[y, x, 2] + 1e-4)).clip(0, 1)
    change = unit(maps.colours[y + dy, x + dx] - maps.colours[y - dy, x - dx]) * painted[:, None]
    depths = np.minimum(maps.depth[y + dy, x + dx], maps.depth[y - dy, x - dx])
    depths = np.where(painted > 0.5, maps.depth[y, x], depths)
    pixels = np.c_[x + peak * dx, y + peak * dy]
    return maps.rows(pixels, depths, across, change, here**2 / (here**2 + FAINT**2))


def surface(maps: Maps, count: int) -> Array:
    """The finest square grid that has at most `count` points well inside the outline."""
    spacing = max(np.sqrt(0.7 * maps.mask.sum() / count), 1)
    room = cv2.distanceTransform(maps.mask, cv2.DIST_L2, 3)
    while True:
        y, x = np.meshgrid(
            *(
                np.arange(side / 2 % spacing, side).astype(int)[:1] + np.arange(0, side - spacing, spacing).astype(int)
                for side in room.shape
            ),
            indexing="ij",
        )
        taken = room[y, x] >= min(0.4 * spacing + 1, 0.6 * room.max())
        if taken.sum() <= count:
            break
        spacing *= 1.04
    if not taken.any():
        y, x = (np.array([[place]]) for place in np.unravel_index(room.argmax(), room.shape))
        taken = np.ones((1, 1), bool)
    numbers = np.pad(np.where(taken, np.cumsum(taken).reshape(taken.shape) - 1, -1), (0, 1), constant_values=-1)
    own = np.arange(taken.sum())
    right, below = (np.where(part[taken] < 0, own, part[taken]) for part in (numbers[:-1, 1:], numbers[1:, :-1]))
    x, y, sigma = x[taken], y[taken], 0.45 * spacing
    normals, metres = unit(maps.smoothed(maps.normals, sigma)[y, x]), np.full(len(x), spacing * maps.pixel)
    rows = maps.rows(np.c_[x, y], maps.depth[y, x], normals, maps.colours_at(sigma)[y, x], right, below, metres)
    return np.r_[rows, np.tile(np.r_[rows[0, :-1], 0], (count - len(rows), 1))]
