"""views.csv and its pictures, as people and their programs save them."""

import math

import cv2
import numpy as np
import pytest
from PIL import Image

from nextview.errors import InputError
from nextview.io import images, viewtable
from nextview.io.viewtable import Row, read_views, write_table
from nextview.model.gallery import TaughtView

CLEAN = """image,object,azimuth_deg,elevation_deg,mask
photos/a.png,red mug,0,10.5,photos/mask.png
photos/b.png,red mug,189.9,-5,photos/mask.png
photos/c.png,crème,270,45,
"""
HEADER = CLEAN.splitlines()[0] + "\n"
PICTURE = np.random.default_rng(0).integers(0, 255, (16, 24, 3), np.uint8)
MASK = np.pad(np.full((8, 10), 255, np.uint8), ((2, 6), (3, 11)))


@pytest.fixture
def read(tmp_path):
    (tmp_path / "photos").mkdir()
    for name, picture in {"a": PICTURE, "b": PICTURE[::-1], "c": 255 - PICTURE, "mask": MASK}.items():
        cv2.imwrite(str(tmp_path / f"photos/{name}.png"), picture)

    def read(text):
        (tmp_path / "views.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_views(tmp_path / "views.csv")

    return read


def european(text):
    return text.replace(",", ";").replace(".5", ",5").replace(".9", ",9")


def test_a_clean_table_gives_its_views(read):
    first, second, third = read(CLEAN)
    assert (second.name, second.azimuth, second.elevation) == ("red mug", math.radians(189.9), math.radians(-5))
    assert np.array_equal(first.image, PICTURE)
    assert np.array_equal(first.mask, MASK)
    assert third.mask is None


SAVED = {
    "byte order mark": "\ufeff" + CLEAN,
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "semicolons and decimal commas": european(CLEAN),
    "quoted decimal commas": CLEAN.replace("10.5", '"10,5"'),
    "tabs": CLEAN.replace(",", "\t"),
    "title": 'sep=,\n"Shelf; objects, and images",,\n\n' + CLEAN,
    "blank rows": CLEAN.replace("\n", "\n,,,,\n\n"),
    "titles": CLEAN.replace(HEADER, "Image, OBJECT ,Azimuth (°),Elevation [degrees],Mask\n"),
    "a column of notes": "".join(f'"notes, if any",{line}\n' for line in CLEAN.splitlines()),
    "backslashes": CLEAN.replace("/", "\\"),
    "paths in capitals": CLEAN.replace("photos/a.png", "Photos/A.PNG"),
    "signed angles": CLEAN.replace("189.9", "\N{MINUS SIGN}170.1").replace("270", "-90"),
    "angles to 360": CLEAN.replace("mug,0", "mug,360").replace("-5", "355"),
    "degree signs": CLEAN.replace("270", "270°"),
    "odd spaces and accents": CLEAN.replace("red mug", "red\N{NO-BREAK SPACE}mug ", 1).replace("è", "e\u0300"),
    "pasted twice": CLEAN + CLEAN,
    "windows-1252": european(CLEAN).replace("270", "270°").encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "all at once": "\ufeffMy shelf;;\r\n;;\r\n" + european(CLEAN).replace("/", "\\").replace("image", "IMAGE"),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_as_spreadsheets_save_it_gives_the_same_views(read, form):
    assert read(SAVED[form]).rows == read(CLEAN).rows


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8", "utf-16"])
@pytest.mark.parametrize("name", ["piña", "Würfel", "Ä", "œuf", "5€ box", "smørrebrød"])
def test_one_accent_is_enough_to_read_a_name_rightly(read, name, encoding):
    assert read(f"{HEADER}photos/a.png,{name},0,25\n".encode(encoding)).rows[0].name == name


@pytest.mark.parametrize(
    "angles", [[("0", "0"), ("3", "1"), ("6", "0")], [("0", "0.5 deg"), ("2.5°", "0.5")], [("0.2", "0.1"), ("0", "0")]]
)
def test_small_angles_are_degrees_if_whole_or_marked_or_all_but_zero(read, angles):
    table = read(HEADER + "".join(f"photos/a.png,mug,{azimuth},{elevation}\n" for azimuth, elevation in angles))
    assert len(table) == len(angles)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (HEADER, "lists no views"),
        (CLEAN.replace("azimuth_deg", "azimuth"), "no column 'azimuth_deg'"),
        (CLEAN.replace(",mask\n", ",Object\n"), "two columns named 'object'"),
        (CLEAN.replace("b.png", "gone.png"), r"line 3: there is no file .*gone\.png"),
        (CLEAN.replace("189.9", "nan"), "line 3: azimuth_deg is 'nan'"),
        (CLEAN.replace("189.9", "1e999"), "line 3: azimuth_deg is '1e999'"),
        (CLEAN.replace("10.5", "10,5"), "line 2: more cells than columns"),
        (CLEAN.replace("45", "135"), "line 4: elevation_deg is 135"),
        (CLEAN.replace("crème", ""), "line 4: object is empty"),
        (CLEAN.replace("crème", "Red Mug"), "line 4: 'Red Mug' is 'red mug' further up"),
        (CLEAN.replace("crème", "a\x1b[0m"), "control character"),
        (CLEAN.replace("photos/mask.png", '"photos/mask.png', 1), "unexpected end of data"),
        (HEADER + "".join(f"photos/a.png,mug,{turn},0.44\n" for turn in (0, 1.57, 3.14)), "looks like radians"),
        (HEADER + "".join(f"photos/a.png,mug,{turn},25\n" for turn in (0, 3.14, 6.28)), "azimuth_deg .* like radians"),
        (HEADER + "".join(f"photos/a.png,mug,{turn},25\n" for turn in (-3.1, 0, 1.6)), "azimuth_deg .* like radians"),
        (HEADER + "".join(f"photos/a.png,mug,{turn},0.44\n" for turn in (0, 90)), "elevation_deg .* like radians"),
        (CLEAN + "photos/a.png,jug,0,25\nphotos/b.png,jug,4.71,25\n", "of 'jug' .* like radians"),
        (CLEAN.replace("b.png", "x.png").replace("c.png", "y.png"), r"line 3: .*x\.png; line 4: .*y\.png"),
        (bytes(range(256)), "no column 'image'"),
    ],
)
def test_a_table_that_cannot_be_trusted_gets_one_line_with_the_cause(read, text, cause):
    with pytest.raises(InputError, match=cause) as caught:
        read(text)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("module", "limit"), [(viewtable, "MAX_ROWS"), (viewtable, "MAX_BYTES"), (images, "MOST_PIXELS")]
)
def test_limits_are_enforced(read, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with pytest.raises(InputError, match="the limit of"):
        read(CLEAN)[0]


def test_a_written_table_reads_back_and_runs_no_formula(read, tmp_path):
    rows = [row._replace(name=name) for row, name in zip(read(CLEAN).rows, ["=1+1", "'@a", 'a,"b";c'], strict=True)]
    write_table(tmp_path / "again.csv", rows)
    assert read_views(tmp_path / "again.csv").rows == rows
    assert ",'=1+1," in (tmp_path / "again.csv").read_text()


@pytest.mark.parametrize(("tag", "turns"), [(3, 2), (6, 1), (8, 3)])
def test_a_photo_with_exif_rotation_teaches_what_the_upright_one_does(read, tmp_path, tag, turns):
    def taught():
        view = read(CLEAN)[0]
        return TaughtView.keep(view, view.mask)

    upright, exif = taught(), Image.Exif()
    exif[0x0112] = tag
    Image.fromarray(np.rot90(PICTURE, turns)[..., ::-1]).save(tmp_path / "photos/a.png", exif=exif)
    assert taught() == upright


def test_pictures_of_any_depth_and_cut_outs(tmp_path):
    path, grey = tmp_path / "picture.png", PICTURE[..., 0]
    for stored, expected in [
        (PICTURE.astype(np.uint16) * 257, PICTURE),
        (grey.astype(np.uint16) * 257, grey[..., None]),
    ]:
        cv2.imwrite(str(path), stored)
        assert (images.read_image(path) == expected).all()
    cv2.imwrite(str(path), np.dstack([PICTURE, MASK]))
    assert np.array_equal(Row("mug", 0, 0, path).read().mask, MASK)


@pytest.mark.parametrize(
    "stored",
    [MASK // 255, MASK.astype(np.uint16), np.dstack([0 * MASK, 0 * MASK, MASK // 2]), np.dstack([PICTURE, MASK])],
)
def test_a_mask_may_be_on_any_scale(tmp_path, stored):
    cv2.imwrite(str(tmp_path / "mask.png"), stored)
    assert np.array_equal(images.read_mask(tmp_path / "mask.png", PICTURE), MASK)


@pytest.mark.parametrize(("stored", "cause"), [(0 * MASK, "empty"), (~MASK, "white on black"), (MASK.T, "is 16x24")])
def test_a_wrong_mask_is_refused(tmp_path, stored, cause):
    cv2.imwrite(str(tmp_path / "mask.png"), stored)
    with pytest.raises(InputError, match=cause):
        images.read_mask(tmp_path / "mask.png", PICTURE)


@pytest.mark.parametrize(("kept", "cause"), [(0, "not a picture"), (-100, "truncated")])
def test_a_picture_cut_short_is_refused(tmp_path, kept, cause):
    (tmp_path / "cut.jpg").write_bytes(cv2.imencode(".jpg", PICTURE)[1].tobytes()[:kept])
    with pytest.raises(InputError, match=cause):
        images.read_image(tmp_path / "cut.jpg")
