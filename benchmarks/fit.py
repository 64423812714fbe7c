"""Fits the scene engine's weights, which hold for all objects, and writes perception/weights.json.

The engine runs with the weights that it has, and the poses that it meets are labelled by the truth. So after a change
to its terms, run this two or three times. It also fits two more sets, each without half of the photographed objects,
with which table.py scores that half. The weights of DINOv2's terms are fitted last, with the others held.
"""

import argparse
import json
import pickle
from collections import defaultdict
from dataclasses import fields, replace
from pathlib import Path

import fit_scenes
import numpy as np
from figures import ROOT
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from nextview.geometry.rigid import inverse, rigid, transform
from nextview.perception.frame import Frame
from nextview.perception.score import TERMS, weights
from nextview.perception.search import FINAL, PROPOSED, ROUGH, search
from nextview.threads import one_thread
from nextview.tracking.evidence import WEIGHTS, Sightings, weigh
from nextview.tracking.tracker import Tracker

SETS = ("lmo", "hope", "others", "lmo-dinov2", "hope-dinov2", "others-dinov2")
OF_TOKENS = np.array(["token" in term for term in TERMS])
RIGHT, WRONG = {PROPOSED: 0.12, ROUGH: 0.08, FINAL: 0.08}, 0.16
"""Mean errors in the picture, in diameters, below which a pose is right at each stage, and above which it is wrong."""
KEPT = {PROPOSED: 0.02, ROUGH: 0.15, FINAL: 1.0}
"""The share of the wrong poses that is kept."""
START = np.array([-3, 1, -4, -1.7, 0.5, 1, 7, 1, -2, -2, 0])


def errors(library, shot, objects, poses, symmetric):
    """Each pose's least error against a truth, with symmetries allowed for; and which of its kind it is at, or -1."""
    least, placed = np.full(len(objects), np.inf), np.full(len(objects), -1)
    for number, (name, truth) in enumerate(shot.truths):
        if name not in library.names:
            continue
        index = library.names.index(name)
        own, truth = objects == index, truth @ rigid(np.eye(3), library.appearances[index].centre)
        turns = np.r_[np.eye(4)[None], library.alignments.poses[(library.alignments.pairs == index).all(1)]]
        ours, true = (
            shot.camera.pixels(transform(each, library.hulls[index, :24])) for each in (poses[own], truth @ turns)
        )
        diameter = 2 * library.radii[index] * shot.camera.focal[0] / truth[2, 3]
        gaps = np.linalg.norm(ours[:, None] - true, axis=3).mean(2).min(1) / diameter
        near = np.linalg.norm(ours.mean(1) - true[0].mean(0), axis=1) < 0.3 * diameter
        near &= np.abs(np.log(np.abs(poses[own, 2, 3]) / truth[2, 3])) < 0.25
        least[own] = np.minimum(
            least[own], np.where(near & (symmetric is None or name in symmetric), np.minimum(gaps, WRONG), gaps)
        )
        placed[own] = np.where(near, [other for other, _ in shot.truths[:number]].count(name), placed[own])
    return least, placed


@one_thread
def collect(name, work, seed):
    """For each stage, rows of (terms, right, object); and for tracks, rows of (terms, sightings, right, object)."""
    library, rng, rows = fit_scenes.model_for(name, work).library, np.random.default_rng(seed), defaultdict(list)
    name, _, with_tokens = name.partition("-")
    symmetric = fit_scenes.symmetric(name)
    for shots in fit_scenes.episodes(name, library, rng):
        tracker, by_frame = Tracker(library), {}
        for shot in shots[: 1 if with_tokens else None]:
            frame, heard = Frame(shot.image, shot.camera, shot.pose, shot.depth), []
            by_frame[frame] = shot
            grounds = tracker.update(
                frame, search(library, frame, tracker.floor, lambda *all, to=heard: to.append(all))
            )
            for stage, found, terms in heard:
                gaps = errors(library, shot, found.objects, found.poses, symmetric)[0]
                kept = (gaps < RIGHT[stage]) | ((gaps > WRONG) & (rng.random(len(gaps)) < KEPT[stage]))
                rows[stage.name] += zip(terms[kept], gaps[kept] < WRONG, found.objects[kept], strict=True)
            taken = set()
            for explanation, choice in grounds:
                objects, poses = explanation.objects[[choice.index]], explanation.poses[[choice.index]]
                terms = explanation.terms[:, choice.index]
                best = int((terms @ weights()["fine"]).argmax())
                local, source = inverse(tracker.frames[best].pose) @ poses, by_frame[tracker.frames[best]]
                (gap,), (placed,) = errors(library, source, objects, local, symmetric)
                right = placed >= 0 and (objects[0], placed) not in taken
                taken.add((objects[0], placed))
                if len(terms) == 1 and (gap > WRONG or (right and gap < RIGHT[FINAL])):
                    rows["covered"].append((terms[0], gap < WRONG, objects[0]))
                if library.names[objects[0]] not in shot.unsure:
                    *columns, placing = (getattr(choice.sightings, part.name) for part in fields(Sightings))
                    sightings = [*(part[:, choice.index] for part in columns), placing[choice.index]]
                    rows["tracks"].append((terms, sightings, right, objects[0]))
    return rows


