"""Bias and variance, gradients, learning, workers, resuming and figures."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats

from learnkit.credit import World, run_experiment, run_learning, testbeds
from learnkit.errors import LearnkitError

COIN = World(start=0, step=lambda state, action: (None, 2 * action))  # The true effects are -1 and 1.
SMALL = {"testbeds": "key:length=3", "episodes": 10, "seeds": 2}


class Noisy:
    def __init__(self, seed, factor=0.5, spread=1.0):
        self.rng, self.factor, self.spread = np.random.default_rng(seed), factor, spread

    def update(self, episode):
        pass

    def effects(self, episode):
        return [self.factor * (2 * action - 1) + self.spread * self.rng.normal() for action in episode.actions]


def test_bias_and_variance_are_told_apart():
    score = run_experiment(COIN, Noisy, episodes=1, seeds=3).testbeds["world"].scores["Noisy"]
    assert (score.bias, score.variance) == pytest.approx((0.25, 1), abs=0.07)
    assert (score.gradient_bias, score.gradient_variance) == pytest.approx((0.25, 1), abs=0.07)
    errors = score.curve[-1].errors
    assert score.interval == pytest.approx(stats.t.interval(0.95, 2, np.mean(errors), stats.sem(errors)))


def test_errors_that_differ_by_rounding_tie():
    methods = {"one": lambda: Noisy(0, 0.5, 0), "other": lambda: Noisy(0, 0.5 + 1e-11, 0)}
    verdict = run_experiment(COIN, methods, episodes=1, seeds=4).verdicts["other"]
    assert not verdict.accepted and verdict.subdomains["world"].mean == 0


def test_cocoas_gradient_stays_quiet_as_the_distractors_grow(tmp_path):
    result = run_experiment("key-to-door", ["reinforce", "cocoa"], episodes=300, seeds=1, sweep={"length": [6, 30]})
    short, long = (
        found.scores["reinforce"].gradient_variance / found.scores["cocoa"].gradient_variance
        for found in result.testbeds.values()
    )
    assert long > 30 and long > 5 * short
    result.save_figures(tmp_path)
    figure = ElementTree.parse(tmp_path / "key-to-door-gradient-variance-by-length.svg")
    assert {"cocoa", "reinforce", "30"} <= {node.text for node in figure.iter()}


def test_better_credit_gives_a_better_policy(cli, tmp_path):
    words = "credit --learn --testbeds scope:length=6 --methods last-decision inferred --episodes 100 --seeds 2 --json"
    found = json.loads(cli(*words.split(), "--workers", 1, "--report", tmp_path / "page.html")[1])
    final = {method: curve[-1]["return"] for method, curve in found["curves"]["scope:length=6"].items()}
    assert final["inferred"] > 3 and final["last-decision"] < -3
    assert "Learning curves" in (tmp_path / "page.html").read_text()


def test_a_policy_is_learned_from_features():
    curves = run_learning("continuous:length=8", "window", episodes=100, seeds=1).curves["continuous:length=8"]
    assert curves["window"][0, -4:].mean() > 3


@pytest.mark.parametrize("run", [run_experiment, run_learning])
def test_workers_change_nothing(run):
    assert run(methods="window", workers=2, **SMALL).to_dict() == run(methods="window", **SMALL).to_dict()


def test_a_dask_cluster_changes_nothing(cli):
    distributed = pytest.importorskip("distributed")
    words = "credit", "--testbeds", "key:length=3", "--methods", "window", "--episodes", 10, "--seeds", 2, "--json"
    settings = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **settings) as cluster:
        assert cli(*words, "--scheduler", cluster.scheduler_address)[1] == cli(*words, "--workers", 1)[1] != ""


def test_a_journal_runs_only_what_is_missing(tmp_path):
    journal, done = tmp_path / "runs.jsonl", []

    def run(methods="window", **changes):
        done.clear()
        return run_experiment(
            methods=methods, journal=journal, progress=lambda *run: done.append(run), **SMALL | changes
        )

    whole = run().to_dict()
    journal.write_bytes(journal.read_bytes()[:-20])
    assert run().to_dict() == whole and len(done) == 1
    assert run().to_dict() == whole and not done
    assert run(episodes=11).to_dict() != whole
    for factor in (0.5, 1.0):
        run({"mine": lambda factor=factor: Noisy(0, factor)})
        assert len(done) == 2


def test_another_file_is_not_taken_for_a_journal(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(LearnkitError, match="not the journal"):
        run_experiment(methods="window", journal=tmp_path / "notes", **SMALL)
    assert (tmp_path / "notes").read_text() == "mine"


def test_a_gymnasium_world_has_the_truth_that_enumeration_finds():
    pytest.importorskip("gymnasium")
    world = testbeds.from_gymnasium("FrozenLake-v1", steps=9)
    enumerated = World(start=world.start, step=world.step, actions=world.actions)
    pairs = [(state, action) for state in world.visits() for action in range(4)]
    truth = [enumerated.advantage(*pair) for pair in pairs]
    assert any(truth) and [world.advantage(*pair) for pair in pairs] == pytest.approx(truth)
    with pytest.raises(LearnkitError, match="does not list"):
        run_experiment("CartPole-v1", "window")


@pytest.mark.parametrize("testbed", ["grid:size=3,length=12", "inventory:length=8"])
def test_inferred_is_near_a_model_where_the_states_are_markovian(testbed):
    result = run_experiment(testbed, ["profit-sharing", "model-based", "inferred"], episodes=300, seeds=3)
    errors = result.errors[testbed]
    assert errors["inferred"] < 2.5 * errors["model-based"] and errors["inferred"] < errors["profit-sharing"] / 2


@pytest.mark.parametrize("words", ["--learn --curves", "--step 1", "--target x", "--episodes-from x --seeds 2"])
def test_a_flag_with_no_effect_is_refused(cli, words):
    status, _, err = cli("credit", *words.split())
    assert status == 2 and ("needs --" in err or "no use" in err)


def test_the_laboratory_loads_only_when_it_is_used():
    program = (
        "import sys, learnkit\n"
        "def loaded(): return any('laboratory' in name or 'testbeds' in name for name in sys.modules)\n"
        "learnkit.strategy('population'), learnkit.credit.method('td-lambda')\n"
        "print(loaded(), learnkit.credit.testbeds.key.__name__, loaded())\n"
    )
    printed = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout
    assert printed.split() == ["False", "key", "True"]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_fault_in_a_users_method_is_named_wherever_it_runs(workers):
    class Broken:
        def update(self, episode):
            raise KeyError("oops")

        effects = update

    with pytest.raises(LearnkitError, match=r"Broken on .* failed at .*test_laboratory\.py, line \d+: KeyError"):
        run_experiment(methods=Broken, workers=workers, **SMALL)


def test_a_refusal_names_the_pwin_that_was_needed():
    result = run_experiment(COIN, dict.fromkeys("abc", "last-decision"), episodes=5, seeds=4)
    assert "its Pwin is 0.5000 and must reach 0.9750, since 2 methods share the risk" in str(result)


RULE_PROBLEM = """
import numpy as np
import learnkit as lk
from learnkit.spaces import Decisions

