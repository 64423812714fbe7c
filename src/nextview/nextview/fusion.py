"""One episode's belief: each view is searched for, given to the particle filter, and weighed with the others."""

import numpy as np

from nextview import evidence
from nextview.belief import GRID_OBJECTS, Belief
from nextview.errors import InputError
from nextview.geometry import Array, Move, mean_and_spread, view_gap
from nextview.limits import Reach
from nextview.matching import Comparison, Observation
from nextview.model import Model
from nextview.particles import ParticleFilter
from nextview.poses import COLUMNS, STEP
from nextview.search import FIRST_SHORTLIST, LATER_SHORTLIST, Findings, search
from nextview.settings import Settings
from nextview.threads import one_thread
from nextview.twins import MOST_NATS

MEASURED_NOISE, COMMANDED_NOISE = np.radians(2.5), np.radians(4)
"""The standard deviation of a move's error on each axis."""
SCREENED_FAMILIES, SCREENED_OBJECTS = 5, 48
"""After the first view, only the likeliest objects are searched, unless none of them fits."""
POSE_NATS = 9.0
"""The most that one view can count against a pose."""


def reach_of(model: Model, settings: Settings) -> Reach:
    return Reach(settings.elevation_range or model.gallery.band, settings.sector, settings.limits)


class Fusion:
    def __init__(self, model: Model, settings: Settings) -> None:
        self.model, self.reach = model, reach_of(model, settings)
        self.calibration, self.poses = model.knowledge.calibration, model.knowledge.poses
        self.families = model.knowledge.twins.families
        names = settings.candidates
        self.candidates = np.arange(len(model.names)) if names is None else np.unique([model.index(n) for n in names])
        rng = np.random.default_rng([settings.seed, 0])
        self.filter = ParticleFilter(self.reach.band, settings.particles // GRID_OBJECTS, rng)
        self.rows = self.poses.select(self.filter.rows)
        self.path: list[tuple[float, float]] = []
        self.record: list[Array] = []
        """For each view and object: the evidence of its appearance, of its marks, and of its being there at all."""
        self.standing = np.zeros(len(model.names))
        self.belief: Belief | None = None

    @one_thread
    def update(self, observation: Observation, measured: Move | None = None, commanded: Move | None = None) -> Belief:
        """Fuse one view, taken after a move that was measured, or only commanded, or after none."""
        comparison = Comparison(self.model.extractors, observation)
        self._move(measured, commanded)
        findings = self._search(comparison)
        shares, novelty = self._shares()
        likelihoods = self._likelihoods(findings, novelty)
        products = self.filter.update(likelihoods)

        likeness, typical = self._best(findings)
        consistent, marks = likeness.copy(), np.zeros(len(likeness))
        for index, product in products.items():
            surprise = np.log(product.sum() / (likelihoods[index].ravel() @ self.filter.uniform))
            consistent[index] += min(surprise, 0) / max(self.calibration.sharpness, 0.5)
            product /= product.sum()
            marks[index] = self._marks(index, product, findings)
        appearance = evidence.relative(consistent, self.calibration.identity[0])
        self.record.append(np.stack([appearance, marks, self._familiarity(consistent, likeness, typical)]))
        self.belief = self._believe(shares, products)
        return self.belief

    def particles(self, limit: int = 2000) -> Array:
        """At most `limit` rows of (object, azimuth, elevation, weight), for display."""
        objects = self.filter.objects
        if self.belief is None or not objects:
            return np.empty((0, 4), np.float32)
        each = min(self.filter.count, limit // len(objects))
        picks = np.linspace(0, self.filter.count - 1, each).astype(int)
        columns = (np.array(objects)[:, None], self.filter.azimuths[:, picks], self.filter.elevations[:, picks])
        weights = self.belief.probabilities[objects, None] / max(each, 1)
        return np.stack(np.broadcast_arrays(*columns, weights), -1).reshape(-1, 4).astype(np.float32)

    def _move(self, measured: Move | None, commanded: Move | None) -> None:
        if measured is not None and commanded is not None:
            raise InputError("give a measured move or a commanded one, not both")
        given = measured if commanded is None else commanded
        if given is not None and (np.shape(given) != (2,) or not np.isfinite(given).all()):
            raise InputError(f"a move is two finite angles in radians, not {given}")
        move = Move(0.0, 0.0) if given is None else Move(*map(float, given))
        if not self.path:
            self.path.append((0.0, 0.0))
            return
        pan, height = self.path[-1]
        if commanded is not None:
            move = Move(float(self.reach.fold_pan(pan, move.azimuth)) - pan, move.elevation)
            rises = self.filter.move(move, COMMANDED_NOISE, self.reach)
            move = Move(move.azimuth, float(rises[self.standing[self.filter.objects].argmax()]))
        elif measured is not None:
            self.filter.move(move, MEASURED_NOISE)
        self.path.append((pan + move.azimuth, height + move.elevation))

    def _shares(self) -> tuple[Array, float]:
        """How much of a whole view each view so far counts for, and how new the latest is."""
        pans, rises = np.transpose(self.path)
        overlaps = evidence.overlap(view_gap(pans[:, None], rises[:, None], pans, rises))
        return 1 / overlaps.sum(1), float(1 - overlaps[-1, :-1].max(initial=0))

    def _search(self, comparison: Comparison) -> Findings:
        if self.belief is not None:
            ranked = self.candidates[np.argsort(-self.standing[self.candidates], kind="stable")][:SCREENED_OBJECTS]
            families = list(dict.fromkeys(self.families[ranked].tolist()))[:SCREENED_FAMILIES]
            likely = ranked[np.isin(self.families[ranked], families) | (self.belief.probabilities[ranked] > 1e-3)]
            favour = {}
            for index, density in self.filter.densities().items():
                if (chance := self.belief.probabilities[index] / (1 - self.belief.unknown + 1e-12)) > 1e-3:
                    shares = self.poses.shares(
                        index, self.filter.rows, density, len(self.model.gallery.views_of(index))
                    )
                    favour[index] = np.log1p(300 * chance**0.5 * shares)
            findings = search(self.model, comparison, likely, favour, LATER_SHORTLIST)
            likeness, typical = self._best(findings)
            if len(likely) == len(self.candidates) or self._familiarity(likeness, likeness, typical).max() > -2:
                return findings
            return search(self.model, comparison, self.candidates, favour, FIRST_SHORTLIST)
        return search(self.model, comparison, self.candidates, {}, FIRST_SHORTLIST)

    def _best(self, findings: Findings) -> tuple[Array, Array]:
        """Each object's best likeness at any pose, and what is typical of the view that gave it."""
        likeness = np.full(len(self.families), -np.inf)
        likeness[self.candidates] = findings.floor
        typical = np.full(len(likeness), self.calibration.typical[self.model.gallery.starts[:-1]])
        for index, scores in findings.likeness.items():
            likeness[index] = scores.max()
            typical[index] = self.calibration.typical[self.model.gallery.starts[index] + scores.argmax()]
        return likeness, typical

    def _familiarity(self, consistent: Array, likeness: Array, typical: Array) -> Array:
        leaders = self.families == self.families[likeness.argmax()]
        others = np.where(leaders, likeness[~leaders].max(initial=-np.inf), likeness.max())
        signs = evidence.signs(np.maximum(consistent, -1e9), others, typical)
        return evidence.familiarity(signs, self.calibration.familiarity[:-1])

    def _likelihoods(self, findings: Findings, novelty: float) -> dict[int, Array]:
        """A grid for each object worth following. One that was not scored learns nothing of its pose."""
        likeness = self._best(findings)[0]
        merit = self.standing + evidence.relative(likeness, self.calibration.identity[0])
        followed = sorted({*findings.likeness, *self.filter.objects}, key=lambda index: (-merit[index], index))
        followed = [index for index in followed[:GRID_OBJECTS] if merit[index] > merit[followed[0]] - 7]
        grids = {}
        for index in followed:
            if index not in findings.likeness:
                grids[index] = np.ones((len(self.rows), COLUMNS), np.float32)
                continue
            grid = (self.poses.interpolate(index, findings.likeness[index]) + self.calibration.bulges[index])[self.rows]
            grid = (grid - grid.max()) * np.float32(self.calibration.sharpness * novelty)
            grids[index] = np.exp(np.maximum(grid, -POSE_NATS))
        return grids

    def _marks(self, index: int, posterior: Array, findings: Findings) -> float:
        """The evidence of marks for an object, averaged over the views that its pose may be at."""
        first, last = self.model.gallery.starts[index : index + 2]
        held = {view - first: nats for view, nats in findings.marks.items() if first <= view < last}
        if not held:
            return 0.0
        shares = self.poses.shares(index, self.filter.rows, posterior, last - first)
        ratio = 1 + shares[list(held)] @ np.expm1(np.clip(list(held.values()), -MOST_NATS, MOST_NATS))
        return float(np.log(max(ratio, np.exp(-MOST_NATS))))

    def _believe(self, shares: Array, posteriors: dict[int, Array]) -> Belief:
        appearance, marks, familiarity = np.stack(self.record, 1)
        best = marks.max(1, keepdims=True)
        self.standing = evidence.pooled(appearance, shares, self.calibration.identity[1])
        self.standing += evidence.pooled(np.maximum(marks - best, -MOST_NATS), shares, 0)
        odds = np.zeros(len(self.standing))
        odds[self.candidates] = np.exp(self.standing[self.candidates] - self.standing[self.candidates].max())
        odds /= odds.sum()
        known = odds @ np.exp(evidence.pooled(familiarity, shares, self.calibration.familiarity[-1]))
        unknown = evidence.UNKNOWN_PRIOR / (evidence.UNKNOWN_PRIOR + (1 - evidence.UNKNOWN_PRIOR) * known)
        probabilities = odds * (1 - unknown)

        objects = np.argsort(-odds, kind="stable")[: min(GRID_OBJECTS, np.count_nonzero(odds > 1e-4))]
        uniform = self.filter.uniform.reshape(-1, COLUMNS)
        poses = np.stack([posteriors.get(index, uniform) for index in objects.tolist()])
        elevations = np.clip(self.filter.rows * STEP, *self.reach.band)
        azimuth, azimuth_spread = mean_and_spread(np.arange(COLUMNS) * STEP, poses[0].sum(0))
        elevation = float(np.average(elevations, weights=poses[0].sum(1)))
        elevation_spread = float(np.sqrt(np.average((elevations - elevation) ** 2, weights=poses[0].sum(1))))
        return Belief(
            probabilities=probabilities,
            unknown=float(unknown),
            azimuth=azimuth,
            elevation=elevation,
            azimuth_spread=azimuth_spread,
            elevation_spread=elevation_spread,
            grid_objects=objects.astype(np.int32),
            grid_elevations=elevations,
            grid=(poses * probabilities[objects, None, None]).astype(np.float32),
            path=np.array(self.path),
        )
