"""A step's time, ours beside DINOv2 nearest-template matching, in one sitting on an otherwise idle machine.

python benchmarks/side_by_side.py
"""

import json
import subprocess
import sys

from figures import SHARED, publish

SUBJECTS = {
    "peer": ["--subject", "peers", "--features", "dinov2"],
    "default": [],
    "dinov2": ["--features", "dinov2"],
}
TIMES_FASTER = {"peer": 1, "default": 8, "dinov2": 2}


def main():
    rows = []
    for scene in sys.argv[1:] or ("twins", "eth80", "coil"):
        peer = {}
        for subject, options in SUBJECTS.items():
            command = [sys.executable, "-B", SHARED / "yardstick" / "run.py", scene, "--episodes", "32", *options]
            for run in map(json.loads, subprocess.check_output(command).splitlines()):
                ratio = peer.setdefault(run["condition"], run["step_ms"]) / run["step_ms"]
                row = {"scene": scene, "condition": run["condition"], "subject": subject, "step_ms": run["step_ms"]}
                row |= {"times_faster": round(ratio, 1), "target": TIMES_FASTER[subject]}
                rows.append(row | {"teach_s_per_object": run["teach_s_per_object"]})
    publish("side-by-side", rows)


if __name__ == "__main__":
    main()
