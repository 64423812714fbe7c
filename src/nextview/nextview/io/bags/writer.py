"""Writing a standard rosbag2: one MCAP file of zstd chunks with its schemas, and Jazzy's `metadata.yaml`."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import cast

from nextview.errors import InputError
from nextview.extras import importing

with importing("bags"):
    from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
    from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer, WriterError
    from rosbags.rosbag2.storage_mcap import McapWriter
    from rosbags.typesys import Stores, get_types_from_msg, get_typestore
    from rosbags.typesys.store import Typestore

OWN_CHUNK = 200_000
"""A message of more bytes, a whole frame, gets a chunk to itself, which a reader of the other topics can skip."""
_NEVER = QosTime(9223372036, 854775807)
LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=10,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_NEVER,
    lifespan=_NEVER,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_NEVER,
    avoid_ros_namespace_conventions=False,
)
"""What the graph's publishers offer, and so what `ros2 bag play` must offer for the nodes to hear it."""


def message_types(definitions: Iterable[Path]) -> Typestore:
    """The standard types, and those of these .msg files of nextview_msgs."""
    types = get_typestore(Stores.ROS2_JAZZY)
    for file in definitions:
        types.register(get_types_from_msg(file.read_text(encoding="utf-8"), f"nextview_msgs/msg/{file.stem}"))
    return types


class Recording:
    """A new bag of latched `topics`, which map names to types. It never takes the place of an existing one."""

    def __init__(self, path: Path, topics: Mapping[str, str], types: Typestore) -> None:
        try:
            self._writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
            self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
            self._writer.open()
        except WriterError:
            raise InputError(f"{path} exists already: record to a new folder") from None
        except OSError as error:
            raise InputError(f"cannot record to {path}: {error.strerror}") from None
        self._connections = {
            name: self._writer.add_connection(name, kind, typestore=types, offered_qos_profiles=[LATCHED])
            for name, kind in topics.items()
        }
        self._file, self._unsaved = cast(McapWriter, self._writer.storage), False

    def write(self, topic: str, nanoseconds: int, data: bytes) -> None:
        """Add a serialized message."""
        if large := len(data) > OWN_CHUNK:
            self._end_chunk()
        self._writer.write(self._connections[topic], nanoseconds, data)
        if large:
            self._end_chunk()
        self._unsaved = True

    def save(self) -> None:
        """Put all that was written on the disk, where it can be read even if the bag is never closed."""
        if self._unsaved:
            self._end_chunk()
            self._file.bio.flush()
            os.fsync(self._file.bio.fileno())
        self._unsaved = False

    def close(self) -> None:
        """Write the index and `metadata.yaml`."""
        self._writer.close()

    def _end_chunk(self) -> None:
        if self._file.chunk.msgs:
            self._file.close_chunk()
