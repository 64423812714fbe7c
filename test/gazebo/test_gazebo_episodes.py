"""Whole episodes in Gazebo, through the five node processes."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from math import degrees, radians

import numpy as np
import pytest
from harness import Graph, wait_for
from pytest import approx
from sensor_msgs.msg import Image

import nextview
from nextview.geometry import wrap
from nextview.io.decoding import decode_image
from nextview_gazebo import scene
from nextview_gazebo.session import is_right, present, start_nodes, start_world
from nextview_ros import topics

pytestmark = pytest.mark.usefixtures("gazebo")


TOYS = {"gantry": "lamp", "base": "quiver"}


@pytest.fixture(scope="module")
def demos(gazebo, tmp_path_factory):
    """A folder of pictures, and each robot's finished demo. They run side by side, as each keeps one core busy."""
    folder = tmp_path_factory.mktemp("pictures")

    def run(robot):
        options = ["--robots", robot, "--toys", TOYS[robot], "--pictures", folder]
        return subprocess.run([sys.executable, "-m", "nextview_gazebo.demo", *options], capture_output=True, text=True)

    with ThreadPoolExecutor() as pool:
        return folder, dict(zip(TOYS, pool.map(run, TOYS), strict=True))


@pytest.mark.parametrize(("robot", "toy"), TOYS.items())
def test_each_robot_names_a_figure_that_it_knows_from_its_mesh(demos, robot, toy):
    folder, runs = demos
    assert runs[robot].returncode == 0, runs[robot].stdout + runs[robot].stderr
    assert f"recognized {toy} (" in runs[robot].stdout and (folder / f"{robot}_{toy}.png").exists()


@pytest.fixture(scope="module")
def gantry():
    with Graph() as graph:
        start_world(graph, graph.node, "gantry", speed=4.0)
        yield graph


def test_a_recorded_orbit_teaches_a_model_that_recognises(gantry, tmp_path):
    model, ring = tmp_path / "toys.nextview", [30.0, 30.0]
    gantry.start("recorder", {"bag": tmp_path / "orbit"})
    start_nodes(gantry, "gantry", model)
    assert not gantry.set("planner", elevation_range_deg=ring)
    for toy in ("plain", "quiver"):
        scene.show(toy)
        assert gantry.client.teach(toy, azimuth_step=radians(20), capture_only=True).views == 18
    gantry.stop("recorder")
    nextview.teach(tmp_path / "orbit").save(model)

    motions = gantry.listen(topics.MOTION_RESULT)
    turn = present("quiver", np.random.default_rng(0))
    estimate = gantry.client.recognize()
    assert is_right(estimate, "quiver"), estimate
    assert degrees(wrap(estimate.azimuth - (motions[-1].pan - turn))) == approx(0, abs=10)


def test_the_light_and_the_toy_change_the_picture(gantry):
    images = gantry.listen("image_raw", Image)

    def redness():
        """Red less blue in the middle of the latest picture, and in its bottom corner."""
        picture = decode_image(wait_for(lambda: images)[-1]).astype(float) @ (-1, 0, 1)
        return picture[110:130, 150:170].mean(), picture[-10:, :10].mean()

    scene.show("duck")
    scene.shine(scene.Light(0.0, 1.5, 1.0, (1.0, 1.0, 1.0)))
    wait_for(lambda: redness()[0] > 60 and abs(redness()[1]) < 3, "a yellow duck on a grey floor")
    scene.shine(scene.Light(0.0, 1.5, 1.0, (0.0, 0.0, 1.0)))
    wait_for(lambda: redness()[1] < -20, "a blue floor")
