"""Accuracy, honesty and speed on the independent benchmark in ../shared/yardstick, pooled over seeds.

python benchmarks/yardstick.py                       # default features, against targets.csv
python benchmarks/yardstick.py --features dinov2
python benchmarks/yardstick.py --subject peers --features dinov2 --seeds 0
python benchmarks/yardstick.py --scenes twins --planners information learned random sweep --seeds 0
"""

import argparse
import csv
import json
import subprocess
import sys
from collections import defaultdict

import numpy as np
from figures import SHARED, publish

FOLDER = SHARED / "yardstick"
FIGURES = ("accuracy", "right", "wrong", "views", "strangers_accepted", "strangers_unknown", "azimuth_error_deg")


def shortfalls(row, features):
    with (FOLDER / "targets.csv").open() as file:
        targets = {tuple(line[:3]): line[3:] for line in csv.reader(file)}
    names, limits = (
        targets["features", "scene", "condition"],
        targets.get((features, row["scene"], row["condition"]), []),
    )
    return "; ".join(
        f"{name} against {limit}"
        for name, limit in zip(names, limits, strict=False)
        if (row[name] - float(limit)) * (1 if name in ("accuracy", "right") else -1) < 0
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--scenes", nargs="+", default=["twins", "eth80", "coil"])
    parser.add_argument("--seeds", nargs="+", default=["0", "1", "2"])
    parser.add_argument("--episodes", default="320")
    parser.add_argument("--subject", default="nextview")
    parser.add_argument("--features")
    parser.add_argument("--planners", nargs="+")
    args = parser.parse_args()
    options = ["--subject", args.subject, "--episodes", args.episodes]
    options += ["--features", args.features] if args.features else []
    options += ["--planners", *args.planners] if args.planners else []

    runs = defaultdict(list)
    for scene in args.scenes:
        for seed in args.seeds:
            output = subprocess.check_output([sys.executable, "-B", FOLDER / "run.py", scene, "--seed", seed, *options])
            print(output.decode(), end="", file=sys.stderr, flush=True)
            for run in map(json.loads, output.splitlines()):
                runs[scene, run["condition"], run["planner"]].append(run | {"accuracy": run["accuracy"][-1]})

    rows = []
    for (scene, condition, planner), group in runs.items():
        row = {"scene": scene, "condition": condition, "planner": planner or "default"}
        row |= {"episodes": int(args.episodes) * len(group)}
        row |= {name: round(float(np.mean([run[name] for run in group])), 2) for name in FIGURES}
        judged = args.subject == "nextview" and not planner
        rows.append(row | {"short_of": shortfalls(row, args.features or "default") if judged else ""})
    planners = args.planners or []
    words = ["yardstick", args.subject, args.features or "default", *(["planners"] if planners[1:] else planners)]
    publish("-".join(words), rows)


if __name__ == "__main__":
    main()
