"""What speaks for and against a posed object in one frame, sample by sample."""

from dataclasses import dataclass

import numpy as np

from nextview.features.colour import log_chroma
from nextview.geometry import Array
from nextview.model.library import Library
from nextview.model.objects import BELOW, CONCAVITY, RIGHT, SPACING, STRAIGHTNESS, STRENGTH
from nextview.model.projection import Projection
from nextview.perception import depth, light, matches, tokens
from nextview.perception.frame import Frame
from nextview.perception.refine import edges_along, line_steps, spacings, surface_colours

_PATCH = np.array([(-0.6, -1), (-0.6, 1), (0.6, -1), (0.6, 1)])
_LINE = np.c_[np.arange(-5.5, 3), np.zeros(9)]
"""Where the picture is read round a point on an edge, in steps along its normal and across it."""
GRAINS = {"coarse": (0.4, 55.0), "fine": (1.0, 110.0)}
"""For each table of surface samples: the share of the edge samples that goes with it, and their fineness."""
FAINT, PLAIN = 0.015, 0.06
"""Differences between neighbouring samples, in log-chroma: one that may be noise, and one that surely shows."""
SURFACE: tuple[str, ...] = ("colour", "chroma", "rarity", "slope_agrees", "slope_expected", "slope_differs")
SURFACE += ("shading_agrees", "shading_expected", "shading_missing", "paint_agrees", *depth.TERMS, *tokens.TERMS)
OUTLINE = ("curve_aligned", "line_aligned", "concave_contrast", "no_edge", "edge_inside")
EDGES = ("painted", "crease")
WHOLE = ("odd_light", "small", "inliers", "with_tokens", "constant")


@dataclass(frozen=True, eq=False)
class Samples:
    """One kind of sample, for n poses."""

    projection: Projection
    weights: Array
    """(n, m), summing to 1 for each pose."""
    shown: Array
    """(n, m): whether it is in the picture."""
    terms: Array
    """(terms, n, m), each about 0 to 1."""


@dataclass(frozen=True, eq=False)
class Comparison:
    surface: Samples
    outline: Samples
    edges: Samples
    whole: Array
    """(n, t): terms of the pose as a whole."""
    lights: Array


def compare(library: Library, frame: Frame, objects: Array, poses: Array, grain: str) -> Comparison:
    """`poses` lead to the optical frame, and `grain` is "coarse" or "fine"."""
    grid = library.project(grain, objects, poses, frame.camera)
    colours, shown = surface_colours(frame, grid)
    lights = light.fit_lights(grid, colours, shown)
    used = (grid.extras[SPACING] > 0).astype(np.float32)

    share, fineness = GRAINS[grain]
    steps = line_steps(library, frame, objects, poses, fineness)
    rim, inner = (library.project(name, objects, poses, frame.camera, share) for name in ("outline", "edges"))
    terms = _surface_terms(frame, grid, colours, lights), depth.terms(frame, grid, rim)
    terms = np.concatenate([*terms, tokens.terms(frame, objects, grid.pixels)])
    surface = Samples(grid, used / used.sum(1, keepdims=True), shown, terms)
    outline, edges = (
        Samples(each, np.full_like(each.depths, 1 / each.depths.shape[1]), frame.shows(each.pixels), terms)
        for each, terms in ((rim, _outline_terms(frame, rim, steps, lights)), (inner, _edge_terms(frame, inner, steps)))
    )
    odd, width = (((lights - light.USUAL) / light.SPREAD) ** 2).sum(1), np.sqrt(used.sum(1)) * spacings(frame, grid)
    inliers = matches.inliers(library, frame, objects, poses) if grain == "fine" else 0
    whole = np.log1p(odd), 30 / np.maximum(width, 10), np.log1p(inliers), frame.token_maps is not None, 1
    return Comparison(surface, outline, edges, np.stack(np.broadcast_arrays(*whole), 1), lights)


