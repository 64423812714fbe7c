"""Finding the object in a teaching view that has no mask.

Light and shade scale a colour and change slowly. So the background is whatever can be reached from the frame's edge
without crossing a sharp step or a colour that no shading of the background explains. The rest is the object, and a
watershed puts the outline on the steepest step between the two.
"""

from typing import NamedTuple

import cv2
import numpy as np
from scipy.spatial.distance import cdist

from nextview.errors import InputError
from nextview.features.inputs import checked_image
from nextview.geometry import Array

SIDE = 128
"""The work is done on a copy with about this many pixels a side: first of the frame, then of the object."""
NOISE = 7.0
"""Colours this close, in levels of 255, are the same."""
TINT = 0.06
"""How far shading may turn a colour, as a share of its brightness."""
SHADE = (0.45, 1.35)
"""How far shading may scale a colour."""
ROUGH = 1.2
"""The roughness, in levels, at which an edge begins on a background that has no grain."""
DARK = 90.0
"""All blacks look alike, so a patch of the background's colour in the object is no hole if it is darker than this."""
MOST_TONES = 6
"""At most this many distinct colours along the frame's edge are taken for the background's."""
INSET = 2
"""The outermost pixels of a frame are often spoilt, by the sensor or by resampling."""
NOT_PLAIN = "the background is not plain: give masks, or a picture of the empty scene"
OUTLINE, BEHIND, OBJECT = -1, 1, 2
SQUARE, CROSS = np.ones((3, 3), np.uint8), cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))


class Evidence(NamedTuple):
    """For each pixel: could it be the background in other light, is it surely so, and how rough is it."""

    shaded: Array
    sure: Array
    roughness: Array


def find_object(image: Array, background: Array | None = None) -> Array:
    """The mask (0 or 255) of the one object on a plain background, or in front of `background`, the empty scene."""
    pictures = [checked_image(picture) for picture in (image, background) if picture is not None]
    height, width = pictures[0].shape[:2]
    if pictures[-1].shape != pictures[0].shape:
        other = pictures[-1].shape
        raise InputError(f"the picture of the empty scene is {other[1]}x{other[0]}, but the view is {width}x{height}")
    found = _segment(*map(_shrink, pictures))
    window = _window(found, width / found.shape[1])
    mask = np.zeros((height, width), np.uint8)
    if mask[window].size < mask.size / 4 and mask.size > found.size:
        found = _segment(*(_shrink(picture[window]) for picture in pictures))
    else:
        window = np.s_[:, :]
    soft = cv2.resize(cv2.GaussianBlur(found, (3, 3), 0.6), mask[window].shape[::-1])
    mask[window] = cv2.threshold(soft, 127, 255, cv2.THRESH_BINARY)[1]
    return mask


def _shrink(image: Array) -> Array:
    """A copy of at most SIDE² pixels. Each is the mean of a few samples, so the cost does not grow with the frame."""
    scale = SIDE / np.sqrt(image.shape[0] * image.shape[1])
    if scale >= 1:
        return image
    size = np.maximum(np.round(np.multiply(image.shape[1::-1], scale)), 8).astype(int)
    return cv2.resize(cv2.resize(image, (2 * size).tolist()), size.tolist(), interpolation=cv2.INTER_AREA)


def _window(found: Array, scale: float) -> tuple[slice, slice]:
    """The rows and columns of the frame that hold a mask found on a small copy, with background all round."""
    x, y, across, down = cv2.boundingRect(found)
    margin = 0.25 * max(across, down) + 3
    return np.s_[
        max(int((y - margin) * scale), 0) : int((y + down + margin) * scale),
        max(int((x - margin) * scale), 0) : int((x + across + margin) * scale),
    ]


def _segment(image: Array, empty: Array | None = None) -> Array:
    smooth = _smooth(image)
    evidence = _against_rim(smooth) if empty is None else _against_scene(smooth, _smooth(empty))
    padded = cv2.copyMakeBorder(image, 1, 1, 1, 1, cv2.BORDER_REPLICATE)
    sides = cv2.watershed(padded, np.pad(_seeds(image, evidence), 1))[1:-1, 1:-1]
    mask = _main_part((sides == OBJECT) | ((sides == OUTLINE) & ~evidence.shaded))
    rest = evidence.roughness[cv2.dilate(mask, SQUARE, iterations=4) == 0]
    busy = np.sum(rest > 4 * ROUGH) > 0.3 * max(rest.size, mask.size / 4)
    if empty is None and (busy or _rim(mask > 0).mean() > 0.75):
        raise InputError(NOT_PLAIN)
    return mask


def _seeds(image: Array, evidence: Evidence) -> Array:
    """BEHIND and OBJECT where each is clear, and 0 along the edges between them."""
    shaded, sure, roughness = evidence
    calm = shaded & (roughness < ROUGH + 2 * np.median(_rim(roughness)))
    count, regions = cv2.connectedComponents(calm.view(np.uint8), connectivity=4)
    areas = np.bincount(regions.ravel(), minlength=count)
    outside = np.bincount(regions[sure], minlength=count) > 0.7 * areas  # Such as the hole in a handle.
    outside[_rim(regions)] = True
    behind = calm & outside[regions]
    enclosed = calm & (areas >= 12)[regions]
    inside = cv2.erode((~shaded | (enclosed & ~behind)).view(np.uint8), CROSS, borderValue=(0,)) > 0

    # A small grey part on a grey background is rough all through. Unlike a mere edge, a median filter wipes it out.
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    deep = cv2.dilate(behind.view(np.uint8), CROSS, iterations=3) == 0
    inside |= deep & ~sure & (cv2.absdiff(grey, cv2.medianBlur(grey, 15)) > 5 * NOISE)
    return (BEHIND * behind + OBJECT * inside).astype(np.int32)


