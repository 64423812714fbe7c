"""Four toy rangers that differ only by a quiver and a lamp, after those of Derichs and Niemann, and some strangers.

Each ranger faces azimuth 0. The quiver lies deep in the basket on his back and the lamp deep in his lantern's hood, so
each shows from few viewpoints, and no viewpoint shows both.
"""

from collections.abc import Iterator
from functools import cache

import numpy as np

from nextview.geometry import direction
from nextview.model.views import View
from nextview.sim.render.orbit import BAND, orbit
from nextview.sim.render.solid import Colour, Solid, ball, join, lathe, pointing, rod

TOY_BAND = BAND
QUIVER_VIEW, LAMP_VIEW = np.radians([(180, 28), (55, 24)])
"""The azimuth and elevation from which each shows best."""

GREEN, MOSS, RED, BLUE = (70, 140, 50), (60, 105, 75), (45, 50, 205), (170, 95, 40)
SKIN, WHITE, BLACK, STEEL = (150, 185, 240), (245, 245, 245), (32, 28, 30), (110, 95, 85)
LEATHER, WICKER, YELLOW, ORANGE = (35, 62, 105), (75, 135, 185), (70, 230, 255), (30, 135, 245)


def _plinth(colour: Colour) -> Solid:
    return rod((0, 0, 0), (0, 0, 0.1), (0.62, 0.58), colour, 24)


def _ranger() -> Solid:
    """The body, standing on z = 0. A staff, a feather and a stride tell his left from his right."""
    tunic = [(0, 0.45), (0.36, 0.45), (0.36, 0.45), (0.27, 0.75), (0.29, 1.0), (0.22, 1.14), (0, 1.2)]
    hat = [(0, 0), (0.4, 0), (0.4, 0), (0.24, 0.07), (0.15, 0.22), (0, 0.36)]
    parts = [
        _plinth(MOSS),
        lathe(tunic, GREEN),
        rod((0, 0, 0.7), (0, 0, 0.8), (0.3, 0.29), LEATHER, 16),
        ball((0.29, 0, 0.75), (0.03, 0.07, 0.06), WHITE, 6),
        ball((0.02, 0, 1.36), 0.25, SKIN, 14),
        ball((-0.04, 0, 1.38), (0.23, 0.265, 0.23), LEATHER, 12),
        ball((0.27, 0, 1.34), 0.05, (125, 150, 235), 6),
        rod((0.17, 0, 1.26), (0.33, 0, 1.0), (0.13, 0.02), WHITE),
        lathe(hat, RED).moved((0, 0, 1.5), pointing((-0.2, -0.08, 1))),
        ball((0, 0, 0), (0.07, 0.025, 0.2), WHITE, 8).moved((-0.1, 0.24, 1.7), pointing((-0.5, 0.4, 1))),
        rod((0, -0.22, 1.06), (0.22, -0.47, 0.98), (0.1, 0.08), GREEN),
        ball((0.26, -0.5, 0.97), 0.085, SKIN, 8),
        rod((0.26, -0.44, 0.1), (0.28, -0.57, 1.5), (0.035, 0.035), LEATHER, 6),
        ball((0.28, -0.575, 1.55), 0.1, BLUE),
        rod((0, 0.22, 1.06), (0.16, 0.42, 1.02), (0.1, 0.08), GREEN),
        ball((0.19, 0.45, 1.0), 0.085, SKIN, 8),
    ]
    for side, stride in ((1, 0.1), (-1, -0.06)):
        parts += [
            ball((0.235, 0.095 * side, 1.41), 0.035, BLACK, 6),
            rod((stride, 0.16 * side, 0.15), (0, 0.14 * side, 0.5), (0.09, 0.11), BLUE),
            ball((stride + 0.06, 0.17 * side, 0.16), (0.19, 0.11, 0.1), LEATHER),
        ]
    return join(*parts)


def _hollow(radius: float, depth: float, colour: Colour, trim: Colour) -> Solid:
    """A tub with a dark lining, open towards z."""
    inner = radius - 0.025
    return join(
        lathe([(0, -0.05), (0.8 * radius, -0.04), (radius, 0.03), (radius, depth - 0.06)], colour),
        lathe([(radius, depth - 0.06), (radius + 0.025, depth - 0.03), (radius, depth), (inner, depth)], trim),
        lathe([(inner, depth), (inner, 0), (inner, 0), (0, 0)], BLACK),
    )


def _basket(with_quiver: bool) -> Solid:
    """It opens towards z, and x runs down the ranger's back."""
    parts = [_hollow(0.265, 0.57, WICKER, LEATHER).moved(matrix=np.diag([1.3, 1, 1]))]
    if with_quiver:
        flat = np.diag([1, 1, 0.45])
        quiver = [
            rod((0.27, 0, 0), (-0.08, 0, 0), (0.13, 0.19), ORANGE),
            rod((-0.03, 0, 0), (-0.1, 0, 0), (0.2, 0.2), RED),
            *(ball((-0.2, y, 0), (0.13 - abs(y) / 4, 0.06, 0.1), WHITE, 6) for y in (-0.11, 0, 0.11)),
        ]
        parts.append(join(*quiver).moved((0, 0, 0.05), flat))
    parts.append(rod((0, 0, -0.25), (0, 0, -0.03), (0.2, 0.22), LEATHER))
    return join(*parts).moved((-0.43, 0, 0.78), pointing(direction(*QUIVER_VIEW)))


