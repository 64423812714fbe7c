"""Teaching, changing and storing a model."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
import pytest

import nextview
from nextview import InputError, Recognizer, render
from nextview.sim.disturb import clutter
from nextview.sim.stages import RenderedStage

STAGE = RenderedStage(render.toy_strangers())
FIRST, SECOND, THIRD = STAGE.names[:3]


def ring(name, step=45):
    return [STAGE.look(name, azimuth, 0.5) for azimuth in np.radians(range(0, 360, step))]


def answer(model, name):
    return Recognizer(model).observe(STAGE.look(name, 0.1, 0.5).image)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "two.nextview"
    model = nextview.teach(ring(FIRST) + ring(SECOND), features="dense+pca")
    model.policies["a/b"] = {"returns": np.arange(3.0)}
    model.save(path)
    return model, path


def test_a_loaded_model_is_the_saved_one(saved):
    model, loaded = saved[0], nextview.load(saved[1])
    assert (loaded.digest, loaded.gallery.views) == (model.digest, model.gallery.views)
    assert answer(loaded, SECOND) == answer(model, SECOND)
    assert loaded.policies["a/b"]["returns"].tolist() == [0, 1, 2]


def test_adding_and_removing_need_no_other_images_and_equal_teaching_afresh(saved):
    model = nextview.load(saved[1])
    model.add(ring(THIRD))
    model.remove(FIRST)
    afresh = nextview.teach(ring(SECOND) + ring(THIRD), features="pca+dense")
    assert (model.digest, model.policies) == (afresh.digest, {})
    assert answer(model, THIRD) == answer(afresh, THIRD)
    assert answer(model, THIRD).name == THIRD


def test_a_single_view_can_be_added(saved):
    model = nextview.load(saved[1])
    model.add(STAGE.look(FIRST, 0.3, 0.5))
    assert len(model.gallery) == len(saved[0].gallery) + 1


def test_a_failed_change_loses_nothing(saved):
    model = nextview.load(saved[1])
    with pytest.raises(InputError, match=f"'{THIRD}' at azimuth 0, elevation 28.6.*mask is empty"):
        model.add([replace(view, mask=view.mask * 0) for view in ring(THIRD)])
    with pytest.raises(InputError, match="no object 'teapot'"):
        model.remove("teapot")
    assert model.digest == saved[0].digest


def test_an_interrupted_save_leaves_the_old_file_whole(saved, tmp_path, monkeypatch):
    path = tmp_path / "old.nextview"
    path.write_bytes(old := saved[1].read_bytes())

    def full_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(np, "savez", full_disk)
    with pytest.raises(InputError, match="No space left"):
        saved[0].save(path)
    assert (path.read_bytes(), list(tmp_path.iterdir())) == (old, [path])


@pytest.mark.parametrize("damage", [lambda d: d[: len(d) // 2], lambda d: b"", lambda d: d[:9000] + b"xx" + d[9002:]])
def test_a_damaged_file_is_refused_in_one_line(saved, tmp_path, damage):
    (path := tmp_path / "bad.nextview").write_bytes(damage(saved[1].read_bytes()))
    with pytest.raises(InputError, match=r"^[^\n]*truncated, damaged or not a nextview model[^\n]*$"):
        nextview.load(path)


def test_pickles_bombs_and_newer_formats_are_refused(tmp_path):
    path = tmp_path / "model.npz"
    np.savez(path, manifest=np.array([print], object))
    with pytest.raises(InputError, match="allow_pickle"):
        nextview.load(path)
    np.savez(path, manifest=np.frombuffer(json.dumps({"format": 99}).encode(), np.uint8))
    with pytest.raises(InputError, match="newer nextview"):
        nextview.load(path)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("manifest.npy", bytes(10**7))
    with pytest.raises(InputError, match="claims more data"):
        nextview.load(path)


def test_a_file_of_format_1_opens_whole():
    """The file holds taught views alone, as one from a release with other features would in effect. Never remake it."""
    model = nextview.load(Path(__file__).with_name("format-1.nextview"))
    assert (model.names, len(model.gallery), model.features) == (("première", "second"), 12, "dense")
    np.testing.assert_allclose(np.degrees(model.gallery.azimuths[:6]), range(0, 360, 60), atol=1e-6)
    assert Recognizer(model).observe(model.gallery.image(8)).name == "second"


def test_objects_that_are_small_in_the_frame_are_taught_at_full_size():
    def in_frame(view):
        pad = ((500, 388), (1200, 528))
        return replace(view, image=np.pad(view.image, (*pad, (0, 0)), "edge"), mask=np.pad(view.mask, pad))

    model = nextview.teach(map(in_frame, ring(FIRST) + ring(SECOND)))
    assert model.framing.side < 0.3
    estimate = Recognizer(model).observe(in_frame(STAGE.look(SECOND, 0.1, 0.5)).image)
    assert (estimate.outcome, estimate.name) == ("recognized", SECOND)


@pytest.mark.parametrize("features", ["dense", "pca"])
def test_one_view_of_one_object_makes_a_model(features):
    model = nextview.teach(ring(FIRST)[:1], features=features)
    assert np.isfinite([answer(model, FIRST).probability, answer(model, SECOND).probability]).all()
    assert answer(model, SECOND).outcome != "recognized"


def test_bad_teaching_names_the_cause():
    with pytest.raises(InputError, match="at least one view"):
        nextview.teach([])
    with pytest.raises(InputError, match="not None"):
        nextview.teach(None)
    with pytest.raises(InputError, match="unknown features 'surf'"):
        nextview.teach(ring(FIRST), features="dense+surf")
    with pytest.raises(InputError, match="radians"):
        nextview.teach([replace(ring(FIRST)[0], elevation=30)])


def test_the_silhouette_follows_an_object_that_is_off_centre_in_clutter(saved):
    view, dense = STAGE.look(SECOND, 0.1, 0.5), saved[0].extractors["dense"]
    image, mask = (np.roll(picture, 12, 1) for picture in (view.image, view.mask))
    image = np.where(mask[..., None], image, clutter(np.random.default_rng(0), *mask.shape))
    found = dense.silhouette(dense.describe(saved[0].framing.crop(image))) > 127
    true = cv2.resize(saved[0].framing.crop(mask).image[..., 0], found.shape, interpolation=cv2.INTER_AREA) > 127
    assert (found & true).sum() > 0.7 * (found | true).sum()


def test_dinov2_features_recognize(tmp_path):
    pytest.importorskip("transformers", reason="the dinov2 extra is not installed")
    nextview.teach(ring(FIRST, 90) + ring(SECOND, 90), features="dinov2").save(tmp_path / "model")
    model = nextview.load(tmp_path / "model")
    assert [answer(model, name).name for name in (FIRST, SECOND)] == [FIRST, SECOND]
    assert answer(model, THIRD).unknown > 0.5
