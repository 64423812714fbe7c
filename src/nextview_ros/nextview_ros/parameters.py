"""ROS parameters, derived from a dataclass whose fields are made by `nextview.settings.setting`.

An angle is radians in the dataclass, and degrees in its parameter, whose name ends in `_deg`.
"""

import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import Field, fields
from difflib import get_close_matches
from itertools import pairwise
from pathlib import Path
from textwrap import shorten
from typing import Any, Generic, TypeVar

import yaml
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor, SetParametersResult
from rclpy.node import Node
from rclpy.parameter import Parameter

from nextview.errors import InputError

T = TypeVar("T")
NOUNS = {bool: "true or false", int: "a whole number", float: "a number", str: "text (put it in quotes)"}
MISSPELT = 0.8
"""The least similarity, by difflib, of a misspelling to its name: one wrong letter in five."""


class Parameters(Generic[T]):
    """Declares a dataclass's fields on a node. `value` is the checked instance, which follows changes if `live`."""

    def __init__(self, node: Node, kind: type[T], live: bool = False) -> None:
        self.kind = kind
        self.specs = {parameter_name(spec): spec for spec in fields(kind)}  # type: ignore[arg-type]
        self.given = {name: given.value for name, given in overrides(node).items() if name in self.specs}
        self.value = self._build(self.given)
        for name, spec in self.specs.items():
            node.declare_parameter(name, parameter_default(spec), _descriptor(spec, live))
        if live:
            node.add_on_set_parameters_callback(self._change)

    def _build(self, given: dict[str, Any]) -> T:
        return self.kind(**{self.specs[name].name: _read(self.specs[name], value) for name, value in given.items()})

    def _change(self, changes: list[Parameter]) -> SetParametersResult:
        given = self.given | {change.name: change.value for change in changes if change.name in self.specs}
        try:
            self.value, self.given = self._build(given), given
        except InputError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)


def overrides(node: Node) -> dict[str, Parameter]:
    """The values given to a node at its start. rclpy has no public way to list those that were never declared."""
    return node._parameter_overrides


def refuse_unknown(nodes: Sequence[Node]) -> None:
    """Refuse a parameter that is meant for these nodes, but that none of them has. Those of other programs are ignored.

    ROS gives every node a launch's global parameters, and a file's `/**` section. So an unknown one counts as ours
    only if a file's section names the node, or if it could stand for one of ours that was left unset.
    """
    given = {name: each.value for node in nodes for name, each in overrides(node).items()}
    valid = {name: node.get_parameter_or(name).value for node in nodes for name in node.get_parameters_by_prefix("")}
    unknown = sorted(name for name in given.keys() - valid.keys() if not name.startswith("qos_overrides."))
    if not unknown:
        return
    addressed = _addressed_to({node.get_name() for node in nodes})
    for name in unknown:
        fitting = [each for each in valid if each not in given and _same_kind(given[name], valid[each])]
        if nearest := _nearest(name, fitting, MISSPELT) or (name in addressed and _nearest(name, valid, 0)):
            listed = ", ".join(sorted(valid))
            raise InputError(f"unknown parameter {name!r}: the nearest is {nearest!r} (valid: {listed})")
    nodes[0].get_logger().info(f"ignoring the parameters of other nodes: {shorten(', '.join(unknown), 300)}")


def _nearest(name: str, names: Iterable[str], least: float) -> str | None:
    """The most similar name, whatever its case and with or without its unit; None if none reaches `least`."""
    spellings = {spelling: each for each in names for spelling in (each, each.removesuffix("_deg"))}
    return next((spellings[match] for match in get_close_matches(name.lower(), spellings, 1, least)), None)


def _same_kind(value: Any, default: Any) -> bool:
    """Whether a parameter with this default takes values of that type. One that is unset by default takes a list."""
    if default is None:
        return isinstance(value, Sequence) and not isinstance(value, str)
    return type(value) is type(default) or (type(value), type(default)) == (int, float)


def _addressed_to(node_names: set[str]) -> set[str]:
    """The parameters in those sections of this process's files that name one of the nodes. rcl forgets the sections."""
    files = [Path(path) for flag, path in pairwise(sys.argv) if flag == "--params-file"]
    return {
        name
        for file in files
        for document in yaml.load_all(file.read_bytes(), yaml.BaseLoader)
        for pattern, section in document.items()
        if pattern.rpartition("/")[2] in node_names
        for name in section.get("ros__parameters", ())
    }


def parameter_name(spec: Field[Any]) -> str:
    return f"{spec.name}_deg" if spec.metadata.get("angle") else spec.name


def parameter_default(spec: Field[Any]) -> Any:
    return (
        math.degrees(spec.default) if spec.metadata.get("angle") and isinstance(spec.default, float) else spec.default
    )


def parameter_range(spec: Field[Any]) -> tuple[float, ...]:
    """In the parameter's own unit; empty if there is none."""
    bounds = spec.metadata.get("range", ())
    return tuple(round(math.degrees(bound), 9) for bound in bounds) if spec.metadata.get("angle") else bounds


def _read(spec: Field[Any], value: Any) -> Any:
    """A field's value from its parameter's."""
    name = parameter_name(spec)
    kind: Any = type(spec.default)
    if spec.default is None:
        return _read_list(name, value, bool(spec.metadata.get("angle")))
    if not _same_kind(value, spec.default):
        raise InputError(f"the parameter {name} must be {NOUNS[kind]}, not {value!r}")
    value = kind(value)
    if (bounds := parameter_range(spec)) and not bounds[0] <= value <= bounds[1]:
        raise InputError(f"the parameter {name} must be from {bounds[0]:g} to {bounds[1]:g}, not {value!r}")
    if value not in spec.metadata.get("choices", [value]):
        raise InputError(f"unknown {name} {value!r}: choose from {', '.join(spec.metadata['choices'])}")
    return math.radians(value) if spec.metadata.get("angle") else value


def _read_list(name: str, value: Any, angles: bool) -> tuple[Any, ...] | None:
    if value is None or (isinstance(value, Sequence) and not value):
        return None
    if isinstance(value, str) or not isinstance(value, Sequence) or isinstance(value[0], str) == angles:
        raise InputError(
            f"the parameter {name} must be a list of {'angles' if angles else 'quoted names'}, not {value!r}"
        )
    return tuple(map(math.radians, value) if angles else value)


def _descriptor(spec: Field[Any], live: bool) -> ParameterDescriptor:
    """Typing is dynamic so that 1 is accepted for 1.0; `_read` checks the types."""
    descriptor = ParameterDescriptor(description=spec.metadata["help"], dynamic_typing=True, read_only=not live)
    descriptor.additional_constraints = ", ".join(spec.metadata.get("choices", ()))
    if bounds := parameter_range(spec):
        if type(spec.default) is int:
            descriptor.integer_range = [IntegerRange(from_value=int(bounds[0]), to_value=int(bounds[1]))]
        else:
            descriptor.floating_point_range = [
                FloatingPointRange(from_value=float(bounds[0]), to_value=float(bounds[1]))
            ]
    return descriptor