def _surface_terms(frame: Frame, grid: Projection, colours: Array, lights: Array) -> Array:
    """SURFACE, of colour. Slopes are differences to neighbouring samples, and shading to those 3 away."""
    predicted = light.predict(grid, lights)
    colour = light.agreement(colours, predicted)
    chroma = light.agreement(np.concatenate([predicted[:1], colours[1:]]), predicted)
    near = far = grid.extras[[RIGHT, BELOW]].astype(np.intp) + np.arange(0, colour.size, colour.shape[1])[:, None]
    for _ in range(2 if colour.shape[1] > 200 else 1):
        far = np.stack([steps.take(places) for steps, places in zip(near, far, strict=True)])

    def products(channels: slice, others: Array) -> tuple[Array, Array, Array]:
        """Of the differences in the picture and those predicted: their dot product, and their squared lengths."""
        seen, taught = (
            each.reshape(len(each), -1).take(others, 1) - each[:, None]
            for each in (colours[channels], predicted[channels])
        )
        both, found, expected = (
            np.einsum("cknm,cknm->nm", *pair) for pair in ((seen, taught), (seen, seen), (taught, taught))
        )
        return both, found, expected

    terms = [colour, chroma, np.log(0.15 + colour / (frame.commonness(colours) + 0.01)) / 3]
    both, found, expected = products(slice(1), near)
    uncovered = np.sqrt(chroma * chroma.take(near).min(0))  # Something in front would seldom have the same chroma.
    terms.append(uncovered * both / np.sqrt((found + FAINT**2) * (expected + FAINT**2)))
    terms.append(uncovered * expected / (expected + FAINT**2))
    terms.append(uncovered * (found + expected - 2 * both) / (found + expected + 3 * PLAIN**2))
    both, found, expected = products(slice(1), far)
    uncovered = np.sqrt(chroma * chroma.take(far).min(0))
    terms += [2 * both / (found + expected + PLAIN**2), expected / (expected + FAINT**2)]
    terms.append(uncovered * expected / (expected + PLAIN**2) * PLAIN**2 / (found + PLAIN**2))
    both, found, expected = products(slice(1, 3), far)
    cosine = uncovered * both / np.sqrt((found + PLAIN**2) * (expected + PLAIN**2))
    terms.append(cosine)
    return np.stack(terms)


def _changes(values: Array) -> tuple[Array, Array, Array]:
    """From a patch (3, 4, n, m): the relative change across the edge, its power, and the power along it."""
    a, b, c, d = values.swapaxes(0, 1)
    scale = 2 / (a[0] + b[0] + c[0] + d[0])
    across, along = (c + d - a - b) * scale, (a + c - b - d) * scale
    return across, (across * across).sum(0), (along * along).sum(0)


def _outline_terms(frame: Frame, rim: Projection, steps: Array, lights: Array) -> Array:
    """The terms named in OUTLINE."""
    values = frame.sample_round(rim, steps, np.r_[_PATCH, _LINE])
    (_, power, along), line = _changes(values[:, :4]), values[:, 4:]
    _, lengths, salience = edges_along(line)
    sides = np.stack([line[:, 1] + line[:, 3], 2 * line[:, 8]], 1) / 2
    inside, outside = light.agreement(log_chroma(sides, 0), light.predict(rim, lights), 1.5)
    aligned, contrast = (power / (power + 2 * along + FAINT**2)) ** 2, inside * (1 - outside)
    no_edge = np.exp(-lengths[4:7].max(0) / (0.04 * line[0].mean(0)))
    curved, supported = 1 - rim.extras[STRAIGHTNESS], aligned * inside
    concave = curved * rim.extras[CONCAVITY]
    return np.stack([supported * curved, supported * (1 - curved), contrast * concave, no_edge, salience[:3].max(0)])


def _edge_terms(frame: Frame, inner: Projection, steps: Array) -> Array:
    """The terms named in EDGES."""
    across, power, along = _changes(frame.sample_round(inner, steps, _PATCH))
    signed = (across * inner.colours).sum(0) / np.sqrt(power + along + FAINT**2)
    crease = (1 - np.linalg.norm(inner.colours, axis=0)) * (power - along * 0.36) / (power + along * 0.36 + FAINT**2)
    return np.stack([signed, crease]) * inner.extras[STRENGTH]
