"""Strict reading of a YAML mapping: each fault is reported with its line, and no key is ignored."""

import difflib
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml

from nextview.errors import InputError

MAX_BYTES = 1 << 16
REQUIRED: Any = object()
FLAGS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


def read_yaml(path: Path) -> yaml.Node:
    """A file's top node. Scalars stay text until asked for, so 010 is ten and `no` can name a joint."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than {MAX_BYTES >> 10} kB, the most for a configuration file")
        node = yaml.compose(path.read_bytes(), yaml.BaseLoader)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except (yaml.YAMLError, RecursionError) as error:
        lines = [line.strip() for line in str(error).splitlines() if not line.startswith("    ")]
        reason = " ".join(lines).replace('in "<byte string>", ', "at ")
        raise InputError(f"{path} is not valid YAML in UTF-8: {reason}") from None
    if node is None:
        raise InputError(f"{path} is empty")
    return node


class Section:
    """One mapping of a file, whose keys must all be among `keys`. Values under a `_deg` key become radians."""

    def __init__(self, path: Path, node: yaml.Node, keys: Sequence[str]) -> None:
        self._path, self._node = path, node
        self._values: dict[str, yaml.Node] = {}
        if not isinstance(node, yaml.MappingNode):
            raise self.error(f"expected `key: value` pairs, with keys from {', '.join(keys)}")
        for key_node, value in node.value:
            key = str(key_node.value).lower()
            if key in self._values:
                raise _error(path, key_node, f"{key} is given twice")
            if key not in keys:
                near = difflib.get_close_matches(key, keys, 1)
                advice = f"did you mean {near[0]}?" if near else f"choose from {', '.join(keys)}"
                raise _error(path, key_node, f"unknown key {key_node.value!r}: {advice}")
            self._values[key] = value

    def __contains__(self, key: str) -> bool:
        return key in self._values

    def error(self, message: str, key: str = "") -> InputError:
        """An error at the line of `key`, or else of this section."""
        return _error(self._path, self._values.get(key, self._node), message)

    def section(self, key: str, keys: Sequence[str]) -> "Section":
        """A nested mapping."""
        return Section(self._path, self._need(key), keys)

    def text(self, key: str, default: str = REQUIRED) -> str:
        """A name."""
        if key not in self and default is not REQUIRED:
            return default
        value = self._need(key).value
        if not isinstance(value, str) or not value.strip():
            raise self.error(f"{key} needs one value", key)
        return value.strip()

    def choice(self, key: str, choices: Sequence[str], default: str = REQUIRED) -> str:
        """One of some words."""
        value = self.text(key, default)
        if value.lower() not in choices:
            raise self.error(f"{key} cannot be {value!r}: choose from {', '.join(choices)}", key)
        return value.lower()

    def flag(self, key: str, default: bool = False) -> bool:
        """True or false."""
        return FLAGS[self.choice(key, list(FLAGS), str(default))]

    def numbers(self, key: str, counts: Sequence[int], default: Sequence[float] = REQUIRED) -> tuple[float, ...]:
        """Finite numbers, as many as one of `counts`."""
        values = default
        if key in self or default is REQUIRED:
            node = self._need(key)
            values = [self._number(key, item) for item in (node.value if node.id == "sequence" else [node])]
        if len(values) not in counts:
            raise self.error(f"{key} needs {' or '.join(map(str, counts))} numbers, not {len(values)}", key)
        return tuple(math.radians(value) if key.endswith("_deg") else float(value) for value in values)

    def positive(self, key: str, default: float = REQUIRED) -> float:
        """One number above zero."""
        (value,) = self.numbers(key, [1], default if default is REQUIRED else [default])
        if value <= 0:
            raise self.error(f"{key} must be above 0", key)
        return value

    def interval(self, key: str, counts: Sequence[int] = (2,)) -> tuple[float, float]:
        """[lowest, highest]; where `counts` allows it, one number stands for both."""
        values = self.numbers(key, counts)
        if values[0] > values[-1]:
            raise self.error(f"{key} is empty: give the lower value first", key)
        return values[0], values[-1]

    def _need(self, key: str) -> Any:
        if key not in self:
            raise self.error(f"{key} is missing")
        return self._values[key]

    def _number(self, key: str, node: yaml.Node) -> float:
        try:
            if math.isfinite(value := float(node.value)):
                return value
        except (TypeError, ValueError):
            pass
        shown = repr(node.value) if isinstance(node.value, str) else "a nested value"
        raise self.error(f"{key} needs plain numbers, such as 0.5 or [-1, 2.5], not {shown}", key)


def _error(path: Path, node: yaml.Node, message: str) -> InputError:
    return InputError(f"{path}, line {node.start_mark.line + 1}: {message}")
