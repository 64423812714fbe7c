"""From labelled pictures to all that a model knows."""

import math
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

from tqdm import tqdm

from nextview.choices import feature_class, feature_names
from nextview.errors import InputError
from nextview.features.dense import Dense
from nextview.files.sources import read_source
from nextview.framing import checked_image
from nextview.geometry import Array
from nextview.knowledge.derived import Knowledge
from nextview.knowledge.gallery import Gallery, OpenGallery, TaughtView, check_counts
from nextview.knowledge.poses import Poses
from nextview.knowledge.twins import Twins
from nextview.teaching.calibration import calibrate
from nextview.teaching.pairing import find_twins
from nextview.teaching.probes import episode_count, practise
from nextview.teaching.rivals import Rivals
from nextview.teaching.scaled import sizeless_families
from nextview.teaching.segment import find_object
from nextview.teaching.survey import survey
from nextview.threads import one_thread
from nextview.views import Source, View


def keep_views(source: Source, kept: list[TaughtView], background: Array | None, progress: bool) -> Gallery:
    """A gallery of the views already kept and those of `source`."""
    views, counts = list(kept), Counter(view.name for view in kept)
    for view in tqdm(_views_of(source), "reading", unit="view", disable=not progress, leave=False):
        if not isinstance(view, View):
            raise InputError(f"each view must be a nextview.View, not {type(view).__name__}")
        if not isinstance(view.name, str) or not view.name.strip():
            raise InputError(f"an object's name must be text, not {view.name!r}")
        counts[view.name] += 1
        check_counts(counts, view.name)
        try:
            mask = find_object(checked_image(view.image), background) if view.mask is None else view.mask
            views.append(TaughtView.keep(view, mask))
        except InputError as error:
            where = f"azimuth {math.degrees(view.azimuth):g}, elevation {math.degrees(view.elevation):g}"
            raise InputError(f"{view.name!r} at {where}: {error}") from error
    return Gallery(dict.fromkeys(views))


def _views_of(source: Source) -> Iterable[View]:
    if isinstance(source, str | os.PathLike):
        return read_source([source])
    if isinstance(source, View):
        return [source]
    if isinstance(source, list | tuple) and source and all(isinstance(path, str | os.PathLike) for path in source):
        return read_source(source)
    if not isinstance(source, Iterable):
        raise InputError(f"views come from a path, a list of paths, or nextview.View objects, not {source!r}")
    return source  # type: ignore[return-value]


@one_thread
def derive(gallery: Gallery, features: str, progress: bool = False) -> Knowledge:
    """Fit the features, find the look-alikes and calibrate. Each object is compared with a bounded number of others."""

    def shown(items: Iterable, stage: str) -> Iterable:
        return tqdm(items, stage, disable=not progress, leave=False)

    gallery = OpenGallery(gallery)
    extractors = {name: feature_class(name).fit(gallery) for name in shown(feature_names(features), "fitting features")}
    rivals, poses, dense = Rivals(gallery), Poses.fit(gallery), extractors.get("dense")
    twins = find_twins(gallery, dense, rivals) if isinstance(dense, Dense) else Twins.none(gallery)
    twins = replace(twins, sizeless=sizeless_families(gallery, twins.families))
    surveyed = survey(gallery, extractors, rivals, twins, shown(range(len(gallery)), "comparing views"))
    numbers = shown(range(episode_count(gallery)), "calibrating")
    calibration = calibrate([practise(gallery, extractors, twins, rivals.near, n) for n in numbers], surveyed, poses)
    return Knowledge(extractors, poses, surveyed.twins, surveyed.lookalikes(calibration.weights, poses), calibration)
