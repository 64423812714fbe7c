"""Fitting a `Calibration` to practice episodes, with views left out, and then with whole objects left out."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from nextview.geometry import Array
from nextview.model.viewbased import log_odds
from nextview.model.viewbased.log_odds import MOST_MARGIN, Calibration
from nextview.model.viewbased.pose_grid import Poses
from nextview.teaching.viewbased.probes import EPISODE_VIEWS, NEAR, Probe
from nextview.teaching.viewbased.survey import Survey

SPOILT = 0.02
"""The share of practice pictures that may be beyond explaining, and must not bend the fit."""
DOUBTED = 0.1
MARGIN_PRIOR, MARGIN_SPREAD = 0.3, 4.0
"""What a nat of margin is worth towards an object's being there, until practice shows, and the usual size of one."""
CORRELATIONS = (0.15, 0.3)
"""The range allowed. Short episodes hardly settle it, and the gain makes up for the rest."""
_SUBSETS = np.array(
    [
        np.isin(range(EPISODE_VIEWS), views)
        for n in range(EPISODE_VIEWS)
        for views in combinations(range(EPISODE_VIEWS), n + 1)
    ],
    float,
)


def calibrate(episodes: list[list[Probe]], survey: Survey, poses: Poses) -> Calibration:
    families = survey.twins.families[survey.gallery.objects]
    probes = [probe for episode in episodes for probe in episode]
    weights = fit_weights(probes, families)
    typical = survey.typical(weights)

    table = np.array([[_tabulate(probe, weights, typical, families) for probe in episode] for episode in episodes])
    likeness = table[..., : len(weights)] @ weights
    truths = np.array([episode[0].truth for episode in episodes])
    truths = np.where(truths < 0, -1, np.searchsorted(np.unique(families), truths))

    identity = fit_identity(likeness[truths >= 0], truths[truths >= 0])
    signs, margins, known = _trials(table, likeness, truths)
    close = np.array([(p.gaps[families[p.views] == p.truth] < 2 * NEAR).any() for p in probes]).reshape(
        -1, EPISODE_VIEWS
    )
    presence, worth = fit_presence(signs, margins, known, weights)
    familiarity = fit_familiarity(signs @ presence, margins, worth, known, close[truths >= 0], likeness.shape[2])
    nats = log_odds.familiarity(signs @ presence, margins, familiarity)[known]
    conditions = np.array([[probe.conditions for probe in episode] for episode in episodes])
    fair = close & [[probe.left_out for probe in episode] for episode in episodes]
    return Calibration(
        weights=weights,
        typical=typical,
        bulges=survey.bulges(weights, poses),
        rough_slope=np.array(fit_rough_slope(probes, weights)),
        sharpness=np.array(fit_sharpness(probes, weights, families)),
        identity=identity,
        presence=presence,
        familiarity=familiarity,
        poorest=fit_poorest(nats[fair[truths >= 0]], conditions[fair]),
        spacing=np.array(survey.spacing()),
    )


def _tabulate(probe: Probe, weights: Array, typical: Array, families: Array) -> Array:
    """The `signs` of each family's best view. One with no view compared gets those of the worst that was."""
    names, order = np.unique(families), (probe.cues @ weights).argsort()
    signs = log_odds.signs(probe.cues, probe.conditions, typical[probe.views])[order].astype(np.float32)
    table = np.tile(signs[0], (len(names), 1))
    table[np.searchsorted(names, families[probe.views[order]])] = signs
    return table


