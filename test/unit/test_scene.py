"""Objects taught from meshes, found on rendered tables, through Python and the command line."""

import json
import pickle
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from PIL import ExifTags, Image

import nextview
from nextview import Camera, InputError, SceneRecognizer
from nextview.cli.main import main
from nextview.geometry import direction
from nextview.geometry import rigid as g
from nextview.model import packing
from nextview.model.collection import Objects
from nextview.perception import tokens
from nextview.perception.frame import Frame
from nextview.perception.matches import inliers
from nextview.perception.refine import refine
from nextview.perception.score import features, weights
from nextview.perception.terms import compare
from nextview.render import toy_figures, toy_strangers
from nextview.sim.render.keyframes import keyframes_of
from nextview.sim.render.solid import ball, join, rod
from nextview.sim.table import CAMERA, SIZE, Table, cameras_round, lying
from nextview.teaching.api import with_geometry
from nextview.tracking.explain import aimed_alike

DOWN, SIDEWAYS = np.array([0, 0, -1.0]), np.array([0, 1.0, 0])
TOYS = {
    name: toy.moved((0.02, -0.01, 0.05), 0.07 * np.eye(3)) for name, toy in (toy_figures() | toy_strangers()).items()
}
BOLLARD = join(
    rod((0, 0, 0), (0, 0, 0.07), (0.035, 0.025), (170, 90, 30), 48), ball((0, 0, 0.085), 0.022, (230, 230, 230), 32)
)
SOLIDS = {
    "duck": TOYS["duck"],
    "ranger": TOYS["plain"],
    "badged": join(TOYS["plain"], ball((0.0305, -0.01, 0.052), (0.011, 0.011, 0.011), (200, 40, 220))),
    "bollard": BOLLARD,
}
CLOTH = cv2.resize(np.random.default_rng(0).normal((120, 150, 170), 9, (90, 90, 3)).astype(np.uint8), (900, 900))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    (folder / "meshes").mkdir()
    for name, solid in SOLIDS.items():
        solid.write_obj(folder / "meshes" / f"{name}.obj")
    nextview.teach(folder / "meshes").save(folder / "parts.nextview")
    return folder


@pytest.fixture(scope="module")
def model(folder):
    return nextview.load(folder / "parts.nextview")


def place(name, x, y, yaw=0.0, down=DOWN):
    solid = (SOLIDS | TOYS)[name]
    return name, solid, lying(solid, down, yaw, (x, y))


def shoot(things, pose, **camera):
    return Table([each[1:] for each in things], CLOTH).photograph(pose, np.random.default_rng(0), **camera)


def view(azimuth, elevation=0.6, distance=0.6):
    return g.look_at(distance * direction(azimuth, elevation), (0, 0, 0.04))


def centre(thing):
    _, solid, pose = thing
    return g.transform(pose, (solid.vertices.min(0) + solid.vertices.max(0))[None] / 2)[0]


def at(detections, thing):
    (found,) = (
        each for each in detections if np.linalg.norm(each.centre - centre(thing)) < 0.04 and each.probability > 0.2
    )
    return found


def recognized(detections):
    return sorted(each.name for each in detections if each.outcome == "recognized")


def explore(model, things, first, error=0.0, depth=False, **settings):
    rng, scene, cameras = np.random.default_rng(1), SceneRecognizer(model, CAMERA, **settings), [first]
    reachable = cameras_round(40, rng, (0.5, 0.7))
    while True:
        image, depths = shoot(things, cameras[-1])
        reported = cameras[-1] @ g.rigid(g.rotation(rng.normal(0, error, 3)), rng.normal(0, error, 3))
        detections = scene.observe(image, reported, depths if depth else None)
        if (index := scene.next_view(reachable)) is None:
            return detections, cameras
        cameras.append(reachable[index])


TABLE = [
    place("duck", 0.12, 0.05, 1),
    place("duck", -0.1, 0.1, 4, SIDEWAYS),
    place("bollard", 0, -0.12),
    place("snowman", -0.15, -0.1),
]


