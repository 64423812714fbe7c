"""The reliability diagram, and each planner's views and travel, on ETH-80 and on the toy figures.

python benchmarks/honesty.py
"""

from figures import ROOT, SHARED, publish
from matplotlib.figure import Figure

import nextview
from nextview import render
from nextview.evaluation import charts
from nextview.evaluation.runner import Runner
from nextview.evaluation.study import evaluate
from nextview.evaluation.trials import Conditions
from nextview.io.viewtable import read_views
from nextview.sim.stages import Odometry, RenderedStage


def photographs():
    """Every other view of four objects in five is taught. The rest are the test, strangers included."""
    views = list(read_views(SHARED / "data" / "eth-80" / "views.csv"))
    strangers = list(dict.fromkeys(view.name for view in views))[4::5]
    taught = [view for number, view in enumerate(views) if number % 41 % 2 == 0 and view.name not in strangers]
    return nextview.teach(taught), views, ["information"], 240


def toys():
    return nextview.teach(render.toy_views()), RenderedStage(), ["information", "learned", "random", "sweep"], 60


def main():
    rows, trials = [], []
    for name, scene in {"ETH-80": photographs, "toy figures": toys}.items():
        model, test, planners, episodes = scene()
        options = {
            "conditions": Conditions(Odometry(slip=0.035), 0.7),
            "runner": Runner(ROOT / "out" / "honesty" / name, jobs=1),
        }
        for trial in evaluate(model, test, planners=planners, episodes=episodes, **options).figures["trials"]:
            trials += [trial | {"label": f"{name}, {trial['planner']}"}] * (
                trial["planner"] in ("information", "random")
            )
            figures = {
                key: round(trial[key]["value"], 1) for key in ("right", "wrong", "precision", "views", "travel_deg")
            }
            rows.append({"scene": name, "planner": trial["planner"], "episodes": episodes} | figures)
    publish("honesty", rows)
    figure = Figure((5.4, 4), layout="constrained")
    charts.reliability(figure.subplots(), trials)
    charts.legend_below(figure, 2, fontsize=9)
    figure.savefig(ROOT / "docs" / "images" / "reliability.png")


if __name__ == "__main__":
    main()
