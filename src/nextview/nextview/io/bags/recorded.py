"""The episodes in a bag of nextview's own topics.

Each topic is in order, but a recorder may hear two topics in either order. So the goals are listed first, and each
other topic is then read by a cursor of its own.
"""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from nextview.io.bags.frames import IMAGES
from nextview.io.bags.hints import BagHints
from nextview.io.bags.reader import Bag, stamp_of

EPISODE, VIEW = "nextview_msgs/msg/Episode", "nextview_msgs/msg/View"


@dataclass
class Goal:
    """An episode's first Episode message and, unless the bag stops short of it, its last."""

    start: Any
    began: float
    end: Any = None
    ended: float = float("inf")
    truth: str = ""


class Recorded:
    """The topics beside one `episode` topic, in whatever namespace."""

    def __init__(self, bag: Bag, episode_topic: str) -> None:
        self.bag, self._topic = bag, episode_topic
        self._cursors: dict[str, tuple[Iterator[tuple[str, float, Any]], Any]] = {}

    @classmethod
    def find(cls, bag: Bag, hints: BagHints) -> "Recorded | None":
        """None if the bag is not ours, or if the hints ask for the camera's own topic."""
        names, wanted = bag.named(EPISODE), f"/{(hints.topic or '').strip('/')}"
        if wanted in bag.named(EPISODE, VIEW):
            return cls(bag, bag.choose(names, f"{wanted.rpartition('/')[0]}/episode", "episode", "--topic"))
        if names and bag.named(VIEW) and not (hints.says_how_to_read and bag.named(*IMAGES)):
            return cls(bag, bag.choose(names, hints.topic, "episode", "--topic"))
        return None

    def sibling(self, name: str) -> str:
        """The full name of another of the graph's topics."""
        return "".join(self._topic.rpartition("/")[:2]) + name

    @cached_property
    def goals(self) -> dict[str, Goal]:
        """By episode, in order."""
        goals: dict[str, Goal] = {}
        times, truths = [], [""]
        for topic, time, message in self.bag.messages([self._topic, self.sibling("truth")]):
            if topic != self._topic:
                times.append(time)
                truths.append(message.data)
            elif message.state == message.RUNNING:
                goals.setdefault(message.id, Goal(message, time))
            elif (goal := goals.get(message.id)) and goal.end is None:
                goal.end, goal.ended = message, time
        for goal in goals.values():
            # A late recorder hears old episodes all at once, when another object may be on show.
            live = goal.end is None or 20 * (goal.ended - goal.began) > stamp_of(goal.end) - stamp_of(goal.start)
            goal.truth = goal.start.truth or (truths[bisect(times, (goal.began + goal.ended) / 2)] if live else "")
        return goals

    @cached_property
    def _ranks(self) -> dict[str, int]:
        return {episode: rank for rank, episode in enumerate(self.goals)}

    def rewind(self) -> None:
        self._cursors.clear()

    def steps(self, name: str, episode: str) -> Iterator[tuple[float, Any]]:
        """An episode's messages on one topic, with their times. Ask for episodes in their order."""
        if name not in self._cursors:
            stream = self.bag.messages([self.sibling(name)] if self.sibling(name) in self.bag.topics else [])
            self._cursors[name] = stream, next(stream, None)
        stream, head = self._cursors[name]
        while head and self._ranks.get(head[2].episode, -1) <= self._ranks[episode]:
            _, time, message = head
            self._cursors[name] = stream, (head := next(stream, None))
            if message.episode == episode:
                yield time, message
