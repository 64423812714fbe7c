"""The figures in docs/teaching.md: teaching with and without masks, and how well the toy figures hide their marks.

python benchmarks/teaching.py VIEWS.csv      # a table with masks
"""

import argparse
import time
from dataclasses import replace
from itertools import islice

import cv2
import numpy as np

import nextview
from nextview.io.viewtable import read_views
from nextview.render import TOY_BAND, render, toy_figures
from nextview.sim.disturb import Disturbance
from nextview.sim.stages import ViewBank, random_start, walk
from nextview.teaching.segment import find_object


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), 1000 * (time.process_time() - start)


def toys():
    rng = np.random.default_rng(0)
    places = np.c_[rng.uniform(0, 2 * np.pi, 2000), np.arcsin(rng.uniform(*np.sin(TOY_BAND), 2000))]
    changed, times = {"quiver": [], "lamp": []}, []
    for place in places:
        (plain, _), milliseconds = timed(render, toy_figures()["plain"], *place)
        times.append(milliseconds)
        for name, counts in changed.items():
            counts.append((cv2.absdiff(render(toy_figures()[name], *place)[0], plain).max(axis=2) > 30).sum())
    for name, counts in changed.items():
        print(f"{name}: shows from {np.mean(np.greater(counts, 0)):.0%} of the band, on up to {max(counts)} pixels")
    print(f"rendering: {np.median(times):.1f} ms a view")


def outlines(views):
    overlaps, times = [], []
    for view in views:
        found, milliseconds = timed(find_object, view.image)
        overlaps.append(np.count_nonzero(found & view.mask) / np.count_nonzero(found | view.mask))
        times.append(milliseconds)
    print(f"outlines: IoU {np.mean(overlaps):.3f}, 5th percentile {np.quantile(overlaps, 0.05):.3f}")
    print(f"finding one: {np.median(times):.1f} ms")


def accuracy(model, bank, strength, episodes):
    """The % named rightly after one, two and three views. Every model meets the same starts and disturbances."""
    right = []
    for seed in range(episodes):
        rng, name = np.random.default_rng(seed), bank.names[seed % len(bank.names)]
        start, camera = random_start(rng, bank.band), Disturbance(rng, strength).apply
        steps = walk(nextview.Recognizer(model, seed=seed), bank, name, start, camera=camera)
        right.append([step.estimate.name == name for step in islice(steps, 3)])
    return (100 * np.mean(right, axis=0)).round(1).tolist()


def recognition(views, episodes):
    """Three views in five are taught, and the episodes use the other two."""
    taught = [view for index, view in enumerate(views) if index % 5 % 2 == 0]
    bank = ViewBank(view for index, view in enumerate(views) if index % 5 % 2)
    for label, source in {"with masks": taught, "without": [replace(view, mask=None) for view in taught]}.items():
        model = nextview.teach(source)
        for strength in (0.25, 1.0):
            print(f"{label}, disturbance {strength}: {accuracy(model, bank, strength, episodes)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("table")
    parser.add_argument("--episodes", type=int, default=400)
    args = parser.parse_args()
    cv2.setNumThreads(1)
    views = list(read_views(args.table))
    toys()
    outlines(views)
    recognition(views, args.episodes)
