"""A node's model, read again whenever its file changes."""

from dataclasses import dataclass
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticStatus
from nextview_msgs.msg import Episode, Error

import nextview
from nextview.errors import InputError
from nextview.io import revisions
from nextview.settings import setting
from nextview.teaching.api import Model
from nextview_ros.node import Fault, GraphNode
from nextview_ros.parameters import Parameters
from nextview_ros.process import every


@dataclass(frozen=True)
class ModelParameters:
    model: str = setting("", "The model file. It is read again when it changes; a Teach goal makes it if it is missing")


class ModelFile:
    """Follows the file that the node's `model` parameter names. A damaged file stops the node at its start."""

    def __init__(self, node: GraphNode) -> None:
        name = Parameters(node, ModelParameters).value.model
        if not name:
            raise InputError(f"the {node.role} node needs a model file: set the parameter 'model'")
        self.node, self.path = node, Path(name).expanduser().absolute()
        self._held: tuple[object, Model | str] = ("unread", "")
        self._refresh(strict=self.path.exists())
        every(node, 1.0, lambda: node.running or self._refresh())

    def current(self) -> Model:
        if isinstance(held := self._refresh(), str):
            raise Fault(Error.MODEL, f"the {self.node.role} node has no model: {held}")
        return held

    def for_episode(self, episode: Episode) -> Model:
        """The model, if it is the one that the planner holds."""
        model = self.current()
        if episode.model and episode.model != model.digest:
            raise Fault(
                Error.MODEL,
                f"the nodes hold different models: the planner has {episode.model_path} ({episode.model[:12]}), "
                f"and the {self.node.role} node has {self.path} ({model.digest[:12]})",
            )
        return model

    def _refresh(self, strict: bool = False) -> Model | str:
        """The model, or why there is none."""
        version = revisions.version(self.path)
        if version != self._held[0]:
            try:
                model = nextview.load(self.path)
                self._held = (version, model)
                self.node.report("model", f"{self.path} ({model.digest[:12]}): {len(model.names)} objects")
            except InputError as error:
                if strict:
                    raise
                self._held = (version, str(error))
                self.node.report("model", str(error), DiagnosticStatus.WARN)
        return self._held[1]
