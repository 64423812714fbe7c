"""Which files make up a bag. They are found by name, so a bag that lacks `metadata.yaml` reads like any other."""

import os
import re
from pathlib import Path

import yaml

from nextview.errors import InputError

SUFFIXES = (".mcap", ".db3", ".bag", ".bag.active", ".mcap.zstd", ".db3.zstd")
_SPLIT = re.compile(r"^\d+_|_\d{4}([-_]\d\d){5}|_\d+$")
"""What differs between the names of one recording's files: a number and a time."""


def is_bag(path: str | os.PathLike[str]) -> bool:
    """Whether this is a bag's file, its `metadata.yaml`, or a folder with either."""
    path = Path(path)
    names = [child.name for child in path.iterdir() if child.is_file()] if path.is_dir() else [path.name]
    return any(name == "metadata.yaml" or name.lower().endswith(SUFFIXES) for name in names)


def locate(path: str | os.PathLike[str]) -> Path:
    """The bag's folder, or its bare file."""
    path = Path(path).expanduser()
    if not path.exists():
        raise InputError(f"there is no bag at {path}")
    return path.parent if path.name == "metadata.yaml" else path


def storage_files(bag: Path) -> tuple[list[Path], list[str]]:
    """The files in the order that they were written, and the names of any that `metadata.yaml` lists in vain."""
    found = {
        file.name: file
        for file in (bag.iterdir() if bag.is_dir() else [bag])
        if file.is_file() and file.name.lower().endswith(SUFFIXES) and not file.name.startswith("._")
    }
    if not found:
        raise InputError(f"{bag} is not a bag: give a rosbag2 folder, or a file that ends in {', '.join(SUFFIXES)}")
    # rosbag2 deletes a file only when its compressed copy is whole.
    parts = {name.removesuffix(".zstd"): found.get(name.removesuffix(".zstd"), file) for name, file in found.items()}
    if (listed := _listed(bag / "metadata.yaml")) and not parts.keys().isdisjoint(listed):
        return [parts[name] for name in listed if name in parts], [name for name in listed if name not in parts]
    if len({_SPLIT.sub("", plain_name(name)) for name in parts}) > 1:
        raise InputError(f"{bag} holds several recordings: give one of {', '.join(sorted(found))}")
    return [parts[name] for name in sorted(parts, key=lambda name: [*map(int, re.findall(r"\d+", name))])], []


def plain_name(name: str) -> str:
    """A file's or folder's name without a bag's suffix."""
    return next((name[: -len(suffix)] for suffix in SUFFIXES if name.lower().endswith(suffix)), name)


def _listed(metadata: Path) -> list[str]:
    try:
        names = yaml.safe_load(metadata.read_bytes())["rosbag2_bagfile_information"]["relative_file_paths"]
        return [Path(name).name.removesuffix(".zstd") for name in names]
    except (OSError, yaml.YAMLError, KeyError, TypeError):
        return []
