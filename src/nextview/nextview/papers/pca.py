"""The eigenspace of Derichs and Niemann: ten eigenvectors of the grey image."""

from typing import Self

import cv2
import numpy as np

from nextview.features.base import Arrays, Feature, TaughtViews
from nextview.features.subspace import principal_axes, spread_sample
from nextview.features.viewbased.framing import Crop
from nextview.geometry import Array, wrap
from nextview.model.viewbased.pose_grid import neighbours

EIGENVECTORS, SIDE, MOST_SAMPLES = 10, 64, 4000
REACH = 0.7
"""How far a mean moves, as a share of the angle to the nearest view."""


class Eigenspace(Feature):
    """A Gaussian round each view's coefficients, whose mean moves linearly towards the neighbouring views.

    Its width depends on the light and the aim, so it is integrated out. That leaves, as the cue, minus the logarithm
    of the squared distance from the mean: sharp for a picture that fits well, and mild for one that fits nothing.
    """

    @classmethod
    def fit(cls, gallery: TaughtViews) -> Self:
        samples = np.stack([_pixels(gallery.image(view)) for view in spread_sample(len(gallery), MOST_SAMPLES)])
        mean = samples.mean(0)
        basis = principal_axes(samples - mean, EIGENVECTORS)
        coefficients = np.stack([basis @ (_pixels(gallery.image(view)) - mean) for view in range(len(gallery))])
        tangents, misfits = zip(*(_tangents(gallery, coefficients, view) for view in range(len(gallery))), strict=True)
        floor = np.array(np.median(misfits) / 16 + 1e-8)  # The misfit of a plane falls as the step's fourth power.
        views = {"coefficients": coefficients, "tangents": np.stack(tangents), "floor": floor}
        return cls({"mean": mean, "basis": basis} | views)

    def describe(self, crop: Crop) -> Arrays:
        return {"coefficients": self.arrays["basis"] @ (_pixels(crop.image) - self.arrays["mean"])}

    def score(self, descriptors: Arrays, views: Array) -> Array:
        offsets = descriptors["coefficients"] - self.arrays["coefficients"][views]
        tangents = self.arrays["tangents"][views]
        steps = np.einsum("vtk,vk->vt", tangents, offsets) / (np.square(tangents).sum(2) + 1e-12)
        residuals = offsets - np.einsum("vtk,vt->vk", tangents, steps.clip(-1, 1))
        return -np.log(np.square(residuals).sum(1, keepdims=True) + self.arrays["floor"])

    def recall(self, gallery: TaughtViews, view: int) -> Arrays:
        return {"coefficients": self.arrays["coefficients"][view]}


def _tangents(gallery: TaughtViews, coefficients: Array, view: int) -> tuple[Array, float]:
    """Two orthogonal ways in which the coefficients change round a view, and the mean squared misfit of that plane."""
    others, gaps = neighbours(gallery, view)
    tangents = np.zeros((2, coefficients.shape[1]), np.float32)
    if not len(others):
        return tangents, 0.0
    turns, rises = (
        gallery.azimuths[others] - gallery.azimuths[view],
        gallery.elevations[others] - gallery.elevations[view],
    )
    steps, changes = np.c_[wrap(turns), rises], coefficients[others] - coefficients[view]
    slopes = np.linalg.lstsq(steps, changes, rcond=0.1)[0]
    _, sizes, axes = np.linalg.svd(slopes, full_matrices=False)
    tangents[: len(sizes)] = REACH * gaps[0] * sizes[:, None] * axes
    return tangents, float(np.square(changes - steps @ slopes).sum(1).mean())


def _pixels(image: Array) -> Array:
    """The grey image as a unit vector, which removes the light's strength."""
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    vector = grey.ravel().astype(np.float32)
    return vector / np.float32(max(float(np.linalg.norm(vector)), 1.0))
