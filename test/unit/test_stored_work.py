"""Nothing taught is lost, and no file of a user's is rewritten, by any command or by two at once."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import cv2
import numpy as np
import psutil
import pytest
from shelves import STAGE, files, held, ring, run, table

import nextview
from nextview import InputError, Recognizer
from nextview.cli import train
from nextview.io.images import write_image
from nextview.model import storage
from nextview.teaching.viewbased import lessons

SHELF = Path("shelf.nextview")
COMMAND = [sys.executable, "-m", "nextview.cli"]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("stored")
    for name in ("duck", "robot", "snowman", "toadstool"):
        table(folder / f"{name}.csv", ring(name))
    table(folder / "fewer.csv", ring("duck", 2) + ring("robot", 2))
    table(folder / "test.csv", ring("duck", 7)[1:] + ring("robot", 7)[1:])
    nextview.teach([folder / "duck.csv", folder / "robot.csv"]).save(folder / SHELF)
    return folder


@pytest.fixture(autouse=True)
def work(original, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(original, tmp_path / "work"))


def meanwhile(monkeypatch, module, name, command):
    """Have another writer run from start to end just as the function is first called."""
    function = getattr(module, name)

    def overtaken(*arguments, **options):
        monkeypatch.setattr(module, name, function)
        assert run(command) == 0
        return function(*arguments, **options)

    monkeypatch.setattr(module, name, overtaken)


@pytest.mark.parametrize(
    ("other", "names"),
    [("toadstool.csv --add", {"duck", "robot", "snowman", "toadstool"}), ("--remove duck", {"robot", "snowman"})],
)
def test_a_change_made_while_another_is_fitted_is_kept(monkeypatch, other, names):
    meanwhile(monkeypatch, lessons, "derive", f"teach {other} -o {SHELF}")
    assert run(f"teach snowman.csv --add -o {SHELF}") == 0
    assert set(held(SHELF)) == names


def test_training_keeps_an_object_that_was_added_meanwhile(monkeypatch):
    meanwhile(monkeypatch, train, "train", f"teach snowman.csv --add -o {SHELF}")
    assert run(f"train {SHELF} --episodes 2") == 0
    assert "snowman" in held(SHELF) and nextview.load(SHELF).policies


def test_two_processes_add_at_once():
    writers = [
        subprocess.Popen([*COMMAND, "teach", f"{n}.csv", "--add", "-o", SHELF]) for n in ("snowman", "toadstool")
    ]
    assert [writer.wait() for writer in writers] == [0, 0]
    assert set(held(SHELF)) == {"duck", "robot", "snowman", "toadstool"}


def test_of_saves_at_the_same_instant_only_one_is_taken(monkeypatch):
    models, gate, fsync = [nextview.load(SHELF) for _ in range(2)], threading.Barrier(2), os.fsync
    for number, model in enumerate(models):
        model.policies[str(number)] = {"rewards": np.zeros(1)}

    def wait_for_the_other(file):
        """Between the check of the file and its replacement. Only the lock keeps the other writer from getting here."""
        with suppress(threading.BrokenBarrierError):
            gate.wait(1)
        fsync(file)

    monkeypatch.setattr(os, "fsync", wait_for_the_other)
    with ThreadPoolExecutor(2) as pool:
        errors = [saving.exception() for saving in [pool.submit(model.save, SHELF) for model in models]]
    assert list(nextview.load(SHELF).policies) == [str(n) for n, error in enumerate(errors) if error is None]


def test_saving_over_a_file_that_changed_since_it_was_loaded_is_refused():
    Path("link.nextview").symlink_to(SHELF)
    model = nextview.load(SHELF)
    model.add("snowman.csv")
    model.save(SHELF)
    model.save(SHELF)
    run(f"teach toadstool.csv --add -o {SHELF}")
    for path in (SHELF, "link.nextview", SHELF.absolute()):
        with pytest.raises(InputError, match="has changed since it was read"):
            model.save(path)
    assert "toadstool" in held(SHELF)
    assert model.save("other.nextview") is None


@pytest.mark.parametrize("change", ["fewer.csv", "fewer.csv --remove duck --remove robot", "--remove duck"])
def test_dropped_views_can_be_had_back(change, capsys, caplog):
    before = SHELF.read_bytes()
    assert run(f"teach {change} -o {SHELF} --json") == 0
    backup = json.loads(capsys.readouterr().out)["backup"]
    assert backup and Path(backup).read_bytes() == before and backup in caplog.text


def test_python_keeps_each_model_that_it_replaces_and_says_where(caplog):
    model = nextview.load(SHELF)
    model.remove("duck")
    backups = model.save(SHELF), nextview.teach(ring("robot", 2)).save(SHELF)
    assert [held(path) for path in (*backups, SHELF)] == [{"duck": 4, "robot": 4}, {"robot": 4}, {"robot": 2}]
    assert all(str(backup) in caplog.text for backup in backups)


def test_a_trained_policy_can_be_had_back_and_a_change_that_loses_nothing_leaves_no_copy():
    run(f"teach snowman.csv --add -o {SHELF}")
    run(f"train {SHELF} --episodes 2")
    assert not list(Path().glob("*~"))
    run(f"teach toadstool.csv --add -o {SHELF}")
    assert nextview.load(f"{SHELF}.~1~").policies


def test_a_disk_that_fills_during_the_backup_leaves_everything_as_it_was(monkeypatch, capsys):
    def fill(source, target, **_):
        Path(target).write_bytes(Path(source).read_bytes()[:1000])
        raise OSError(errno.ENOSPC, "No space left on device")

    before = files()
    monkeypatch.setattr(shutil, "copyfile", fill)
    assert run(f"teach snowman.csv -o {SHELF}") == 2
    assert "No space left" in capsys.readouterr().err
    assert files() == before


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
@pytest.mark.parametrize("writer", ["numpy.savez", "shutil.copyfile"])
def test_a_teaching_killed_as_it_writes_leaves_no_half_file_and_blocks_nothing(writer, how):
    script = f"""