def _smooth(image: Array) -> Array:
    return cv2.GaussianBlur(image.astype(np.float32), (3, 3), 0.6)


def _rim(picture: Array) -> Array:
    """The pixels along the edge, a little way in."""
    picture = picture[INSET:-INSET, INSET:-INSET]
    return np.concatenate([picture[0, :-1], picture[:-1, -1], picture[-1, :0:-1], picture[:0:-1, 0]])


def _roughness(picture: Array) -> Array:
    """How far the pixels near each differ from their surroundings. An edge is rough; a ramp, however steep, is not."""
    blue, green, red = cv2.split(cv2.absdiff(picture, cv2.GaussianBlur(picture, (5, 5), 1)))
    return cv2.dilate(np.maximum(np.maximum(blue, green), red), CROSS)


def _dot(first: Array, second: Array) -> Array:
    return (first * second) @ np.ones(3, np.float32)


def _colourful(colours: Array) -> Array:
    blue, green, red = np.moveaxis(colours, -1, 0)
    return np.minimum(np.minimum(blue, green), red) < 0.7 * np.maximum(np.maximum(blue, green), red) - 2 * NOISE


def _explains(power: Array, product: Array, tone: Array, tone_power: Array) -> tuple[Array, Array]:
    """Whether pixels p are a shade of the colour t, and surely that colour, given p.p, p.t, t and t.t.

    A shade of grey may as well be a grey object, but a shade of a strong colour is that colour.
    """
    scale = np.clip(product / (tone_power + 1), *SHADE)
    miss = power - 2 * scale * product + scale**2 * tone_power
    shaded = miss < (NOISE + TINT * np.sqrt(power)) ** 2
    same = power - 2 * product + tone_power < NOISE**2
    return shaded, (shaded & _colourful(tone)) | (same & (tone_power > DARK**2))


def _against_rim(image: Array) -> Evidence:
    power = _dot(image, image)
    shaded, sure = np.zeros((2, *power.shape), bool)
    for tone in _tones(image):
        like, same = _explains(power, image @ tone, tone, tone @ tone)
        shaded |= like
        sure |= same
    return Evidence(shaded, sure, _roughness(image))


def _tones(image: Array) -> list[Array]:
    """The background's distinct colours on the rim, the commonest first.

    The object may touch the rim too. So a colour counts only if it is also found in a corner, or is a lighter or darker
    form of a strong colour that is.
    """
    rim, corners = _rim(image), image[[INSET, -1 - INSET]][:, [INSET, -1 - INSET]].reshape(-1, 3)
    guesses = rim[:: max(len(rim) // 64, 1)]
    reach = NOISE + 0.1 * np.linalg.norm(guesses, axis=1, keepdims=True)
    alike = cdist(guesses, rim) < reach
    strong = corners[_colourful(corners)]
    belongs = (cdist(guesses, corners) < reach).any(axis=1) | (alike.mean(axis=1) > 0.25)
    belongs |= (cdist(guesses + 1, strong, "cosine") < 0.02).any(axis=1)
    tones: list[Array] = []
    left = np.ones(len(rim), bool)
    while len(tones) < MOST_TONES and (shares := (alike & left).mean(axis=1) * belongs).max() > 0.02:
        tones.append(np.median(rim[alike[shares.argmax()] & left], axis=0))
        left &= ~alike[shares.argmax()]
    if left.mean() > 0.6:
        raise InputError(NOT_PLAIN)
    return tones


def _against_scene(image: Array, empty: Array) -> Evidence:
    """The camera may have changed its exposure and white balance since it saw the empty scene, and moved a little."""
    empty = np.minimum(empty * np.median((_rim(image) + 1) / (_rim(empty) + 1), axis=0), 255)
    nearest = np.clip(image, *((empty + extreme(empty, SQUARE)) / 2 for extreme in (cv2.erode, cv2.dilate)))
    shaded, sure = _explains(_dot(image, image), _dot(image, nearest), nearest, _dot(nearest, nearest))
    if _rim(shaded).mean() < 0.5:
        raise InputError("the picture of the empty scene shows another scene: take it from the same place as the view")
    return Evidence(shaded, sure, _roughness((image + NOISE) / (nearest + NOISE)) * image.mean(axis=2))


def _main_part(mask: Array) -> Array:
    """The piece that is largest and nearest the centre, with any others of its order that stand clear of the rim."""
    count, pieces = cv2.connectedComponents(cv2.dilate(mask.view(np.uint8), SQUARE, iterations=2))
    down, across = (cv2.getGaussianKernel(side, side / 5) for side in mask.shape)
    weights = np.bincount(pieces[mask], (down * across.T)[mask], count)
    kept = weights > 0.2 * weights.max()
    kept[_rim(pieces)] = False
    kept[weights.argmax()] = True
    main = mask & kept[pieces]
    if main.sum() < 9:
        raise InputError("no object stands out from the background: leave the view out, or give it a mask")
    return main.view(np.uint8) * np.uint8(255)
