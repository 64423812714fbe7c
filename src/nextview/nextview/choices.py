"""The features and planners that can be named. Each class is imported only when it is chosen."""

from pkgutil import resolve_name
from typing import Any

from nextview.errors import InputError

FEATURES = {
    "dense": "nextview.features.dense:Dense",
    "pca": "nextview.features.pca:Eigenspace",
    "isift": "nextview.features.isift:InformativeSift",
    "dinov2": "nextview.features.dinov2:Dinov2",
}
DEFAULT_FEATURES = "dense"

PLANNERS = {
    "information": "nextview.planners.information:InformationPlanner",
    "learned": "nextview.planners.learned:LearnedPlanner",
    "random": "nextview.planners.baselines:RandomPlanner",
    "sweep": "nextview.planners.baselines:SweepPlanner",
}


def feature_names(features: str) -> list[str]:
    """Split a choice such as "dense+isift". DINOv2's patches are too coarse for small details, so it brings `dense`."""
    names = {name.strip().lower() for name in features.split("+")}
    if unknown := names - FEATURES.keys():
        raise InputError(f"unknown features {min(unknown)!r}: choose from {', '.join(FEATURES)}, or join some with '+'")
    return [name for name in FEATURES if name in names or (name == "dense" and "dinov2" in names)]


def feature_class(name: str) -> Any:
    return resolve_name(FEATURES[name])


def planner_class(name: str) -> Any:
    return resolve_name(PLANNERS[name])
