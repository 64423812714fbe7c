"""The colour space in which pictures and objects are compared.

Opponent planes are linear in the pixel values, so they may be blurred and interpolated. Dividing by the first gives
log brightness and two chromaticities: there, shade adds to the first alone, and a tint shifts the other two.
"""

import cv2
import numpy as np
from scipy.ndimage import gaussian_filter

from nextview.geometry import Array

_OPPONENT = np.array([[1, 1, 1, 36], [0, -2.2, 2.2, 0], [-2.6, 1.3, 1.3, 0]], np.float32)
"""The offset keeps the noise of dark pixels from passing for colour."""
BINS = (12, 40, 40)
_LOWEST, _SPAN = np.array([np.log(36), -2, -2]), np.array([np.log(802 / 36), 4, 4])
BIN_VOLUME = float(np.prod(_SPAN / BINS))


def opponent(bgr: Array) -> Array:
    """float32 (h, w, 3): brightness, red against green, and yellow against blue."""
    return cv2.transform(bgr.astype(np.float32, copy=False), _OPPONENT)


def log_chroma(planes: Array, axis: int = -1) -> Array:
    """Log brightness and two chromaticities, from opponent planes that lie along `axis`."""
    light, red, yellow = np.moveaxis(planes, axis, 0)
    return np.stack([np.log(light), red / light, yellow / light], axis)


def colour_bins(colours: Array, axis: int = -1) -> Array:
    """The histogram bin of each log-chroma colour, whose components lie along `axis`."""
    ranges = zip(np.moveaxis(colours, axis, 0), _LOWEST.tolist(), _SPAN.tolist(), BINS, strict=True)
    light, red, yellow = (
        ((plane - low) * (n / span)).clip(0, n - 1).astype(np.int16) for plane, low, span, n in ranges
    )
    return (light * BINS[1] + red) * BINS[2] + yellow


def histogram(bins: Array) -> Array:
    """The smoothed share of the pixels in each bin."""
    counts = np.bincount(bins.ravel(), minlength=np.prod(BINS)).reshape(BINS).astype(np.float32)
    return gaussian_filter(counts / np.float32(bins.size), 0.6).ravel()


def edge_tensor(planes: Array) -> Array:
    """(h, w, 3) from planes (h, w, c): the gradient's doubled angle as a vector, and its squared length."""
    x, y = (cv2.Sobel(planes, -1, *order, scale=0.125).reshape(*planes.shape[:2], -1) for order in ((1, 0), (0, 1)))
    total = np.ones((1, x.shape[2]))
    xx, yy, xy = (cv2.transform(product, total) for product in (x * x, y * y, x * y))
    return cv2.merge([xx - yy, 2 * xy, xx + yy])


def blur(image: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(image, (0, 0), sigma)
