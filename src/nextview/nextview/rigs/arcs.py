"""Driving a differential base round a centre: turns on the spot, radial lines and arcs, never a chord."""

import math
from typing import NamedTuple

import numpy as np

from nextview.geometry import TURN, Array, wrap
from nextview.rigs.config import Base

GAIN = 3.0
"""The last of a leg is covered at this many times the remaining distance a second, which bears 0.2 s of lag."""
STEERING = 0.25
"""Metres of travel in which an error of course falls by a factor e."""
NEAR = 0.01
"""A line or arc is done this many metres from its end."""
NEAR_HEADING = math.radians(2)
CREEP = 5.0
"""The slowest approach, in those margins a second: 5 cm/s or 10 degrees/s. Many bases do not move for less."""
OFF_RADIUS = 0.05
OFF_HEADING = math.radians(10)
"""An arc steers out errors smaller than these by itself; larger ones get a line or a turn."""


class Polar(NamedTuple):
    """A base as seen from the centre. `bearing` is where the centre lies from the base: 0 ahead, pi/2 on the left."""

    angle: float
    radius: float
    bearing: float


class Leg(NamedTuple):
    """One piece of a route, which ends at a bearing ("turn"), a radius ("line") or an angle ("arc").

    A line or an arc holds `bearing`, and `sense` is the sign of the change that the leg makes.
    """

    kind: str
    end: float
    sense: float
    bearing: float = 0.0


def route(at: Polar, angle: float, radius: float, side: float, reverse: bool) -> list[Leg]:
    """The legs that end at an angle and radius, with the centre on the left (`side` 1) or right (-1).

    Bearings change without wrapping, so the base turns by way of facing the object and its head can follow.
    """
    legs, bearing = [], at.bearing
    if abs(radius - at.radius) > OFF_RADIUS:
        held = 0.0 if radius < at.radius or reverse else math.copysign(math.pi, bearing)
        legs += [Leg("turn", held, np.sign(held - bearing)), Leg("line", radius, np.sign(radius - at.radius), held)]
        bearing = held
    held = side * math.pi / 2
    if abs(held - bearing) > OFF_HEADING:
        legs.append(Leg("turn", held, np.sign(held - bearing)))
    if abs(angle - at.angle) * radius > NEAR:
        legs.append(Leg("arc", angle, np.sign(angle - at.angle), held))
    return legs


def remaining(leg: Leg, at: Polar) -> float:
    """What is left of a leg: radians of a turn, else metres. It is negative past the end."""
    if leg.kind == "turn":
        return float((leg.sense * (leg.end - at.bearing) + math.pi / 4) % TURN - math.pi / 4)
    return leg.sense * (leg.end - at.radius if leg.kind == "line" else (leg.end - at.angle) * at.radius)


def top_speed(base: Base, leg: Leg, radius: float) -> float:
    """How fast a leg is driven. An arc leaves a fifth of the rate of turn for steering."""
    return {"turn": base.turn_speed, "line": base.speed}.get(leg.kind, min(base.speed, 0.8 * base.turn_speed * radius))


def steer(base: Base, leg: Leg, at: Polar, radius: float, left: float, speed: float) -> tuple[float, float]:
    """The speed and rate of turn to aim for with `left` to go, while driving at `speed`.

    Speed falls as it would at half the allowed braking. On an arc of radius R the curvature is 1/R, plus feedback on
    bearing and radius that is critically damped over distance travelled, so it holds at any speed and in reverse.
    """
    braking = base.turn_acceleration if leg.kind == "turn" else min(base.acceleration, base.turn_acceleration * radius)
    creep = CREEP * (NEAR_HEADING if leg.kind == "turn" else NEAR)
    pace = min(top_speed(base, leg, radius), math.sqrt(braking * left), max(GAIN * left, creep))
    if leg.kind == "turn":
        return 0.0, -leg.sense * pace
    correction = 2 * abs(speed) * float(wrap(at.bearing - leg.bearing)) / STEERING
    if leg.kind == "line":
        return -leg.sense * math.cos(leg.bearing) * pace, correction
    side = math.sin(leg.bearing)
    return leg.sense * side * pace, side * speed * (1 / at.radius + (at.radius - radius) / STEERING**2) + correction


def slew(base: Base, velocity: tuple[float, float], wanted: tuple[float, float], dt: float) -> tuple[float, float]:
    """The velocity closest to the wanted one that the limits of speed and acceleration allow after `dt` seconds."""
    top, change = np.array([base.speed, base.turn_speed]), np.array([base.acceleration, base.turn_acceleration]) * dt
    speed, turn = np.clip(np.clip(wanted, -top, top), velocity - change, velocity + change).tolist()
    return speed, turn


def free_arc(points: Array, at: Polar, clearance: float) -> tuple[float, float]:
    """The angles that the base can drive clockwise and counter-clockwise and stay clear of points (n, 2).

    Points are relative to the centre. One at radius r bars the circle of radius R within the angle whose cosine is
    (R^2 + r^2 - clearance^2) / (2 R r). Driving away from a point that is already too near is free.
    """
    radii = np.hypot(*points.T)
    near = np.abs(radii - at.radius) < clearance
    cosines = (at.radius**2 + radii[near] ** 2 - clearance**2) / np.maximum(2 * at.radius * radii[near], 1e-9)
    barred, ahead = np.arccos(np.clip(cosines, -1, 1)), np.arctan2(*points[near].T[::-1]) - at.angle
    back, forth = (max(np.min(sense * ahead % TURN - barred, initial=math.inf), 0.0) for sense in (-1, 1))
    return float(back), float(forth)


def free_line(points: Array, at: Polar, sense: float, clearance: float) -> float:
    """The metres that the base can drive outward (`sense` 1) or inward (-1) and stay clear of the points."""
    cos, sin = math.cos(at.angle), math.sin(at.angle)
    along, across = sense * (points @ (cos, sin) - at.radius), points @ (-sin, cos)
    near = (along > 0) & (np.abs(across) < clearance)
    return float(max(np.min(along[near] - np.sqrt(clearance**2 - across[near] ** 2), initial=math.inf), 0.0))
