import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shelves import STAGE, ring

from nextview.errors import InputError
from nextview.geometry import TURN
from nextview.geometry.limits import Reach
from nextview.io.album import Album
from nextview.io.orbiting import Spacing
from nextview.io.viewtable import read_views

steps = st.floats(math.radians(5), math.pi)
sectors = st.none() | st.tuples(st.floats(-8, 0), st.floats(0, 8))


@given(steps, steps, sectors, st.floats(-20, 20), st.floats(0, 1.5))
def test_viewpoints_cover_the_reach_once_and_stay_in_it(azimuth_step, elevation_step, sector, origin, top):
    places = Spacing(azimuth_step, elevation_step).viewpoints(Reach((0, top), sector), origin)
    pans, rings = (np.unique(angles) for angles in np.transpose(places))
    assert len(places) == len(pans) * len(rings)
    assert np.all(np.diff(pans) < azimuth_step + 1e-5) and np.all(np.diff(rings) < elevation_step * 1.002)
    assert np.ptp(pans) < TURN - 1e-6
    assert np.ptp(pans) > min(TURN, np.ptp(sector or (0, TURN))) - 2 * azimuth_step - 1e-5
    assert rings[0] == 0 and top - 0.004 < rings[-1] <= top
    if sector:
        assert sector[0] - 1e-5 <= pans[0] - origin and pans[-1] - origin <= sector[1] + 1e-5


def test_an_album_lacks_only_what_it_has_not_saved_from_any_start(tmp_path):
    spacing, reach, image = Spacing(TURN / 8, 1.0), Reach((0.5, TURN / 4)), np.zeros((8, 8, 3), np.uint8)
    album = Album(tmp_path, "../cup")
    for pan, elevation in spacing.viewpoints(reach, 0.1)[:9]:
        album.add(image, pan + 0.01, elevation + 0.001)  # As measured: just past overhead, too.
    assert len(Album(tmp_path, "../cup").lacking(spacing.viewpoints(reach, 17.0), spacing)) == 24 - 9
    assert len(Album(tmp_path, "../cup", restart=True).lacking(spacing.viewpoints(reach, 0.0), spacing)) == 24
    assert all(row.image.resolve().is_relative_to(tmp_path) for row in read_views(album.unfinished).rows)


def orbit(folder, name, count=4, **options):
    album = Album(folder, name, **options)
    for view in ring("duck", count):
        album.add(view.image, view.azimuth, view.elevation)
    return album


def test_only_a_finished_orbit_takes_the_place_of_the_earlier_one_which_is_kept(tmp_path):
    for name in ("mug", "jug"):
        (first := orbit(tmp_path, name)).finish()
    before, second = read_views(first.table).rows, orbit(tmp_path, "mug", 2)
    assert (len(second.rows), read_views(first.table).rows) == (2, before)
    second.finish()
    assert [row.name for row in read_views(second.table).rows] == ["jug"] * 4 + ["mug"] * 2
    assert [read_views(backup).rows for backup in second.backups] == [before]


def test_a_restart_keeps_the_unfinished_orbit_too(tmp_path):
    first, second = orbit(tmp_path, "mug"), orbit(tmp_path, "mug", 2, restart=True)
    assert [[row.image for row in read_views(path).rows] for path in second.backups] == [[r.image for r in first.rows]]


def test_two_orbits_in_one_folder_keep_each_others_rows(tmp_path):
    for album in [orbit(tmp_path, name) for name in ("a b", "a_b")]:
        album.finish()
    assert [row.name for row in read_views(tmp_path / "views.csv").rows] == ["a b"] * 4 + ["a_b"] * 4


def test_a_table_that_was_edited_is_left_as_it_is(tmp_path):
    (first := orbit(tmp_path, "mug")).finish()
    first.table.write_text(edited := first.table.read_text().replace("mask", "notes"))
    (second := orbit(tmp_path, "jug")).finish()
    assert (first.table.read_text(), second.table.name, len(read_views(second.table))) == (edited, "views-2.csv", 4)


def test_the_first_releases_table_gains_the_next_object_and_is_kept(tmp_path):
    (first := orbit(tmp_path, 'the "mug", ü')).finish()
    (tmp_path / ".views.csv.written").unlink()
    before = first.table.read_bytes()
    (second := orbit(tmp_path, "jug")).finish()
    assert (second.table, len(read_views(second.table))) == (first.table, 8)
    assert (tmp_path / "views.csv.~1~").read_bytes() == before


def test_small_measured_angles_are_read_back(tmp_path):
    album = Album(tmp_path, "mug")
    for pan in np.radians([0.1, 2.1, 4.1]):
        album.add(np.zeros((8, 8, 3), np.uint8), pan, np.radians(0.3))
    assert len(Album(tmp_path, "mug").rows) == 3


@pytest.mark.parametrize("count", [1, 2, 4, 24])
def test_an_orbit_resumes_only_on_the_same_object(tmp_path, count):
    album = orbit(tmp_path, "duck", count)
    place = album.landmark(0.0, ())
    album.check_unmoved(STAGE.look("duck", place[0] + 0.05, place[1]).image, *place)
    others = [STAGE.look(name, *place).image for name in STAGE.names if name != "duck"]
    for image in (*others, np.full_like(others[0], others[0][0, 0])):
        with pytest.raises(InputError, match="does not look as it did"):
            album.check_unmoved(image, *place)
