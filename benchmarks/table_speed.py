"""The time that a view of a scene takes, beside one pass of DINOv2-small over a frame. Needs the dinov2 extra."""

import argparse
import subprocess
import sys
from pathlib import Path

from figures import ROOT, SHARED, publish
from table import DATA, Rendered, several_views, taught


def baseline():
    return int(subprocess.check_output([sys.executable, SHARED / "yardstick" / "table" / "baseline.py"]))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, default=ROOT / "out" / "table", help="Where the models are kept")
    args = parser.parse_args()
    args.work.mkdir(parents=True, exist_ok=True)
    scene, before, times = Rendered("meshes", DATA, 0), baseline(), {}
    for features in (None, "dinov2"):
        model = taught(scene, args.work / "meshes.nextview", features)
        figures = several_views(scene, model, "field", {}, argparse.Namespace(episodes=7, seed=1))
        times[features or "default"] = {key: figures[key] for key in ("first_ms", "later_ms")}
    baselines = {"baseline_before_ms": before, "baseline_after_ms": baseline()}
    publish("table-speed", [{"features": features} | own | baselines for features, own in times.items()])


if __name__ == "__main__":
    main()
