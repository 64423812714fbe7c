"""Every format gives the same messages, damage costs only what lies after it, and no bag is ever changed."""

import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
import zstandard
from bagging import EPOCH, TYPES, image, joints, write
from mcap.writer import CompressionType, IndexType, Writer

from nextview.errors import InputError
from nextview.io.bags.paths import is_bag
from nextview.io.bags.reader import Bag

FRAMES = np.random.default_rng(0).integers(0, 256, (40, 160, 160, 3), np.uint8)
EVENTS = [
    event
    for number, frame in enumerate(FRAMES)
    for event in [("/joint_states", number, joints(number, pan=number)), ("/image", number + 0.5, image(frame))]
]


def contents(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}


def read(path):
    """The numbers of the frames, after checking each against the one written, and the remarks."""
    before = contents(path.parent)
    with Bag(path) as bag:
        frames = [(int(time - EPOCH), message.data) for _, time, message in bag.messages(["/image"])]
    assert all(np.array_equal(data, FRAMES[number].ravel()) for number, data in frames)
    assert contents(path.parent) == before
    return [number for number, _ in frames], bag.remarks


def storage_file(folder):
    return next(path for path in folder.iterdir() if path.name != "metadata.yaml")


def split(folder, parts=12, **options):
    """As rosbag2 splits: each file stands alone, and is numbered without leading zeros."""
    folder.mkdir()
    for number, part in enumerate(np.array_split(np.arange(len(EVENTS)), parts)):
        file = storage_file(write(folder / "part", [EVENTS[index] for index in part], **options))
        file.rename(folder / file.name.replace("part", f"run_{number}"))
        shutil.rmtree(folder / "part")
    return folder


FORMATS = [
    *[("mcap", compression) for compression in ("none", "storage", "file", "message")],
    *[("sqlite3", compression) for compression in ("none", "file", "message")],
]
ALL = (list(range(len(FRAMES))), [])


@pytest.mark.parametrize(("storage", "compression"), FORMATS)
def test_a_bag_reads_by_its_folder_its_metadata_or_its_bare_file(tmp_path, storage, compression):
    folder = write(tmp_path / "run", EVENTS, storage, compression).rename(tmp_path / "a bag #1?%20.bag")
    for path in folder, folder / "metadata.yaml", storage_file(folder):
        assert is_bag(path)
        assert read(path) == ALL
    (folder / "metadata.yaml").write_text("rosbag2_bagfile_information:\n  relative_file_paths: [")
    assert read(folder) == ALL
    (folder / "metadata.yaml").unlink()
    assert read(folder) == ALL


@pytest.mark.parametrize(("storage", "compression"), [("mcap", "none"), ("sqlite3", "file")])
def test_a_split_bag_reads_in_order(tmp_path, storage, compression):
    assert read(split(tmp_path / "run", storage=storage, compression=compression)) == ALL


def test_a_missing_part_is_reported(tmp_path):
    folder = split(tmp_path / "run", parts=4)
    names = [f"run/run_{number}.mcap" for number in range(4)]
    (folder / "metadata.yaml").write_text(f"rosbag2_bagfile_information: {{relative_file_paths: {names}}}")
    (folder / "run_1.mcap").unlink()
    assert read(folder) == ([*range(10), *range(20, 40)], ["run_1.mcap is missing"])


def test_a_file_outranks_its_half_compressed_copy(tmp_path):
    file = storage_file(write(tmp_path / "run", EVENTS))
    file.with_suffix(".mcap.zstd").write_bytes(zstandard.compress(file.read_bytes())[:5000])
    assert read(file.parent) == ALL


@pytest.mark.parametrize("tail", [b"", bytes(8192)], ids=["cut", "zeros"])
@pytest.mark.parametrize(("storage", "compression"), FORMATS)
def test_a_cut_bag_gives_its_whole_messages_and_says_so(tmp_path, storage, compression, tail):
    folder = write(tmp_path / "run", EVENTS, storage, compression)
    (folder / "metadata.yaml").unlink()
    file = storage_file(folder)
    file.write_bytes(file.read_bytes()[: int(0.8 * file.stat().st_size)] + tail)
    numbers, remarks = read(folder)
    assert numbers == list(range(len(numbers)))
    assert 25 <= len(numbers) <= 32
    assert len(remarks) == 1
    assert f"{file.name} is cut short" in remarks[0]


