"""The features and planners that users choose by name, their own included.

These are plug-ins: each class is imported only when it is chosen, and is used only as a `Feature` or a `Planner`.
"""

from pkgutil import resolve_name
from typing import Any

from nextview.errors import InputError

FEATURES = {
    "dense": "nextview.features.viewbased.dense:Dense",
    "pca": "nextview.papers.pca:Eigenspace",
    "isift": "nextview.papers.isift:InformativeSift",
    "dinov2": "nextview.features.viewbased.patch_tokens:Dinov2",
}
DEFAULT_FEATURES = "dense"

PLANNERS = {
    "information": "nextview.planning.viewbased.information:InformationPlanner",
    "learned": "nextview.papers.learned.policy:LearnedPlanner",
    "random": "nextview.planning.viewbased.baselines:RandomPlanner",
    "sweep": "nextview.planning.viewbased.baselines:SweepPlanner",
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
