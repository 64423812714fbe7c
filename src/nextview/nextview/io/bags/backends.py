"""The three kinds of bag file, behind one interface. None of them writes to the file or beside it."""

import io
import shutil
import sqlite3
from collections.abc import Collection, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import BinaryIO, NamedTuple, Protocol

from nextview.extras import importing

with importing("bags"):
    import zstandard
    from mcap.exceptions import EndOfFile
    from mcap.reader import NonSeekingReader, SeekingReader
    from mcap.records import Channel, Schema
    from rosbags import rosbag1
    from rosbags.rosbag1 import reader as ros1
    from rosbags.typesys.msg import normalize_msgtype

MCAP_MAGIC, ROS1_MAGIC = b"\x89MCAP0\r\n", b"#ROSBAG V2.0\n"
MAX_RECORD = 2**30
"""Bytes in an MCAP chunk or message. A longer record is taken for damage."""


class Topic(NamedTuple):
    name: str
    type: str
    """Such as `sensor_msgs/msg/Image`."""
    definition: str = ""
    """The text of the type's .msg files, where the bag holds it."""
    ros1: bool = False


Record = tuple[Topic, int, bytes]
"""A topic, the time that a message was received in nanoseconds, and the message's bytes."""


class Storage(Protocol):
    """Both methods give what they can, and raise the library's own error on reaching damage."""

    def topics(self) -> Iterator[tuple[Topic, int]]:
        """Topics with numbers of messages, which add up where a topic repeats."""

    def records(self, names: Collection[str]) -> Iterator[Record]:
        """The messages on these topics, in the order that they were received."""


def open_storage(path: Path, scratch: Path) -> Storage:
    """A file that cannot be read where it lies is copied to `scratch` first."""
    if path.suffix == ".zstd":
        path = _unpack(path, scratch / path.stem)
    if path.suffix.lower() == ".db3":
        return Sqlite(path, scratch)
    return Mcap(path) if path.suffix.lower() == ".mcap" else Ros1(path)


def _unpack(source: Path, target: Path) -> Path:
    with source.open("rb") as packed, target.open("wb") as plain, suppress(zstandard.ZstdError):
        zstandard.ZstdDecompressor().copy_stream(packed, plain)  # damage leaves a file that is cut short
    return target


class Mcap:
    """Read by its index; one that was never closed has none, and is read from its start."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def topics(self) -> Iterator[tuple[Topic, int]]:
        with _WholeReads(io.FileIO(self.path)) as file:
            reader = self._reader(file)
            summary = reader.get_summary() if isinstance(reader, SeekingReader) else None
            if summary and summary.statistics and (counts := summary.statistics.channel_message_counts):
                for number, channel in summary.channels.items():
                    yield _mcap_topic(summary.schemas.get(channel.schema_id), channel), counts.get(number, 0)
            else:
                yield from ((topic, 1) for topic, _, _ in self.records(None))

    def records(self, names: Collection[str] | None) -> Iterator[Record]:
        topics: dict[int, Topic] = {}
        with _WholeReads(io.FileIO(self.path)) as file:
            reader = self._reader(file)
            indexed = isinstance(reader, SeekingReader)  # without an index, to sort is to load the whole file
            for schema, channel, message in reader.iter_messages(names, log_time_order=indexed):
                if channel.id not in topics:
                    topics[channel.id] = _mcap_topic(schema, channel)
                yield topics[channel.id], message.log_time, message.data

    @staticmethod
    def _reader(file: io.BufferedReader) -> SeekingReader | NonSeekingReader:
        file.seek(max(0, file.seek(0, io.SEEK_END) - len(MCAP_MAGIC)))
        closed = file.read() == MCAP_MAGIC
        file.seek(0)
        if closed:
            reader = SeekingReader(file, validate_crcs=True, record_size_limit=MAX_RECORD)
            if (summary := reader.get_summary()) and summary.chunk_indexes and summary.channels:
                return reader
        file.seek(0)
        return NonSeekingReader(file, validate_crcs=True, record_size_limit=MAX_RECORD)


class _WholeReads(io.BufferedReader):
    """The mcap library would pass on the first part of a message that the file's end cuts."""

    def read(self, size: int | None = -1) -> bytes:
        data = super().read(size)
        if len(data) < (size or 0):
            raise EndOfFile
        return data


def _mcap_topic(schema: Schema | None, channel: Channel) -> Topic:
    if schema is None or channel.message_encoding not in ("cdr", "ros1"):
        return Topic(channel.topic, channel.message_encoding)
    definition = schema.data.decode(errors="replace") if schema.encoding in ("ros1msg", "ros2msg") else ""
    return Topic(channel.topic, normalize_msgtype(schema.name), definition, channel.message_encoding == "ros1")