import os, numpy, shutil
from nextview.cli.main import main
def die(*files, **_):
    half = files[-1] if hasattr(files[-1], "write") else open(files[-1], "wb")
    half.write(b"half"), half.flush(), os.kill(os.getpid(), {int(how)})
{writer} = die
main("teach snowman.csv -o {SHELF}".split())
"""
    before = files()
    assert subprocess.run([sys.executable, "-c", script]).returncode in (-how, 128 + how)
    left = {path: data for path, data in files().items() if how == signal.SIGTERM or not path.name.startswith(".")}
    assert left.items() <= before.items() and SHELF in left
    assert run(f"teach snowman.csv --add -o {SHELF}") == 0


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_no_worker_outlives_a_killed_evaluation(how):
    command = psutil.Popen([*COMMAND, "evaluate", SHELF, "test.csv", "-j2", "--episodes", "5000", "-o", "report"])
    while not Path("report/journal.jsonl").exists():
        assert command.poll() is None
        time.sleep(0.1)
    workers = command.children(recursive=True)
    command.send_signal(how)
    command.wait()
    patience = time.monotonic() + 60
    while (alive := [worker for worker in workers if is_alive(worker)]) and time.monotonic() < patience:
        time.sleep(0.1)
    for worker in alive:
        worker.kill()
    assert len(workers) >= 2 and not alive


EVALUATE = f"evaluate {SHELF} test.csv --episodes 2 --planners random -j1 -o"


@pytest.mark.parametrize(
    ("command", "theirs"),
    [
        (f"inspect {SHELF} --picture duck-0.png", None),
        (f"inspect {SHELF} --picture link.png", None),
        ("demo --picture duck-0.png", None),
        ("reproduce attention test.csv -o duck-0.png", None),
        ("recognize isift.nextview robot-0.png --attention duck-0.png", None),
        ("recognize isift.nextview robot-0.png robot-1.png --attention duck.png", None),
        ("teach duck.csv -o duck-0.png", None),
        ("teach duck.csv -o robot.csv", None),
        *[(f"{EVALUATE} .", name) for name in ("report.html", "report.json", "trials.csv", "journal.jsonl")],
        ("reproduce limits --episodes 2 --training-episodes 1 -j1 -o .", "figure-5.png"),
    ],
)
def test_no_output_option_rewrites_a_file_of_the_users(command, theirs, capsys):
    Path(theirs or "notes.txt").write_text('{"mine": 1}\n')
    Path("link.png").symlink_to("duck-0.png")
    if "isift" in command:
        nextview.teach(["duck.csv", "robot.csv"], features="isift").save("isift.nextview")
    before = files()
    assert run(command) == 2
    complaint = capsys.readouterr().err
    assert "exists, and is not" in complaint and complaint.count("\n") == 1
    assert files() == before


def test_python_does_not_save_over_a_file_that_is_no_model():
    np.savez("arrays.npz", mine=np.arange(3))
    before = files()
    for path in ("duck-0.png", "arrays.npz"):
        with pytest.raises(InputError, match="not a nextview model"):
            nextview.load(SHELF).save(path)
    assert before.items() <= files().items()


@pytest.mark.parametrize(
    ("command", "result"),
    [(f"inspect {SHELF} --picture shelf.png", "shelf.png"), (f"{EVALUATE} out", "out/trials.csv")],
)
def test_a_result_is_written_again_until_the_user_edits_it(command, result):
    assert (run(command), run(command)) == (0, 0)
    Path(result).write_bytes(edited := Path(result).read_bytes() + b"my note")
    assert (run(command), Path(result).read_bytes()) == (2, edited)


@pytest.mark.parametrize(
    "command",
    [
        f"inspect {SHELF} --picture out/shelf.png",
        f"inspect {SHELF} --picture out/shelf.jpg",
        "demo --picture out/episode.png",
        f"{EVALUATE} out",
        "reproduce limits --episodes 2 --training-episodes 1 -j1 -o out",
    ],
)
def test_the_first_releases_results_are_written_again_and_kept(command, caplog):
    Path("out").mkdir()
    assert run(command) == 0
    notes = list(Path("out").glob(".*.written"))
    for note in notes:
        note.unlink()
    before = {path: data for path, data in files("out").items() if path.name != "journal.jsonl"}
    assert run(command) == 0 and len(before) == len(notes) > 0
    assert {path: Path(f"{path}.~1~").read_bytes() for path in before} == before
    assert all(f"{path}.~1~" in caplog.text for path in before)


def test_a_photograph_of_a_drawings_size_is_not_taken_for_one():
    write_image("photo.png", cv2.resize(STAGE.look("duck", 0, 0.5).image, (1189, 490)))
    before = files()
    assert (run(f"inspect {SHELF} --picture photo.png"), files()) == (2, before)


def rewrite(change):
    """Change the model's arrays, and leave the zip itself sound."""
    with np.load(SHELF) as archive:
        arrays = dict(archive)
    change(arrays)
    with SHELF.open("wb") as file:
        np.savez(file, **arrays)


