"""Evaluation: what counts as a test, the figures, the report's files, workers and resuming."""

import csv
import json
import os
import re
import shutil
import subprocess
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

import bagging
import cv2
import numpy as np
import pytest
from scipy.stats import binomtest

import nextview
from nextview.cli.main import main
from nextview.errors import InputError
from nextview.evaluation.holdout import hold_out
from nextview.evaluation.runner import Runner
from nextview.evaluation.statistics import mean, percent
from nextview.evaluation.study import evaluate
from nextview.evaluation.summary import summarize
from nextview.evaluation.trials import Arena, Conditions, Look, Record
from nextview.io.images import write_image
from nextview.io.viewtable import Row, write_table
from nextview.render import toy_figures, toy_strangers
from nextview.sim.stages import Odometry, RenderedStage

MARKUP, FORMULA = '<img src=x onerror="document.title=1">&amp;', '=1+1,"ü"'
STAGE = RenderedStage(
    {"duck": toy_strangers()["duck"], FORMULA: toy_strangers()["robot"], MARKUP: toy_figures()["plain"]}
)
TAUGHT, ELEVATION = ("duck", FORMULA), 0.4
QUICK = {"episodes": 9, "max_views": 3, "planners": ["information", "random"]}


def ring(names, first_deg, step_deg=30):
    return [STAGE.look(name, np.radians(turn), ELEVATION) for name in names for turn in range(first_deg, 360, step_deg)]


def saved(views, path):
    rows = [
        Row(v.name, v.azimuth, v.elevation, path.with_name(f"{path.stem}{n}.png"), None) for n, v in enumerate(views)
    ]
    for row, view in zip(rows, views, strict=True):
        write_image(row.image, view.image)
    write_table(path, rows)
    return path


def table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))


def untimed(report):
    return {
        label: [replace(r, looks=[replace(look, milliseconds={}) for look in r.looks]) for r in records]
        for label, records in report.records.items()
    }


@pytest.fixture(scope="module")
def model():
    return nextview.teach(ring(TAUGHT, 0))


@pytest.fixture(scope="module")
def views():
    return ring(STAGE.names, 10)


@pytest.fixture(scope="module")
def folder(model, views, tmp_path_factory):
    folder = tmp_path_factory.mktemp("evaluation")
    model.save(folder / "toys.nextview")
    saved(views, folder / "test.csv")
    saved(ring(TAUGHT, 0), folder / "taught.csv")
    return folder


@pytest.fixture
def command(folder, monkeypatch, capsys):
    monkeypatch.chdir(folder)
    return lambda *words: (main(["evaluate", "toys.nextview", "-j", "1", *map(str, words)]), *capsys.readouterr())


@pytest.fixture(scope="module")
def report(model, views):
    return evaluate(model, views, runner=Runner(jobs=1), **QUICK)


@pytest.mark.parametrize(("right", "count"), [(0, 10), (7, 20), (200, 200)])
def test_a_rate_has_wilsons_interval(right, count):
    low, high = binomtest(right, count).proportion_ci(method="wilson")
    expected = {"value": 100 * right / count, "low": 100 * low, "high": 100 * high}
    assert percent(np.arange(count) < right) == pytest.approx(expected, abs=0.01)


def test_the_interval_of_a_mean_covers_the_truth_95_times_in_100():
    intervals = [mean(samples) for samples in np.random.default_rng(0).normal(30, 10, (2000, 5))]
    assert np.mean([i["low"] < 30 < i["high"] for i in intervals]) == pytest.approx(0.95, abs=0.015)


def test_figures_follow_from_the_episodes():
    def record(truth, outcome, views, *guesses):
        looks = [Look(0, 0, guess, chance, 0, 4, 2, {"fusion": 3}) for guess, chance in guesses]
        return Record(0, truth, truth == "x", outcome, views, 90 * (views - 1), looks)

    figures = summarize(
        [
            record("a", "recognized", 1, ("a", 0.995), ("a", 1)),
            record("a", "recognized", 2, ("a", 0.6), ("b", 0.995)),
            record("b", "ambiguous", 2, ("a", 0.6), ("b", 0.6)),
            record("b", "recognized", 1, ("b", 0.995), ("a", 0.6)),
            record("x", "unknown", 2, ("a", 0.6), ("a", 0.0)),
            record("x", "recognized", 1, ("b", 0.995), ("b", 1)),
        ],
        scored_views=2,
    )
    expected = {"right": 50, "wrong": 25, "ambiguous": 25, "unknown": 0, "views": 1.5, "travel_deg": 45}
    expected |= {"strangers_unknown": 50, "strangers_accepted": 50, "precision": 50}
    assert {key: figures[key]["value"] for key in expected} == expected
    assert [rate["value"] for rate in figures["accuracy"]] == [75, 50]
    bins = [(row["stated"], row["right"]["value"], row["views"]) for row in figures["reliability"]]
    assert bins == [(0, 0, 1), (60, 50, 4), (99.5, 50, 4)]
    assert [(row["truth"], row["likeliest"]) for row in figures["confusions"]] == [("a", "b"), ("x", "b"), ("b", "b")]


