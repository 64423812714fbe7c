"""Writes the reference of topics, parameters and interfaces from the source: `make reference`."""

import json
import sys
from dataclasses import fields
from pathlib import Path
from pkgutil import resolve_name

from nextview_ros import topics
from nextview_ros.parameters import parameter_default, parameter_name, parameter_range

INTERFACES = Path(__file__).parents[1] / "msg" / "nextview_msgs"
NODES = {
    "camera": "camera.node:CameraNode",
    "features": "features:FeaturesNode",
    "fusion": "fusion:FusionNode",
    "planner": "planner.node:PlannerNode",
    "motion": "motion:MotionNode",
    "loopback": "loopback.node:LoopbackNode",
    "hand": "hand:HandNode",
    "recorder": "recorder:RecorderNode",
    "player": "player:PlayerNode",
}


def table(titles, rows):
    lines = [titles, ["---"] * len(titles), *rows]
    return "\n".join("| " + " | ".join(str(cell).replace("|", "\\|") for cell in line) + " |" for line in lines)


def parameter_row(spec):
    default, bounds = parameter_default(spec), parameter_range(spec)
    allowed = " to ".join(f"{bound:,}" for bound in bounds) or ", ".join(spec.metadata.get("choices", ()))
    shown = "unset" if default is None else f"`{json.dumps(default)}`"
    return f"`{parameter_name(spec)}`", shown, allowed, spec.metadata["help"].replace("<", "\\<")


def sections():
    yield "# ROS reference"
    yield "`make reference` writes this page from the source. [The ROS graph](ros.md) explains how the parts fit."
    yield "## Parameters"
    for name, place in NODES.items():
        specs = [spec for kind in resolve_name(f"nextview_ros.{place}").PARAMETERS for spec in fields(kind)]
        yield f"### {name}"
        yield table(("Name", "Default", "Values", "Meaning"), map(parameter_row, specs))
    yield "## Topics between the nodes"
    rows = [
        (
            f"`{name}`",
            f"[{kind.__name__}](#{kind.__name__.lower()})",
            qos.reliability.short_key,
            qos.durability.short_key,
        )
        for name, kind, qos in (topic for topic in vars(topics).values() if isinstance(topic, topics.Topic))
    ]
    yield table(("Name", "Type", "Reliability", "Durability"), rows)
    for title, pattern in (("Actions", "action/*.action"), ("Messages", "msg/*.msg")):
        yield f"## {title}"
        for path in sorted(INTERFACES.glob(pattern)):
            yield f"### {path.stem}\n\n```\n{path.read_text()}```"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text("\n\n".join(sections()) + "\n")
