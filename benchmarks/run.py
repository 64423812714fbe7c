"""Runs the benchmarks behind the figures in the docs. Each prints its figures beside their targets and baselines.

    make bench                      # all of them: about three hours on two cores
    make bench ARGS="speed graph"   # some

Those with `dinov2` need that extra, and those on photographs need the public data sets in ../shared.
"""

import subprocess
import sys

from figures import ROOT, SHARED

DATA, NEXTVIEW = SHARED / "data", ["-m", "nextview.cli"]
BENCHMARKS = {
    "speed": [["benchmarks/speed.py"], ["benchmarks/speed.py", "500"]],
    "accuracy": [["benchmarks/yardstick.py"], ["benchmarks/single_view.py"], ["benchmarks/honesty.py"]],
    "planners": [
        [
            "benchmarks/yardstick.py",
            *["--scenes", "twins", "--seeds", "0", "--episodes", "96"],
            *["--planners", "information", "learned", "random", "sweep"],
        ],
        [
            "benchmarks/yardstick.py",
            *["--scenes", "eth80", "coil", "--seeds", "0", "--episodes", "96", "--planners", "random"],
        ],
    ],
    "scenes": [["benchmarks/table.py"], ["benchmarks/table_speed.py"]],
    "dinov2": [["benchmarks/yardstick.py", "--features", "dinov2"], ["benchmarks/side_by_side.py"]],
    "teaching": [["benchmarks/teaching.py", DATA / "eth-80" / "views.csv"]],
    "papers": [
        ["benchmarks/learned.py"],
        [*NEXTVIEW, "reproduce", "limits"],
        [*NEXTVIEW, "reproduce", "attention", DATA / "coil-20" / "views.csv"],
        [*NEXTVIEW, "reproduce", "attention", DATA / "buildings"],
    ],
    "graph": [["benchmarks/graph.py", what] for what in ("latency", "clock", "soak")],
    "bags": [["benchmarks/replay.py"]],
    "gazebo": [["benchmarks/gazebo.py", "gantry"], ["benchmarks/gazebo.py", "base"]],
}


def main():
    names, failed = sys.argv[1:] or list(BENCHMARKS), []
    if unknown := set(names) - BENCHMARKS.keys():
        sys.exit(f"there is no benchmark {min(unknown)!r}: choose from {', '.join(BENCHMARKS)}")
    for command in (command for name in names for command in BENCHMARKS[name]):
        print(f"\n## {(shown := ' '.join(map(str, command)))}\n", flush=True)
        failed += [shown] if subprocess.call([sys.executable, *command], cwd=ROOT) else []
    sys.exit(f"failed: {'; '.join(failed)}" if failed else 0)


if __name__ == "__main__":
    main()
