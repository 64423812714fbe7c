"""A step's time, ours beside DINOv2 nearest-template matching, in one sitting on an otherwise idle machine.

The peer is timed on the scene with the fewest templates, where it is quickest.
"""

import json
import subprocess
import sys

from figures import SHARED, publish

TIMES_FASTER = {"dense": 8, "dinov2": 2}


def runs(scene, *options):
    command = [sys.executable, "-B", SHARED / "yardstick" / "run.py", scene, "--episodes", "32", *options]
    output = subprocess.check_output(command).decode()
    print(output, end="", file=sys.stderr, flush=True)
    return list(map(json.loads, output.splitlines()))


def main():
    peer = min(run["step_ms"] for run in runs("coil", "--subject", "peers", "--features", "dinov2"))
    rows = [
        {key: run[key] for key in ("features", "scene", "condition", "teach_s_per_object", "step_ms")}
        | {"peer_ms": peer, "times_faster": round(peer / run["step_ms"], 1), "target": target}
        for features, target in TIMES_FASTER.items()
        for scene in ("twins", "eth80", "coil")
        for run in runs(scene, "--features", features)
    ]
    publish("side-by-side", rows)


if __name__ == "__main__":
    main()