def fit_weights(probes: list[Probe], families: Array) -> Array:
    """Non-negative weights under which the true object's views score best, and among them the nearest.

    The prior is that all cues count alike, in units of their own spread, and it holds where practice shows no errors.
    """
    probes = [probe for probe in probes if (families[probe.views] == probe.truth).any()]
    spread = np.sqrt(np.mean([probe.cues.var(0) for probe in probes], axis=0)) + 1e-9
    cues = np.concatenate([probe.cues - probe.cues.mean(0) for probe in probes]) / spread
    rows = np.repeat(np.arange(len(probes)), [len(probe.views) for probe in probes])
    own = np.concatenate([families[probe.views] == probe.truth for probe in probes])
    close = own & np.concatenate([_closest(probe, families) for probe in probes])
    starts = np.searchsorted(rows, np.arange(len(probes)))
    unit = 4 / max(float(cues.sum(1).std()), 1e-3)

    def choice(scores: Array, among: Array, right: Array) -> tuple[float, Array]:
        """The loss of a softmax over each probe's views, and its gradient in the scores."""
        scores = np.where(among, scores, -np.inf)
        odds = np.exp(scores - np.maximum.reduceat(scores, starts)[rows])
        odds /= np.bincount(rows, odds)[rows]
        hit = np.bincount(rows, odds * right)
        return -np.log(hit + SPOILT).sum(), -odds * (right - hit[rows]) / (hit + SPOILT)[rows]

    def loss(x: Array) -> tuple[float, Array]:
        scale, shape = unit * np.exp(x[0]), x[1:]
        scores = scale * cues @ shape
        (which, first), (where, second) = choice(scores, np.ones_like(own), own), choice(0.5 * scores, own, close)
        gradient = first + 0.15 * second
        penalty = 3 * x[0] ** 2 + 1.5 * np.square(shape - 1).sum()
        slopes = np.append(gradient @ scores + 6 * x[0], scale * gradient @ cues + 3 * (shape - 1))
        return which + 0.3 * where + penalty, slopes

    start = np.append(0.0, np.ones(len(spread)))
    best = minimize(loss, start, jac=True, bounds=[(-5, 8)] + [(0, None)] * len(spread)).x
    return np.asarray(unit * np.exp(best[0]) * best[1:] / spread, np.float32)


def _closest(probe: Probe, families: Array) -> Array:
    return probe.gaps <= 1.3 * probe.gaps[families[probe.views] == probe.truth].min() + 0.05


def fit_rough_slope(probes: list[Probe], weights: Array) -> float:
    rough = np.mean([probe.rough.std() for probe in probes])
    return float(np.mean([(probe.cues @ weights).std() for probe in probes]) / rough) if rough > 0 else 0.0


def fit_sharpness(probes: list[Probe], weights: Array, families: Array) -> float:
    """The power, at most 1, under which the likelihood best predicts the nearest taught views."""
    powers = np.geomspace(0.05, 1, 14)
    fits = np.zeros(len(powers))
    for probe in probes:
        if (own := families[probe.views] == probe.truth).any():
            odds = softmax(powers[:, None] * (probe.cues[own] @ weights), axis=1)
            fits += np.log(odds[:, _closest(probe, families)[own]].sum(1) + SPOILT)
    return float(powers[(fits + 1e-3 * powers).argmax()])


def fit_identity(likeness: Array, truths: Array) -> Array:
    """The gain and the correlation under which every subset of each episode's views best predicts its object."""
    bounds = log_odds.identity_bounds(likeness.shape[2])

    def loss(x: Array) -> float:
        totals = log_odds.pooled(log_odds.relative(likeness, x[0])[:, None], _SUBSETS, x[1], bounds)
        hits = np.take_along_axis(totals, truths[:, None, None], 2)[..., 0] - logsumexp(totals, axis=2)
        return float(-hits.mean(1).sum() + 4 * (x[0] - 1) ** 2 + 4 * (x[1] - 0.25) ** 2)

    return np.asarray(minimize(loss, [1, 0.25], bounds=[(0.02, 1.5), CORRELATIONS]).x)


def _trials(table: Array, likeness: Array, truths: Array) -> tuple[Array, Array, Array]:
    """Episodes of a taught object; then, with the best that is left, the same with that object left out, and decoys.

    Returns the chosen object's row of the table and its margin in each view, and whether it was really there.
    """
    trials = []
    for signs, scores, truth in zip(table, likeness, truths, strict=True):
        rest = np.flatnonzero(np.arange(scores.shape[1]) != truth)
        if truth >= 0:
            trials.append((signs[:, truth], scores[:, truth] - scores[:, rest].max(1, initial=-np.inf), True))
        if len(rest):
            best = rest[scores[:, rest].sum(0).argmax()]
            trials.append(
                (signs[:, best], scores[:, best] - scores[:, rest[rest != best]].max(1, initial=-np.inf), False)
            )
    signs, margins, known = map(np.array, zip(*trials, strict=True))
    return signs, margins.clip(-MOST_MARGIN, MOST_MARGIN), known


