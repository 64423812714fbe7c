"""An orbit that was recorded in Gazebo teaches a model that recognises there."""

from math import radians

import numpy as np
from harness import Graph
from recorder_waits import wait_for_recorder, wait_until_saved

from nextview.cli.main import main
from nextview_gazebo import scene
from nextview_gazebo.session import present, start_nodes, start_world

TOYS = ("plain", "snowman")


def test_a_recorded_orbit_teaches_a_model_that_recognises(gazebo, tmp_path):
    model, bag, rng = tmp_path / "toys.nextview", tmp_path / "orbit", np.random.default_rng(0)
    with Graph() as graph:
        graph.start("recorder", {"bag": bag})
        start_nodes(graph, "gantry", model)
        start_world(graph, graph.node, "gantry", speed=3.0)
        graph.set("planner", elevation_range_deg=[30.0, 30.0])
        wait_for_recorder(graph)
        for toy in TOYS:
            scene.show(toy, 0.0)
            graph.client.teach(toy, capture_only=True, azimuth_step=radians(20))
        wait_until_saved(graph, bag, len(TOYS))
        graph.stop("recorder")

        assert main(["teach", str(bag), "-o", str(model)]) == 0
        for toy in TOYS:
            present(toy, rng)
            estimate = graph.client.recognize()
            assert (estimate.outcome, estimate.name) == ("recognized", toy)