def without_checksums(arrays):
    """As the first release wrote it."""
    manifest = json.loads(arrays["manifest"].tobytes())
    manifest.pop("checksums", None)
    arrays["manifest"] = np.frombuffer(json.dumps(manifest).encode(), np.uint8)


def flipped(array):
    data = bytearray(array.tobytes())
    if data:
        data[len(data) // 2] ^= 64
    return np.frombuffer(data, array.dtype).reshape(array.shape)


DAMAGE = {
    "bit": flipped,
    "type": lambda array: array.astype(np.float16 if array.dtype == np.int8 else np.int8),
    "shape": lambda array: array[None],
    "length": lambda array: np.atleast_1d(array)[1:],
}


@pytest.fixture
def same_answer_or_one_line(monkeypatch):
    """A check of the damaged file. What is derived from the same views is the same, so it is derived only once."""
    whole, picture, derive = nextview.load(SHELF), STAGE.look("duck", 0.3, 0.5).image, lessons.derive
    expected, known = Recognizer(whole).observe(picture), {}

    def derive_once(gallery, *arguments):
        if gallery.digest() not in known:
            known[gallery.digest()] = derive(gallery, *arguments)
        return known[gallery.digest()]

    def check(what):
        try:
            model = nextview.load(SHELF)
        except InputError as error:
            assert "\n" not in str(error), what
            return "refused"
        assert (model.digest, Recognizer(model).observe(picture)) == (whole.digest, expected), what
        return "same"

    monkeypatch.setattr(lessons, "derive", derive_once)
    return check


@pytest.mark.parametrize(
    ("damage", "checksums"), [*((kind, True) for kind in DAMAGE), ("type", False), ("shape", False), ("length", False)]
)
def test_any_damaged_array_is_refused_or_derived_again(same_answer_or_one_line, damage, checksums):
    whole = SHELF.read_bytes()
    for name in set(np.load(SHELF).files) - {"manifest"}:
        SHELF.write_bytes(whole)
        rewrite(lambda arrays, name=name: arrays.update({name: DAMAGE[damage](arrays[name])}))
        if not checksums:
            rewrite(without_checksums)
        assert same_answer_or_one_line(name) == "same" or name.startswith("views/")


@pytest.mark.parametrize("checksums", [True, False])
def test_a_flipped_bit_in_any_arrays_header_name_or_values_changes_no_answer(same_answer_or_one_line, checksums):
    if not checksums:
        rewrite(without_checksums)
    whole = SHELF.read_bytes()
    for entry in zipfile.ZipFile(SHELF).infolist():
        header = {word: whole.index(word, entry.header_offset) + len(word) for word in (b"'shape': (", b"'descr': '")}
        last = whole.index(b"\x93NUMPY", entry.header_offset) + entry.file_size - 1
        places = [*header.values(), whole.rindex(entry.filename.encode()), last]
        for place, bit in zip(places, (1, 2, 1, 64), strict=True):
            SHELF.write_bytes(whole[:place] + bytes([whole[place] ^ bit]) + whole[place + 1 :])
            same_answer_or_one_line((entry.filename, place))


def test_a_model_of_the_first_release_keeps_its_policy_and_loses_nothing_when_saved_again():
    run(f"train {SHELF} --episodes 2")
    now = SHELF.read_bytes()
    rewrite(without_checksums)
    model = nextview.load(SHELF)
    assert [len(policy["rewards"]) for policy in model.policies.values()] == [2]
    assert model.save(SHELF) is None
    assert np.load(SHELF)["manifest"].tobytes() in now


@pytest.mark.parametrize("features", ["dense", "pca", "isift", "dense+pca+isift"])
def test_a_model_of_the_first_release_is_not_derived_again(features):
    nextview.teach(["duck.csv", "robot.csv"], features).save(SHELF)
    rewrite(without_checksums)
    assert storage.read(SHELF).knowledge


def test_a_damaged_model_can_be_taught_again_and_is_kept():
    SHELF.write_bytes(cut := SHELF.read_bytes()[:5000])
    assert run(f"teach duck.csv -o {SHELF}") == 0
    assert Path(f"{SHELF}.~1~").read_bytes() == cut and storage.read(SHELF).knowledge
