"""All that is derived from the taught views, and its flat form for the model file."""

from dataclasses import dataclass, fields
from typing import Any, Self

from nextview.choices import feature_class, feature_names
from nextview.features.base import Arrays, Feature
from nextview.features.viewbased.matching import prefixed, under
from nextview.model.viewbased.confusions import Lookalikes
from nextview.model.viewbased.log_odds import Calibration
from nextview.model.viewbased.lookalike_pairs import Twins
from nextview.model.viewbased.pose_grid import Poses

DERIVATION = 4
"""Raise this with any change to what is derived, or to its meaning. Older models then derive it again on loading."""


@dataclass(frozen=True)
class Knowledge:
    extractors: dict[str, Feature]
    poses: Poses
    twins: Twins
    lookalikes: Lookalikes
    calibration: Calibration

    def arrays(self) -> Arrays:
        tables = {part.name: _columns(getattr(self, part.name)) for part in fields(self)[1:]}
        return prefixed({name: feature.arrays for name, feature in self.extractors.items()} | tables)

    @classmethod
    def from_arrays(cls, features: str, arrays: Arrays) -> Self:
        extractors = {name: feature_class(name)(under(arrays, name)) for name in feature_names(features)}
        kinds: dict[str, Any] = {part.name: part.type for part in fields(cls)[1:]}
        return cls(extractors, **{name: kind(**under(arrays, name)) for name, kind in kinds.items()})


def _columns(table: Any) -> Arrays:
    return {column.name: getattr(table, column.name) for column in fields(table)}