@pytest.mark.parametrize("depth", [False, True])
def test_a_table_is_named_and_posed_from_cameras_that_are_a_little_wrong(model, depth):
    detections, cameras = explore(model, TABLE, view(0.3), 0.004, depth)
    assert recognized(detections) == ["bollard", "duck", "duck"] and 2 <= len(cameras) <= 6
    for thing in TABLE[:3]:
        found = at(detections, thing)
        error = found.centre - centre(thing)
        assert np.linalg.norm(error) < 0.01 and error @ np.linalg.solve(found.covariance[:3, :3], error) < 12
        assert np.allclose(
            g.transform(found.pose, g.transform(g.inverse(thing[2]), centre(thing)[None])), found.centre, atol=0.002
        )
        turned = np.linalg.norm(found.pose[:3, :3] - thing[2][:3, :3], axis=0)
        assert turned[2] < 0.1 and (turned.max() < 0.1 or thing[0] == "bollard")


def test_a_symmetric_object_says_which_turns_it_cannot_tell(model):
    detections = SceneRecognizer(model, CAMERA).observe(shoot(TABLE, view(5))[0], view(5))
    ((axis, order),) = at(detections, TABLE[2]).symmetries
    assert order == 0 and axis[2] > 0.999 and at(detections, TABLE[0]).symmetries == ()


@pytest.mark.parametrize("name", ["ranger", "badged"])
def test_the_planner_goes_to_see_what_tells_look_alikes_apart(model, name):
    things = [place(name, 0, 0)]
    (behind,) = SceneRecognizer(model, CAMERA).observe(shoot(things, view(np.pi))[0], view(np.pi))[:1]
    assert behind.outcome == "ambiguous" and behind.candidates == pytest.approx({"ranger": 0.5, "badged": 0.5}, abs=0.1)
    detections, cameras = explore(model, things, view(np.pi))
    assert recognized(detections) == [name] and cameras[1][0, 3] > 0


def test_copies_that_differ_only_in_size_are_ambiguous_from_one_view_and_named_from_more(tmp_path):
    sizes = {"small": BOLLARD, "large": BOLLARD.moved(matrix=1.25 * np.eye(3))}
    for name, solid in sizes.items():
        solid.write_obj(tmp_path / f"{name}.obj")
    model = nextview.teach([tmp_path / f"{name}.obj" for name in sizes])
    for name, solid in sizes.items():
        things = [(name, solid, lying(solid, DOWN, 0, (0, 0)))]
        alone = SceneRecognizer(model, CAMERA).observe(shoot(things, view(0))[0])[0]
        assert alone.outcome == "ambiguous" and alone.candidates.keys() == sizes.keys()
        assert recognized(explore(model, things, view(0), 0.002)[0]) == [name]


def test_an_empty_table_gives_nothing_and_untaught_things_no_name(model):
    detections, cameras = explore(model, [], view(0))
    assert detections == [] and len(cameras) <= 4
    untaught = [place(name, 0.14 * number - 0.14, 0) for number, name in enumerate(toy_strangers()) if name != "duck"]
    assert recognized(explore(model, untaught, view(1))[0]) == []


def test_ids_last_and_things_that_go_or_move_are_dropped_or_followed(model):
    duck, bollard, moved = TABLE[0], TABLE[2], place("duck", -0.12, 0.06, 2)
    scene = SceneRecognizer(model, CAMERA)
    first, second = (scene.observe(shoot([duck, bollard], view(turn))[0], view(turn)) for turn in (0, 2))
    assert [at(first, each).id for each in (duck, bollard)] == [at(second, each).id for each in (duck, bollard)]
    assert recognized(second) == ["bollard", "duck"]
    after = scene.observe(shoot([moved], view(4))[0], view(4))
    assert [each for each in after if each.probability > 0.5] == [at(after, moved)]