def cost(policy, case):
    total = 0.0
    for options in np.random.default_rng(case).random((40, 3, 2)):
        paid = options[policy.choose(options), 0]
        policy.feedback(-paid)
        total += paid
    return total

space = Decisions(["price", "colour"])
problem = lk.Problem(space, space.parse("colour"), {"all": range(200)}, cost)
other = lk.Problem(lk.spaces.Text(), "", {"all": range(200)}, cost)
"""


def test_one_command_gives_each_methods_error_and_the_gain_of_its_rule(cli, tmp_path):
    (path := tmp_path / "shop.py").write_text(RULE_PROBLEM)
    words = "--testbeds", "key:length=3", "--methods", "last-decision", "gae", "--episodes", 10, "--seeds", 1, "--json"
    rows = json.loads(cli("credit", "--rule", path, *words)[1])["rows"]
    errors = run_experiment("key:length=3", ["last-decision", "gae"], episodes=10, seeds=1).errors["key:length=3"]
    assert {row["method"]: row["error_key:length=3"] for row in rows} == errors
    assert rows[0]["gain"] > 0.2  # The cheapest of three costs half as much as any one: a gain of 0.69.
    status, _, err = cli("credit", "--rule", f"{path}:other", *words)
    assert status == 2 and "not in Text" in err
