"""What cameras do: cases with one running graph, whose camera node has its default lag."""

import math
import signal
import subprocess
import sys

import cv2
import numpy as np
import psutil
import pytest
from cameras import FIGURES, ONE_FRAME, TOPIC, Camera, compressed, default_transports, framed, plain, raw
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from harness import RELAXED, Graph, failure, of, wait_for
from nextview_msgs.action import Recognize
from nextview_msgs.msg import Error

from nextview import render
from nextview.io.decoding import decode_image
from nextview_ros import topics, transport
from nextview_ros.camera.node import LiveParameters

PICTURE = framed(render.render(FIGURES["quiver"], math.pi, 0.1)[0], 256, 256)
"""From behind, where the quiver shows."""


@pytest.fixture(scope="module")
def running(model_file):
    with Graph() as graph:
        graph.start_nodes(model_file, camera={"topic": TOPIC})
        graph.views, graph.diagnostics = graph.listen(topics.VIEW), graph.listen("/diagnostics", DiagnosticArray)
        graph.camera, graph.motions = Camera(graph), graph.listen(topics.MOTION_RESULT)
        yield graph
        graph.camera.close()


@pytest.fixture
def live(running):
    assert not running.set("camera", lag=LiveParameters.lag, frame_timeout=50)
    return running


def assert_fresh(graph, episode):
    """Every view was really taken from where its move ended."""
    views = wait_for(lambda: of(graph.views, episode))
    for view in views:
        taken = [float(angle) for angle in view.header.frame_id.split()]
        assert taken == pytest.approx([view.motion.pan, view.motion.view_elevation], abs=0.02)
    return views


def assert_recognises(graph, **habits):
    graph.camera.behave(**habits)
    result = graph.client.send(Recognize).result()
    assert (result.estimate.outcome, result.estimate.name) == ("recognized", "quiver")
    assert len(assert_fresh(graph, result.episode)) > 1


def glance(graph, **habits):
    """The estimate from one view of PICTURE, and that view."""
    graph.set("camera", lag=0, frame_timeout=50)
    graph.camera.behave(still=PICTURE, **habits)
    result = graph.client.send(Recognize, max_views=1).result()
    return result.estimate, decode_image(wait_for(lambda: of(graph.views, result.episode))[0].image)


def warning(graph, subject, words):
    def found():
        statuses = [status for array in list(graph.diagnostics) for status in array.status]
        ours = [status for status in statuses if status.name == f"{graph.namespace}/camera: {subject}"]
        return [status for status in ours if status.level == DiagnosticStatus.WARN and words in status.message]

    return wait_for(found, f"a warning with {words!r}")


@pytest.mark.parametrize("reliable", [True, False])
def test_either_reliability_works_with_no_setting(live, reliable):
    assert_recognises(live, reliable=reliable, encode=lambda image: plain(framed(image, 640, 480)))


@pytest.mark.skipif(bool(transport.bottleneck()), reason=transport.bottleneck())
def test_one_best_effort_1080p_frame_reaches_a_camera_node_that_is_kept_from_running(live, tmp_path):
    """As on a busy machine. Through the sender's default shared memory, most of the frame would be overwritten."""
    live.set("camera", lag=0)
    live.camera.behave(reliable=False, mute=True)
    cv2.imwrite(path := str(tmp_path / "frame.bmp"), framed(PICTURE, 1920, 1080))
    command, moves = [sys.executable, "-c", ONE_FRAME, f"{live.namespace}/{TOPIC}"], len(live.motions)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, env=default_transports(tmp_path), **pipes) as driver:
        try:
            wait_for(lambda: live.node.count_publishers(TOPIC) == 2 and not live.node.count_subscribers(TOPIC))
            goal = live.client.send(Recognize, max_views=1)
            wait_for(lambda: len(live.motions) > moves, "the first move")
            assert driver.stdout.readline() == "matched\n"
            for _ in range(3):  # Time for the camera node to learn of the driver and the move.
                live.wait_alive("camera")
            live.processes["camera"].send_signal(signal.SIGSTOP)
            print(path, file=driver.stdin, flush=True)
            assert driver.stdout.readline() == "sent\n"
            live.processes["camera"].send_signal(signal.SIGCONT)
            assert goal.result().estimate.name.startswith("quiver")
        finally:
            live.processes["camera"].send_signal(signal.SIGCONT)
            driver.kill()


def test_small_socket_buffers_are_named_and_a_profile_of_the_users_is_left_alone(tmp_path, monkeypatch):
    (limit := tmp_path / "rmem_max").write_text("212992\n")
    assert "is 212992 bytes" in transport.bottleneck(limit) and "sysctl -w" in transport.bottleneck(limit)
    limit.write_text(str(transport.ROOM))
    assert not transport.bottleneck(limit)
    monkeypatch.delenv(transport.profile_variable())  # The sandbox's.
    assert transport.profile() and not transport.bottleneck(limit)
    monkeypatch.setenv("FASTRTPS_DEFAULT_PROFILES_FILE", "mine.xml")
    assert not transport.profile() and "of your own" in transport.bottleneck(limit)


@pytest.mark.parametrize("stamp", [lambda exposed, now: exposed, lambda exposed, now: now], ids=["exposure", "sending"])
def test_frames_that_lag_300_ms_are_never_fused(live, stamp):
    assert_recognises(live, lag=0.3, stamp=stamp)