@pytest.mark.parametrize("seed", range(8))
def test_a_thing_that_is_taken_away_is_no_longer_recognized(model, seed):
    rng, scene = np.random.default_rng(seed), SceneRecognizer(model, CAMERA)
    things, (*before, after) = [place("duck", 0, 0, seed)], cameras_round(3, rng, (0.5, 0.7))
    for pose in before:
        detections = scene.observe(shoot(things, pose)[0], pose)
    assert recognized(detections) == ["duck"]
    assert [each.probability for each in scene.observe(shoot([], after)[0], after) if each.probability > 0.5] == []


def test_looking_at_another_place_takes_nothing_from_a_track(model):
    scene, things = SceneRecognizer(model, CAMERA), [place("duck", 0, 0, 1)]
    first = at(scene.observe(shoot(things, view(0))[0], view(0)), things[0])
    for pose in (g.rigid(np.eye(3), (0, 0.8, 0)) @ view(0), view(0) @ g.rigid(g.rotation([0, 0.9, 0]))):
        last = at(scene.observe(shoot(things, pose)[0], pose), things[0])
    assert last.outcome == first.outcome == "recognized"
    assert aimed_alike(scene.tracker.frames)[:, 0].tolist() == [True, False, False]
    assert aimed_alike([Frame(IMAGE, CAMERA, view(turn)) for turn in (0, 1, 3)]).all()


def test_the_same_picture_again_adds_no_confidence(model):
    scene, image = SceneRecognizer(model, CAMERA), shoot(TABLE, view(1, distance=1.6))[0]
    first, *_, last = (scene.observe(image, view(1, distance=1.6)) for _ in range(4))
    assert last[0].unknown == pytest.approx(first[0].unknown, rel=0.5) and len(scene.tracker.frames) == 1


@pytest.mark.parametrize(("distance", "size"), [(2.0, SIZE), (0.17, SIZE), (0.6, (300, 500)), (0.6, (2400, 1800))])
def test_any_size_and_roll_in_any_frame(model, distance, size):
    things, pose = [place("duck", 0, 0, 1)], view(0, distance=distance) @ g.rigid(g.rotation([0, 0, 2.5]))
    camera = Camera([[0.9 * max(size), 0, size[0] / 2], [0, 0.9 * max(size), size[1] / 2], [0, 0, 1]])
    found = SceneRecognizer(model, camera).observe(shoot(things, pose, camera=camera, size=size)[0])[0]
    assert (
        found.name == "duck"
        and np.linalg.norm(g.transform(pose, found.centre[None]) - centre(things[0])) < 0.06 * distance
    )
    pixels = camera.pixels(g.transform(g.inverse(pose) @ things[0][2], things[0][1].vertices)).clip(
        0, np.subtract(size, 1)
    )
    assert found.box == pytest.approx([*pixels.min(0), *np.ptp(pixels, axis=0)], abs=0.1 * np.ptp(pixels, axis=0).max())


def test_a_lens_is_allowed_for(model):
    things, pose, camera = [place("duck", 0.1, 0.2, 1)], view(0), Camera(CAMERA.matrix, [-0.3, 0.08, 0, 0])
    wide = Camera(CAMERA.matrix + np.outer((160, 120, 0), (0, 0, 1)))
    sources = wide.pixels(camera.rays(np.indices(SIZE).T)).astype(np.float32)
    image = cv2.remap(shoot(things, pose, camera=wide, size=(960, 720))[0], sources, None, cv2.INTER_LINEAR)
    right, ignored = (
        SceneRecognizer(model, each).observe(image, pose)[0].centre - centre(things[0]) for each in (camera, CAMERA)
    )
    assert np.linalg.norm(right) < 0.012 < 0.03 < np.linalg.norm(ignored)


