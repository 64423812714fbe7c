"""From taught views to all that a model knows."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from tqdm import tqdm

from nextview.choices import feature_class, feature_names
from nextview.features.viewbased.dense import Dense
from nextview.model.gallery import Gallery, OpenGallery
from nextview.model.viewbased.derived import Knowledge
from nextview.model.viewbased.lookalike_pairs import Twins
from nextview.model.viewbased.pose_grid import Poses
from nextview.teaching.viewbased.calibration import calibrate
from nextview.teaching.viewbased.pairing import find_twins
from nextview.teaching.viewbased.probes import episode_count, practise
from nextview.teaching.viewbased.rivals import Rivals
from nextview.teaching.viewbased.scaled import sizeless_families
from nextview.teaching.viewbased.survey import survey
from nextview.threads import one_thread


@one_thread
def derive(
    gallery: Gallery, features: str, progress: bool = False, check: Callable[[], object] = lambda: None
) -> Knowledge:
    """Fit the features, find the look-alikes and calibrate. Each object is compared with a bounded number of others.

    `check` is called before each step, and may raise to give up.
    """

    def shown(items: Iterable, stage: str) -> Iterator:
        for item in tqdm(items, stage, disable=not progress, leave=False):
            check()
            yield item

    gallery = OpenGallery(gallery)
    extractors = {name: feature_class(name).fit(gallery) for name in shown(feature_names(features), "fitting features")}
    rivals, poses, dense = Rivals(gallery), Poses.fit(gallery), extractors.get("dense")
    twins = find_twins(gallery, dense, rivals) if isinstance(dense, Dense) else Twins.none(gallery)
    twins = replace(twins, sizeless=sizeless_families(gallery, twins.families))
    surveyed = survey(gallery, extractors, rivals, twins, shown(range(len(gallery)), "comparing views"))
    numbers = shown(range(episode_count(gallery)), "calibrating")
    calibration = calibrate([practise(gallery, extractors, twins, rivals.near, n) for n in numbers], surveyed, poses)
    return Knowledge(extractors, poses, surveyed.twins, surveyed.lookalikes(calibration.weights, poses), calibration)
