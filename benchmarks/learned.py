"""The learned planner's CPU time, on the toy figures at the paper's size: 50 episodes a figure, of nine views each."""

import time

import numpy as np
from figures import figure, publish

import nextview
from nextview.geometry.limits import Reach
from nextview.papers.learned.training import train
from nextview.render import toy_views
from nextview.sim.stages import RenderedStage, random_start, walk


def plan_times(model):
    for index in range(40):
        recognizer = nextview.Recognizer(model, planner="learned", seed=index)
        start = random_start(np.random.default_rng(index), model.gallery.band)
        steps = walk(recognizer, RenderedStage(), model.names[index % len(model.names)], start)
        for _ in zip(range(3), steps, strict=False):
            began = time.process_time()
            recognizer.next_move()
            yield time.process_time() - began


def rows(features):
    model, began = nextview.teach(toy_views(), features), time.process_time()
    train(model, Reach(model.gallery.band))
    yield figure(f"training, {features}", time.process_time() - began, 30, "s")
    yield figure(f"a plan, {features}", 1e3 * np.median(list(plan_times(model))), 20, "ms")


if __name__ == "__main__":
    publish("learned", [*rows("pca"), *rows("dense")])