def test_refinement_leads_to_the_truth_which_scores_best(model):
    library, rng, pose = model.library, np.random.default_rng(0), view(1)
    frame, objects = Frame(shoot(TABLE, pose)[0], CAMERA), np.full(30, model.library.names.index("duck"))
    truth = g.inverse(pose) @ g.rigid(TABLE[0][2][:3, :3], centre(TABLE[0]))
    starts = g.rigid(
        g.rotation(rng.normal(0, 0.1, (30, 3))) @ truth[:3, :3],
        truth[:3, 3] + rng.normal(0, (0.004, 0.004, 0.02), (30, 3)),
    )
    ends = refine(library, frame, objects, starts, (28, 40, 55, 75, 110), 1)
    assert (
        np.median(g.rotation_angles(ends, truth[None])) < 0.06
        and np.median(np.linalg.norm(ends[:, :3, 3] - truth[:3, 3], axis=1)) < 0.006
    )
    scores = features(compare(library, frame, objects, np.r_[truth[None], starts[1:]], "fine")) @ weights()["fine"]
    assert scores.argmax() == 0


IMAGE = np.zeros((480, 640, 3), np.uint8)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((IMAGE, np.diag([2, 2, 2, 1])), "not rigid"),
        ((IMAGE, np.diag([1, 1, -1, 1])), "mirrors"),
        ((IMAGE, view(0).T), "transposed"),
        ((IMAGE, np.eye(3)), "4x4"),
        ((IMAGE, np.full((4, 4), np.nan)), "not finite"),
        ((IMAGE,), "with every picture or with none"),
        ((IMAGE[:240, :320], np.eye(4)), "does not fit a 320x240 frame"),
        ((IMAGE.astype(float), np.eye(4)), "uint8"),
        ((IMAGE, np.eye(4), [[1], [1, 2]]), "not list"),
        ((IMAGE, np.eye(4), np.ones((240, 320), "f4")), "picture's shape"),
        ((IMAGE, np.eye(4), np.ones((480, 640), "u2")), "millimetres"),
        ((IMAGE, np.eye(4), np.full((480, 640), 700.0)), "in metres"),
    ],
)
def test_bad_input_gets_one_line_and_leaves_the_tracks(watching, arguments, cause):
    before = list(watching.tracker.frames), list(watching.tracker.tracks)
    with pytest.raises(InputError, match=cause) as error:
        watching.observe(*arguments)
    assert "\n" not in str(error.value) and (watching.tracker.frames, watching.tracker.tracks) == before


@pytest.mark.parametrize(
    "setting", [{"confidence": "high"}, {"confidence": 1}, {"seed": -1}, {"seed": 0.5}, {"model": "parts.nextview"}]
)
def test_a_bad_setting_is_named(model, setting):
    with pytest.raises(InputError, match=f"^{next(iter(setting))} must"):
        SceneRecognizer(**{"model": model, "camera": CAMERA} | setting)


@pytest.fixture(scope="module")
def watching(model):
    scene = SceneRecognizer(model, CAMERA)
    assert scene.observe(shoot(TABLE, view(0))[0], view(0))
    return scene


def test_next_view_takes_no_poses_and_refuses_bad_ones(watching, model):
    assert watching.next_view([]) is None and watching.next_view([view(0)]) is None
    with pytest.raises(InputError, match="array of 4x4"):
        watching.next_view(view(1))
    with pytest.raises(InputError, match="call observe"):
        SceneRecognizer(model, CAMERA).next_view([view(1)])


def test_the_planner_gives_up_on_a_rig_that_never_moves(model):
    scene, answers = SceneRecognizer(model, Camera(CAMERA.scaled(0.1).matrix)), []
    for _ in range(12):
        scene.observe(IMAGE[:48, :64], view(0))
        answers += [scene.next_view([view(2)]), scene.next_view([view(2)])]
    assert answers == [0] * 22 + [None] * 2


@pytest.mark.parametrize("image", [IMAGE, IMAGE + 255, IMAGE[:8, :8], IMAGE[:9, :400, 0]])
def test_blank_and_tiny_pictures_give_nothing(model, image):
    height, width = image.shape[:2]
    scene = SceneRecognizer(model, Camera([[width, 0, width / 2], [0, width, height / 2], [0, 0, 1]]))
    assert [scene.observe(image, view(turn), np.zeros((height, width))) for turn in (0, 1)] == [[], []]


