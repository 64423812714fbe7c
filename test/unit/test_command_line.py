"""The nextview command, and its examples in the manual."""

import csv
import json
import math
import re
import shlex
import shutil
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from bagging import episode_events, image, joints, make, record, write

import nextview
from nextview.cli.main import COMMANDS, main, parse
from nextview.cli.options import settings_from
from nextview.evaluation import study
from nextview.io.viewtable import read_views
from nextview.model import storage
from nextview.papers.learned import training
from nextview.render import render, toy_figures, toy_strangers
from nextview.sim.render.raster import BACKDROP
from nextview.viz.episode import save_episode
from nextview.viz.steps import Frame, step_line, verdict

DOCS = Path(__file__).resolve().parents[2] / "docs"


def blocks(page, language):
    return "".join(re.findall(rf"```{language}\n(.*?)```", (DOCS / page).read_text(), re.DOTALL))


@pytest.fixture(scope="module")
def examples(tmp_path_factory):
    """A folder with the files that the manual's examples name, and shelf.nextview taught from its table."""
    folder = tmp_path_factory.mktemp("examples")
    table = blocks("teaching.md", "csv")
    snowman = "".join(line for line in table.replace("duck", "snowman").splitlines(True) if "robot" not in line)
    (folder / "photos").mkdir()
    for name, text in {"views.csv": table, "snowman.csv": snowman}.items():
        (folder / name).write_text(text)
        for row in csv.DictReader(text.splitlines()):
            angles = (math.radians(float(row[column])) for column in ("azimuth_deg", "elevation_deg"))
            cv2.imwrite(str(folder / row["image"]), render(toy_strangers()[row["object"]], *angles)[0])
    cv2.imwrite(str(folder / "empty.jpg"), np.full((192, 192, 3), BACKDROP, np.uint8))
    wide = render(toy_strangers()["duck"], math.pi / 2, math.radians(25), (640, 480), distance=10)
    for name, picture in zip(("wide.jpg", "wide-mask.png"), wide, strict=True):
        cv2.imwrite(str(folder / name), np.roll(picture, (-75, 165), (0, 1)))
    (folder / "meshes").mkdir()
    toy_strangers()["robot"].write_obj(folder / "meshes/robot.obj")
    nextview.teach(folder / "views.csv").save(folder / "shelf.nextview")
    return folder


@pytest.fixture
def run(examples, tmp_path, monkeypatch, capsys):
    """Runs a command in a copy of that folder, and gives its status, output and complaints."""
    monkeypatch.chdir(shutil.copytree(examples, tmp_path / "work"))

    def run(command):
        return main(shlex.split(command.removeprefix("nextview "))), *capsys.readouterr()

    return run


@pytest.fixture
def taught_toys(toy_model, monkeypatch):
    """Spares the demo from teaching the toy figures once more."""
    monkeypatch.setattr(nextview, "teach", lambda *_, **__: toy_model, raising=False)


def names_in(path):
    return storage.read(path).gallery.names


def test_the_examples_in_the_manual_run(run, taught_toys):
    output = {}
    for command in (blocks("teaching.md", "sh") + blocks("command-line.md", "sh")).splitlines():
        status, output[command], complaints = run(command)
        assert (status, complaints) == (0, ""), command
    assert names_in("shelf.nextview") == ("duck", "snowman")
    assert names_in("parts.nextview") == ("robot",)
    assert all(cv2.imread(name).std() > 10 for name in ("shelf.png", "attention.png", "episode.png"))
    assert "recognized quiver_lamp" in output["nextview demo --picture episode.png"]
    (answer,) = [json.loads(text) for command, text in output.items() if "--json" in command]
    assert set(re.findall(r"`(\w+)`", (DOCS / "command-line.md").read_text())) >= answer.keys()


@pytest.fixture(scope="module")
def more_examples(examples):
    """Adds the bags and the test views that the other pages name."""
    model, duck = nextview.load(examples / "shelf.nextview"), toy_strangers()["duck"]
    shutil.copy(examples / "shelf.nextview", examples / "retaught.nextview")
    shutil.copy(examples / "photos/duck-0.jpg", examples / "photo.jpg")
    record(examples / "monday", episode_events(model, "plain", 0))
    for bag, first in {"orbit": 0.0, "second_orbit": 0.3, "orbit_bag": 0.3}.items():
        events = [("/truth", 0, make("std_msgs/String", data="duck"))]
        for second, pan in enumerate(first + np.arange(6)):
            events.append(("/joint_states", second, joints(second, pan=pan, tilt=0.4)))
            events.append(("/image", second + 0.3, image(render(duck, pan, 0.4)[0], second + 0.3)))
        write(examples / bag, events)
    shutil.copytree(examples / "photos", examples / "test/photos")
    shutil.copy(examples / "views.csv", examples / "test")
    for row in read_views(examples / "test/views.csv").rows:
        cv2.imwrite(str(row.image), render(toy_strangers()[row.name], row.azimuth + 0.3, row.elevation)[0])


