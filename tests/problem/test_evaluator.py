"""One call of `evaluate`: cases that it changes, and secrets in what it raises."""

import collections
import dataclasses
import functools
import os
import types

import attrs
import numpy as np
import pytest

import learnkit as lk
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Job
from learnkit.problem.secrets import without_secrets
from tests.problems import Labels, Nominate


@attrs.define
class Slotted:
    items: list


@dataclasses.dataclass
class Caching:
    items: list
    total: float | None = None
    memo: dict = dataclasses.field(default_factory=dict)
    _reads: int = 0

    @functools.cached_property
    def largest(self):
        return max(self.items)


def evaluated(use, case, count=3):
    def evaluate(hypothesis, case):
        use(case)
        return 1.0

    evaluator = Evaluator(lk.Problem(None, None, {"all": [case]}, evaluate))
    return [evaluator(Job(None, "all", 0, 0)) for _ in range(count)]


@pytest.mark.parametrize(
    ("case", "change"),
    [
        ([3, 1, 2], list.pop),
        ([3, 1, 2], list.sort),
        ({1, 2}, set.pop),
        (collections.deque([1, 2]), collections.deque.popleft),
        (bytearray(b"ab"), bytearray.reverse),
        ({"jobs": [[1, 2]]}, lambda case: case["jobs"][0].pop()),
        ({"left": 3}, lambda case: case.update(left=2)),
        ({}, lambda case: case.setdefault("seen", []).append(1)),
        ((1, np.ones((3, 3))), lambda case: case[1].fill(0)),
        (types.SimpleNamespace(left=3), lambda case: setattr(case, "left", 2)),
        (Slotted([1, 2]), lambda case: case.items.clear()),
        ([1], lambda case: case.pop() / 0),
    ],
)
def test_a_change_to_the_case_is_an_error(case, change):
    with pytest.raises(lk.LearnkitError, match="evaluate changes its case"):
        evaluated(change, case)


def test_a_change_to_a_data_frame_is_an_error():
    frame = pytest.importorskip("pandas").DataFrame({"size": [2, 1]})
    assert evaluated(lambda case: case["size"].sum(), frame) == [1.0] * 3
    with pytest.raises(lk.LearnkitError, match="DataFrame"):
        evaluated(lambda case: case.pop("size"), frame)


def test_caching_and_a_change_that_is_undone_are_no_change():
    def use(case):
        case._reads += 1
        case.total = case.memo[case._reads] = case.largest + 0.5
        case.items.append(case.items.pop())
        case.items = list(case.items)

    assert evaluated(use, Caching([1.0, float("nan")])) == [1.0] * 3


@pytest.mark.parametrize("kind", ["in process", "workers", "async"])
def test_a_run_whose_evaluate_pops_from_its_case_stops(kind):
    def drain(hypothesis, case):
        return 1 + sum(case.pop() for _ in range(len(case) // 2))

    async def drain_later(hypothesis, case):
        return drain(hypothesis, case)

    cases = [[number] * 8 for number in range(40)]
    problem = lk.Problem(Labels(), 0, {"all": cases}, drain_later if kind == "async" else drain)
    with pytest.raises(lk.LearnkitError, match=r"modified a list .* Work on a copy"):
        lk.learn(problem, Nominate([1]), budget=200, workers=2 if kind == "workers" else 1)


def test_an_array_of_one_element_is_a_number():
    evaluator = Evaluator(lk.Problem(None, None, {"all": [0]}))
    assert evaluator.read(np.array([0.25])) == 0.25
    assert evaluator.read(np.array([0.25, 1])).kind == evaluator.read(np.array(["1"])).kind == "invalid"


def test_secrets_and_long_parts_of_them_are_taken_out(monkeypatch, tmp_path):
    secret = "0123456789abcdefghijklmnopqrstuvwxyz"
    monkeypatch.setenv("SERVICE_API_KEY", secret)
    monkeypatch.setenv("LOCAL_KEY", "none")
    monkeypatch.setenv("SSH_KEY", str(tmp_path))
    assert without_secrets(f"{secret}, {secret[3:25]}… sk-{'a' * 30}") == "[the key], [the key]… [the key]"
    assert without_secrets(f"none in {tmp_path}") == f"none in {tmp_path}"


def test_a_secret_that_evaluate_removes_from_the_environment_is_still_known(monkeypatch):
    monkeypatch.setenv("SERVICE_PASSWORD", "made-up-password")
    (failure,) = evaluated(lambda case: int(os.environ.pop("SERVICE_PASSWORD")), 0, count=1)
    assert "'[the key]'" in failure.detail


@pytest.mark.parametrize("make", [iter, lambda items: map(int, items), lambda items: (item for item in items)])
def test_using_up_an_iterator_is_a_change(make):
    cases = [make([number, 2, 3]) for number in range(10)]
    problem = lk.Problem(Labels(), 0, {"all": cases}, lambda hypothesis, jobs: 1 + sum(jobs))
    with pytest.raises(lk.LearnkitError, match="case"):
        lk.confirm(problem, [1])