@pytest.mark.parametrize(
    "options",
    [
        {"compression": CompressionType.LZ4},
        {"use_chunking": False},
        {"index_types": IndexType.NONE, "use_statistics": False, "repeat_channels": False, "repeat_schemas": False},
    ],
    ids=["lz4", "unchunked", "unindexed"],
)
def test_mcap_from_another_writer_whole_and_cut(tmp_path, options):
    kind, path = "sensor_msgs/msg/Image", tmp_path / "run.mcap"
    writer = Writer(str(path), **options)
    writer.start("ros2")
    channel = writer.register_channel("/image", "cdr", writer.register_schema(kind, "ros2idl", b"module sensor_msgs"))
    for _, seconds, message in EVENTS[1::2]:
        writer.add_message(channel, int((EPOCH + seconds) * 1e9), bytes(TYPES.serialize_cdr(message, kind)), 0)
    writer.finish()
    assert read(path) == ALL
    path.write_bytes(path.read_bytes()[:-100_000])
    numbers, remarks = read(path)
    assert 25 <= len(numbers) < 40
    assert remarks == ["run.mcap is cut short or damaged (it ends early)"]


def test_humbles_database_has_no_definitions(tmp_path):
    file = storage_file(write(tmp_path / "run", EVENTS, "sqlite3"))
    with closing(sqlite3.connect(file)) as database:
        database.executescript("DROP TABLE message_definitions; ALTER TABLE topics DROP COLUMN type_description_hash")
    assert read(file) == ALL


def test_messages_in_the_write_ahead_log_survive_a_power_loss(tmp_path):
    file = storage_file(write(tmp_path / "run", EVENTS, "sqlite3"))
    with closing(sqlite3.connect(file)) as database:
        rows = database.execute("SELECT * FROM messages WHERE id > 40").fetchall()
        database.executescript("DELETE FROM messages WHERE id > 40; PRAGMA journal_mode = WAL")
        with database:
            database.executemany("INSERT INTO messages VALUES (?, ?, ?, ?)", rows)
        lost = shutil.copytree(file.parent, tmp_path / "after" / "run")
    assert (lost / "run.db3-wal").stat().st_size > 10**6
    assert read(lost) == ALL


@pytest.mark.parametrize("compression", ["none", "lz4"])
def test_ros_1_whole_and_cut(tmp_path, compression):
    file = write(tmp_path / "run.bag", EVENTS, "ros1", compression)
    assert read(file) == ALL
    file.write_bytes(file.read_bytes()[:-100_000])
    numbers, (remark,) = read(file.rename(tmp_path / "run.bag.active"))
    assert numbers == list(range(len(numbers)))
    assert 25 <= len(numbers) < 40
    assert "run.bag.active is cut short" in remark


@pytest.mark.parametrize("storage", ["mcap", "sqlite3"])
def test_messages_come_in_order_of_time_however_they_were_written(tmp_path, storage):
    with Bag(write(tmp_path / "run", sorted(EVENTS, key=lambda event: event[0]), storage)) as bag:
        times = [time - EPOCH for _, time, _ in bag.messages(["/image", "/joint_states"])]
        assert times == [seconds for _, seconds, _ in EVENTS]
        assert bag.counts == {"/image": 40, "/joint_states": 40}


def test_what_is_no_bag_is_refused(tmp_path):
    for name in "mug.mcap", "cup.mcap", "notes.txt":
        (tmp_path / name).touch()
    for name, complaint in ("none", "there is no bag"), ("notes.txt", "is not a bag"), ("", "several recordings"):
        with pytest.raises(InputError, match=complaint), Bag(tmp_path / name):
            pass
