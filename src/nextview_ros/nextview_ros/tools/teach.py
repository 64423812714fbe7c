"""Have the robot orbit the object before it, and add it to the planner's model. Run it again to resume."""

import argparse
import math
import threading
from pathlib import Path

from nextview_msgs.action import Teach

from nextview_ros.client import Client
from nextview_ros.tools.command import execute, parser_for


def tell(feedback: Teach.Feedback) -> None:
    fitting = feedback.phase == Teach.Feedback.FITTING
    print("fitting the model" if fitting else f"{feedback.views} of {feedback.total} views saved", flush=True)


def teach(args: argparse.Namespace, stop: threading.Event) -> int:
    goal = {name: getattr(args, name) for name in ("restart", "capture_only", "centre", "frame_id")}
    goal |= {
        "azimuth_step": math.radians(args.azimuth_step_deg),
        "elevation_step": math.radians(args.elevation_step_deg),
    }
    with Client(args.namespace, stop=stop) as client:
        result = client.teach(args.name, tell, folder=args.folder and Path(args.folder).expanduser().absolute(), **goal)
    print(f"{'taught' if result.model else 'captured'} {args.name} from {result.views} views, listed in {result.table}")
    for backup in result.backups:
        print(f"what it replaced is kept as {backup}")
    return 0


def main() -> int:
    parser = parser_for(__doc__, centre=True)
    parser.add_argument("name", help="The object's name")
    parser.add_argument("--folder", default="", help="Where the views gather (default: MODEL.views)")
    parser.add_argument("--azimuth-step-deg", type=float, default=0, help="Between views on a ring (default: 15)")
    parser.add_argument("--elevation-step-deg", type=float, default=0, help="Between rings (default: 15)")
    parser.add_argument("--restart", action="store_true", help="Do not resume: the object has been moved")
    parser.add_argument("--capture-only", action="store_true", help="Save the views, and leave the model as it is")
    return execute(parser, teach)