@pytest.mark.parametrize("page", ["attention.md", "bags.md", "evaluation.md", "getting-started.md", "papers.md"])
def test_the_examples_on_the_other_pages_run(more_examples, run, monkeypatch, page):
    """With few episodes. Those that need a cluster or a data set, or take minutes, are only parsed."""
    monkeypatch.setattr(study, "LEAST_EPISODES", 2)
    monkeypatch.setattr(training, "EPISODES_AN_OBJECT", 2)
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    commands = re.findall(r"^nextview ([^#\n]*)", blocks(page, "(?:ba)?sh"), re.MULTILINE)
    assert commands
    for command in commands:
        if re.search("--scheduler|reproduce (limits|attention (coil|buildings))", command):
            assert parse(shlex.split(command)).run
        else:
            status, output, complaints = run(command)
            assert status == 0 and output, (command, complaints)
    exec(blocks(page, "python"), {"nextview": nextview, "model": nextview.load("shelf.nextview")})


def test_the_manual_lists_every_command():
    page = (DOCS / "command-line.md").read_text()
    assert [name for name in COMMANDS if f"`{name}" not in page] == []


def test_help_loads_no_numerical_library():
    traced = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "nextview.cli", "--help"], capture_output=True, text=True
    )
    assert traced.returncode == 0
    assert all(name in traced.stdout for name in COMMANDS)
    assert not re.search(r"\| +(numpy|cv2|scipy)$", traced.stderr, re.MULTILINE)


def test_flags_come_from_the_settings_and_take_degrees():
    args = parse(shlex.split("demo --sector-deg -90 180 --max-views 3 --candidates lamp plain"))
    assert settings_from(args) == {"sector": [-math.pi / 2, math.pi], "max_views": 3, "candidates": ["lamp", "plain"]}


def test_recognize_gives_a_line_for_each_picture_and_goes_on_after_a_bad_one(run):
    status, output, complaints = run("recognize shelf.nextview photos/robot-1.jpg views.csv photos/duck-2.jpg --json")
    first, second = map(json.loads, output.splitlines())
    assert (first["name"], second["name"]) == ("robot", "duck")
    assert first.keys() >= {spec.name for spec in fields(nextview.Estimate)}
    assert second["azimuth_deg"] == pytest.approx(180, abs=20)
    assert status == 2
    assert re.fullmatch(r"nextview: views\.csv is not a picture.*\n", complaints)