def resaved(view):
    return replace(view, image=cv2.imdecode(cv2.imencode(".jpg", view.image, [cv2.IMWRITE_JPEG_QUALITY, 75])[1], 1))


@pytest.mark.parametrize(
    "disguise",
    [
        resaved,
        lambda view: replace(view, mask=None, image=cv2.resize(view.image, None, fx=2, fy=2)),
        lambda view: replace(view, azimuth=view.azimuth + 0.3),
    ],
)
def test_taught_views_are_refused_in_any_disguise(model, disguise):
    with pytest.raises(InputError, match="was taught all 24 of these views"):
        hold_out(model.gallery, [*map(disguise, ring(TAUGHT, 0)), *ring([MARKUP], 0)])


def test_new_pictures_from_taught_places_are_a_test_and_taught_ones_among_them_are_left_out(model):
    dimmer = [replace(view, image=(0.8 * view.image).astype(np.uint8)) for view in ring(TAUGHT, 0)]
    holdout = hold_out(model.gallery, dimmer + ring(TAUGHT, 0, 5))
    assert (len(holdout.crops), holdout.taught) == (24 + 120, 24)


def test_a_name_in_other_letter_case_is_no_stranger(model, views):
    with pytest.raises(InputError, match="'Duck' and the model has 'duck'"):
        hold_out(model.gallery, [replace(views[0], name="Duck")])


def test_the_report_says_when_moves_go_nowhere(model, views):
    report = evaluate(model, views[-1:], planners=["sweep"], episodes=6, confidence=0.999999, runner=Runner(jobs=1))
    assert "With sweep, 100% of the moves ended at the picture where they began." in report.figures["notes"]


def test_every_trial_plays_the_same_episodes_and_untaught_objects_are_strangers(report):
    starts = [[(r.truth, r.looks[0]) for r in records] for records in untimed(report).values()]
    assert starts[0] == starts[1]
    assert (report.figures["strangers"], set(report.figures["objects"])) == ([MARKUP], set(TAUGHT))
    for trial in report.figures["trials"]:
        assert (trial["episodes"], trial["stranger_episodes"]) == (6, 3)
        assert (trial["accuracy"][-1]["value"], trial["wrong"]["value"]) == (100, 0)
        assert trial["azimuth_error_deg"][-1] < 15


def test_the_command_compares_every_combination(command, tmp_path):
    compared = ["--planners", "sweep", "--features", "PCA", "dense", "--limits", "stop", "reflect"]
    rest = ["--episodes", 3, "--max-views", 2, "--commanded", "--disturbance", 0.2, "--json", "-o", tmp_path]
    status, output, _ = command("test.csv", "taught.csv", *compared, *rest)
    figures = json.loads(output)
    assert (status, figures) == (0, json.loads((tmp_path / "report.json").read_text()))
    labels = [f"sweep, {features}, {rule}" for features in ("pca", "dense") for rule in ("stop", "reflect")]
    assert [row["label"] for row in table(tmp_path / "trials.csv")] == labels
    assert figures["notes"][:2] == ["Views left out because the model was taught them: 24.", f"Strangers: {MARKUP}."]
    assert {row["truth"] for row in table(tmp_path / "episodes.csv")} == {"duck", f"'{FORMULA}", MARKUP}


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("taught.csv", "so they are no test"),
        ("test.csv --episodes 0", "episodes must be from 2"),
        ("test.csv --features sift", "choose from"),
        ("test.csv --disturbance 30", "from 0 to 1"),
        ("test.csv --slip-deg nan", "the slip must be"),
        ("test.csv --jobs 0", "jobs must be"),
        ("test.csv --elevation-range-deg 50 60", "all 36 views lie outside"),
        ("test.csv --candidates goose", "no object 'goose'"),
        ("trials.csv -o .", "is one of the inputs"),
        ("test.csv -o test.csv", "test.csv"),
    ],
)
def test_bad_input_gets_one_line(command, words, cause):
    status, output, complaint = command(*words.split())
    assert (status, output, complaint.count("\n")) == (2, "", 1)
    assert cause in complaint


