"""The learned planner: its equations against direct computation, its search, and what it learns of the toy figures."""

import json
from copy import copy
from itertools import islice

import numpy as np
import pytest

import nextview
from nextview.cli.main import main
from nextview.geometry import Move, separation
from nextview.geometry.limits import Reach
from nextview.geometry.sphere import GRID_AZIMUTHS
from nextview.papers.learned import action_value as knowledge
from nextview.papers.learned.action_search import adaptive_random_search, simplex
from nextview.papers.learned.action_value import ActionValue, Experience, State, pack, returns
from nextview.papers.learned.policy import LearnedPlanner, policy_for
from nextview.papers.learned.training import action_span, reward, train
from nextview.render import toy_views
from nextview.settings import Settings
from nextview.sim.stages import RenderedStage, random_start, walk
from nextview.tracking.belief import Belief

ROWS = np.radians(np.arange(0, 81, 5))
BAND = (0.0, ROWS[-1])


def belief_at(azimuth_deg, elevation_deg, objects=(0, 1), masses=(0.5, 0.5), pan=0.0):
    grid = np.zeros((len(objects), len(ROWS), len(GRID_AZIMUTHS)), np.float32)
    grid[:, elevation_deg // 5, azimuth_deg % 360 // 5] = masses
    pose = np.radians([azimuth_deg, elevation_deg, 0, 0])
    return Belief(np.array(masses), 1 - sum(masses), *pose, np.array(objects), ROWS, grid, np.array([[pan, 0]]))


def theta(belief, reach, turn_deg=0, rise_deg=0):
    return State(belief, reach).moved(np.radians([[turn_deg, rise_deg]]))[:, 0]


@pytest.mark.parametrize(("rule", "end"), [("reflect", 55), ("stop", 80), ("persist", 60)])
def test_a_moved_state_is_the_state_where_the_rule_ends_the_move(rule, end):
    reach = Reach(BAND, None, rule)
    moved = theta(belief_at(340, 60), reach, 55, 45)
    np.testing.assert_allclose(moved, theta(belief_at(35, end), reach), atol=1e-6)
    assert moved.sum() == pytest.approx(1, abs=0.01)


def test_a_sector_folds_the_turn_in_the_rigs_frame():
    reach = Reach(BAND, tuple(np.radians([-40, 40])))
    moved = theta(belief_at(100, 20, pan=np.radians(30)), reach, 35)
    np.testing.assert_allclose(moved, theta(belief_at(85, 20), reach), atol=1e-6)


def test_the_reward_is_the_likeliest_share_of_the_taught_objects():
    assert reward(belief_at(0, 0, masses=(0.2, 0.6))) == pytest.approx(0.75)
    assert reward(belief_at(0, 0, masses=(0.0, 0.0))) == pytest.approx(0.5)


def test_returns_discount_later_rewards_and_a_penalty_reaches_back():
    policy = {"rewards": np.array([[0.4, 0.6, 1.0]]), "met_limit": np.array([[False, True, False]])}
    assert returns(policy, 0) == pytest.approx([0.4, 0.6, 1])
    assert returns(policy, 0.5) == pytest.approx([0.95, 1.1, 1])
    assert returns(policy, 0.5, penalty=-1) == pytest.approx([0.15, -0.5, 1])


def test_the_estimate_equals_equation_5_over_whole_densities():
    rng, reach = np.random.default_rng(0), Reach(BAND)

    def drawn():
        objects = rng.permutation(3)[:2]
        return belief_at(5 * rng.integers(8), 5 * rng.integers(8), objects, rng.dirichlet([9, 9]))

    def density(objects, mass):
        whole = np.full((3, mass.shape[1]), knowledge.FLOOR)
        whole[objects] += mass
        return whole

    moves = [
        Experience(belief.grid_objects, theta(belief, reach), rng.random(), False)
        for belief in (drawn() for _ in range(40))
    ]
    policy, state, actions = pack([moves[:20], moves[20:]]), State(drawn(), reach), rng.uniform(-0.3, 0.3, (4, 2))
    value = ActionValue(policy, returns(policy, 0), state)
    for index, mass in enumerate(state.moved(actions).transpose(1, 0, 2)):
        p, stored = density(state.objects, mass), [density(move.objects, move.mass) for move in moves]
        distances = np.array([(p * np.log(p / q) + q * np.log(q / p)).sum() for q in stored])
        weights = np.exp(-(distances**2) / knowledge.KERNEL_WIDTH**2)
        assert value.distances(actions)[:, index] == pytest.approx(distances, abs=1e-4)
        assert value(actions)[index] == pytest.approx(np.average([m.reward for m in moves], weights=weights), abs=1e-3)
    before = value(actions[:1])
    value.narrow(actions[0], 20)
    assert value(actions[:1]) == pytest.approx(before, abs=0.01)


def test_the_search_climbs_the_higher_of_two_hills():
    span, tops = np.array([np.pi, 1.4]), np.array([[2.0, -0.7], [-1.0, 0.5]])

    def hills(points):
        return np.exp(-np.square(points[:, None] - tops).sum(2) / 0.6) @ [1, 0.5]

    starts = [adaptive_random_search(hills, span, np.random.default_rng(seed)) for seed in range(20)]
    misses = [np.linalg.norm(simplex(hills, start, span) - tops[0]) for start in starts]
    assert np.quantile(misses, 0.9) < 0.05
    assert np.median(misses) < np.median(np.linalg.norm(starts - tops[0], axis=1))


@pytest.fixture(scope="module")
def untrained():
    return nextview.teach(toy_views(), features="pca")


@pytest.fixture
def model(untrained):
    fresh = copy(untrained)
    fresh.policies = {}
    return fresh


def test_the_penalty_steers_persist_away_and_leaves_the_other_rules_alone(model):
    """At azimuth 90 the reward was high, but those moves met a limit."""
    places = [(azimuth, elevation) for azimuth in range(0, 360, 30) for elevation in (0, 40, 80)]
    rewards = {(90, 40): 1.0, (270, 40): 0.8}
    moves = [
        Experience(np.array([0, 1]), theta(belief_at(*place), Reach(BAND)), rewards.get(place, 0.5), place == (90, 40))
        for place in places
    ]
    model.policies = {f"{rule} 0 to 80": pack([moves]) for rule in ("persist", "stop")}
    for rule, azimuth in {"persist": 270, "stop": 90}.items():
        planner = LearnedPlanner(model, Settings(penalty=-1), np.random.default_rng(0))
        move = planner.plan(belief_at(0, 20), Reach(BAND, None, rule))
        assert separation(move.azimuth, np.radians(20) + move.elevation, *np.radians([azimuth, 40])) < np.radians(25)


def test_it_beats_random_moves_and_asks_for_none_that_a_plain_rig_cannot_make(model):
    reach = Reach(model.gallery.band)
    train(model, reach, 100)

    def episodes(planner):
        for index in range(32):
            recognizer, rng = nextview.Recognizer(model, planner=planner, seed=index), np.random.default_rng(index)
            yield list(islice(walk(recognizer, RenderedStage(), model.names[index % 4], random_start(rng, BAND)), 3))

    played = {planner: list(episodes(planner)) for planner in ("learned", "random")}
    right = {planner: np.mean([s[2].estimate.name == s[2].view.name for s in runs]) for planner, runs in played.items()}
    assert right["learned"] >= right["random"] + 0.1
    overshoots = [abs(step.move.elevation - step.landing.move.elevation) for s in played["learned"] for step in s[1:]]
    assert np.quantile(overshoots, 0.9) < np.radians(10)


@pytest.mark.parametrize("settings", [{"elevation_range": (0.4, 0.4)}, {"sector": (-0.5, 1.0)}, {"sector": (0, 0)}])
def test_it_trains_once_on_first_use_and_keeps_within_reach(model, monkeypatch, settings):
    monkeypatch.setattr("nextview.papers.learned.training.EPISODES_AN_OBJECT", 1)
    recognizer = nextview.Recognizer(model, planner="learned", **settings)
    recognizer.observe(np.zeros((64, 64, 3), np.uint8))
    move, reach = recognizer.next_move(), recognizer.director.reach
    (policy,) = model.policies.values()
    assert (np.abs(move) <= action_span(reach) + 1e-9).all()
    assert not reach.land(0, reach.band[0], Move(move.azimuth, 0)).met_pan
    assert policy_for(model, reach) is policy


def test_the_command_saves_a_policy_for_each_band_and_rule(model, tmp_path, capsys):
    path = str(tmp_path / "toys.nextview")
    model.save(path)
    assert main(["train", path, "--episodes", "2"]) == 0
    assert (
        main(["train", path, "--episodes", "2", "--limits", "stop", "--elevation-range-deg", "9", "49", "--json"]) == 0
    )
    assert json.loads(capsys.readouterr().out.splitlines()[1])["policies"] == ["reflect 0 to 80", "stop 9 to 49"]
    saved = policy_for(nextview.load(path), Reach(model.gallery.band))
    np.testing.assert_equal(saved, train(model, Reach(model.gallery.band), 2))
    assert main(["train", path, "--episodes", "0"]) == 2
    assert "from 1 to 20,000" in capsys.readouterr().err
