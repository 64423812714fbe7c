"""The core's types as message fields, and back.

Nothing here imports ROS. A message is anything with the fields of its namesake in nextview_msgs, so the live nodes
and the reading of bags share this one mapping.
"""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, fields, replace
from typing import Any

import numpy as np

from nextview.geometry import Array, Move
from nextview.geometry.limits import Reach
from nextview.settings import Settings
from nextview.tracking.belief import Belief, Estimate, Outcome

_BELIEF_FIELDS = ("probabilities", "unknown", "azimuth", "elevation", "azimuth_spread", "elevation_spread")
"""Those that the message has by name. The rest travel as tensors."""


def tensor_fields(arrays: Mapping[str, Any]) -> list[dict[str, Any]]:
    """The fields of one Tensor for each array."""
    named = {name: np.asarray(array) for name, array in arrays.items()}
    return [
        {"name": name, "dtype": array.dtype.str, "shape": array.shape, "data": np.ravel(array).view(np.uint8)}
        for name, array in named.items()
    ]


def read_tensors(tensors: Iterable[Any]) -> dict[str, Array]:
    return {each.name: np.frombuffer(each.data, each.dtype).reshape(tuple(each.shape)) for each in tensors}


def belief_fields(belief: Belief, names: Sequence[str]) -> dict[str, Any]:
    values = {spec.name: getattr(belief, spec.name) for spec in fields(belief)}
    named = {name: values.pop(name) for name in _BELIEF_FIELDS}
    return named | {"names": names, "entropy": belief.entropy, "arrays": tensor_fields(values)}


def read_belief(message: Any) -> Belief:
    values = {name: np.asarray(getattr(message, name)) for name in _BELIEF_FIELDS} | read_tensors(message.arrays)
    plain: dict[str, Any] = {name: value if value.ndim else value.item() for name, value in values.items()}
    return Belief(**plain)


def read_estimate(message: Any) -> Estimate:
    """From an Estimate that has an outcome. The other way, `dataclasses.asdict` gives its fields."""
    values = {spec.name: getattr(message, spec.name) for spec in fields(Estimate)}
    return replace(Estimate(**values), outcome=Outcome(message.outcome), candidates=tuple(message.candidates))


def settings_text(settings: Settings) -> str:
    return json.dumps(asdict(settings))


def read_settings(episode: Any, first_motion: Any = None) -> Settings:
    """An Episode's settings. With step 0's MotionResult, their band and sector are those that the rig can reach."""
    settings = Settings(**json.loads(episode.settings))
    if first_motion is None:
        return settings
    reach = read_reach(first_motion, settings)
    return replace(settings, elevation_range=reach.band, sector=reach.sector)


def read_reach(motion: Any, settings: Settings) -> Reach:
    """What a MotionResult says that the rig can reach."""
    low, high, *sector = map(float, [*motion.band, *motion.sector])
    return Reach((low, high), (min(sector[0], 0.0), max(sector[1], 0.0)) if sector else None, settings.limits)


def read_move(motion: Any) -> dict[str, Move]:
    """A MotionResult as the keyword that `Fusion.update` takes: `measured`, `commanded`, or neither at step 0."""
    kind = "measured" if motion.measured else "commanded"
    return {kind: Move(motion.azimuth, motion.elevation)} if motion.step else {}
