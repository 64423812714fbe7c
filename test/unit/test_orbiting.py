import math

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from nextview.files.orbiting import Album, Spacing
from nextview.files.viewtable import read_views
from nextview.geometry import TURN
from nextview.limits import Reach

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
    assert all(row.image.resolve().is_relative_to(tmp_path) for row in read_views(album.table).rows)
