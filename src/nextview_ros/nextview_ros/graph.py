"""The five nodes in one process. A parameter goes to every node that has it."""

from nextview_ros.camera.node import CameraNode
from nextview_ros.features import FeaturesNode
from nextview_ros.fusion import FusionNode
from nextview_ros.motion import MotionNode
from nextview_ros.planner.node import PlannerNode
from nextview_ros.process import run
from nextview_ros.recorder import RecorderNode


def main() -> int:
    return run(MotionNode, CameraNode, FeaturesNode, FusionNode, PlannerNode, lambda: RecorderNode(optional=True))
