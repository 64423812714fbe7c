"""The renderer, the toy figures, and meshes from files."""

import itertools
import shutil

import cv2
import numpy as np
import pytest
import trimesh
from PIL import Image

from nextview.errors import InputError
from nextview.io.bags.hints import BagHints
from nextview.io.mesh_files import load_solid
from nextview.io.sources import read_solids, read_source
from nextview.render import TOY_BAND, render, toy_figures, viewpoints
from nextview.sim.render.raster import DISTANCE, HALF_FIELD
from nextview.sim.render.solid import ball, join
from nextview.sim.render.toys import LAMP_VIEW, QUIVER_VIEW

RED, BLUE = (0, 0, 255), (255, 0, 0)


def changed(first, second):
    return int((cv2.absdiff(first, second).max(axis=2) > 30).sum())


def centre(mask):
    return np.argwhere(mask).mean(axis=0)[::-1] - (np.array(mask.shape[::-1]) - 1) / 2


@pytest.mark.parametrize(("size", "distance"), [((192, 192), DISTANCE), ((320, 200), 7.0)])
def test_a_sphere_is_a_centred_disc_of_the_pinhole_size(size, distance):
    image, mask = render(ball((0, 0, 0), 1, RED, 96), 0.7, 0.4, size, distance)
    radius = np.tan(np.arcsin(1 / distance)) / HALF_FIELD * min(size) / 2
    assert image.shape == (size[1], size[0], 3)
    assert np.count_nonzero(mask) == pytest.approx(np.pi * radius**2, rel=0.01)
    assert centre(mask) == pytest.approx((0, 0), abs=0.1)


def test_azimuth_grows_counter_clockwise_and_elevation_upwards():
    marker = ball((0.7, 0, 0), 0.1, RED)
    assert centre(render(marker, np.pi / 2, 0)[1])[0] < -40
    assert centre(render(marker, 0, 1.0)[1])[1] > 40


def test_the_nearer_surface_hides_the_farther():
    pair = join(ball((0.5, 0, 0), 0.3, RED), ball((-0.5, 0, 0), 0.3, BLUE))
    assert [render(pair, azimuth, 0)[0][96, 96].argmax() for azimuth in (0, np.pi)] == [2, 0]


def test_a_solid_that_overflows_the_picture_or_misses_it():
    assert render(ball((0, 0, 0), 1, RED), 0, 0, distance=1.5)[1].all()
    assert not render(ball((0, 3, 0), 0.1, RED), 0, 0)[1].any()


@pytest.mark.parametrize(("name", "best"), [("quiver", QUIVER_VIEW), ("lamp", LAMP_VIEW)])
def test_each_accessory_is_hidden_from_most_viewpoints_and_plain_from_its_own(name, best):
    def difference(place):
        (image, mask), (plain, plain_mask) = (render(toy_figures()[kind], *place) for kind in (name, "plain"))
        assert np.array_equal(mask, plain_mask)
        return changed(image, plain)

    assert 0.08 < np.mean([difference(place) > 0 for place in viewpoints(TOY_BAND)]) < 0.25
    assert difference(best) > 400


def test_no_two_sides_of_a_toy_figure_look_the_same():
    sides = [render(toy_figures()["plain"], azimuth, 0.4)[0] for azimuth in np.radians(range(0, 360, 30))]
    assert min(changed(*pair) for pair in itertools.combinations(sides, 2)) > 1500


def seen(path, up=None):
    return render(load_solid(path, up), 0.5, 0.3)[0]


@pytest.fixture
def shape():
    arm = trimesh.creation.box((1, 0.3, 0.3)).apply_translation((0.8, 0.2, 0.7))
    return trimesh.util.concatenate([trimesh.creation.box((0.6, 1, 2)), arm])


@pytest.fixture
def signboard(tmp_path):
    """An OBJ of a square that faces azimuth 0, with a texture that is red at the top left and otherwise blue."""
    texture = np.full((32, 32, 3), BLUE, np.uint8)
    texture[:16, :16] = RED
    cv2.imwrite(str(tmp_path / "paint.png"), texture)
    (tmp_path / "sign.mtl").write_text("newmtl paint\nmap_Kd paint.png\n")
    corners = "v 0 0 0\nv 0 1 0\nv 0 1 1\nv 0 0 1\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\n"
    (tmp_path / "sign.obj").write_text(f"mtllib sign.mtl\n{corners}usemtl paint\nf 1/1 2/2 3/3 4/4\n")
    return tmp_path / "sign.obj"