def _lantern(with_lamp: bool) -> Solid:
    parts = [_hollow(0.24, 0.46, STEEL, BLUE), rod((-0.23, 0, 0.12), (-0.36, 0, 0.16), (0.07, 0.03), STEEL, 8)]
    if with_lamp:
        parts += [ball((0, 0, 0.03), (0.2, 0.2, 0.05), YELLOW, 12), ball((0, 0, 0.07), (0.09, 0.09, 0.04), WHITE)]
    return join(*parts).moved((0.19, 0.39, 0.6), pointing(direction(*LAMP_VIEW)))


@cache
def toy_figures() -> dict[str, Solid]:
    """The four rangers, each centred and just filling the unit sphere."""
    body = _ranger()
    kinds = {"plain": (False, False), "quiver": (True, False), "lamp": (False, True), "quiver_lamp": (True, True)}
    return {name: join(body, _basket(quiver), _lantern(lamp)).fitted() for name, (quiver, lamp) in kinds.items()}


def toy_views() -> Iterator[View]:
    """The views that teach the four rangers."""
    return orbit(toy_figures(), TOY_BAND)


def _snowman() -> Solid:
    return join(
        _plinth(BLUE),
        *(ball((0, 0, z), radius, WHITE, 16) for z, radius in ((0.48, 0.46), (1.02, 0.34), (1.45, 0.24))),
        rod((0, 0, 1.22), (0, 0, 1.31), (0.27, 0.24), RED, 14),
        rod((0, 0, 1.6), (0, 0, 1.63), (0.3, 0.3), BLACK, 14),
        rod((0, 0, 1.6), (0, 0, 1.88), (0.17, 0.19), BLACK, 14),
        rod((0.2, 0, 1.44), (0.5, 0, 1.42), (0.05, 0.005), ORANGE, 8),
        *(
            ball(place, 0.04, BLACK, 6)
            for place in ((0.2, 0.09, 1.52), (0.2, -0.09, 1.52), (0.34, 0, 1), (0.44, 0, 0.6))
        ),
        rod((0, 0.3, 1.05), (0.1, 0.7, 1.35), (0.03, 0.02), LEATHER, 6),
        rod((0, -0.3, 1.05), (0.1, -0.7, 0.85), (0.03, 0.02), LEATHER, 6),
    )


def _robot() -> Solid:
    parts = [
        _plinth(BLACK),
        rod((0, 0, 0.55), (0, 0, 1.2), (0.4, 0.48), ORANGE, 6),
        rod((0, 0, 1.2), (0, 0, 1.6), (0.27, 0.27), STEEL, 8),
        rod((0, 0, 1.6), (0, 0.1, 1.85), (0.02, 0.02), BLACK, 6),
        ball((0, 0.1, 1.85), 0.06, RED, 8),
    ]
    for side in (1, -1):
        parts += [
            ball((0.24, 0.11 * side, 1.44), 0.07, WHITE, 8),
            rod((0, 0.22 * side, 0.1), (0, 0.18 * side, 0.55), (0.16, 0.1), STEEL),
            rod((0, 0.42 * side, 1.08), (0.3, 0.6 * side, 0.95 + 0.3 * side), (0.08, 0.08), STEEL),
            ball((0.3, 0.6 * side, 0.95 + 0.3 * side), 0.12, RED),
        ]
    return join(*parts)


def _duck() -> Solid:
    return join(
        ball((0, 0, 0.42), (0.7, 0.5, 0.42), YELLOW, 18),
        ball((0.38, 0, 1.0), 0.32, YELLOW, 14),
        ball((0.72, 0, 0.95), (0.2, 0.15, 0.06), ORANGE),
        rod((-0.5, 0, 0.5), (-0.88, 0, 0.85), (0.24, 0.02), YELLOW),
        *(ball((0.6, 0.17 * side, 1.12), 0.05, BLACK, 6) for side in (1, -1)),
        *(ball((-0.05, 0.44 * side, 0.5), (0.38, 0.12, 0.22), (50, 195, 240)) for side in (1, -1)),
    )


def _toadstool() -> Solid:
    cap = [(0, 0.85), (0.75, 0.85), (0.75, 0.85), (0.68, 1.12), (0.42, 1.38), (0, 1.48)]
    spots = direction(np.arange(9) * 2.4, np.linspace(0.3, 1.3, 9)) * (0.68, 0.68, 0.56) + (0, 0, 0.85)
    return join(
        _plinth(MOSS),
        rod((0, 0, 0.1), (0, 0, 0.9), (0.33, 0.22), (190, 220, 235), 14),
        lathe(cap, RED, 20),
        *(ball(spot, 0.11, WHITE, 8) for spot in spots),
    )


@cache
def toy_strangers() -> dict[str, Solid]:
    """Toys of the same size and paints, which the rangers' model should call unknown."""
    makers = {"snowman": _snowman, "robot": _robot, "duck": _duck, "toadstool": _toadstool}
    return {name: make().fitted() for name, make in makers.items()}
