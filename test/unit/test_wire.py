from types import SimpleNamespace

import numpy as np
import pytest

from nextview.io import wire
from nextview.settings import Settings


@pytest.mark.parametrize(
    "array",
    [np.float32(3), np.zeros((0, 128), np.uint8), np.arange(12.0).reshape(3, 4).T, np.array([True]), np.ones(2, ">i2")],
)
def test_a_tensor_keeps_its_type_shape_and_values(array):
    (back,) = wire.read_tensors(SimpleNamespace(**each) for each in wire.tensor_fields({"a/b": array})).values()
    assert (back.dtype, back.shape) == (array.dtype, array.shape) and np.array_equal(back, array)


def test_settings_come_back_whole_and_take_the_reach_of_the_rig():
    settings = Settings(limits="stop", elevation_range=(0.1, 1.2), candidates=['1e3, "ü"'], seed=2**62 + 1)
    episode = SimpleNamespace(settings=wire.settings_text(settings))
    assert wire.read_settings(episode) == settings
    narrowed = wire.read_settings(episode, SimpleNamespace(band=[0.2, 0.8], sector=[1e-4, 2.0]))
    assert (narrowed.elevation_range, narrowed.sector, narrowed.limits) == ((0.2, 0.8), (0.0, 2.0), "stop")
