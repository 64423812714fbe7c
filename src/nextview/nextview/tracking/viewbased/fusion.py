"""One episode's belief: each view is searched for, given to the particle filter, and weighed with the others."""

import numpy as np

from nextview.errors import InputError
from nextview.features.viewbased.matching import Observation
from nextview.geometry import Array, Move, mean_and_spread
from nextview.geometry.limits import Reach
from nextview.geometry.sphere import GRID_AZIMUTHS
from nextview.model.model import ModelData
from nextview.model.viewbased import log_odds
from nextview.perception.viewbased import likelihood
from nextview.perception.viewbased.observation import Sight
from nextview.perception.viewbased.retrieval import FIRST_SHORTLIST, LATER_SHORTLIST, Findings, search
from nextview.settings import Settings
from nextview.threads import one_thread
from nextview.tracking.belief import GRID_OBJECTS, Belief
from nextview.tracking.viewbased.accumulator import Tally
from nextview.tracking.viewbased.particles import ParticleFilter

MEASURED_NOISE, COMMANDED_NOISE = np.radians(2.5), np.radians(4)
"""The standard deviation of a move's error on each axis."""
LONGEST_MOVE = (9 * np.pi, 2 * np.pi)
"""Beyond any turn across the widest sector, and any change of elevation."""
SCREENED_VIEWS = 2000
"""After the first view, only the likeliest objects are searched, up to this many views, unless none of them fits."""
FAR_ALLOWANCE = 3.0
"""The nats of a poor fit that are forgiven far from any taught view, where even the right object fits badly."""
ROUND = 1.0
"""An object whose azimuth is spread this wide may look the same after a real move."""
FOLLOWED_NATS = 7
"""An object this far behind the leader gives up its particles. It keeps its evidence, and can come back."""


def reach_of(model: ModelData, settings: Settings) -> Reach:
    return Reach(settings.elevation_range or model.gallery.band, settings.sector, settings.limits)


