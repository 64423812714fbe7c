"""A bag of any format as one stream of messages."""

import os
import tempfile
from collections import Counter
from collections.abc import Collection, Iterator
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any, Self, TypeVar

from nextview.errors import InputError
from nextview.extras import importing
from nextview.io.bags.backends import Record, Storage, Topic, open_storage
from nextview.io.bags.paths import locate, storage_files

with importing("bags"):
    import zstandard
    from rosbags.serde import SerdeError
    from rosbags.typesys import Stores, TypesysError, get_types_from_msg, get_typestore
    from rosbags.typesys.store import Typestore

Item = TypeVar("Item")


class Bag:
    """Reads as far as each file is sound, and says in `notes` what it could not read. Use it in a `with` block."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = locate(path)
        self.topics: dict[str, Topic] = {}
        """Those that have messages, by name."""
        self.counts: Counter[str] = Counter()
        self.notes: dict[str, str] = {}
        """What the user should know, one line for each subject."""
        self._damage: dict[str, str] = {}
        self._storages: dict[Path, Storage] = {}

    def __enter__(self) -> Self:
        files, missing = storage_files(self.path)
        self._scratch = tempfile.TemporaryDirectory(prefix="nextview-")
        try:
            self._storages = {file: open_storage(file, Path(self._scratch.name)) for file in files}
        except OSError as error:
            self._scratch.cleanup()
            raise InputError(f"cannot read {self.path}: {error.strerror or error}") from None
        self._damage = {name: f"{name} is missing" for name in missing}
        for file, storage in self._storages.items():
            for topic, count in self._until_damage(file, storage.topics()):
                if count:
                    self.topics[topic.name] = topic
                    self.counts[topic.name] += count
        return self

    def __exit__(self, *_: object) -> None:
        self._scratch.cleanup()

    @property
    def remarks(self) -> list[str]:
        """The damage met so far, then the notes."""
        return [*self._damage.values(), *self.notes.values()]

    def refusal(self, reason: str) -> InputError:
        """The error for a bag that cannot be used, with any damage that may be the cause."""
        return InputError("; ".join([f"{self.path} {reason}", *self._damage.values()]))

    def named(self, *types: str) -> list[str]:
        """The names of the topics of these types."""
        return sorted(name for name, topic in self.topics.items() if topic.type in types)

    def choose(self, names: list[str], wanted: str | None, what: str, option: str) -> str:
        """The topic that the user asked for, or else the only one."""
        if wanted is None and len(names) == 1:
            return names[0]
        for name in names:
            if wanted is not None and name.strip("/") == wanted.strip().strip("/"):
                return name
        if not names:
            raise self.refusal(f"has no {what} topic")
        problem = f"has several {what} topics" if wanted is None else f"has no {what} topic {wanted}"
        raise self.refusal(f"{problem}: give {option} with one of {', '.join(names)}")

    def records(self, names: Collection[str]) -> Iterator[Record]:
        """Serialized messages, in the order that they were received."""
        for file, storage in self._storages.items() if names else ():
            yield from self._until_damage(file, map(_unpacked, storage.records(names)))

    def messages(self, names: Collection[str]) -> Iterator[tuple[str, float, Any]]:
        """Each message with its topic's name, and the time that it was received in seconds."""
        for topic, time, data in self.records(names):
            try:
                types = _types(topic)
                message = (types.deserialize_ros1 if topic.ros1 else types.deserialize_cdr)(data, topic.type)
            except (KeyError, TypesysError):
                raise self.refusal(f"lacks a readable definition of {topic.type}, the type of {topic.name}") from None
            except SerdeError:
                self._damage[topic.name] = f"{topic.name} has corrupt messages, which were skipped"
            else:
                yield topic.name, time / 1e9, message

    def first(self, name: str, count: int) -> list[Any]:
        """A topic's first messages."""
        return [message for _, _, message in islice(self.messages([name]), count)]

    def _until_damage(self, file: Path, items: Iterator[Item]) -> Iterator[Item]:
        try:
            yield from items
        except Exception as error:  # damaged bytes raise all kinds, from three readers and their decompressors
            detail = " ".join(str(error).split())[:120] or "it ends early"
            self._damage.setdefault(file.name, f"{file.name} is cut short or damaged ({detail})")


def stamp_of(message: Any) -> float:
    """The seconds in a message's header."""
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def _unpacked(record: Record) -> Record:
    """Undo rosbag2's compression of single messages. No CDR message starts as a zstd frame does."""
    topic, time, data = record
    if data[:4] == zstandard.FRAME_HEADER and not topic.ros1:
        return topic, time, zstandard.ZstdDecompressor().decompressobj().decompress(data)
    return record


@cache
def _types(topic: Topic) -> Typestore:
    """The standard types that we read are the same in every distribution. Others come from the bag's own text."""
    types = get_typestore(Stores.ROS1_NOETIC if topic.ros1 else Stores.ROS2_JAZZY)
    if topic.type not in types.types and topic.definition:
        types = get_typestore(Stores.EMPTY)
        types.register(get_types_from_msg(topic.definition, topic.type))
    return types
