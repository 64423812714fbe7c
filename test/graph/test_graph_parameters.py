"""The nodes run among other people's parameters, and still refuse a misspelling of their own."""

import pytest
from harness import wait_for

from nextview_ros.launcher import NODES

SHARED = """
/**:
  ros__parameters:
    robot_description: "<robot/>"
    update_rate: 100
    mode: manual          # as near to `model` as a misspelling, but that is given too
    speed: 0.5            # as near to `seed`, which takes no such value
    topics: [scan, odom]  # and so for `topic`
    diff_drive:
      wheel_radius: 0.1
    confidence: 0.95      # these are ours, but only one node has each
    frame_timeout: 30.0
"""


def with_file(graph, text, *more):
    (file := graph.folder / "shared.yaml").write_text(text)
    return ["--ros-args", *more, "--params-file", str(file), "--"]


def test_an_episode_runs_under_a_global_parameter_and_a_shared_file(graph, model_file, monkeypatch):
    start, arguments = graph.start, with_file(graph, SHARED, "-p", "robot_name:=tiago")
    monkeypatch.setattr(graph, "start", lambda *given: start(*given, arguments=arguments))
    graph.start_nodes(model_file, loopback={"object": "lamp"})
    assert graph.client.recognize().name == "lamp"
    assert wait_for(lambda: all("robot_name" in graph.log(node) for node in NODES), "a line on what is ignored")


@pytest.mark.parametrize(
    ("section", "line", "complaint"),
    [
        ("/**", "max_veiws: 8", "'max_veiws': the nearest is 'max_views'"),
        ("/**", "GAMMA: 1", "'GAMMA': the nearest is 'gamma'"),
        ("/**", "sector: [-90, 90]", "'sector': the nearest is 'sector_deg'"),
        ("/**/planner", "threshold: 0.9", "unknown parameter 'threshold'"),
    ],
)
def test_a_misspelling_among_them_is_refused(graph, model_file, section, line, complaint):
    text = f"{SHARED}    {line}\n" if section == "/**" else f"{SHARED}{section}:\n  ros__parameters:\n    {line}\n"
    assert graph.start("planner", {"model": model_file}, arguments=with_file(graph, text)).wait(90) == 2
    assert complaint in graph.log("planner") and graph.log("planner").count("\n") == 1