@pytest.mark.parametrize("kind", ["bag", "mesh"])
def test_a_bag_or_a_mesh_can_be_the_test(command, tmp_path, kind):
    if kind == "mesh":
        STAGE.solids["duck"].write_obj(source := tmp_path / "scan.obj")
    else:
        events = []
        for stop, view in enumerate(ring(["duck"], 10, 60)):
            for time in 2 * stop + np.arange(0, 1, 0.1):
                events += [("/joint_states", time, bagging.joints(time, pan_joint=view.azimuth, tilt_joint=ELEVATION))]
                events += [("/image", time + 0.01, bagging.image(view.image, time))]
        source = bagging.write(tmp_path / "orbit", events)
    _, output, _ = command(
        source, "--name", "duck", "--episodes", 3, "--max-views", 3, "--json", "-o", tmp_path / "out"
    )
    figures = json.loads(output)
    assert [trial["accuracy"][-1]["value"] for trial in figures["trials"]] == [100] * 3
    assert figures["notes"][0] == f"Not tested, for want of views or episodes: {FORMULA}."


@pytest.fixture
def site(tmp_path):
    """The address of `tmp_path` on loopback. Ubuntu's Chromium is a snap, which cannot read files there."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_browser_shows_the_page_with_a_film_of_each_failure_and_names_as_text(model, views, tmp_path, site):
    browser = shutil.which("chromium") or shutil.which("google-chrome")
    if browser is None:
        pytest.skip("Chromium is not installed")
    # A taught object under another name fails as a stranger, however good the recognizer is.
    misnamed = [replace(view, name=MARKUP) if view.name == "duck" else view for view in views if view.name != MARKUP]
    report = evaluate(model, misnamed, runner=Runner(jobs=1), episodes=6, max_views=2)
    report.save(tmp_path)
    # A frame round the page reports what the browser made of it, since the page itself may run no script.
    (tmp_path / "probe.html").write_text("""<iframe src="report.html" onload="const page = this.contentDocument;
        document.body.textContent = encodeURIComponent(JSON.stringify({title: page.title, text: page.body.textContent,
        films: page.querySelectorAll('.film').length,
        drawn: [...page.images].map(i => i.naturalWidth > 0)}))"></iframe>""")
    flags = "--headless --disable-gpu --no-first-run --disable-background-networking --disable-component-update"
    flags += " --disable-sync --dump-dom" + " --no-sandbox" * (os.geteuid() == 0)
    launch = [browser, *flags.split(), f"--user-data-dir={tmp_path / 'profile'}", f"{site}/probe.html"]
    dom = subprocess.run(launch, capture_output=True, text=True, timeout=300, check=True).stdout
    seen = json.loads(unquote(re.search("<body>(.*)</body>", dom, re.DOTALL)[1]))
    failed = [record for records in report.records.values() for record in records if record.failed]
    assert seen["films"] == len(failed) > 0
    assert seen["drawn"] == [True] * (4 + sum(len(record.film) for record in failed))
    assert seen["title"] == "nextview evaluation"
    assert f"{MARKUP} (a stranger) ended" in seen["text"]


def test_results_do_not_depend_on_the_number_of_workers(model, views, report):
    assert untimed(evaluate(model, views, runner=Runner(jobs=2), **QUICK)) == untimed(report)


def test_a_dask_cluster_gives_the_same_results(model, views, report):
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "n_workers": 2, "threads_per_worker": 1}
    with distributed.LocalCluster(**local) as cluster:
        runner = Runner(scheduler=cluster.scheduler_address)
        assert untimed(evaluate(model, views, runner=runner, **QUICK)) == untimed(report)


def test_an_interrupted_run_resumes_and_no_other_run_is_mistaken_for_it(model, report, tmp_path, monkeypatch):
    play, played, allowed = Arena.play, [], [12]

    def counted(arena, trial, episode):
        if len(played) == allowed[0]:
            raise KeyboardInterrupt
        played.append(episode)
        return play(arena, trial, episode)

    def run(views=None, **changes):
        played.clear()
        return evaluate(model, views or ring(STAGE.names, 10), runner=Runner(tmp_path, 1), **QUICK | changes)

    monkeypatch.setattr(Arena, "play", counted)
    with pytest.raises(KeyboardInterrupt):
        run()
    journal, allowed[0] = tmp_path / "journal.jsonl", None
    journal.write_bytes(journal.read_bytes()[:-40])  # The power failed during the eighth episode's line.
    assert untimed(run()) == untimed(report)
    assert len(played) == 18 - 7
    others = [{"seed": 1}, {"conditions": Conditions(Odometry(slip=0.1))}, {"views": ring(STAGE.names, 20)}]
    for changes, expected in [({}, 0), *((other, 4) for other in others)]:
        run(episodes=2, **changes)
        assert len(played) == expected, changes
