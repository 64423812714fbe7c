"""A trial's figures, from its episodes. Rates are in %, and intervals are 95%."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from nextview.evaluation.statistics import Interval, mean, median, percent
from nextview.evaluation.trials import Look, Record
from nextview.tracking.belief import Outcome

RELIABILITY_EDGES = (0.0, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99)
"""The lower edge of each bin of stated probability."""


def summarize(records: Sequence[Record], scored_views: int) -> dict[str, Any]:
    known = [record for record in records if not record.stranger]
    strangers = [record for record in records if record.stranger]
    named_right = [
        [record.looks[view] for record in known if record.looks[view].guess == record.truth]
        for view in range(scored_views)
    ]
    return {
        "episodes": len(known),
        "stranger_episodes": len(strangers),
        "accuracy": accuracy(known, scored_views),
        "right": percent(not record.failed for record in known),
        "wrong": percent(record.wrong for record in known),
        "unknown": percent(record.outcome == Outcome.UNKNOWN for record in known),
        "ambiguous": percent(record.outcome == Outcome.AMBIGUOUS for record in known),
        "strangers_unknown": percent(not record.failed for record in strangers),
        "strangers_accepted": percent(record.wrong for record in strangers),
        "precision": percent(not record.wrong for record in records if record.outcome == Outcome.RECOGNIZED),
        "views": mean(record.views for record in known),
        "travel_deg": mean(record.travel_deg for record in known),
        "stalled_moves": percent(_same_place(*pair) for r in records for pair in pairwise(r.looks[: r.views])),
        "azimuth_error_deg": [median(look.azimuth_error_deg for look in looks) for looks in named_right],
        "elevation_error_deg": [median(look.elevation_error_deg for look in looks) for looks in named_right],
        "reliability": reliability(records),
        "confusions": confusions(records),
        "milliseconds": milliseconds(records),
    }


def _same_place(first: Look, second: Look) -> bool:
    return (first.azimuth_deg, first.elevation_deg) == (second.azimuth_deg, second.elevation_deg)


def accuracy(records: Sequence[Record], views: int) -> list[Interval | None]:
    """The % whose likeliest name is right after 1, 2... views."""
    return [percent(record.looks[view].guess == record.truth for record in records) for view in range(views)]


def reliability(records: Sequence[Record]) -> list[dict[str, Any]]:
    """How often the likeliest name was right, by the probability stated for it, at each view up to the decision."""
    pairs = [(look.probability, look.guess == r.truth) for r in records for look in r.looks[: r.views]]
    stated, right = np.array(pairs).T
    bins = np.digitize(stated, RELIABILITY_EDGES)
    return [
        {"stated": round(100 * stated[inside].mean(), 2), "right": percent(right[inside]), "views": int(inside.sum())}
        for inside in (bins == index for index in np.unique(bins))
    ]


def confusions(records: Sequence[Record]) -> list[dict[str, Any]]:
    """How the failed episodes ended: wrong names first, and then the commonest."""
    counts = Counter((not r.wrong, r.truth, r.outcome, r.decision.guess) for r in records if r.failed)
    return [
        {"truth": truth, "outcome": outcome, "likeliest": guess, "episodes": count}
        for (_, truth, outcome, guess), count in sorted(counts.items(), key=lambda item: (item[0][0], -item[1], item))
    ]


def milliseconds(records: Sequence[Record]) -> dict[str, float | None]:
    """The median time of each stage, over the views up to the decision. The first view has no plan before it."""
    times = defaultdict(list)
    for record in records:
        for view, look in enumerate(record.looks[: max(record.views, 2)]):
            for stage, time in look.milliseconds.items():
                if view or stage != "planning":
                    times[stage].append(time)
    return {stage: median(values) for stage, values in times.items()}
