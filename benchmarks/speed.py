"""Time and memory through Python and the command line, with few objects and with many.

    python benchmarks/speed.py              # 20 objects
    python benchmarks/speed.py 500          # teaching takes about a quarter of an hour

The objects are the built-in shapes in random colours and proportions, 120 views each. The model is kept in out/.
"""

import argparse
import json
import resource
import subprocess
import sys
import time
from functools import cache
from itertools import islice, product

import cv2
import numpy as np
from figures import ROOT, figure, publish

import nextview
from nextview import render
from nextview.model.viewbased.pose_grid import COLUMNS
from nextview.sim.stages import random_start, walk
from nextview.tracking.viewbased.particles import ParticleFilter

BAND = tuple(np.radians([10, 70]))


@cache
def shapes():
    return [next(iter(render.toy_figures().values())), *render.toy_strangers().values()]


@cache
def taught_picture(shape, azimuth, elevation):
    return render.render(shapes()[shape], azimuth, elevation)


class Crowd:
    """A stage of any number of objects, named by number."""

    band = BAND

    def look(self, name, azimuth, elevation):
        rng = np.random.default_rng(int(name))
        image, mask = taught_picture(int(name) % len(shapes()), azimuth, elevation)
        colours = np.eye(3)[rng.permutation(3)] * rng.choice([-1, 1], 3) * 0.8 + rng.normal(0, 0.3, (3, 3))
        painted = cv2.transform(image, np.column_stack([colours, 128 - colours @ np.full(3, 128)]))
        stretch = np.diag(rng.uniform(0.8, 1.1, 2))
        warp = np.column_stack([stretch, (np.eye(2) - stretch) @ np.array(mask.shape) / 2])
        image = cv2.warpAffine(
            np.where(mask[..., None], painted, image), warp, mask.shape, borderMode=cv2.BORDER_REPLICATE
        )
        return nextview.View(name, azimuth, elevation, image, cv2.warpAffine(mask, warp, mask.shape))


def teach(count, path):
    poses = list(product(np.radians(range(0, 360, 15)), np.linspace(*BAND, 5)))
    [taught_picture(shape, *pose) for shape in range(len(shapes())) for pose in poses]
    start = time.process_time()
    model = nextview.teach(Crowd().look(str(name), *pose) for name in range(count) for pose in poses)
    path.with_suffix(".json").write_text(json.dumps((time.process_time() - start) / count))
    model.save(path)


def recognise(path):
    """Sixty episodes of four views, in a process of their own so that its memory is that of recognising."""
    model, rng, seconds, right = nextview.load(path), np.random.default_rng(0), [], []
    for name in rng.choice(model.names, 60):
        recognizer = nextview.Recognizer(model)
        steps = list(islice(walk(recognizer, Crowd(), name, random_start(rng, BAND)), 4))
        seconds.append([sum(({"planning": recognizer.seconds["planning"]} | s.seconds).values()) for s in steps])
        right.append(steps[2].estimate.name == name)
    memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    first, later = np.split(1e3 * np.array(seconds), [1], axis=1)
    print(json.dumps([np.median(first), np.median(later), memory, 100 * (1 - np.mean(right))]))


def filter_update():
    """Milliseconds to move, weigh and resample 100,000 particles on four objects."""
    rng = np.random.default_rng(0)
    particles, times = ParticleFilter(BAND, 25_000, rng), []
    for _ in range(50):
        grids = dict(enumerate(rng.random((4, len(particles.rows), COLUMNS), np.float32)))
        start = time.perf_counter()
        particles.move(nextview.Move(0.5, 0.1), 0.04)
        particles.update(grids)
        times.append(time.perf_counter() - start)
    return 1e3 * np.median(times)


def command_seconds(*arguments):
    times = []
    for _ in range(5):
        start = time.perf_counter()
        subprocess.run([sys.executable, "-m", "nextview.cli", *arguments], check=True, capture_output=True)
        times.append(time.perf_counter() - start)
    return np.median(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("objects", type=int, nargs="?", default=20)
    parser.add_argument("--only", choices=("teach", "measure", "recognise"), help="Do one part; by default, all")
    args = parser.parse_args()
    path = ROOT / "out" / f"crowd-{args.objects}.nextview"
    path.parent.mkdir(exist_ok=True)
    if args.only == "recognise":
        return recognise(path)
    if args.only != "measure":
        teach(args.objects, path)
    if args.only == "teach":
        return None

    child = subprocess.check_output([sys.executable, __file__, str(args.objects), "--only", "recognise"])
    first, later, memory, errors = json.loads(child)
    rows = [
        figure("teaching an object, CPU time", json.loads(path.with_suffix(".json").read_text()), 2, "s"),
        figure("first view: observe and plan", first, 250, "ms"),
        figure("later views", later, 40, "ms"),
        figure("peak memory, loading and recognising", memory, 2, "GB"),
        figure("wrong name after three views", errors, 2, "%"),
    ]
    if args.objects <= 20:
        picture = path.with_suffix(".png")
        cv2.imwrite(str(picture), cv2.resize(Crowd().look("0", 0.3, 0.5).image, (1080, 1080)))
        rows += [
            figure("filter update, 100,000 particles", filter_update(), 5, "ms"),
            figure("nextview --help", command_seconds("--help"), 0.3, "s"),
            figure("nextview recognize: load and first answer", command_seconds("recognize", path, picture), 1.5, "s"),
        ]
    return publish(f"speed-{args.objects}", rows)


if __name__ == "__main__":
    main()
