"""The eigenspace of Derichs and Niemann: ten eigenvectors of the grey image."""

from typing import Self

import cv2
import numpy as np

from nextview.features.base import Arrays, Feature
from nextview.framing import Crop
from nextview.gallery import Gallery
from nextview.geometry import Array
from nextview.subspace import principal_axes, spread_sample

EIGENVECTORS, SIDE, MOST_SAMPLES = 10, 64, 4000


class Eigenspace(Feature):
    """The cue is minus the squared distance from a view's coefficients: the logarithm of a Gaussian round them.

    Teaching sets the Gaussian's width, and `nextview.poses` moves its mean between the taught views.
    """

    @classmethod
    def fit(cls, gallery: Gallery) -> Self:
        samples = np.stack([_pixels(gallery.image(view)) for view in spread_sample(len(gallery), MOST_SAMPLES)])
        mean = samples.mean(0)
        basis = principal_axes(samples - mean, EIGENVECTORS)
        coefficients = np.stack([basis @ (_pixels(gallery.image(view)) - mean) for view in range(len(gallery))])
        return cls({"mean": mean, "basis": basis, "coefficients": coefficients})

    def describe(self, crop: Crop) -> Arrays:
        return {"coefficients": self.arrays["basis"] @ (_pixels(crop.image) - self.arrays["mean"])}

    def score(self, descriptors: Arrays, views: Array) -> Array:
        return -np.square(self.arrays["coefficients"][views] - descriptors["coefficients"]).sum(1, keepdims=True)

    def recall(self, gallery: Gallery, view: int) -> Arrays:
        return {"coefficients": self.arrays["coefficients"][view]}


def _pixels(image: Array) -> Array:
    """The grey image as a unit vector, which removes the light's strength."""
    grey = cv2.resize(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    vector = grey.ravel().astype(np.float32)
    return vector / np.float32(max(float(np.linalg.norm(vector)), 1.0))
