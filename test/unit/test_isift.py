"""i-SIFT as a feature, and `nextview reproduce attention`."""

import json
import math

import cv2
import numpy as np
import pytest

import nextview
from nextview.cli.main import main
from nextview.cli.reproduce_attention import INDOORS
from nextview.features.viewbased.framing import Crop
from nextview.io.viewtable import Row, read_views, write_table
from nextview.model.gallery import Gallery, TaughtView
from nextview.model.views import View
from nextview.papers.attention import dataset
from nextview.papers.attention.dataset import read_split
from nextview.papers.attention.descriptors import grid_sift
from nextview.papers.attention.experiment import study
from nextview.papers.isift import SIDE, InformativeSift

NAMES = ("a", "b", "c")


def drum(name, degrees, side=96):
    """A view of a drum with a seeded pattern round it, on a plain ground."""
    pattern = np.random.default_rng(ord(name)).integers(256, size=(8, 30, 3), dtype=np.uint8)
    band = np.roll(cv2.resize(pattern, (240, 64), interpolation=cv2.INTER_CUBIC), -degrees * 240 // 360, axis=1)
    image, mask = np.full((96, 96, 3), 30, np.uint8), np.zeros((96, 96), np.uint8)
    image[16:80, 16:80], mask[16:80, 16:80] = band[:, :64], 255
    image, mask = (cv2.resize(part, (side, side)) for part in (image, mask))
    return View(name, math.radians(degrees), 0.3, image, mask)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    path = tmp_path_factory.mktemp("isift") / "drums.nextview"
    nextview.teach([drum(name, at) for name in NAMES for at in range(0, 360, 20)], features="isift").save(path)
    return nextview.load(path)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for part, degrees in (("teach", 0), ("query", 6)):
        (tmp_path / part).mkdir()
        for name in NAMES:
            cv2.imwrite(f"{part}/{name}.png", drum(name, degrees, 160).image)
    return tmp_path


def picture(model, view):
    feature = model.extractors["isift"]
    return feature, feature.describe(model.framing.crop(view.image))


def test_an_untaught_view_gives_the_name_and_the_pose(model):
    recognizer = nextview.Recognizer(model)
    recognizer.observe(drum("b", 47).image)
    estimate = recognizer.observe(drum("b", 137).image, measured=nextview.Move(math.radians(90), 0))
    assert estimate.name == "b"
    assert math.degrees(estimate.azimuth) == pytest.approx(137, abs=15)


def test_isift_joins_other_features():
    model = nextview.teach([drum(name, at) for name in "ab" for at in range(0, 360, 45)], features="dense+isift")
    recognizer = nextview.Recognizer(model)
    assert recognizer.observe(drum("b", 50).image).name == "b"
    assert {key.split("/")[0] for key in recognizer.observation} >= {"dense", "isift"}


def test_a_view_keeps_at_most_a_third_of_its_descriptors(model):
    small = [
        cv2.resize(part, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
        for part in (model.gallery.image(0), model.gallery.mask(0))
    ]
    assert 0 < model.extractors["isift"].arrays["starts"][1] <= len(grid_sift(*small).points) / 3


def test_cues_are_kernel_means_whatever_other_views_are_scored(model):
    feature, descriptors = picture(model, drum("c", 100))
    prepared, some = feature.prepare(descriptors), np.array([41, 3, 41, 20])
    cues = feature.score(prepared, np.arange(len(model.gallery)))
    np.testing.assert_allclose(feature.score(prepared, some), cues[some], atol=1e-4)
    own = feature.arrays["vectors"][slice(*feature.arrays["starts"][41:43])].astype(float)
    nearest = np.square(own[:, None] - descriptors["vectors"]).sum(2).min(1)
    assert cues[41, 0] == pytest.approx(np.exp(-nearest / (2 * 0.25**2)).mean(), abs=1e-3)
    assert cues[:, 0].argmax() == feature.screen(prepared, np.arange(len(cues))).argmax() == 41


def test_the_attention_picture_glows_on_the_object_and_shows_a_fixation(model):
    view = drum("a", 44)
    feature, descriptors = picture(model, view)
    drawn = feature.illustrate(Crop(np.zeros((192, 192, 3), np.uint8)), descriptors)
    assert drawn.shape == (384, 384, 3)
    assert drawn[100:284, 100:284].mean() > 30 + drawn[:16].mean()
    assert (drawn[48:336, 48:336] == 255).all(2).sum() > 50


def test_one_view_of_one_object_and_a_blank_picture_are_no_trouble():
    view = drum("a", 0)
    feature = InformativeSift.fit(Gallery([TaughtView.keep(view, view.mask)]))
    blank = Crop(np.zeros((192, 192, 3), np.uint8))
    descriptors = feature.describe(blank)
    assert 0 <= feature.score(feature.prepare(descriptors), np.array([0]))[0, 0] < 0.2
    assert feature.illustrate(blank, descriptors).shape == (384, 384, 3)


def test_json_gives_the_variant_by_saccade(folder, capsys):
    assert main(["reproduce", "attention", str(folder), "--json"]) == 0
    rates = json.loads(capsys.readouterr().out)
    assert list(rates) == ["learned", "random"]
    assert [len(rate) for rate in rates.values()] == [5, 5]
    assert rates["learned"][2] == 100
    assert cv2.imread("nextview-attention.png").std() > 10


def test_wrong_names_on_the_queries_give_a_wrong_result_and_a_blank_one_a_guess(folder):
    for name, shown in zip(NAMES, "bc ", strict=True):
        cv2.imwrite(f"query/{name}.png", drum(shown, 6, 160).image * np.uint8(shown != " "))
    result = study(INDOORS["variant"], read_split(folder))
    assert result.curves["learned"].accuracy[2] == pytest.approx(100 / 9)


def test_a_table_is_split_by_angle_and_every_method_is_reported(folder, capsys):
    views = [drum(name, degrees) for name in NAMES for degrees in (9, 0, 15, 3, 12, 6)]
    for number, view in enumerate(views):
        cv2.imwrite(f"{number}.png", view.image)
    write_table("views.csv", [Row(v.name, v.azimuth, v.elevation, folder / f"{n}.png") for n, v in enumerate(views)])
    split = read_split(folder / "views.csv")
    assert [path.stem for path in split.files[:3] + split.files[9:12]] == ["1", "5", "4", "3", "0", "2"]
    assert main(["reproduce", "attention", "views.csv"]) == 0
    printed = capsys.readouterr().out
    assert all(f"{name}: {policy}" in printed for name in INDOORS for policy in ("learned", "random"))


def test_a_folder_may_be_as_a_desktop_leaves_it(folder):
    clean = read_split(folder)
    (folder / "query/a.png").rename(folder / "query/A.PNG")
    for litter in ("Thumbs.db", "._a.png", ".DS_Store"):
        (folder / "teach" / litter).write_text("litter")
    (folder / "teach").rename(folder / "Teach")
    split = read_split(folder)
    np.testing.assert_array_equal(split.taught.images + split.tested.images, clean.taught.images + clean.tested.images)


@pytest.mark.parametrize(
    ("spoil", "words", "cause"),
    [
        (lambda at: (at / "query").rename(at / "test"), [], "has no pictures"),
        (lambda at: (at / "query/a.png").rename(at / "query/z.png"), [], "no picture of the same name"),
        (lambda at: (at / "teach/a.png").write_text("text"), [], "not a picture"),
        (lambda at: [(at / f"teach/{name}.png").unlink() for name in "ab"], [], "at least two objects"),
        (lambda at: cv2.imwrite("teach/a.png", np.zeros((4, 99), np.uint8)), [], "too small"),
        (lambda at: [cv2.imwrite(f"teach/{name}.png", np.zeros((99, 99), np.uint8)) for name in NAMES], [], "blank"),
        (lambda at: None, ["-o", "teach/a.png"], "not as nextview wrote it"),
        (lambda at: None, ["-o", "chart.txt"], ".png"),
        (lambda at: None, ["--seed", "-1"], "seed"),
    ],
)
def test_bad_input_gets_one_line(folder, capsys, spoil, words, cause):
    spoil(folder)
    assert main(["reproduce", "attention", str(folder), *words]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_too_many_pictures_are_refused(folder, monkeypatch):
    monkeypatch.setattr(dataset, "MOST_PHOTOS", 5)
    with pytest.raises(nextview.InputError, match="the limit is 5"):
        read_split(folder)


def test_two_saccades_know_untaught_photographs(shared_data, tmp_path):
    rows = read_views(shared_data / "coil-20" / "views.csv").rows
    cars_and_boxes = {"obj3", "obj5", "obj6", "obj9", "obj19"}
    write_table(tmp_path / "views.csv", [row for row in rows if row.name in cars_and_boxes and row.azimuth < 1])
    result = study(INDOORS["variant"], read_split(tmp_path / "views.csv"))
    assert result.curves["learned"].accuracy[2] >= 96
    assert result.kept <= 100 / 3