def _sides(known: Array) -> tuple[Array, Array]:
    """+1 or -1 for each trial, and weights that make the two kinds count alike."""
    return np.where(known, 1, -1)[:, None], np.where(known, 1, known.sum() / (~known).sum())[:, None]


def fit_presence(signs: Array, margins: Array, known: Array, weights: Array) -> tuple[Array, float]:
    """Logistic regression on single views, drawn towards the weights that tell the objects apart.

    Returns the weights of the signs, and that of the margin. A sign may count against: a picture that is much like a
    view in kind, but not in detail, shows another of that kind. Noise and clutter can only excuse a poor match.
    """
    sides, balance = _sides(known)
    table, scale = np.dstack([signs, margins]), np.array([*signs.std((0, 1)) + 1e-3, MARGIN_SPREAD])
    standard = (table - table.mean((0, 1))) / scale
    prior = np.pad(weights, (0, len(scale) - len(weights))) * scale
    prior *= 2 / max(float((standard @ prior).std()), 1e-9)
    prior[-1] = MARGIN_PRIOR * MARGIN_SPREAD

    def loss(x: Array) -> tuple[float, Array]:
        hits = expit(sides * (standard @ x[1:] + x[0]))
        slopes = -sides * balance * hits * (1 - hits) / (hits + SPOILT)
        gradient = np.append(slopes.sum(), np.tensordot(slopes, standard, 2) + 10 * (x[1:] - prior))
        return float(-(balance * np.log(hits + SPOILT)).sum() + 5 * np.square(x[1:] - prior).sum()), gradient

    bounds = [(None, None)] * (1 + len(weights)) + [(0, None)] * 2 + [(None, None), (0, None)]
    best = minimize(loss, np.concatenate([[0.0], prior]), jac=True, bounds=bounds).x[1:] / scale
    return best[:-1], float(best[-1])


def fit_familiarity(presence: Array, margins: Array, worth: float, known: Array, close: Array, objects: int) -> Array:
    """The coefficients and the correlation under which every subset of each trial's views best tells its kind.

    A few taught `objects` may all be far more unlike each other than a stranger will be. The fewer they are, the
    further the threshold rises towards the poorest of the true pictures that are `close` to a taught view.
    """
    sides, balance = _sides(known)
    alone = presence + worth * margins
    centre = (alone[known].mean() + alone[~known].mean()) / 2

    def loss(x: Array) -> float:
        nats = x[0] + x[1] * (alone - centre)
        totals = log_odds.pooled(nats[:, None, :, None], _SUBSETS, x[2], log_odds.FAMILIARITY_BOUNDS)[..., 0]
        misses = -np.log(expit(sides * totals) + 1e-9) * balance
        return float(misses.mean(1).sum() + (x[1] - 1) ** 2 + 4 * (x[2] - 0.25) ** 2)

    offset, gain, correlation = minimize(loss, [0, 1, 0.25], bounds=[(None, None), (0.1, 2), CORRELATIONS]).x
    best = np.array([offset - gain * centre, gain, gain * worth, correlation])
    if close.any():
        poorest = np.quantile(log_odds.familiarity(presence, margins, best)[known][close], DOUBTED)
        best[0] -= max(poorest, 0) * 5 / (4 + objects)
    return best


def fit_poorest(nats: Array, conditions: Array) -> Array:
    """A plane over the conditions, under which a quarter of these true pictures lie."""
    if not len(nats):
        return np.zeros(3)
    centred = conditions - conditions.mean(0)
    slopes = np.linalg.solve(centred.T @ centred + np.eye(2), centred.T @ nats).clip(max=0)
    return np.append(np.quantile(nats - conditions @ slopes, 0.25), slopes)
