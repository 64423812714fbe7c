"""Practice episodes made from the taught views, on which a model is calibrated."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from nextview.features.base import Feature
from nextview.features.viewbased.framing import Crop
from nextview.features.viewbased.matching import Comparison, describe, shortlist
from nextview.geometry import Array, view_gap
from nextview.model.gallery import Gallery
from nextview.model.viewbased.lookalike_pairs import Twins
from nextview.model.viewbased.pose_grid import neighbours
from nextview.sim.disturb import Disturbance, clutter, turned

EPISODE_VIEWS, SCORED_VIEWS, MOST_SCREENED = 4, 24, 3000
HARSHEST = 1.3
NEAR = np.radians(30)
"""A view with a neighbour this near can stand for an untaught one when it is left out."""


@dataclass(frozen=True)
class Probe:
    """A disturbed picture of `truth` (-1 for nothing taught), and the taught views that matched it best."""

    truth: int
    views: Array
    rough: Array
    cues: Array
    gaps: Array
    """The angle from the picture's viewpoint to each view's."""
    conditions: Array
    left_out: bool
    """Whether its viewpoint was left out of the model. Otherwise it was warped, which flatters."""


def episode_count(gallery: Gallery) -> int:
    return int(np.clip(5 * len(gallery.names), 16, 160))


def practise(
    gallery: Gallery, extractors: Mapping[str, Feature], twins: Twins, near: Array, number: int
) -> list[Probe]:
    """One seeded episode. Every eighth shows a decoy: an empty scene, or a taught object made strange."""
    rng = np.random.default_rng(number)
    decoy = number % 8 == 7
    index = (number - number // 8) * max(1, len(gallery.names) // 140) % len(gallery.names)
    own = gallery.views_of(index)
    pool = np.unique(
        twins.proxies[np.concatenate([own, *map(gallery.views_of, near[index])])[: len(own) + MOST_SCREENED]]
    )
    disturbance, probes = Disturbance(rng, HARSHEST * rng.random()), []
    for view in np.resize(rng.permutation(own), EPISODE_VIEWS).tolist():
        image, mask, views = gallery.image(view), gallery.mask(view), pool
        azimuth, elevation = gallery.azimuths[view], gallery.elevations[view]
        gap = min(neighbours(gallery, view)[1], default=np.inf)
        left_out = not decoy and len(pool) > 1 and rng.random() < 0.8 * min(1, NEAR / max(gap, 1e-6)) ** 1.3
        if decoy and number % 32 == 7:
            image = clutter(rng, *mask.shape)
        elif decoy:
            image, mask = (
                np.ascontiguousarray(np.rot90(part, 1 + number // 8 % 3)) for part in (image[..., ::-1], mask)
            )
        elif left_out:
            views = pool[view_gap(gallery.azimuths[pool], gallery.elevations[pool], azimuth, elevation) > gap / 2]
            views = views[views != twins.proxies[view]] if len(views) > 1 else pool
        else:
            turn, rise = rng.uniform(-1, 1, 2) * min(gap / 2, NEAR) * (1, 0.3)
            (image, mask), azimuth = turned(image, mask, turn, rise), azimuth + turn
        crop = Crop(disturbance.apply(image, mask))
        comparison = Comparison(extractors, describe(extractors, crop, views))
        rough = comparison.screen(views)
        if rough is not None:
            best = shortlist(rough, gallery.objects[views], SCORED_VIEWS, 0.3 * float(rough.std()))
            views, rough = views[best], rough[best]
        gaps = view_gap(gallery.azimuths[views], gallery.elevations[views], azimuth, elevation)
        rough = np.zeros(len(views)) if rough is None else rough
        probes.append(
            Probe(
                -1 if decoy else int(twins.families[index]),
                views,
                rough,
                comparison.cues(views),
                gaps,
                comparison.conditions,
                left_out,
            )
        )
    return probes
