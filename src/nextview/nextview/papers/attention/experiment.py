"""Teach one method of sequential attention, and measure learned and random saccades on untaught pictures."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from tqdm import tqdm

from nextview.errors import InputError
from nextview.features.subspace import spread_sample
from nextview.geometry import Array
from nextview.papers.attention import parzen, saccades
from nextview.papers.attention.dataset import Split
from nextview.papers.attention.descriptors import Descriptors, Projection, keypoint_sift, patches, places
from nextview.papers.attention.foci import Scene, fit_codebook
from nextview.papers.attention.posteriors import Evidence, PatternCounts, fixated_product
from nextview.papers.attention.saliency import FOCI

DIMENSIONS: dict[Callable[[Array], Descriptors], int] = {patches: 20, keypoint_sift: 40}
PLACE_WEIGHT = 0.5
PUBLISHED_GOAL = 1.2
FITTED_IMAGES, EPISODES_AN_IMAGE, RANDOM_EPISODES = 200, 25, 5000


@dataclass(frozen=True)
class Method:
    """`published` is the paper's window, state counts and goal; otherwise it is our variant."""

    describe: Callable[[Array], Descriptors]
    published: bool = False
    select: bool = True


@dataclass(frozen=True)
class Curves:
    """The % right and the mean entropy in bits after 0, 1... saccades, and how things stand at the goal entropy."""

    accuracy: Array
    entropy: Array
    saccades_to_goal: float
    accuracy_at_goal: float


@dataclass(frozen=True)
class Result:
    curves: dict[str, Curves]
    """For "learned" and for "random"."""
    kept: float
    """The % of the taught descriptors that are remembered."""


def study(method: Method, split: Split, seed: int = 0, label: str | None = None) -> Result:
    """Nothing is fitted to the tested pictures. A `label` shows progress."""

    def shown(items: Iterable[Any], stage: str) -> Iterable[Any]:
        return tqdm(items, f"{label}: {stage}", unit="picture", leave=False, disable=label is None or None)

    describe, labels, rng = _describer(method, split.taught.images), split.taught.labels, np.random.default_rng(seed)
    taught = [describe(image) for image in shown(split.taught.images, "describing")]
    window = parzen.fixed_window if method.published else parzen.adaptive_window
    memory = whole = parzen.Memory([image.vectors for image in taught], labels, split.objects, window)
    if method.select:
        kept = [
            image.vectors[parzen.informative(image.points, whole.posteriors(image.vectors, index), labels[index])]
            for index, image in enumerate(shown(taught, "selecting"))
        ]
        memory = parzen.Memory(kept, labels, split.objects, window)
    codebook = fit_codebook(memory.tree.data)
    rehearsed = [
        Scene.of(image, memory.posteriors(image.vectors, index), codebook, labels[index])
        for index, image in enumerate(shown(taught, "rehearsing"))
    ]
    evidence: Evidence = PatternCounts(rehearsed, split.objects) if method.published else fixated_product
    q = saccades.QFunction(ranked=not method.published)
    saccades.learn(q, rehearsed, evidence, EPISODES_AN_IMAGE * len(rehearsed), rng)

    images = map(describe, shown(split.tested.images, "testing"))
    scenes = [Scene.of(image, memory.posteriors(image.vectors), codebook) for image in images]
    goal = PUBLISHED_GOAL if method.published else saccades.GOAL
    rounds = min(1 + RANDOM_EPISODES // (FOCI * len(scenes)), 50)
    curves = {
        name: measure(scenes * times, np.tile(split.tested.labels, times), policy, evidence, goal)
        for name, policy, times in (("learned", q.choose, 1), ("random", saccades.random_policy(rng), rounds))
    }
    return Result(curves, 100 * memory.tree.n / whole.tree.n)


def _describer(method: Method, images: list[Array]) -> Callable[[Array], Descriptors]:
    """Descriptors in the eigenspace of these images. In our variant each also says where in the image it is."""
    sample = [method.describe(images[index]) for index in spread_sample(len(images), FITTED_IMAGES)]
    if not any(len(image.points) for image in sample):
        raise InputError("the taught pictures are blank: they have no local descriptors")
    projection = Projection.fit(sample, DIMENSIONS[method.describe])

    def describe(image: Array) -> Descriptors:
        found = method.describe(image)
        return projection.apply(found) if method.published else projection.apply(found, PLACE_WEIGHT * places(found))

    return describe


def measure(scenes: Sequence[Scene], labels: Array, policy: saccades.Policy, evidence: Evidence, goal: float) -> Curves:
    """Every picture counts alike, with one scan from each of its foci. A tie among k objects is right 1 time in k."""
    rows = []
    for scene, label in zip(scenes, labels, strict=True):
        posteriors = _scans(scene, policy, evidence)
        best = np.isclose(posteriors, posteriors.max(-1, keepdims=True), rtol=1e-12, atol=0)
        right, bits = 100 * best[..., label] / best.sum(-1), parzen.entropy(posteriors)
        stops = np.where((bits < goal).any(1), (bits < goal).argmax(1), len(bits) - 1)
        rows.append([*right.mean(0), *bits.mean(0), stops.mean(), right[np.arange(len(right)), stops].mean()])
    means = np.mean(rows, axis=0)
    return Curves(means[:FOCI], means[FOCI:-2], float(means[-2]), float(means[-1]))


def _scans(scene: Scene, policy: saccades.Policy, evidence: Evidence) -> Array:
    """Posteriors (first focus, saccades, object). When the foci run out the last one holds; with none it is a guess."""
    foci, objects = scene.posteriors.shape
    if not foci:
        return np.full((1, FOCI, objects), 1 / objects)
    scans = [[posterior for _, posterior in saccades.scan(scene, start, policy, evidence)] for start in range(foci)]
    return np.array(scans)[:, np.arange(FOCI).clip(max=foci - 1)]
