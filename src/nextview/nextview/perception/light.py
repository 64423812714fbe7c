"""The light on a posed object, fitted to the picture, and the colours that it then predicts.

    log brightness = albedo's + gain + lamp . normal - shade * enclosure
   chroma = albedo's * (1 + saturation) + tint

A light is the 8 numbers (gain, lamp x y z, shade, saturation, tint a b).
"""

import numpy as np

from nextview.geometry import Array
from nextview.model.objects import ENCLOSURE
from nextview.model.projection import Projection

USUAL = np.array([-0.15, 0, 0, 0, -0.5, 0, 0, 0], np.float32)
SPREAD = np.array([0.45, 0.3, 0.3, 0.3, 0.4, 0.2, 0.07, 0.07], np.float32)
"""The prior's mean and standard deviations."""
BRIGHTNESS_NOISE, HUE_NOISE, SATURATION_NOISE = 0.25, 0.06, 0.14
"""Standard deviations of a colour about its prediction. The last grows with the chroma, and lies along it."""
INDEPENDENT = 40
"""Residuals are correlated, so an object's samples weigh as this many against the prior."""


BRIGHTEST = float(np.log(3 * 255 + 36))
FACING = np.array([0, 0, -0.7], np.float32)[:, None, None]
"""The mean normal of a visible surface. The lamp acts on what a normal differs from it by."""


def agreement(colours: Array, predicted: Array, slack: float = 1) -> Array:
    """From 1 where log-chroma colours (3, ...) are as predicted, to 0: a Student kernel, widened by `slack`."""
    light, red, yellow = (seen - expected for seen, expected in zip(colours, predicted, strict=True))
    chroma = predicted[1] ** 2 + predicted[2] ** 2
    hue = HUE_NOISE**2 + 0.003 * chroma
    along = (red * predicted[1] + yellow * predicted[2]) ** 2 / (hue / SATURATION_NOISE**2 + chroma)
    distance = (red * red + yellow * yellow - along) / (hue * (6 * slack)) + light * light / (
        BRIGHTNESS_NOISE**2 * 6 * slack
    )
    return 1 / (1 + distance) ** 2


def _shading(samples: Projection) -> Array:
    """(5, n, m): what the gain, the lamp and the shade multiply."""
    ones = np.ones((1, *samples.depths.shape), np.float32)
    return np.concatenate([ones, samples.directions - FACING, samples.extras[[ENCLOSURE]]])


def predict(samples: Projection, lights: Array) -> Array:
    """The log-chroma colours (3, n, m) of projected samples under lights (n, 8)."""
    light = lights.T[..., None]
    colours = np.empty(samples.colours.shape, np.float32)
    colours[0] = np.minimum(samples.colours[0] + np.einsum("nk,knm->nm", lights[:, :5], _shading(samples)), BRIGHTEST)
    colours[1:] = samples.colours[1:] * (1 + light[5]) + light[6:]
    return colours


def fit_lights(surface: Projection, colours: Array, used: Array) -> Array:
    """The likeliest lights (n, 8) for surface samples that show log-chroma `colours` (3, n, m).

    Only `used` (n, m) samples count, and those that disagree lose their weight: they may be covered.
    """
    some = slice(None, None, max(used.shape[1] // 100, 1))
    surface, colours, used = surface.part(slice(None), some), colours[..., some], used[:, some]
    residuals = colours - surface.colours
    columns = (
        np.concatenate([_shading(surface), residuals[:1], surface.colours[1:], residuals[1:]]).swapaxes(0, 1).copy()
    )
    shares = (used * (INDEPENDENT / np.maximum(used.sum(1, keepdims=True), 1))).astype(np.float32)
    priors = (np.array([BRIGHTNESS_NOISE] * 5 + [HUE_NOISE] * 3) / SPREAD) ** 2
    lights, system = np.tile(USUAL, (len(used), 1)), np.zeros((len(used), 8, 9))
    for slack in (5, 1.5):
        weights = shares * agreement(colours, predict(surface, lights), slack)
        sums = (columns * weights[:, None]) @ columns.swapaxes(1, 2)
        system[:, :5, :5], system[:, :5, 8] = sums[:, :5, :5], sums[:, :5, 5]
        system[:, 5, 5], system[:, 5, 8] = sums[:, 6, 6] + sums[:, 7, 7], sums[:, 6, 8] + sums[:, 7, 9]
        system[:, 5, 6:8] = system[:, 6:, 5] = sums[:, 0, 6:8]
        system[:, 6, 6] = system[:, 7, 7] = sums[:, 0, 0]
        system[:, 6:, 8] = sums[:, 0, 8:]
        solved = np.linalg.solve(system[..., :8] + np.diag(priors), system[..., 8:] + (priors * USUAL)[:, None])
        lights = solved[..., 0].astype(np.float32)
    return lights
