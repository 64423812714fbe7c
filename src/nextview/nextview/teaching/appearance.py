"""From an object's keyframes to all that recognition needs of it. No other object plays a part."""

from collections.abc import Sequence

import cv2
import numpy as np
from scipy.spatial import ConvexHull

from nextview.features.colour import colour_bins, histogram, log_chroma, opponent
from nextview.features.keypoints import keypoints
from nextview.geometry import TURN, Array, direction
from nextview.geometry.rigid import farthest_points, inverse, rigid, sphere_points, towards, transform
from nextview.model.keyframe import Keyframe
from nextview.model.library import RESTS
from nextview.model.objects import COLOUR, DIRECTION, POINT, SPACING, Appearance
from nextview.model.projection import project
from nextview.teaching import samples, templates
from nextview.teaching.words import visual_words
from nextview.threads import one_thread

KEYPOINT_VIEWS, KEYPOINTS, SKY_VIEWS = 60, 200, 32
TILT = np.radians(7)


@one_thread
def derive_appearance(keyframes: Sequence[Keyframe], tokens: bool = False) -> Appearance:
    """With `tokens`, it has DINOv2's words too."""
    rng, poses = np.random.default_rng(0), np.array([keyframe.pose for keyframe in keyframes])
    spread = farthest_points(poses[:, :3, 2], min(templates.VIEWS, len(poses)))
    rows, windows = [], {}
    for number, keyframe in enumerate(keyframes):
        maps = samples.Maps(keyframe)
        grids = [samples.surface(maps, count) for count in (samples.COARSE, samples.FINE)]
        rows.append((samples.outline(maps), samples.inner_edges(maps), *grids))
        if number in spread:
            windows[number] = templates.upright_template(maps)
    outline, edges, coarse, fine = map(np.array, zip(*rows, strict=True))
    sky = [keyframes[number] for number in spread[:SKY_VIEWS]]
    outline, coarse, fine = (
        np.insert(table, COLOUR.stop, _enclosure(table, sky), 2) for table in (outline, coarse, fine)
    )
    rim = outline[..., POINT].reshape(-1, 3)
    hull = rim[np.unique((sphere_points(600).astype("f4") @ rim.T.astype("f4")).argmax(1))]
    centre = (rim.min(0) + rim.max(0)) / 2
    numbers = np.array(sorted(windows, key=lambda number: np.arctan2(*poses[number, :2, 2])))
    upright, sizes = map(np.array, zip(*map(windows.get, numbers), strict=True))
    bank = templates.template_bank(numbers, upright, sizes, rng)
    found = [_keypoints(number, keyframes[number]) for number in spread[:KEYPOINT_VIEWS]]
    descriptors, patches = map(np.concatenate, zip(*found, strict=True))
    for table in (outline, edges, coarse, fine, patches[:, 1:], bank["template_patches"][:, 1:]):
        table[..., POINT] -= centre
    middle = coarse[coarse[..., COLOUR.stop + SPACING] > 0][:, POINT].mean(0)
    views, rests = inverse(poses) @ rigid(np.eye(3), centre), resting_directions(hull - centre, middle)
    return Appearance(
        centre=centre,
        hull=hull - centre,
        rests=rests,
        views=views,
        template_tilts=templates.template_tilts(views, bank["template_patches"], rests),
        outline=outline.astype(np.float16),
        edges=edges.astype(np.float16),
        coarse=coarse.astype(np.float16),
        fine=fine.astype(np.float16),
        colours=_lit_colours([keyframes[number] for number in spread[:KEYPOINT_VIEWS]], rng),
        descriptors=descriptors,
        keypoint_patches=patches,
        words=visual_words(keyframes, rng) if tokens else np.empty((0, 0), np.float16),
        **bank,
    )


def resting_directions(points: Array, mass_centre: Array) -> Array:
    """The outward normals (n, 3) of the hull's faces that the centre of mass stands over, the lowest-lying first."""
    points = points - mass_centre
    planes = ConvexHull(points, qhull_options="QJ").equations
    normals, heights = planes[:, :3], -planes[:, 3]
    # A face is stable where every small tilt raises the centre of mass. Round things roll: there it stays level.
    ring = np.arange(12) * TURN / 12
    tilted = transform(rigid(towards(normals + np.array([1e-9, 0, 0]))), direction(ring, np.pi / 2 - TILT))
    stable = np.flatnonzero((tilted @ points.T).max(2).min(1) > 0.995 * heights)
    found = normals[stable[np.argsort(heights[stable])]] if len(stable) else normals[[heights.argmin()]]
    kept = [found[0]]
    for normal in found:
        if (kept @ normal).max() < np.cos(2 * TILT):
            kept.append(normal)
    return np.array(kept)[farthest_points(np.array(kept), min(len(kept), RESTS))]


def _enclosure(table: Array, keyframes: Sequence[Keyframe]) -> Array:
    """Ambient occlusion (k, samples): the share of the keyframes that face each surface sample but do not see it."""
    rows = table.reshape(-1, table.shape[2]).T.astype(np.float32)
    lifted = np.r_[rows[POINT] + 0.03 * np.ptp(rows[POINT], axis=1).max() * rows[DIRECTION], rows[DIRECTION.start :]][
        :, None
    ]
    facing, hidden = np.zeros((2, rows.shape[1]), np.float32)
    for keyframe in keyframes:
        depth, seen = keyframe.depth(), project(lifted, inverse(keyframe.pose)[None], keyframe.camera)
        x, y = (
            (part[0] + 0.5).clip(0, side - 1).astype(np.int32)
            for part, side in zip(seen.pixels, depth.shape[::-1], strict=True)
        )
        front, weights = depth.take(y * depth.shape[1] + x), np.maximum(-seen.directions[2, 0], 0)
        facing += weights
        hidden += weights * ((front > 0) & (front < seen.depths[0]))
    return (hidden / (facing + 1e-6)).reshape(table.shape[:2])


def _keypoints(number: int, keyframe: Keyframe) -> tuple[Array, Array]:
    """Descriptors and patches, in the object's own frame."""
    depth = keyframe.depth()
    mask = (depth > 0).view("u1")
    image = cv2.copyTo(keyframe.image(), mask, np.full((*mask.shape, 3), 128, np.uint8))
    frames, descriptors = keypoints(image, KEYPOINTS, cv2.erode(mask, np.ones((5, 5))))
    x, y = frames[:, :2].round().astype(int).T
    points = transform(keyframe.pose, keyframe.camera.rays(frames[:, :2]) * depth[y, x, None])
    sizes = frames[:, 2] * depth[y, x] / keyframe.camera.focal.mean()
    return descriptors, np.c_[np.full(len(x), number), points, sizes, frames[:, 3]]


def _lit_colours(keyframes: Sequence[Keyframe], rng: np.random.Generator, count: int = 150_000) -> Array:
    """The histogram of the object's colours, under a spread of exposures, shade, tints, tone curves and noise."""
    albedo = np.concatenate([keyframe.image()[keyframe.depth() > 0][::7] for keyframe in keyframes])
    bgr = 255 * (rng.choice(albedo, count) / 255) ** np.exp(rng.normal(0, 0.18, (count, 1)))
    gain = rng.normal(-0.2, 0.42, (count, 1)) + rng.normal(0, 1, (count, 3)) * rng.uniform(0.03, 0.13, (count, 1))
    bgr = (bgr * np.exp(gain) + rng.normal(0, 2.5, (count, 3))).clip(0, 255)
    return histogram(colour_bins(log_chroma(opponent(bgr[None]))))
