"""What teaching accepts: names, numbers of views, units, masks, and folders with bad files."""

import math
import re
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest
from bagging import image, joints, record, write
from PIL import Image
from shelves import files, held, ring, run, table
from test_bag_replay import FIGURES, NAMES, RING, orbit_events

import nextview
from nextview import InputError, Move, Recognizer, render
from nextview.evaluation.study import evaluate
from nextview.features.inputs import checked_mask
from nextview.io.bags import sweep
from nextview.io.images import read_mask
from nextview.io.orbiting import Spacing
from nextview.io.viewtable import read_views
from nextview.model.gallery import Gallery, TaughtView

HEADER = "image,object,azimuth_deg,elevation_deg\n"


@pytest.fixture(scope="module")
def mug():
    return nextview.teach(ring("duck", name="mug"))


@pytest.fixture(autouse=True)
def work(mug, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    mug.save("shelf.nextview")


@pytest.fixture
def no_decoding(monkeypatch):
    return lambda: monkeypatch.setattr(Image, "open", lambda *_, **__: pytest.fail("a picture was decoded"))


@pytest.mark.parametrize(
    ("name", "cause"),
    [("Mug", "too like 'mug'"), ("\N{FULLWIDTH LATIN SMALL LETTER M}ug", "too like"), ("Unknown", "no object can be")],
)
def test_a_confusing_name_is_refused_by_every_route_and_blocks_nothing(name, cause, capsys, no_decoding):
    views = ring("robot", name=name)
    table("named.csv", views), table("robot.csv", ring("robot"))
    render.toy_strangers()["robot"].write_obj(Path(f"{name}.obj"))
    model, before = nextview.load("shelf.nextview"), files()
    no_decoding()
    for source in (views, iter(views), "named.csv", read_views("named.csv")):
        with pytest.raises(InputError, match=cause):
            model.add(source)
    for sources in ("robot.csv named.csv", f"robot.csv {name}.obj"):
        assert run(f"teach {sources} --add -o shelf.nextview") == 2
        assert cause in capsys.readouterr().err
    with pytest.raises(InputError, match=cause):
        nextview.teach(ring("duck", name="mug") + views)
    assert files() == before


def test_a_model_that_already_has_such_names_opens_and_can_be_changed():
    views = [view for name in ("mug", "Mug", "unknown") for view in ring("duck", 2, name)]
    nextview.Model.from_gallery(Gallery(TaughtView.keep(view, view.mask) for view in views)).save("old.nextview")
    assert run(f"teach {table('robot.csv', ring('robot'))} --add --remove Mug -o old.nextview") == 0
    assert set(held("old.nextview")) == {"mug", "unknown", "robot"}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ((f"a.png,part {n},0,25" for n in range(2000)), "at most 2,000 objects"),
        ((f"a.png,mug,{n / 20},25" for n in range(4997)), "more than 5,000 views"),
        ((f"a.png,part {n % 100},{n // 100 / 10},25" for n in range(249_997)), "250,000 views"),
    ],
    ids=["objects", "views of one", "views"],
)
def test_a_table_past_a_limit_is_refused_before_any_picture_is_decoded(rows, cause, no_decoding, capsys):
    """Each is within the limit by itself, and past it with what the model holds."""
    Path("a.png").touch()
    Path("views.csv").write_text(HEADER + "\n".join(rows))
    no_decoding()
    assert run("teach views.csv --add -o shelf.nextview") == 2
    assert cause in capsys.readouterr().err


@pytest.mark.parametrize(
    ("convert", "cause"), [(math.degrees, "look like degrees"), (math.radians, "converted to radians again")]
)
def test_views_in_the_wrong_unit_are_told_so(convert, cause):
    with pytest.raises(InputError, match=cause):
        nextview.teach(replace(view, azimuth=convert(view.azimuth)) for view in ring("duck"))


def test_test_views_and_moves_in_degrees_are_told_so(mug):
    views = ring("duck", 7, "mug")
    with pytest.raises(InputError, match="look like degrees"):
        evaluate(mug, [replace(view, azimuth=math.degrees(view.azimuth)) for view in views], episodes=2)
    recognizer = Recognizer(mug)
    recognizer.observe(views[0].image)
    with pytest.raises(InputError, match="radians, not degrees"):
        recognizer.observe(views[1].image, measured=Move(51.0, 0.0))


@pytest.mark.parametrize(("step", "cause"), [(15, "degrees given for radians"), (0.0046, "radians given for degrees")])
def test_a_goals_step_in_the_wrong_unit_is_told_so(step, cause):
    with pytest.raises(InputError, match=cause):
        Spacing(step)