@pytest.mark.parametrize("where", ["--roi 410 90 150 150", "--mask wide-mask.png"])
def test_recognize_finds_a_small_object_where_it_is_told(run, where):
    blind, told = (json.loads(run(f"recognize shelf.nextview wide.jpg --json {flag}")[1]) for flag in ("", where))
    assert blind["outcome"] != "recognized"
    assert told["name"] == "duck"
    assert told["probability"] > max(0.5, blind["probability"])


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("learn views.csv", "invalid choice: 'learn'"),
        ("teach views.csv", "required: -o"),
        ("teach -o shelf.nextview", "nothing to teach"),
        ("teach gone.csv -o shelf.nextview", "no file or folder gone.csv"),
        ("teach photos -o shelf.nextview", "holds no views.csv, mesh or bag"),
        ("teach empty.jpg -o shelf.nextview", "is not a table"),
        ("teach views.csv -o views.csv", "one of the inputs"),
        ("teach views.csv -o gone/shelf.nextview", "gone is not a folder"),
        ("teach views.csv -o shelf.nextview --features sift", "unknown features 'sift': choose from"),
        ("teach views.csv -o shelf.nextview --background photos/duck-0.jpg", "duck-0.jpg: no object"),
        ("teach views.csv -o new.nextview --add", "cannot read the model new.nextview"),
        ("teach -o shelf.nextview --remove goose", "no object 'goose'"),
        ("teach -o shelf.nextview --remove duck --remove robot", "at least one view"),
        ("inspect views.csv", "not a nextview model"),
        ("inspect shelf.nextview goose", "no object 'goose'"),
        ("inspect shelf.nextview --picture shelf.doc", "must end in .png or .jpg"),
        ("recognize shelf.nextview wide.jpg --roi 700 0 50 50", "wide.jpg: .*outside the 640x480 image"),
        ("recognize shelf.nextview empty.jpg --mask wide-mask.png", "is 640x480, but its image is 192x192"),
        ("recognize shelf.nextview wide.jpg --confidence 99", "confidence must be"),
        ("recognize shelf.nextview wide.jpg --attention a.png", "needs isift"),
        ("demo --elevation-range-deg 0.2 1.1", "elevation-range-deg looks like radians"),
        ("demo --sector-deg -1.57 1.57", "sector-deg looks like radians"),
        ("demo --elevation-range-deg 50 10", "elevation_range is empty"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(run, command, cause):
    def files():
        return {path: path.read_bytes() for path in Path().iterdir() if path.is_file()}

    before = files()
    status, output, complaints = run(command)
    assert (status, output) == (2, "")
    assert re.fullmatch(f"nextview: .*{cause}.*\n", complaints)
    assert files() == before


def test_adding_needs_no_old_pictures_and_forgetting_add_loses_nothing(run):
    for picture in [*Path("photos").glob("duck*"), *Path("photos").glob("robot*")]:
        picture.unlink()
    added = json.loads(run("teach snowman.csv -o shelf.nextview --add --json")[1])
    assert (added["objects"], added["backup"]) == (["duck", "robot", "snowman"], None)
    replaced = json.loads(run("teach snowman.csv -o shelf.nextview --json")[1])
    assert names_in("shelf.nextview") == ("snowman",)
    assert names_in(replaced["backup"]) == ("duck", "robot", "snowman")


def test_inspect_finds_the_gap_and_the_pair_that_cannot_be_told_apart(run):
    ducks = "".join(line for line in Path("views.csv").read_text().splitlines(True) if "robot" not in line)
    Path("twice.csv").write_text(ducks + ducks.replace(",duck,", ",$\\drake$,") + "photos/robot-0.jpg,robot,30,25\n")
    run("teach twice.csv -o twice.nextview")
    report = json.loads(run("inspect twice.nextview --json --picture twice.png")[1])
    assert report["lookalikes"] == [{"names": ["duck", "$\\drake$"], "telling": 0, "best_view": None}]
    duck, _, robot = report["objects"]
    assert duck["covered"] == pytest.approx(4 * robot["covered"])
    assert robot["widest_gap"] == pytest.approx({"size_deg": 130, "azimuth_deg": 210, "elevation_deg": 25})
    assert "duck and $\\drake$ cannot be told apart" in run("inspect twice.nextview")[1]


def test_inspect_says_from_where_and_in_which_part_the_toys_differ(run, toy_model):
    from nextview.viz.inspection import differing, pairs_of

    toy_model.save("toys.nextview")
    report = json.loads(run("inspect toys.nextview plain --json")[1])
    best = {pair["names"][1]: pair["best_view"]["azimuth_deg"] for pair in report["lookalikes"]}
    assert (best["quiver"], best["lamp"]) == pytest.approx((180, 55), abs=15)

    pair = pairs_of(toy_model, toy_model.index("plain"))[0]
    marked = differing(toy_model, pair.view, pair.counterpart)
    change = cv2.absdiff(toy_model.gallery.image(pair.view), toy_model.gallery.image(pair.counterpart)).max(axis=2)
    truth = cv2.resize(change, marked.shape, interpolation=cv2.INTER_AREA) > 40
    assert (marked & truth).sum() > 0.5 * (marked | truth).sum()


def test_the_demo_fails_when_it_cannot_answer(run, taught_toys):
    status, output, _ = run("demo --max-views 1 --json")
    answer = json.loads(output)
    assert (status, answer["right"], answer["outcome"], len(answer["steps"])) == (1, False, "ambiguous", 1)


def test_a_long_episode_on_one_ring_is_told_and_drawn(toy_model, tmp_path):
    recognizer = nextview.Recognizer(toy_model, elevation_range=(0.4, 0.4))
    image = render(toy_figures()["plain"], 5, 0.4)[0]
    frame = Frame(image, recognizer.observe(image), recognizer.belief, nextview.Move(-math.pi / 2, 0.1), False, True)
    assert re.fullmatch(
        r"view +1: +plain .*% .*unknown .*\(turn -90°, rise \+6°, met the elevation limit\)",
        step_line(frame, toy_model.names),
    )
    assert verdict(replace(frame.estimate, outcome="recognized", name="a", probability=0.99996)).startswith(
        "recognized a (>99.9%)"
    )
    for count in (6, 12):
        save_episode(tmp_path / f"{count}.png", [frame] * count, toy_model.names)
    assert cv2.imread(str(tmp_path / "6.png")).shape == cv2.imread(str(tmp_path / "12.png")).shape
