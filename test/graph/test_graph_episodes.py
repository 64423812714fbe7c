"""Whole episodes through real node processes."""

from itertools import pairwise

import cv2
import numpy as np
import pytest
from harness import RELAXED, Graph, failure, of, wait_for
from nextview_msgs.action import Recognize
from nextview_msgs.msg import Error
from sensor_msgs.msg import Image

import nextview
from nextview import render
from nextview.geometry import wrap
from nextview.geometry.limits import Reach
from nextview.io import wire
from nextview.io.decoding import decode_image
from nextview.io.images import write_image
from nextview.io.viewtable import Row, ViewTable, read_views, write_table
from nextview.papers.learned.training import train
from nextview.sim.render.solid import ball, lathe
from nextview_ros import topics
from nextview_ros.launcher import NODES, rig_path

RING = (0.4, 0.4)


@pytest.fixture(scope="module")
def photographs(shared_data, tmp_path_factory):
    """Six objects' views, split in two: those to teach, and a table of the others to show."""
    names = ("apple1", "tomato1", "cow1", "horse1", "dog1", "car1")
    rows = [row for row in read_views(shared_data / "eth-80" / "views.csv").rows if row.name in names]
    shown = [row for name in names for row in [row for row in rows if row.name == name][1::3]]
    table = tmp_path_factory.mktemp("photographs") / "views.csv"
    write_table(table, shown)
    return ViewTable(row for row in rows if row not in shown), table


def saved(model, folder):
    model.save(folder / "model.nextview")
    return folder / "model.nextview"


def test_five_processes_know_untaught_photographs_and_the_recognizer_agrees(graph, photographs, tmp_path):
    taught, shown = photographs
    model = nextview.teach(taught)
    frames, beliefs, actions = map(graph.listen, (topics.FRAME, topics.BELIEF, topics.VIEW_ACTION))
    graph.start_nodes(saved(model, tmp_path), loopback={"views": shown})
    assert len({graph.processes[name].pid for name in NODES}) == 5
    for turn, name in enumerate(model.names):
        graph.set("loopback", object=name, azimuth_deg=55.0 * turn)
        result = graph.client.send(Recognize).result()
        assert (result.estimate.outcome, result.estimate.name) == ("recognized", name)

        episode, count = result.episode, result.estimate.views
        wait_for(lambda: len(of(frames, episode)) == len(of(beliefs, episode)) == count)  # noqa: B023
        recognizer = nextview.Recognizer(model, elevation_range=tuple(of(frames, episode)[0].motion.band))
        for frame, belief, action in zip(*(of(kind, episode) for kind in (frames, beliefs, actions)), strict=True):
            if action.step:
                assert recognizer.next_move() == pytest.approx((action.azimuth, action.elevation))
            estimate = recognizer.observe(decode_image(frame.image), **wire.read_move(frame.motion))
            assert recognizer.belief.probabilities == pytest.approx(belief.probabilities, abs=1e-12)
        assert estimate == wire.read_estimate(result.estimate)


def test_isift_knows_untaught_photographs_and_shows_its_attention(graph, photographs, tmp_path):
    taught, shown = photographs
    model = nextview.teach([view for view in taught if view.name in ("cow1", "car1", "dog1")], features="isift")
    pictures, views = graph.listen("attention", Image), graph.listen(topics.VIEW)
    graph.start_nodes(saved(model, tmp_path), loopback={"views": shown, "object": "cow1"})
    wait_for(lambda: graph.node.count_publishers("attention"))
    estimate = graph.client.recognize()
    assert (estimate.outcome, estimate.name) == ("recognized", "cow1")
    wait_for(lambda: pictures and pictures[-1].header == views[-1].header, "the last view's attention image")
    assert decode_image(pictures[-1]).std() > 10


def test_pca_with_the_learned_planner(graph, tmp_path):
    solids = render.toy_strangers()
    model = nextview.teach(render.orbit({name: solids[name] for name in ("duck", "robot", "snowman")}, RING), "pca")
    train(model, Reach(RING), episodes=48)
    actions, planner = graph.listen(topics.VIEW_ACTION), {"planner": "learned", "confidence": 0.999}
    graph.start_nodes(saved(model, tmp_path), planner=planner, loopback={"azimuth_deg": 250})
    for name in model.names:
        graph.set("loopback", object=name)
        estimate = graph.client.recognize()
        assert (estimate.outcome, estimate.name) == ("recognized", name)
    assert any(action.azimuth for action in actions)


def test_a_round_object_is_named_without_an_angle_by_a_camera_that_shows_a_table(graph, tmp_path):
    vase = lathe([(0, -1), (0.5, -1), (0.7, 0), (0.25, 0.6), (0.4, 1), (0, 1)], (40, 90, 200), sides=96).fitted()
    views = list(render.orbit({"vase": vase, "ball": ball((0, 0, 0), 1, (200, 90, 40), 48).fitted()}, RING))
    write_image(tmp_path / "vase.png", render.render(vase, 0.1, RING[0])[0])
    write_table(tmp_path / "views.csv", [Row("vase", 0.0, RING[0], tmp_path / "vase.png")])
    graph.start_nodes(saved(nextview.teach(views), tmp_path), camera={"scene": tmp_path / "views.csv"})
    estimate = graph.client.recognize()
    assert (estimate.outcome, estimate.name) == ("recognized", "vase")
    assert estimate.azimuth_spread > 1.0


def test_two_one_process_graphs_in_two_namespaces_do_not_cross_talk(graph, model_file):
    """Their cameras are the built-in renderer."""
    with Graph() as other:
        both, rig = {"lamp": graph, "quiver": other}, rig_path("loopback")
        for name, each in both.items():
            each.start("graph", {"model": model_file, "rig": rig, "scene": "toys", "scene_object": name, **RELAXED})
            each.start("loopback", {"rig": rig})
            each.beliefs = each.listen(topics.BELIEF)
        for each in both.values():
            each.wait_alive(*NODES)
        goals = {name: each.client.send(Recognize) for name, each in both.items()}
        for name, goal in goals.items():
            result, beliefs = goal.result(), both[name].beliefs
            assert (result.estimate.outcome, result.estimate.name) == ("recognized", name)
            assert {belief.episode for belief in beliefs} == {result.episode}
            assert all(later.step == earlier.step + 1 for earlier, later in pairwise(beliefs))


def test_a_video_file_is_a_camera_until_it_ends(graph, model_file, tmp_path):
    picture, path = render.render(render.toy_figures()["quiver"], np.pi, 0.1)[0], tmp_path / "clip 1.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter_fourcc(*"MJPG"), 2, picture.shape[1::-1])
    for _ in range(8):
        writer.write(picture)
    writer.release()
    graph.start_nodes(model_file, camera={"video": path, "frame_timeout": 2})
    estimate = graph.client.recognize(max_views=1)
    assert set(estimate.candidates) == {"quiver", "quiver_lamp"}
    assert abs(wrap(estimate.azimuth - np.pi)) < 0.2
    assert str(path) in failure(graph.client.recognize, Error.CAMERA)  # The clip does not follow the rig.
