"""Scenes of several objects, scored by the independent benchmark in ../shared/yardstick/table.

The engine's weights are fitted on its photographs too. So each half of their objects is scored with the weights that
fit.py fitted without that half, while all the objects are taught.
"""

import argparse
import contextlib
import io
import json
import sys
import tempfile
import time
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import numpy as np
from figures import ROOT, SHARED, publish

import nextview
from nextview.choices import DEFAULT_FEATURES
from nextview.perception import score

sys.path.insert(0, str(SHARED / "yardstick" / "table"))
import run as several
import single
from photographed import Photographed
from rendered import Rendered

DATA = SHARED / "data"
RUNS = {
    "lmo": ("lmo", "real", {}),
    "lmo-single": ("lmo", "single", {}),
    "hope-single": ("hope", "single", {}),
    **{
        f"{scene}-{condition}": (scene, condition, {})
        for scene in ("meshes", "twins")
        for condition in ("lab", "field")
    },
    **{f"{scene}-depth": (scene, "field", {"depth": True}) for scene in ("meshes", "twins")},
    "twins-random": ("twins", "field", {"planner": "random"}),
}
RUNS |= {f"{run}-dinov2": (*RUNS[run][:2], {"features": "dinov2"}) for run in ("lmo", "lmo-single", "hope-single")}


def taught(scene, path, features=None):
    """The scene's model, which is kept at `path`, with its features' name added."""
    path = path.with_stem(f"{path.stem}-{features}") if features else path
    if not path.exists():
        with tempfile.TemporaryDirectory() as folder:
            scene.write_lessons(Path(folder) / "lessons")
            start = time.perf_counter()
            nextview.teach(Path(folder) / "lessons", features or DEFAULT_FEATURES).save(path)
            print(f"taught in {(time.perf_counter() - start) / len(scene.taught):.1f} s an object")
    return nextview.load(path)


def halves(scene, model):
    """Gives each half of the objects in turn, with the weights that have not seen it in force."""
    for half in (0, 1):
        with mock.patch.object(
            score, "WEIGHTS_FILE", ROOT / "benchmarks" / "results" / f"weights-without-half-{half}.json"
        ):
            score.weights.cache_clear()
            yield [thing for thing in scene.taught if model.library.names.index(thing.name) % 2 == half]
    score.weights.cache_clear()


def several_views(scene, model, condition, options, args):
    totals, planner = several.Totals(), options.get("planner", "information")
    for scored in halves(scene, model) if condition == "real" else [scene.taught]:
        for index in range(args.episodes):
            episode = scene.episode(index, condition, np.random.default_rng([args.seed, index]))
            episode.ignored |= {thing.name for thing in scene.taught if thing not in scored}
            episode.things = [each for each in episode.things if each[0] in scored]
            recognizer = nextview.SceneRecognizer(model, nextview.Camera(episode.matrix), seed=index, planner=planner)
            several.play(recognizer, episode, "depth" in options, totals)
    return several.figures_of(totals)


def one_view(name, scene, model):
    parts, everything = [], scene.taught
    subject = SimpleNamespace(teach=lambda _: model, Camera=nextview.Camera, SceneRecognizer=nextview.SceneRecognizer)
    for scored in halves(SimpleNamespace(taught=everything), model):
        scene.taught = scored
        with (
            mock.patch.dict(sys.modules, taught_subject=subject),
            mock.patch.object(single, "Photographed", lambda _: scene),
            mock.patch.object(sys, "argv", ["single", name, "--subject", "taught_subject"]),
            contextlib.redirect_stdout(io.StringIO()) as printed,
        ):
            single.main()
        parts.append(json.loads(printed.getvalue()))
    things = [part["things"] for part in parts]
    figures = {key: np.average([part[key] for part in parts], weights=things) for key in ("right", "wrong", "posed")}
    figures |= {key: np.mean([part[key] for part in parts]) for key in ("box_ap", "box_ap50", "ms")}
    return {"things": sum(things)} | {key: round(float(value), 1) for key, value in figures.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", metavar="RUN", help=f"Of {', '.join(RUNS)} (default: all)")
    parser.add_argument("--episodes", type=int, default=48)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--work", type=Path, default=ROOT / "out" / "table", help="Where the models are kept")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    for run in args.runs or RUNS:
        name, condition, options = RUNS[run]
        real = name in ("lmo", "hope")
        scene = Photographed(DATA / "real" / name) if real else Rendered(name, DATA, args.seed)
        features = options.get("features")
        model = taught(scene, args.work / f"{name}{args.seed if name == 'twins' else ''}.nextview", features)
        figures = (
            one_view(name, scene, model)
            if condition == "single"
            else several_views(scene, model, condition, options, args)
        )
        short = several.shortfalls({"features": features, "scene": name, "condition": condition}, figures)
        publish(f"table-{run}", [{"run": run} | figures | {"short_of": short}])


if __name__ == "__main__":
    main()
