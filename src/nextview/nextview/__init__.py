"""Active object recognition: look, move to the view that settles the question, and stop when sure.

The public names are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nextview.errors import InputError
    from nextview.geometry import Move
    from nextview.geometry.camera import Camera
    from nextview.model.views import View
    from nextview.recognizer import Recognizer
    from nextview.scene import SceneRecognizer
    from nextview.teaching.api import Model, load, teach
    from nextview.tracking.belief import Estimate, Outcome
    from nextview.tracking.decision import Detection

__all__ = ["Camera", "Detection", "SceneRecognizer"]
__all__ += ["Estimate", "InputError", "Model", "Move", "Outcome", "Recognizer", "View", "load", "teach"]
_HOMES = {
    "Camera": "geometry.camera",
    "Detection": "tracking.decision",
    "Estimate": "tracking.belief",
    "InputError": "errors",
    "Move": "geometry",
    "Outcome": "tracking.belief",
    "Recognizer": "recognizer",
    "SceneRecognizer": "scene",
    "View": "model.views",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'nextview' has no attribute {name!r}")
    return getattr(import_module(f"nextview.{_HOMES.get(name, 'teaching.api')}"), name)