def fit_score(rows, free, held):
    """The `held` weights, with those that are `free` from logistic regression with a light ridge."""
    terms, right, _ = map(np.array, zip(*rows, strict=True))
    offsets, terms, ridge = terms @ held, terms[:, free].astype(float), 0.3

    def loss(weights):
        scores = offsets + terms @ weights
        value = -log_expit(np.where(right, scores, -scores)).sum() + ridge * weights @ weights / 2
        return value, terms.T @ (expit(scores) - right) + ridge * weights

    def hessian(weights):
        chances = expit(offsets + terms @ weights)
        return (terms.T * chances * (1 - chances)) @ terms + ridge * np.eye(len(weights))

    fitted = held.copy()
    fitted[free] = minimize(loss, np.zeros(terms.shape[1]), jac=True, hess=hessian, method="trust-exact").x
    return fitted


def track_batches(rows, fine):
    """The tracks as (sightings, right), one batch for each number of frames."""
    for count in sorted({len(row[0]) for row in rows}):
        terms, sightings, right, _ = zip(*(row for row in rows if len(row[0]) == count), strict=True)
        *by_frame, placing = map(np.array, zip(*sightings, strict=True))
        yield (
            replace(Sightings(*(part.T for part in by_frame), placing), scores=(np.array(terms) @ fine).T),
            np.array(right),
        )


def log_probabilities(sightings, weights):
    evidence = weigh(sightings, weights)
    return np.minimum(log_expit(evidence.present) + log_expit(evidence.taught), -1e-9)


def fit_tracks(batches):
    """By a proper scoring rule that stresses high probabilities, where the outcome is decided.

    It is the Beta family's member with weight p / (1 - p) on each threshold p (Buja, Stuetzle and Shen, 2005).
    """

    def loss(weights):
        total = ((weights - START) ** 2).sum() / 20
        for sightings, right in batches:
            log = log_probabilities(sightings, weights)
            p = np.exp(log)
            total += np.where(right, (1 - p * p) / 2, -np.log(-np.expm1(log)) - p - p * p / 2).sum()
        return total

    bounds = [(0 if name in ("tail", "by_count") else None, None) for name in WEIGHTS]
    return minimize(loss, START, bounds=bounds).x


def fit(collected, left_out=None):
    def rows(sets, *kinds):
        every = ((name, row) for name in sets for kind in kinds for row in collected[name][kind])
        return [row for name, row in every if name.startswith("others") or row[-1] % 2 != left_out]

    def fitted(*kinds):
        plain = fit_score(rows(SETS[:3], *kinds), ~OF_TOKENS, np.zeros(len(TERMS)))
        return fit_score(rows(SETS[3:], *kinds), OF_TOKENS, plain)

    fine = fitted("fine", "covered")
    parts = [(stage.name, TERMS, fitted(stage.name)) for stage in (PROPOSED, ROUGH)]
    tracks = fit_tracks(list(track_batches(rows(SETS, "tracks"), fine)))
    parts += [("fine", TERMS, fine), ("tracks", WEIGHTS, tracks)]
    return {stage: dict(zip(names, values.round(3).tolist(), strict=True)) for stage, names, values in parts}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="A folder for the models and the labelled poses")
    parser.add_argument("--collect", nargs="*", choices=SETS, default=SETS, help="Only these; the rest are read again")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    args.work.mkdir(exist_ok=True)
    for name in args.collect:
        (args.work / f"{name}.poses").write_bytes(pickle.dumps(collect(name, args.work, args.seed)))
    collected = {name: pickle.loads((args.work / f"{name}.poses").read_bytes()) for name in SETS}
    paths = {None: ROOT / "src/nextview/nextview/perception/weights.json"}
    paths |= {half: ROOT / f"benchmarks/results/weights-without-half-{half}.json" for half in (0, 1)}
    for half, path in paths.items():
        path.write_text(json.dumps(fit(collected, half), indent=1) + "\n")


if __name__ == "__main__":
    main()