@pytest.mark.parametrize(
    ("stamp", "words"),
    [
        (lambda exposed, now: 0, "stamps are zero"),
        (lambda exposed, now: exposed - 7200, "7200 s behind"),
        (lambda exposed, now: exposed + 7200, "s ahead of"),
    ],
)
def test_useless_stamps_work_and_are_reported(live, stamp, words):
    assert_recognises(live, lag=0.3, stamp=stamp)
    assert warning(live, "stamps", words)


@pytest.mark.parametrize("frozen", ["frame", "picture"])
def test_a_camera_that_freezes_during_a_move_is_never_fused(live, frozen):
    live.camera.behave()
    live.set("camera", frame_timeout=2)
    goal = live.client.send(Recognize, lambda _: live.camera.change(frozen=frozen))
    error = failure(goal.result, Error.CAMERA)
    assert TOPIC in error and "frozen" in error
    assert len(assert_fresh(live, live.views[-1].episode)) == 1


def test_stamps_that_jump_back_end_the_episode(live):
    live.camera.behave()
    goal = live.client.send(Recognize, lambda _: live.camera.change(stamp=lambda exposed, now: exposed - 60))
    assert "jumped back" in failure(goal.result, Error.CLOCK)


def yuv422(image, order):
    luma, *chroma = cv2.split(cv2.cvtColor(image, cv2.COLOR_BGR2YCrCb).astype(float))
    red, blue = ((part[:, ::2] + part[:, 1::2] - 256) * 112 / 255 + 128 for part in chroma)
    pixels = np.dstack([16 + luma * 219 / 255, np.dstack([blue, red]).reshape(luma.shape)])
    return pixels[..., ::order].round().astype(np.uint8)


def bayer_rggb(image):
    rows, columns = np.indices(image.shape[:2])
    return image[rows, columns, 2 - rows % 2 - columns % 2]


FORMS = {
    "padded rgb8": lambda image: raw(image[..., ::-1], "rgb8", padding=13),
    "rgba8": lambda image: raw(cv2.cvtColor(image, cv2.COLOR_BGR2RGBA), "rgba8"),
    "big-endian bgr16": lambda image: raw((image.astype(int) << 8).astype(">u2"), "bgr16", is_bigendian=1),
    "yuyv": lambda image: raw(yuv422(image, 1), "yuv422_yuy2"),
    "uyvy": lambda image: raw(yuv422(image, -1), "uyvy"),
    "bayer": lambda image: raw(bayer_rggb(image), "bayer_rggb8"),
    "wide": lambda image: plain(framed(image, 848, 480)),
    "upright": lambda image: plain(framed(image, 240, 320)),
}


@pytest.fixture(scope="module")
def from_bgr8(running):
    return glance(running)


def assert_same_answer(graph, from_bgr8, encode):
    (expected, clean), (estimate, seen) = from_bgr8, glance(graph, encode=encode)
    assert np.abs(seen.astype(int) - clean).mean() < 3
    assert set(estimate.candidates[:2]) == set(expected.candidates) == {"quiver", "quiver_lamp"}
    assert estimate.probability == pytest.approx(expected.probability, abs=0.1)
    assert estimate.azimuth == pytest.approx(expected.azimuth, abs=0.1)


@pytest.mark.parametrize("form", FORMS)
def test_any_encoding_size_or_aspect_gives_the_answer_of_bgr8(live, from_bgr8, form):
    assert_same_answer(live, from_bgr8, FORMS[form])


def test_a_covered_lens_is_unknown(live):
    live.set("camera", lag=0)
    live.camera.behave(still=np.zeros_like(PICTURE))
    assert live.client.recognize().outcome == "unknown"


def test_bad_frames_are_refused_with_their_numbers_and_a_good_one_is_then_used(live):
    bad = {
        "has step 100, but a row takes 768 bytes": lambda image: raw(image, "bgr8", step=100),
        "has 196608 bytes of data, but 300 rows": lambda image: raw(image, "bgr8", height=300),
        "256x256 32FC1 frame is a depth image": lambda image: raw(image[..., 0].astype(np.float32), "32FC1"),
    }
    for words, encode in bad.items():
        live.camera.behave(still=PICTURE, encode=encode)
        goal = live.client.send(Recognize, max_views=1)
        assert warning(live, "frames", words)
        live.camera.change(encode=plain)
        assert goal.result().estimate.name.startswith("quiver")


def test_1080p_leaves_no_queue_and_no_subscription(live):
    large, process = plain(framed(PICTURE, 1920, 1080)), psutil.Process(live.processes["camera"].pid)
    sizes = []
    for _ in range(5):
        assert glance(live, encode=lambda _: large)[0].name.startswith("quiver")
        sizes.append(process.memory_info().rss)
    assert sizes[-1] - sizes[1] < 5 * len(large.data)
    assert wait_for(lambda: live.node.count_subscribers(TOPIC) == 0)
    live.camera.behave()


def test_a_compressed_topic_gives_the_answer_of_bgr8_and_a_corrupt_jpeg_is_refused(live, from_bgr8):
    """The last in the file, since it leaves the camera node on another topic."""
    live.start("camera", {"topic": f"{TOPIC}/compressed", "frame_timeout": 2, **RELAXED})
    live.wait_alive("camera")
    jpeg = compressed(PICTURE, ".jpg", "jpg")
    del jpeg.data[900:]
    live.camera.behave(encode=lambda _: jpeg)
    assert "900 bytes is corrupt" in failure(live.client.recognize, Error.CAMERA)
    assert_same_answer(live, from_bgr8, lambda image: compressed(image, ".jpg", "rgb8; jpeg compressed bgr8"))
    assert_same_answer(live, from_bgr8, lambda image: compressed(image, ".png", "png"))
