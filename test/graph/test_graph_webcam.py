"""A video device is used at the size asked for, and opened again after it was unplugged."""

import cv2
import numpy as np
import pytest
from harness import wait_for

from nextview.errors import InputError
from nextview_ros.camera.node import CameraParameters
from nextview_ros.camera.sources import VideoSource

MJPG, YUYV = (cv2.VideoWriter_fourcc(*name) for name in ("MJPG", "YUYV"))
MODES = {YUYV: [(640, 480)], MJPG: [(640, 480), (1280, 720), (1920, 1080)]}
"""As on a common USB 2 webcam."""


class Webcam:
    """In the place of a V4L2 device. A handle dies with the connection on which it was opened."""

    def __init__(self, path):
        self.path, self.handles = path, []
        self.plug()

    def plug(self):
        self.connection = object()
        self.path.symlink_to("/dev/null")

    def unplug(self):
        self.connection = None
        self.path.unlink()

    def open(self, *_):
        self.handles.append(Handle(self))
        return self.handles[-1]


class Handle:
    def __init__(self, webcam):
        self.webcam, self.connection = webcam, webcam.connection
        self.asked = {cv2.CAP_PROP_FOURCC: YUYV, cv2.CAP_PROP_FRAME_WIDTH: 640, cv2.CAP_PROP_FRAME_HEIGHT: 480}

    def isOpened(self):
        return self.connection is not None

    def release(self):
        self.connection = None

    def set(self, name, value):
        self.asked[name] = value

    def get(self, name):
        """The driver takes the nearest size that it has."""
        fourcc, width, _ = self.asked.values()
        size = min(MODES[fourcc], key=lambda mode: abs(mode[0] - width))
        return float(
            {cv2.CAP_PROP_FRAME_WIDTH: size[0], cv2.CAP_PROP_FRAME_HEIGHT: size[1], cv2.CAP_PROP_FPS: 30}[name]
        )

    def grab(self):
        return self.isOpened() and self.connection is self.webcam.connection

    def retrieve(self):
        shape = int(self.get(cv2.CAP_PROP_FRAME_HEIGHT)), int(self.get(cv2.CAP_PROP_FRAME_WIDTH)), 3
        return True, np.zeros(shape, np.uint8)


@pytest.fixture
def webcam(tmp_path, monkeypatch):
    webcam = Webcam(tmp_path / "video0")
    monkeypatch.setattr(cv2, "VideoCapture", webcam.open)
    return webcam


def watch(graph, webcam, *size):
    """The source, and a list that collects its frames' shapes."""
    shapes = []
    return VideoSource(graph.node, str(webcam.path), lambda frame: shapes.append(frame.read().shape), *size), shapes


@pytest.mark.parametrize(("size", "shape"), [((), (480, 640, 3)), (((1920, 1080),), (1080, 1920, 3))])
def test_it_keeps_its_size_when_it_is_plugged_in_again(webcam, graph, size, shape):
    source, shapes = watch(graph, webcam, *size)
    wait_for(lambda: shapes, "a frame")
    webcam.unplug()
    wait_for(lambda: not webcam.handles[0].isOpened(), "the release of the device, which frees its name", timeout=10)
    assert "plugged in" in source.silence()
    before = len(shapes)
    webcam.plug()
    wait_for(lambda: len(shapes) > before, "a frame after plugging in")
    assert set(shapes) == {shape}


def test_a_size_that_it_lacks_is_refused_with_the_nearest(webcam, graph):
    with pytest.raises(InputError, match="gives 1920x1080, not the 3840x2160"):
        watch(graph, webcam, (3840, 2160))
    assert not webcam.handles[0].isOpened()


def test_the_size_is_a_parameter_of_a_video():
    assert CameraParameters(video="/dev/video0", video_size="1920x1080").size == (1920, 1080)
    for given in {"video": "/dev/video0", "video_size": "1080p"}, {"video_size": "1920x1080"}:
        with pytest.raises(InputError, match="video_size"):
            CameraParameters(**given)
