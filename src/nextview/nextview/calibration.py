"""Fitting a `Calibration` to practice episodes, with views left out, and then with whole objects left out."""

from itertools import combinations

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logsumexp, softmax

from nextview import evidence
from nextview.evidence import Calibration
from nextview.geometry import Array
from nextview.poses import Poses
from nextview.probes import EPISODE_VIEWS, Probe
from nextview.survey import Survey

SPOILT = 0.02
"""The share of practice pictures that may be beyond explaining, and must not bend the fit."""
LEAST_CORRELATION = 0.15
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

    # Each family's best likeness in each view, and the taught view that gave it.
    likeness = np.empty((len(probes), families.max() + 1))
    usual = np.full(likeness.shape, typical.mean())
    for row, probe in enumerate(probes):
        scores = probe.cues @ weights
        order = scores.argsort()
        likeness[row] = scores.min()
        likeness[row, families[probe.views[order]]] = scores[order]
        usual[row, families[probe.views[order]]] = typical[probe.views[order]]
    present = np.unique(families)
    likeness, usual = (table[:, present].reshape(len(episodes), EPISODE_VIEWS, -1) for table in (likeness, usual))
    truths = np.array(
        [np.searchsorted(present, episode[0].truth) if episode[0].truth >= 0 else -1 for episode in episodes]
    )

    identity = fit_identity(likeness[truths >= 0], truths[truths >= 0])
    return Calibration(
        weights=weights,
        typical=typical,
        bulges=survey.bulges(weights, poses),
        rough_slope=np.array(fit_rough_slope(probes, weights)),
        sharpness=np.array(fit_sharpness(probes, weights, families)),
        identity=identity,
        familiarity=fit_familiarity(likeness, usual, truths, identity[0]),
    )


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

    def loss(x: Array) -> float:
        totals = evidence.pooled(evidence.relative(likeness, x[0])[:, None], _SUBSETS, x[1])
        hits = np.take_along_axis(totals, truths[:, None, None], 2)[..., 0] - logsumexp(totals, axis=2)
        return float(-hits.mean(1).sum() + 4 * (x[0] - 1) ** 2 + 4 * (x[1] - 0.25) ** 2)

    return np.asarray(minimize(loss, [1, 0.25], bounds=[(0.02, 1.5), (LEAST_CORRELATION, 0.95)]).x)


def fit_familiarity(likeness: Array, usual: Array, truths: Array, gain: float) -> Array:
    """Tell episodes of a taught object from the same episodes with that object left out, and from decoys."""

    def signs_of(episode: int, hidden: int, chosen: int | None = None) -> Array:
        table = np.delete(likeness[episode], hidden, 1) if hidden >= 0 else likeness[episode]
        typical = np.delete(usual[episode], hidden, 1) if hidden >= 0 else usual[episode]
        best = int(evidence.relative(table, gain).sum(0).argmax()) if chosen is None else chosen
        return evidence.signs(table[:, best], np.delete(table, best, 1).max(1, initial=-np.inf), typical[:, best])

    known = np.stack([signs_of(episode, -1, truth) for episode, truth in enumerate(truths) if truth >= 0])
    alone = likeness.shape[2] == 1
    strange = np.stack([signs_of(episode, truth) for episode, truth in enumerate(truths) if truth < 0 or not alone])
    both = np.concatenate([known, strange])
    centre = (known.mean((0, 1)) + strange.mean((0, 1))) / 2 * [0, 1, 1, 1]
    scale = np.array([1, *[both[..., 1].std() + 1e-6] * 3])
    sides = np.repeat([1, -1], [len(known), len(strange)])[:, None]
    balance = np.where(sides > 0, 1, len(known) / len(strange))

    def coefficients(x: Array) -> Array:
        slopes = x[:4] / scale
        return slopes - np.array([slopes @ centre, 0, 0, 0])

    def loss(x: Array) -> float:
        totals = evidence.pooled(evidence.familiarity(both, coefficients(x))[:, None, :, None], _SUBSETS, x[4])[..., 0]
        misses = -np.log(expit(sides * totals) + 1e-9) * balance
        return float(misses.mean(1).sum() + 0.05 * np.square(x[:4] - [0, 4, 1, 0]).sum() + 4 * (x[4] - 0.25) ** 2)

    bounds = [(None, None), (0.5, None), (0, None), (None, 0), (LEAST_CORRELATION, 0.9)]
    best = minimize(loss, [0, 2, 1, 0, 0.25], bounds=bounds).x
    return np.append(coefficients(best), best[4])
