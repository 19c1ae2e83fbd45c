"""A loss that hides inside a subdomain."""

import json
import math

import numpy as np
import pytest

import learnkit as lk
from learnkit.engine.confirmation.slices import find_slice
from learnkit.problem.features import FeatureTable
from tests.problems import Labels, Nominate, chance

CASES = range(400)


def features(case):
    draw = chance("features", case)
    return {"length": 30 * (1 + case % 10), "x": draw.random(), "y": draw.random(), "kind": draw.choice("abcde")}


def cost(hypothesis, case):
    """The first candidate is 30% better, but 40% worse on short cases. The second is 20% better everywhere."""
    factor = (1.0, 1.4 if features(case)["length"] <= 60 else 0.7, 0.8)[hypothesis]
    return factor * math.exp(chance(hypothesis, case).gauss(0, 0.1 * (hypothesis > 0)))


def problem(**changes):
    return lk.Problem(Labels(), 0, {"all": CASES}, cost, **{"features": features} | changes)


def slice_of(marks, margin=0.05, gain=0.35, loss=0.35, rows=None):
    rows = rows or list(map(features, CASES))
    gains = np.where(list(map(marks, rows)), -loss, gain) + np.random.default_rng(0).normal(0, 0.1, len(rows))
    return find_slice(FeatureTable.of(rows), gains, margin, 0.05)


@pytest.mark.parametrize(
    ("marks", "condition"),
    [
        (lambda row: row["length"] <= 60, "length <= 60"),
        (lambda row: row["length"] > 250, "length >= 270"),
        (lambda row: 100 < row["length"] < 160, "120 <= length <= 150"),
        (lambda row: row["kind"] in "bd", "kind in {b, d}"),
        (lambda row: row["length"] <= 120 and row["kind"] in "abc", "length <= 120 and kind in {a, b, c}"),
    ],
)
def test_the_slice_is_named(marks, condition):
    found = slice_of(marks)
    assert found.condition == condition
    assert found.n == sum(marks(features(case)) for case in CASES)
    assert found.mean == pytest.approx(-0.35, abs=0.05)


@pytest.mark.parametrize("usual", [math.inf, 1.5, "text"])
def test_a_missing_value_can_mark_it(usual):
    rows = [{"value": usual if case % 5 else None, "unknown": None} for case in CASES]
    assert slice_of(lambda row: row["value"] is None, rows=rows).condition == "value is missing"


def test_a_small_slice_a_small_loss_and_a_loss_that_no_feature_marks_are_let_be():
    assert slice_of(lambda row: row["x"] < 0.03) is None
    assert slice_of(lambda row: row["x"] < 0.2, loss=0.02) is None
    assert slice_of(lambda row: chance(row["x"]).random() < 0.2) is None


def test_noise_features_seldom_make_up_a_slice():
    rng = np.random.default_rng(0)
    table = FeatureTable({str(number): rng.random(100) for number in range(20)}, 100)
    assert sum(bool(find_slice(table, rng.normal(0.3, 1, 100), 0.075, 0.05)) for _ in range(30)) <= 1


def test_learn_refuses_names_the_slice_and_keeps_it_in_the_journal(tmp_path):
    assert lk.learn(problem(features=None), Nominate([1])).accepted
    result = lk.learn(problem(), Nominate([1]), journal=tmp_path / "run.db")
    assert (result.accepted, result.proven["all"]) == (False, 0)
    assert "worse where length <= 60" in str(result)
    assert json.loads(json.dumps(result.verdict.to_dict()))["subdomains"]["all"]["slice"]["condition"] == "length <= 60"
    assert lk.read_journal(tmp_path / "run.db").verdict.subdomains == result.verdict.subdomains


def test_the_next_best_takes_its_place():
    assert lk.confirm(problem(), [1, 2]).best == 2


def test_a_tolerance_may_cover_the_slice():
    offered = lk.confirm(problem(), [1]).verdict.supported_tolerance
    assert offered == pytest.approx(math.log(1.4), abs=0.05)
    assert lk.confirm(problem(), [1], gate=lk.Gate(tolerance=offered)).accepted


def test_bad_features_stop_the_run_before_it_spends_anything():
    def evaluate(hypothesis, case):
        raise AssertionError

    with pytest.raises(lk.LearnkitError, match="Subdomain 'a': The feature 'size' is 'large'"):
        lk.learn(lk.Problem(Labels(), 0, {"a": [*range(50), "large"]}, evaluate, features=lambda case: {"size": case}))