@pytest.mark.parametrize("kind", ["obj", "STL", "ply", "glb"])
def test_format_units_origin_and_winding_do_not_change_the_views(tmp_path, shape, kind):
    shape.export(tmp_path / "clean.stl")
    shape.apply_scale(1000).apply_translation((5e4, -300, 20)).invert()
    if kind == "glb":
        shape.vertices = shape.vertices[:, [1, 2, 0]]
    shape.export(tmp_path / f"other.{kind}")
    assert changed(seen(tmp_path / f"other.{kind}"), seen(tmp_path / "clean.stl")) < 5


def test_the_up_axis_can_be_given_and_a_scene_keeps_its_poses(tmp_path, shape):
    shape.export(tmp_path / "clean.stl")
    scene = trimesh.Scene(trimesh.creation.box((0.6, 1, 2)))
    pose = trimesh.transformations.translation_matrix((0.8, 0.2, 0.7))
    scene.add_geometry(trimesh.creation.box((1, 0.3, 0.3)), transform=pose)
    scene.export(tmp_path / "scene.glb")
    assert changed(seen(tmp_path / "scene.glb", "z"), seen(tmp_path / "clean.stl")) < 5


def test_a_texture_is_the_right_way_up_in_obj_and_glb(signboard):
    board = trimesh.load(signboard)
    picture = Image.open(signboard.with_name("paint.png"))
    board.visual.material = trimesh.visual.material.PBRMaterial(baseColorTexture=picture)
    board.export(signboard.with_suffix(".glb"))
    for path in (signboard, signboard.with_suffix(".glb")):
        image = render(load_solid(path, "z"), 0, 0)[0]
        assert image[70:130:50, 70:130:50].argmax(axis=2).tolist() == [[2, 0], [0, 0]]


def test_a_mesh_saved_on_windows_gives_the_same_views(signboard):
    clean = seen(signboard)
    signboard.write_bytes(b"\xef\xbb\xbf" + signboard.read_bytes().replace(b"\n", b"\r\n") + b"# W\xfcrfel\r\n")
    signboard.with_suffix(".mtl").write_text("newmtl paint\nmap_Kd C:\\Scans\\PAINT.PNG\n")
    assert np.array_equal(seen(signboard), clean)


def test_an_exported_figure_keeps_its_colours(tmp_path):
    toy_figures()["lamp"].write_obj(tmp_path / "lamp.obj")
    assert changed(seen(tmp_path / "lamp.obj"), render(toy_figures()["lamp"], 0.5, 0.3)[0]) < 300


def test_a_mesh_is_never_taught_without_its_texture(signboard):
    signboard.with_name("paint.png").write_text("not a picture")
    with pytest.raises(InputError, match=r"paint\.png"):
        load_solid(signboard)
    signboard.with_name("paint.png").unlink()
    with pytest.raises(InputError, match=r"needs the file paint\.png"):
        load_solid(signboard)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("a.stl", b""),
        ("a.glb", b"glTF junk"),
        ("a.obj", b"v 0 0 0\nf 1 2 3\n"),
        ("a.obj", b"v 0 0 0\n" * 3 + b"f 1 2 3\n"),
    ],
)
def test_a_broken_mesh_is_named(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    with pytest.raises(InputError, match=name):
        load_solid(tmp_path / name)


def test_meshes_are_named_by_their_files_or_folders(tmp_path, shape):
    for path in ("drill/meshes/model.stl", "mug/textured.stl", "bolt.stl"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        shape.export(tmp_path / path)
    assert list(read_solids(tmp_path)) == ["bolt", "drill", "mug"]
    views = list(read_source(tmp_path / "bolt.stl", BagHints(name="M8")))
    assert [(view.name, view.azimuth, view.elevation) for view in views] == [("M8", *place) for place in viewpoints()]
    shutil.copy(tmp_path / "bolt.stl", tmp_path / "mug.stl")
    with pytest.raises(InputError, match="both be named 'mug'"):
        read_source(tmp_path)


def test_a_scanned_mesh_is_centred_and_textured(shared_data):
    image, mask = render(read_solids(shared_data / "ycb/mustard_bottle")["mustard_bottle"], 0, 0)
    blue, _, red = np.median(image[mask > 0], axis=0)
    assert red > 2 * blue
    assert cv2.boundingRect(mask)[3] > 140
    assert abs(centre(mask)[0]) < 10
