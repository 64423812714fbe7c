"""Finding the taught views that a picture is most like, comparing few of them once the belief is narrow."""

from dataclasses import dataclass

import numpy as np

from nextview.features.viewbased.matching import shortlist
from nextview.geometry import Array
from nextview.model.model import ModelData
from nextview.model.viewbased import log_odds
from nextview.perception.viewbased.observation import Sight

FIRST_SHORTLIST, LATER_SHORTLIST = 24, 12
CROWDING = 0.8
"""Nats that a view loses, in the queue for the shortlist, for each better one of the same object."""
MARK_FAVOUR = 1.5
"""Nats that a view gains there for bearing a mark, so that on a round object it is not lost among its equals."""


@dataclass(frozen=True)
class Findings:
    """Likeness is in nats."""

    views: dict[int, Array]
    """For each object with a closely compared view, the likeness of all its views."""
    scored: Array
    """The views that were compared closely."""
    best: Array
    """Each object's likeness at its or its twins' best view; with none compared closely, the worst that was."""
    presence: Array
    """What the cues of each object's best view say, alone, for its being there rather than something untaught."""
    families: Array
    """As in `Sight`."""

    def familiarity(self, model: ModelData, penalties: Array | float = 0.0) -> Array:
        """For each object, its likeness lessened by `penalties`, the evidence against something untaught."""
        families, calibration = self.families, model.knowledge.calibration
        leaders = families == families[self.best.argmax()]
        others = np.where(leaders, self.best[~leaders].max(initial=-np.inf), self.best.max())
        return log_odds.familiarity(self.presence, self.best - penalties - others, calibration.familiarity)


def search(model: ModelData, sight: Sight, objects: Array, favour: dict[int, Array], count: int) -> Findings:
    """Screen every view of `objects`, and score the best `count`. `favour` adds nats to some objects' views in that."""
    gallery, twins, calibration = model.gallery, model.knowledge.twins, model.knowledge.calibration
    sizes = np.diff(gallery.starts)[objects]
    ends = np.cumsum(sizes)
    views = np.repeat(gallery.starts[objects] - ends + sizes, sizes) + np.arange(ends[-1])
    proxies, inverse = np.unique(twins.proxies[views], return_inverse=True)
    places = {index: inverse[end - size : end] for index, size, end in zip(objects.tolist(), sizes, ends, strict=True)}

    rough = sight.screen(proxies)
    if rough is None:
        scored, rough = np.arange(len(proxies)), np.zeros(len(proxies))
    else:
        rough, bonus = rough * calibration.rough_slope, np.zeros(len(proxies))
        for index in favour.keys() & places.keys():
            bonus[places[index]] = np.maximum(bonus[places[index]], favour[index])
        scored = shortlist(
            rough + bonus + MARK_FAVOUR * twins.marked[proxies], gallery.objects[proxies], count, CROWDING
        )
    compared = proxies[scored]
    cues = sight.cues(compared)
    scores, presences = np.full((2, len(proxies)), -np.inf)
    scores[scored] = cues @ calibration.weights
    presences[scored] = (
        log_odds.signs(cues, sight.conditions(compared), calibration.typical[compared]) @ calibration.presence
    )

    likeness = {}
    best, presence = (np.full(len(model.names), table[scored].min()) for table in (scores, presences))
    for index in np.unique(gallery.objects[views[np.isfinite(scores[inverse])]]).tolist():
        own, guess = scores[places[index]], rough[places[index]]
        known, top = np.isfinite(own), own.argmax()
        guess = np.minimum(guess + (own[known] - guess[known]).sum() / known.sum(), own[top])
        likeness[index] = np.where(known, own, guess).astype(np.float32)
        best[index], presence[index] = own[top], presences[places[index][top]]
    leaders, order = np.zeros(len(best), int), best.argsort()
    leaders[sight.families[order]] = order
    best, presence = (table[leaders[sight.families]] for table in (best, presence))
    return Findings(likeness, compared, best, presence, sight.families)
