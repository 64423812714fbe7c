"""What a user may have to say about a bag that nextview did not record."""

import argparse
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Self

from nextview.errors import InputError


@dataclass(frozen=True)
class BagHints:
    """Each is found from the bag where it is None. `add_arguments` describes them."""

    topic: str | None = None
    poses: str | None = None
    rig: Path | None = None
    centre: Sequence[float] | None = None
    name: str | None = None

    def __post_init__(self) -> None:
        if self.centre is not None and (len(self.centre) != 3 or not all(map(math.isfinite, self.centre))):
            raise InputError(f"the object's centre must be three numbers, not {self.centre}")

    @property
    def says_how_to_read(self) -> bool:
        """Whether the user asks for views to be picked from a camera's topic."""
        return any((self.topic, self.poses, self.rig, self.centre))

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        group = parser.add_argument_group("bags")
        group.add_argument("--topic", help="The image topic, if there are several")
        group.add_argument("--poses", metavar="TOPIC", help="The topic of camera poses, odometry, joint states or tf")
        group.add_argument("--rig", type=Path, metavar="FILE", help="The rig's file, which says what its joints do")
        group.add_argument(
            "--centre", type=float, nargs=3, metavar=("X", "Y", "Z"), help="Metres, in the frame of the poses"
        )
        group.add_argument("--name", help="The object's name (default: the bag's `truth` topic, or the file's name)")

    @classmethod
    def from_arguments(cls, args: argparse.Namespace) -> Self:
        return cls(**{spec.name: getattr(args, spec.name) for spec in fields(cls)})