@pytest.mark.parametrize(
    ("pan", "tilt", "rate"),
    [
        (lambda time: 15 * time, 0, 0.5),
        (lambda time: 6 * time, 0, 10),
        (lambda time: 30 * (time // 2 + np.clip(time % 2 - 1, 0, 1)), 0, 10),
        (lambda time: time // 2 / 2, 25, 10),
    ],
    ids=["told on arrival", "never stopping", "stop and go", "only the tilt"],
)
def test_a_bag_in_degrees_is_told_so(pan, tilt, rate):
    noise, events = np.random.default_rng(0), []
    for time in np.arange(0, 20, 1 / rate):
        events.append(("/joint_states", time, joints(time, pan=pan(time), tilt=tilt)))
        events.append(("/image", time + 0.05, image(noise.integers(0, 255, (8, 8, 3), np.uint8), time + 0.05)))
    with pytest.raises(InputError, match=r"degrees.*radians"):
        list(sweep.read_views(write(Path("orbit"), events)))


def test_in_a_bag_a_restart_that_was_cut_short_leaves_the_finished_orbit():
    first, second = (orbit_events("toy", FIGURES[NAMES[n]], 50 * n, RING[: 6 - 3 * n]) for n in (0, 1))
    assert len(list(sweep.read_views(record(Path("run"), first + second[:-1])))) == 6


def shapes():
    """Masks of objects that touch the picture's edge."""
    blank = np.zeros((96, 128), np.uint8)
    return {
        "one side": cv2.circle(blank.copy(), (64, 70), 30, 255, -1),
        "two sides": cv2.ellipse(blank.copy(), (64, 48), (70, 25), 0, 0, 360, 255, -1),
        "every side": cv2.ellipse(blank.copy(), (64, 48), (70, 53), 0, 0, 360, 255, -1),
        "a corner": cv2.circle(blank.copy(), (10, 10), 40, 255, -1),
        "the whole foot": cv2.fillPoly(blank.copy(), [np.array([(0, 95), (30, 20), (98, 20), (127, 95)])], 255),
    }


@pytest.mark.parametrize("touching", shapes())
def test_an_inverted_mask_is_refused_though_the_object_touches_the_edge(mug, touching):
    mask = shapes()[touching]
    picture = cv2.cvtColor(mask // 2, cv2.COLOR_GRAY2BGR)
    assert np.array_equal(checked_mask(mask, picture), mask)
    cv2.imwrite("mask.png", ~mask)
    for use in (
        lambda: read_mask("mask.png", picture),
        lambda: nextview.teach([nextview.View("cow", 0, 0.5, picture, ~mask)]),
        lambda: Recognizer(mug).observe(picture, mask=~mask),
    ):
        with pytest.raises(InputError, match="inverted"):
            use()


def test_real_masks_cut_to_the_object_are_taken_and_their_inverses_are_not(shared_data):
    for view in read_views(shared_data / "eth-80/views.csv")[::7]:
        x, y, width, height = cv2.boundingRect(view.mask)
        for part in (np.s_[y : y + height, x : x + width], np.s_[: y + height - 5, x + 5 :]):
            assert checked_mask(view.mask[part], view.image[part]).any()
            with pytest.raises(InputError, match="inverted"):
                checked_mask(~view.mask[part], view.image[part])


def test_every_bad_photograph_is_named_by_its_file_in_one_line(capsys):
    table("views.csv", ring("duck", 8))
    Path("views-1.png").write_text("not a picture")
    Path("views-3.png").write_bytes(Path("views-3.png").read_bytes()[:-2000])
    for blank in ("views-4.png", "views-7.png"):
        cv2.imwrite(blank, np.full((192, 192, 3), 200, np.uint8))
    assert run("teach views.csv -o new.nextview") == 2
    (complaint,) = capsys.readouterr().err.splitlines()
    assert re.findall(r"views-(\d)\.png", complaint) == ["1", "3", "4", "7"]
    assert not Path("new.nextview").exists()
    assert run("evaluate shelf.nextview views.csv") == 2
    assert re.findall(r"views-(\d)\.png", capsys.readouterr().err) == ["1", "3"]


def test_every_bad_mesh_is_named(capsys):
    Path("meshes").mkdir()
    for name in ("bolt.stl", "nut.glb"):
        Path("meshes", name).write_text("not a mesh")
    assert run("teach meshes -o new.nextview") == 2
    (complaint,) = capsys.readouterr().err.splitlines()
    assert "bolt.stl" in complaint and "nut.glb" in complaint


def test_each_file_of_a_folder_that_is_not_used_is_named(caplog, capsys):
    for folder in ("meshes", "photos", "drawings"):
        Path(folder).mkdir()
    render.toy_strangers()["robot"].write_obj(Path("meshes/robot.obj"))
    table("photos/views.csv", ring("duck"))
    unused = ["meshes/bolt.sldprt", "meshes/photo.jpg", "photos/forgotten.jpg"]
    for name in [*unused, "meshes/.DS_Store", "drawings/nut.dwg"]:
        Path(name).write_text("something")
    assert run("teach meshes photos -o new.nextview") == 0
    assert [message.split()[0] for message in caplog.messages] == unused
    assert run("teach drawings -o new.nextview") == 2
    assert "nut.dwg" in capsys.readouterr().err