class Fusion:
    def __init__(self, model: ModelData, settings: Settings) -> None:
        self.model, self.reach = model, reach_of(model, settings)
        self.calibration, self.families = model.knowledge.calibration, model.knowledge.twins.families
        names = settings.candidates
        named = np.isin(range(len(model.names)), [model.index(name) for name in names]) if names else self.families >= 0
        self.searched = np.flatnonzero(np.isin(self.families, self.families[named]))
        rng = np.random.default_rng([settings.seed, 0])
        self.filter = ParticleFilter(self.reach.band, settings.particles // GRID_OBJECTS, rng)
        self.tally = Tally(self.calibration, named, self.searched)
        self.belief: Belief | None = None

    @one_thread
    def update(self, observation: Observation, measured: Move | None = None, commanded: Move | None = None) -> Belief:
        """Fuse one view, taken after a move that was measured, or only commanded, or after none."""
        sight = Sight(self.model, observation)
        round_object = measured is not None and self.belief is not None and self.belief.azimuth_spread > ROUND
        novelty = self.tally.visit(self._move(measured, commanded), sight.glimpse, round_object)
        priors = self.filter.densities()
        findings = self._search(sight, priors)

        doubts = 1 / (1 + np.exp(findings.familiarity(self.model).clip(-30, 30) / 1.5))
        grids = {
            index: likelihood.appearance(self.model, findings, index, self.filter.rows, doubts[index])
            for index in self._followed(findings)
        }
        poses, penalties, nearness = self._reconcile(priors, grids, sight.families)
        marks = np.zeros(len(doubts))
        for index, ratio in likelihood.marks(self.model, sight, findings, poses, self.filter.rows).items():
            marks[index] = np.log(np.vdot(poses[index], ratio))
            grids[index] *= ratio / ratio.max()
        # Marks choose among twins. They were never tried on any other object, which may bear them too.
        twins = self.families == self.families[next(iter(poses))]
        marks[twins] -= marks[twins].max()
        if novelty < 0.99:
            grids = {index: grid ** np.float32(novelty) for index, grid in grids.items()}

        familiarity = findings.familiarity(self.model, penalties)
        if not sight.located:  # Practice shows no such pictures, and they match less closely.
            conditions = sight.conditions(self.model.gallery.starts[:-1])
            familiarity = log_odds.convincing(familiarity, conditions, self.calibration.poorest)
        familiarity += np.clip(-0.7 * familiarity, 0, FAR_ALLOWANCE) * (1 - nearness)
        self.tally.add(findings.best - penalties, marks, familiarity)
        self.belief = self._believe(self.filter.update(grids))
        return self.belief

    def particles(self, limit: int = 2000) -> Array:
        """At most `limit` rows of (object, azimuth, elevation, weight), for display."""
        objects = self.filter.objects
        if self.belief is None:
            return np.empty((0, 4), np.float32)
        each = min(self.filter.count, limit // len(objects))
        picks = np.linspace(0, self.filter.count - 1, each).astype(int)
        columns = (np.array(objects)[:, None], self.filter.azimuths[:, picks], self.filter.elevations[:, picks])
        weights = self.belief.probabilities[objects, None] / max(each, 1)
        return np.stack(np.broadcast_arrays(*columns, weights), -1).reshape(-1, 4).astype(np.float32)

    def _move(self, measured: Move | None, commanded: Move | None) -> Move:
        """Move the particles, and return the best guess at the camera's own move."""
        if measured is not None and commanded is not None:
            raise InputError("give a measured move or a commanded one, not both")
        given = measured if commanded is None else commanded
        if given is not None and (np.shape(given) != (2,) or not np.all(np.abs(given) <= LONGEST_MOVE)):
            raise InputError(f"a move is two finite angles in radians, not degrees or the like: {given}")
        if given is None or self.belief is None:
            return Move(0.0, 0.0)
        move = Move(*map(float, given))
        if commanded is None:
            self.filter.move(move, MEASURED_NOISE)
            return move
        turn = float(self.reach.fold_pan(self.belief.pan, move.azimuth)) - self.belief.pan
        rises = self.filter.move(Move(turn, move.elevation), COMMANDED_NOISE, self.reach)
        return Move(turn, float(rises[self.tally.standing[self.filter.objects].argmax()]))

    def _search(self, sight: Sight, priors: dict[int, Array]) -> Findings:
        model, favour, chances = self.model, {}, self.tally.chances
        if self.belief is not None:
            for index in (index for index in priors if chances[index] > 1e-3):
                count = len(model.gallery.views_of(index))
                shares = model.knowledge.poses.shares(index, self.filter.rows, priors[index], count)
                favour[index] = np.log1p(300 * chances[index] ** 0.5 * shares)
            likely = self._likely()
            findings = search(model, sight, likely, favour, LATER_SHORTLIST)
            if len(likely) == len(self.searched) or findings.familiarity(model).max() > 0:
                return findings
        return search(model, sight, self.searched, favour, FIRST_SHORTLIST)

    def _likely(self) -> Array:
        """The objects to search again. The leader's look-alikes are among them, since one poor view can hide any."""
        ranked = np.argsort(-self.tally.standing, kind="stable")[: len(self.searched)]
        sizes = np.diff(self.model.gallery.starts)[ranked]
        likely = [*ranked[np.cumsum(sizes) - sizes < SCREENED_VIEWS], *self.model.lookalikes.rivals[ranked[0]]]
        return ranked[np.isin(self.families[ranked], self.families[likely])]

    def _followed(self, findings: Findings) -> list[int]:
        """The objects that get particles: the leader first, then all its twins, then its close rivals."""
        merit = self.tally.standing + log_odds.relative(findings.best, self.calibration.identity[0]).clip(
            self.tally.bounds[0]
        )
        ranked = sorted({*findings.views, *self.filter.objects}, key=lambda index: (-merit[index], index))
        twins = [index for index in ranked if self.families[index] == self.families[ranked[0]]]
        rivals = [index for index in ranked if index not in twins and merit[index] > merit[ranked[0]] - FOLLOWED_NATS]
        return twins + rivals[: max(GRID_OBJECTS - len(twins), 0)]

    def _reconcile(
        self, priors: dict[int, Array], grids: dict[int, Array], families: Array
    ) -> tuple[dict[int, Array], Array, Array]:
        """Set this view's likelihoods against the earlier views.

        Returns each followed object's pose; the likeness that each object loses for matching only at poses that were
        ruled out; and how near its pose is to a taught view. Twins share the kindest of the last two.
        """
        poses, uniform = {}, self.filter.uniform
        surprise, nearness = np.full((2, len(self.families)), np.nan)
        for index, grid in grids.items():
            product, family = priors.get(index, uniform) * grid, families[index]
            poses[index] = product / product.sum()
            near = np.vdot(poses[index], self.model.knowledge.poses.nearness(index, self.filter.rows))
            surprise[family] = np.fmin(surprise[family], np.log(np.vdot(grid, uniform) / product.sum()))
            nearness[family] = np.fmax(nearness[family], near)
        penalties = np.fmax(surprise, 0) / max(self.calibration.sharpness, 0.5)
        return poses, penalties[families], np.fmin(nearness, 1)[families]

    def _believe(self, posteriors: dict[int, Array]) -> Belief:
        chances, elevations = self.tally.chances, self.filter.row_elevations
        chances = np.where(self.tally.named, np.maximum(chances, 1e-300), 0)
        chances /= chances.sum()
        probabilities = chances * (1 - self.tally.unknown)
        objects = np.argsort(-chances, kind="stable")[: min(GRID_OBJECTS, np.count_nonzero(chances > 1e-4))]
        poses = np.stack([posteriors.get(index, self.filter.uniform) for index in objects.tolist()])
        poses /= poses.sum((1, 2), keepdims=True)
        azimuth, azimuth_spread = mean_and_spread(GRID_AZIMUTHS, poses[0].sum(0))
        heights = poses[0].sum(1)
        elevation = float(np.clip(heights @ elevations, *self.reach.band))
        return Belief(
            probabilities=probabilities,
            unknown=self.tally.unknown,
            azimuth=azimuth,
            elevation=elevation,
            azimuth_spread=azimuth_spread,
            elevation_spread=float(np.sqrt(heights @ np.square(elevations - elevation))),
            grid_objects=objects.astype(np.int32),
            grid_elevations=elevations,
            grid=(poses * probabilities[objects, None, None]).astype(np.float32),
            path=self.tally.path,
        )
