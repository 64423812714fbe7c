"""Detections drawn on their photograph: each one's outline, axes and name."""

from collections.abc import Sequence

import cv2
import numpy as np
from matplotlib import font_manager
from PIL import Image, ImageDraw, ImageFont

from nextview.geometry import Array
from nextview.geometry.camera import Camera
from nextview.geometry.rigid import inverse, rigid, transform
from nextview.teaching.api import Model
from nextview.tracking.belief import Outcome
from nextview.tracking.decision import Detection

COLOURS = {Outcome.RECOGNIZED: (60, 230, 60), Outcome.AMBIGUOUS: (0, 200, 255), Outcome.UNKNOWN: (190, 190, 190)}
AXES = ((0, 0, 255), (0, 255, 0), (255, 80, 0))
"""BGR: x is red, y green and z blue."""
SUBPIXEL = 4


def draw_detections(
    image: Array, model: Model, camera: Camera, detections: Sequence[Detection], camera_pose: Array | None = None
) -> Array:
    """A copy of the BGR picture, in which the likeliest detection lies on top."""
    picture, unit = image.copy(), max(round(max(image.shape) / 800), 1)
    from_world = np.eye(4) if camera_pose is None else inverse(camera_pose)
    shown = [each for each in reversed(detections) if each.box]
    for detection in shown:
        index = model.library.names.index(detection.name)
        pose = from_world @ rigid(detection.pose[:3, :3], detection.centre)
        lines = [(camera.pixels(points), COLOURS[detection.outcome]) for points in _outlines(model, index, pose)]
        origin, *tips = camera.pixels(
            transform(pose, np.r_[np.zeros((1, 3)), 0.6 * model.library.radii[index] * np.eye(3)])
        )
        for pixels, colour in [*lines, *zip((np.array([origin, tip]) for tip in tips), AXES, strict=True)]:
            points = (pixels.clip(-1e5, 1e5) * 2**SUBPIXEL).astype(np.int32)
            cv2.polylines(picture, [points], len(points) > 2, colour, unit, cv2.LINE_AA, SUBPIXEL)
    return _labelled(picture, shown, 12 * unit)


def _outlines(model: Model, index: int, pose: Array) -> list[Array]:
    """The contours (n, 3) of the nearest keyframe's mask, in the optical frame."""
    library = model.library
    number = int(library.nearest_keyframes(np.array([index]), pose[None])[0])
    keyframe = model.objects.keyframes[library.names[index]][number - library.starts[index]]
    depth, to_camera = keyframe.depth(), pose @ inverse(library.views[number])
    contours = cv2.findContours((depth > 0).view("u1"), cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]
    rims = (cv2.approxPolyDP(contour, 0.8, True)[:, 0] for contour in contours if len(contour) > 20)
    return [transform(to_camera, keyframe.camera.rays(rim) * depth[rim[:, 1], rim[:, 0], None]) for rim in rims]


def _labelled(picture: Array, detections: Sequence[Detection], size: int) -> Array:
    font, canvas = ImageFont.truetype(font_manager.findfont("DejaVu Sans"), size), Image.fromarray(picture)
    draw = ImageDraw.Draw(canvas)
    for detection in detections:
        assert detection.box is not None
        text = (
            "unknown"
            if detection.outcome == Outcome.UNKNOWN
            else f"{detection.name} {np.floor(100 * detection.probability):.0f}%"
        )
        x = max(min(detection.box[0], canvas.width - draw.textlength(text, font)), 0)
        place, colour = (x, max(detection.box[1] - 1.3 * size, 0)), COLOURS[detection.outcome]
        draw.text(place, text, colour, font, stroke_width=size // 6, stroke_fill=(0, 0, 0))
    return np.array(canvas)