def test_a_model_that_has_searched_can_go_to_another_process(model):
    assert model.library.keypoints[0] is not None
    assert pickle.loads(pickle.dumps(model)).library.names == model.library.names


def test_changing_a_model_keeps_its_other_objects_and_what_it_drops(folder, tmp_path, caplog):
    model, path = nextview.load(folder / "parts.nextview"), tmp_path / "parts.nextview"
    duck = model.objects.geometry.appearances["duck"]
    assert model.save(path) is None and model.save(path) is None
    BOLLARD.moved(matrix=1000 * np.eye(3)).write_obj(tmp_path / "millimetres.obj")
    model.add(tmp_path / "millimetres.obj")
    model.remove("badged")
    assert model.objects.geometry.appearances["duck"] is duck and "not in metres" in caplog.text
    assert "badged" in nextview.load(model.save(path)).library.names
    assert main(["teach", "-o", str(path), "--remove", "ranger"]) == 0
    assert nextview.load(path).library.names == ["bollard", "duck"] and "millimetres" in caplog.messages[-1]


def test_objects_are_derived_again_from_their_keyframes_but_damaged_keyframes_are_refused(model, tmp_path, monkeypatch):
    small, path = (
        nextview.teach([*nextview.render.orbit({"duck": toy_strangers()["duck"]})][:24]),
        tmp_path / "duck.nextview",
    )
    with pytest.raises(InputError, match="no 3-D objects"):
        SceneRecognizer(small, CAMERA)
    small.objects = with_geometry(model.objects.changed({}, ["ranger", "badged", "bollard"]))
    small.save(path)
    monkeypatch.setattr(packing, "DERIVATION", packing.DERIVATION + 1)
    again = nextview.load(path).objects.geometry.appearances["duck"]
    assert np.array_equal(again.fine, small.objects.geometry.appearances["duck"].fine)
    with zipfile.ZipFile(path) as archive:
        entry = archive.getinfo("keyframes/pictures.npy")
    data = bytearray(path.read_bytes())
    data[entry.header_offset + entry.file_size // 2] ^= 1
    path.write_bytes(data)
    with pytest.raises(InputError, match="damaged"):
        nextview.load(path)


def test_dinov2_words_are_stored_and_stand_out_on_their_object(tmp_path):
    pytest.importorskip("transformers", reason="the dinov2 extra is not installed")
    taught = nextview.teach([*nextview.render.orbit({"duck": toy_strangers()["duck"]})][:8], "dinov2")
    taught.objects = with_geometry(Objects({"duck": keyframes_of(SOLIDS["duck"])}), "dinov2")
    taught.save(tmp_path / "duck.nextview")
    scene = SceneRecognizer(nextview.load(tmp_path / "duck.nextview"), CAMERA)
    detections = scene.observe(shoot(TABLE, view(5))[0], view(5))
    assert {each.name for each in detections if each.probability > 0.9} == {"duck"}
    pixels = CAMERA.pixels(g.transform(g.inverse(view(5)), np.array([*map(centre, TABLE), (0.2, -0.1, 0)])))
    standout = tokens.terms(scene.tracker.frames[0], np.array([0]), pixels.T[:, None].astype("f4"))[0, 0]
    assert min(standout[:2]) > max(2, *standout[2:])
    assert with_geometry(taught.objects, "dinov2") is taught.objects
    assert not len(with_geometry(taught.objects, "dense").geometry.appearances["duck"].words)


def test_keypoints_support_the_true_pose_of_a_textured_object_and_no_other():
    rng, truth = np.random.default_rng(0), g.rigid(g.rotation([0.3, 2, 1]), (0.05, 0, 0.6))
    patches = np.c_[np.zeros(30), rng.uniform(-0.05, 0.05, (30, 3)), np.full(30, 0.005), np.zeros(30)]
    placed, frame = g.transform(truth, patches[:, 1:4]), Frame(IMAGE, CAMERA)
    frame.matches = {0: (patches, np.c_[CAMERA.pixels(placed), 0.005 * CAMERA.focal[0] / placed[:, 2], np.zeros(30)])}
    poses = np.array([truth, truth @ g.rigid(g.rotation([0, 2, 0])), truth])
    right, turned, other = inliers(SimpleNamespace(radii=np.array([0.09, 0.09])), frame, np.array([0, 0, 1]), poses)
    assert right > 15 and turned < 3 and other == 0


def test_a_thin_needle_can_be_taught(tmp_path):
    rod((0, 0, 0), (0.02, 0, 0.2), (0.002, 0.0005), (90, 90, 200)).write_obj(tmp_path / "needle.obj")
    assert SceneRecognizer(nextview.teach(tmp_path / "needle.obj"), CAMERA).observe(IMAGE) == []


@pytest.fixture
def files(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cv2.imwrite("table.png", shoot(TABLE, view(5))[0])
    matrices = {"camera_matrix": {"data": CAMERA.matrix.ravel().tolist()}, "distortion_coefficients": {"data": [0] * 5}}
    Path("camera.yaml").write_text(
        yaml.dump({"image_width": 640, "image_height": 480, "distortion_model": "plumb_bob"} | matrices)
    )
    return str(folder / "parts.nextview")


def test_find_prints_json_draws_and_goes_on_past_a_bad_picture(files, capsys):
    assert (
        main(["find", files, "absent.png", "table.png", "--camera", "camera.yaml", "--json", "--picture", "out.png"])
        == 2
    )
    printed = capsys.readouterr()
    result = json.loads(printed.out)
    assert (result["image"], result["rough"]) == ("table.png", False) and "absent.png" in printed.err
    (found,) = (each for each in result["detections"] if each["name"] == "bollard" and each["outcome"] == "recognized")
    assert np.linalg.norm(g.transform(view(5), np.array([found["centre"]])) - centre(TABLE[2])) < 0.02
    x, y, width, height = np.round(found["box"]).astype(int)
    drawn = (cv2.imread("out-2.png") != cv2.imread("table.png")).any(2)
    assert drawn[y : y + height, x : x + width].mean() > 0.05 > drawn.mean()


def test_without_a_calibration_distances_are_rough_and_follow_the_exif_lens(files, capsys):
    tags = Image.Exif()
    tags[ExifTags.IFD.Exif] = {ExifTags.Base.FocalLengthIn35mmFilm: 45}
    Image.open("table.png").save("tagged.jpg", exif=tags, quality=95)
    assert main(["find", files, "table.png", "tagged.jpg"]) == 0
    usual, long = map(float, re.findall(r"recognized bollard .* at roughly \(.*, (.*)\) m", capsys.readouterr().out))
    assert long / usual == pytest.approx(45 / 30, rel=0.06)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("640", "1280", "calibrated at 1280x480"),
        ("plumb_bob", "equidistant", "equidistant"),
        ("camera_matrix", "k", "no 'camera_matrix'"),
        (":", "[", "not a ROS"),
    ],
)
def test_find_refuses_a_calibration_that_does_not_fit(files, capsys, old, new, cause):
    Path("camera.yaml").write_text(Path("camera.yaml").read_text().replace(old, new))
    assert main(["find", files, "table.png", "--camera", "camera.yaml"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_find_never_draws_on_a_photograph(files):
    before = Path("table.png").read_bytes()
    assert (
        main(["find", files, "table.png", "--picture", "table.png"]) == 2 and Path("table.png").read_bytes() == before
    )


def test_the_manuals_example_runs(tmp_path):
    (example,) = re.findall(
        r"```python\n(.*?)```", (Path(__file__).parents[2] / "docs" / "scenes.md").read_text(), re.DOTALL
    )
    printed = subprocess.run(
        [sys.executable, "-c", example], cwd=tmp_path, check=True, capture_output=True, text=True
    ).stdout
    assert "duck recognized" in printed