class Sqlite:
    """rosbag2's database. One that is cut short is read in the order of its rows, since its index is cut too."""

    def __init__(self, path: Path, scratch: Path) -> None:
        self.path, self.order = path, "id"
        if (log := path.with_name(f"{path.name}-wal")).exists():  # the last messages, which SQLite must merge in
            shutil.copyfile(log, scratch / log.name)
            self.path = shutil.copyfile(path, scratch / path.name)
            with suppress(sqlite3.DatabaseError), closing(sqlite3.connect(self.path)) as database:
                database.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def topics(self) -> Iterator[tuple[Topic, int]]:
        with closing(self._connect()) as database:
            topics = self._topics(database)
            yield from ((topics[number], 1) for (number,) in database.execute("SELECT topic_id FROM messages"))
        with closing(self._connect(lenient=False)) as database:
            self._topics(database)  # fails if pages are missing
        self.order = "timestamp, id"

    def records(self, names: Collection[str]) -> Iterator[Record]:
        with closing(self._connect()) as database:
            topics = {number: topic for number, topic in self._topics(database).items() if topic.name in names}
            wanted = f"topic_id IN ({', '.join(map(str, topics))})"
            query = f"SELECT topic_id, timestamp, data FROM messages WHERE {wanted} ORDER BY {self.order}"
            yield from ((topics[number], time, data) for number, time, data in database.execute(query))

    def _connect(self, lenient: bool = True) -> sqlite3.Connection:
        database = sqlite3.connect(f"{self.path.resolve().as_uri()}?immutable=1", uri=True)
        if lenient:  # lets SQLite open a file that is shorter than its header says
            database.execute("PRAGMA writable_schema = ON")
        return database

    @staticmethod
    def _topics(database: sqlite3.Connection) -> dict[int, Topic]:
        texts = {}
        with suppress(sqlite3.OperationalError):  # Humble stores no definitions
            query = "SELECT topic_type, encoded_message_definition FROM message_definitions WHERE encoding = 'ros2msg'"
            texts = dict(database.execute(query))
        rows = database.execute("SELECT id, name, type FROM topics")
        return {number: Topic(name, kind, texts.get(kind, "")) for number, name, kind in rows}


class Ros1:
    """Read by its index; one that was never closed has none, and is read from its start."""

    def __init__(self, path: Path) -> None:
        self.path, self._indexed = path, False

    def topics(self) -> Iterator[tuple[Topic, int]]:
        try:
            with rosbag1.Reader(self.path) as reader:
                for link in reader.connections:
                    yield _ros1_topic(link.topic, link.msgtype, link.msgdef.data), link.msgcount
            self._indexed = True
        except rosbag1.ReaderError:
            yield from ((topic, 1) for topic, _, _ in self._scan())

    def records(self, names: Collection[str]) -> Iterator[Record]:
        if not self._indexed:
            yield from (record for record in self._scan() if record[0].name in names)
            return
        with rosbag1.Reader(self.path) as reader:
            if links := [link for link in reader.connections if link.topic in names]:
                for link, time, data in reader.messages(links):
                    yield _ros1_topic(link.topic, link.msgtype, link.msgdef.data), time, data

    def _scan(self) -> Iterator[Record]:
        topics: dict[bytes, Topic] = {}
        with self.path.open("rb") as file:
            if file.read(len(ROS1_MAGIC)) != ROS1_MAGIC:
                raise ValueError("it does not begin as a ROS 1 bag does")
            for header, data in _ros1_records(file, self.path.stat().st_size):
                if header.get_uint8("op") == ros1.RecordType.CONNECTION:
                    about = ros1.Header.read(io.BytesIO(len(data).to_bytes(4, "little") + data))
                    kind, definition = about.get_string("type"), about.get_string("message_definition")
                    topics[header["conn"]] = _ros1_topic(header.get_string("topic"), kind, definition)
                elif header.get_uint8("op") == ros1.RecordType.MSGDATA:
                    yield topics[header["conn"]], header.get_time("time"), data
        raise EOFError


def _ros1_topic(name: str, kind: str, definition: str) -> Topic:
    return Topic(name, normalize_msgtype(kind), definition, ros1=True)


def _ros1_records(file: BinaryIO, size: int) -> Iterator[tuple[ros1.Header, bytes]]:
    """Each record's header and data. An uncompressed chunk is read in place, since the last has no length yet."""
    while file.tell() < size:
        header, length = ros1.Header.read(file), ros1.read_uint32(file)
        if header.get_uint8("op") != ros1.RecordType.CHUNK:
            yield header, ros1.read_bytes(file, length)
        elif (compression := header.get_string("compression")) != "none":
            chunk = ros1.decompressors[compression](ros1.read_bytes(file, length))
            yield from _ros1_records(io.BytesIO(chunk), len(chunk))
