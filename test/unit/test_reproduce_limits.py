"""The first paper's experiment, at a small size."""

import json

import cv2
import pytest

from nextview.cli.main import main
from nextview.evaluation import limit_rules
from nextview.evaluation.trials import Look, Record


def test_the_grid_runs_and_draws_both_figures(tmp_path, capsys):
    assert main(f"reproduce limits --episodes 4 --training-episodes 4 -j 1 -o {tmp_path}".split()) == 0
    figures = json.loads((tmp_path / "limits.json").read_text())
    assert list(figures["gammas"]) == ["0", "0.5"]
    for planners in figures["gammas"].values():
        assert list(planners) == ["persist -1", "persist 0", "persist 0.5", "stop", "reflect", "random", "information"]
        assert all(len(steps) == 6 for by_move in planners.values() for steps in by_move.values())
        assert len({by_move["elevation_error_deg"][0]["value"] for by_move in planners.values()}) == 1
        assert planners["information"]["recognition"][-1]["value"] == 100
        assert planners["stop"]["elevation_error_deg"] != planners["reflect"]["elevation_error_deg"]
    assert "reflect over stop in recognition" in capsys.readouterr().out
    assert all(cv2.imread(str(tmp_path / f"figure-{number}.png")).std() > 20 for number in (4, 5))


@pytest.mark.parametrize(("first", "second", "verdict"), [(18, 8, "holds"), (8, 18, "reversed"), (11, 10, "not shown")])
def test_a_ranking_needs_an_interval_clear_of_zero(first, second, verdict):
    def records(right):
        looks = [[Look(0, 0, "ab"[n >= right], 1, 0, 0, 1 + 5 * (n >= right), {})] * 3 for n in range(20)]
        return [Record(0, "a", False, "ambiguous", 3, 0, three) for three in looks]

    for figure in ("recognition", "elevation_error_deg"):
        assert limit_rules.ranking(figure, records(first), records(second))["verdict"] == verdict
