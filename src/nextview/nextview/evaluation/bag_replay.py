"""Fusing an episode's views again, by the stages that the live nodes run, and telling how it went."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from nextview.geometry import Move
from nextview.io import wire
from nextview.io.bags.episodes import Episode
from nextview.planning.viewbased.director import Director
from nextview.teaching.api import Model
from nextview.tracking.belief import Belief
from nextview.tracking.viewbased.fusion import Fusion
from nextview.viz.steps import Frame, step_line, verdict

SAME = 1e-6
"""Probabilities that differ by less are the same, but for another machine's rounding."""


def fuse(model: Model, episode: Episode) -> Iterator[Belief]:
    """The belief after each view."""
    fusion = Fusion(model, episode.settings)
    for look in episode.looks:
        yield fusion.update(model.describe(look.crop), **wire.read_move(look.motion))


def judge(model: Model, episode: Episode, beliefs: Iterable[Belief]) -> list[Frame]:
    """What the planner would have made of each belief. The path is the recorded one, so it goes on past a decision."""
    director, frames = Director(model, replace(episode.settings, planner="sweep")), []  # one that needs no training
    for (_, crop, motion, _), belief in zip(episode.looks, beliefs, strict=True):
        director.reach = wire.read_reach(motion, episode.settings)
        move = Move(motion.azimuth, motion.elevation) if motion.step else None
        frames.append(Frame(crop.image, director.judge(belief), belief, move, motion.met_pan, motion.met_elevation))
    return frames


def difference(episode: Episode, frames: Sequence[Frame]) -> float | None:
    """The most by which any probability differs from the recorded one; None if the bag has none for these objects."""
    gaps = [
        look.recorded - np.append(frame.belief.probabilities, frame.belief.unknown)
        for look, frame in zip(episode.looks, frames, strict=True)
        if look.recorded is not None
    ]
    return float(np.abs(gaps).max()) if gaps else None


def story(model: Model, episode: Episode, frames: Sequence[Frame]) -> list[str]:
    """A replayed episode as lines of text."""
    truth = f" of {episode.truth}" if episode.truth else ""
    if episode.alone:
        return [f"frame {episode.id}{truth} at {episode.looks[0].time:.3f} s: {verdict(frames[0].estimate)}"]
    lines = [*(step_line(frame, model.names) for frame in frames), f"replayed: {verdict(frames[-1].estimate)}"]
    if episode.result:
        lines.append(f"recorded: {episode.error or verdict(episode.result)}")
    if (gap := difference(episode, frames)) is not None:
        lines.append("the beliefs are the recorded ones" if gap < SAME else f"the beliefs differ by up to {gap:.2g}")
    return [f"episode {episode.id}{truth}", *(f"  {line}" for line in lines)]
