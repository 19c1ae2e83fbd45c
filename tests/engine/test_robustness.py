"""Odd results, odd cases and odd endings."""

import asyncio
import math
import os
import random
import signal
import subprocess
import sys
import time
import types

import attrs
import numpy as np
import pandas as pd
import pytest

import learnkit as lk
from learnkit.digest import digest
from learnkit.spaces import Choice, Parameters, Real
from tests.problems import Counted, HillClimb, Labels, Nominate, bowl, bowl_cost, cliff_cost
from tests.support import ROOT

BEST = {"x": 0.3, "y": 0.6}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


@pytest.mark.parametrize("normalization", ["symmetric", "log"])
@pytest.mark.parametrize("call", [1, 2, 77, 590])
def test_one_zero_is_a_warning(normalization, call):
    counted = Counted(lambda h, case: 0.0 if len(counted.calls) == call else bowl_cost(h, case))
    result = lk.learn(bowl(evaluate=counted, normalization=normalization), HillClimb(), budget=700)
    assert result.accepted
    (warning,) = result.warnings
    assert all(word in warning for word in ("1 result of exactly 0", "floor", "difference"))


@pytest.mark.parametrize("remedy", [{"floor": 0.01}, {"normalization": "difference"}])
def test_frequent_zeros_stop_the_run_and_the_journal_resumes_with_a_remedy(path, remedy):
    counted = Counted(lambda h, case: max(bowl_cost(h, case) - 1.5, 0.0))
    with pytest.raises(lk.LearnkitError, match=r"exactly 0.*floor.*difference"):
        lk.learn(bowl(evaluate=counted), HillClimb(), budget=900, journal=path)
    result = lk.learn(bowl(evaluate=counted, **remedy), HillClimb(), budget=900, journal=path)
    assert result.accepted
    assert len(counted.calls) == result.evaluations <= 900


def test_a_floor_raises_small_results():
    problem = lk.Problem(Labels(), 0, {"a": range(9)}, lambda h, case: 1.0 - h, floor=0.25)
    assert lk.confirm(problem, [1]).verdict.mean == pytest.approx(math.log(4))


class Unreadable:
    def __float__(self):
        raise RuntimeError("no number here")


def cancelled():
    raise asyncio.CancelledError


@pytest.mark.parametrize("odd", [Unreadable, cancelled])
def test_an_odd_ending_fails_one_evaluation(odd):
    problem = bowl(evaluate=lambda h, case: odd() if h["x"] > 0.95 else bowl_cost(h, case))
    result = lk.learn(problem, HillClimb(), budget=900)
    assert result.accepted
    assert "candidates' evaluations failed" in str(result)


def test_sigterm_is_as_ctrl_c(path):
    def evaluate(hypothesis, case):
        if len(counted.calls) == 50:
            os.kill(os.getpid(), signal.SIGTERM)
        return bowl_cost(hypothesis, case)

    counted = Counted(evaluate)
    with pytest.raises(KeyboardInterrupt):
        lk.learn(bowl(evaluate=counted), HillClimb(), budget=400, journal=path)
    assert (lk.read_journal(path).evaluations, lk.read_journal(path).warnings) == (49, ())
    assert signal.getsignal(signal.SIGTERM) == signal.SIG_DFL


def test_the_gate_says_when_time_ran_out():
    def evaluate(hypothesis, case):
        time.sleep(0.01)
        return bowl_cost(hypothesis, case)

    assert "Time ran out" in str(lk.confirm(bowl(evaluate=evaluate), [BEST], seconds=0.2))


def test_a_gate_without_time_for_any_case_shows_no_total_and_no_split():
    class TooLate:
        def search(self, lab):
            lab.test([BEST], lab.cases(50))
            lab.test([{"x": 0.5, "y": 0.5}], lab.cases(50, lab.subdomains[0]))
            yield [BEST]
            time.sleep(1)

    result = lk.learn(bowl(), TooLate(), seconds=1)
    assert [found.n for found in result.verdict.subdomains.values()] == [0, 0]
    assert ("Total on" in str(result), result.split) == (False, ())


def test_a_strategy_that_overruns_its_time_a_little_leaves_the_gate_enough():
    class Late:
        def search(self, lab):
            lab.test([BEST], lab.cases(50))
            yield [BEST]
            time.sleep(lab.seconds_left + 0.1)

    assert lk.learn(bowl(), Late(), seconds=3).accepted


TIMED = """
import random, tempfile
FOLDER = tempfile.TemporaryDirectory()
SCRATCH = FOLDER.name + "/scratch"
SCALE = {scale}
def evaluate(h, case):
    return SCALE * (2 - h) + random.random() / 100 + 0 * len(FOLDER.name + SCRATCH)
"""


def test_an_unedited_evaluate_that_does_not_repeat_resumes(path):
    def run(budget, scale=1, **settings):
        exec(TIMED.format(scale=scale), module := {})
        with module["FOLDER"]:
            problem = lk.Problem(Labels(), 0, {"a": lambda i: i}, module["evaluate"])
            return lk.learn(problem, Nominate([1]), budget=budget, journal=path, **settings)

    run(50)
    assert "does not repeat" in str(run(100))
    with pytest.raises(lk.LearnkitError, match="trust_journal"):
        run(150, scale=2)
    assert "was trusted" in str(run(150, scale=2, trust_journal=True))


def recompiled(function):
    """The same function with other bytecode, as another Python would make."""
    code = function.__code__.replace(co_consts=(*function.__code__.co_consts, "padding"))
    return types.FunctionType(code, function.__globals__, closure=function.__closure__)


def shifted(by):
    return lambda x: x + by


def test_functions_among_cases_and_options_keep_their_ids_under_other_bytecode(path):
    def run(change, budget):
        class Spy:
            def search(self, lab):
                searched.append({case(0) for case in lab.examples()})
                yield [{"x": 1 / budget, "f": abs}]

        space = Parameters({"x": Real(0, 1), "f": Choice([abs, change(shifted(1))])})
        cases = {"a": [change(shifted(n)) for n in range(1, 200)]}
        problem = lk.Problem(space, {"x": 1.0, "f": abs}, cases, lambda h, case: case(h["x"]))
        return lk.learn(problem, Spy(), budget=budget, journal=path)

    searched = []
    run(lambda function: function, 40)
    run(recompiled, 80)
    assert searched[0] == searched[1]


def test_shared_parts_take_linear_time_and_deep_ones_get_a_message():
    doubled, other, chain = [0], [1], None
    for _ in range(60):
        doubled, other = [doubled, doubled], [other, other]
    for _ in range(2000):
        chain = types.SimpleNamespace(next=chain)
    clique = [types.SimpleNamespace(name=name) for name in range(25)]
    for node in clique:
        node.neighbours = list(clique)
    assert len({digest(doubled), digest(other), digest(clique[0]), digest(clique[1])}) == 4
    problem = lk.Problem(Labels(), 0, {"a": [1, 2, 3, chain]}, lambda h, case: 2.0 - h)
    with pytest.raises(lk.LearnkitError, match=r"150 levels.*case_id"):
        lk.confirm(problem, [1])
    assert lk.confirm(attrs.evolve(problem, case_id=id), [1]).accepted


def test_a_data_frame_is_known_by_its_cells_and_labels():
    frame = pd.DataFrame({"x": np.arange(9.0), "name": list("abcdefghi"), "lists": [[1]] * 9})
    changed = [frame.assign(x=0.0), frame.assign(name="a"), frame.rename(columns={"x": "y"}), frame[::-1], frame["x"]]
    assert digest(frame) == digest(frame.copy())
    assert len({digest(one) for one in (frame, *changed)}) == 6


@pytest.mark.parametrize("interrupted", [205, 478])
def test_a_strategy_with_its_own_randomness_keeps_its_earlier_work(path, interrupted):
    class Wild:
        def search(self, lab):
            recalled.append(len(lab.recall()))
            while True:
                lucky = len(recalled) == 1 and lab.remaining > 400
                rivals = [BEST if lucky else {"x": 0.9 - random.random() / 99, "y": 0.1}]
                yield lab.test(rivals, lab.cases(5)).ranked()

    def evaluate(hypothesis, case):
        if len(counted.calls) == interrupted:
            raise KeyboardInterrupt
        return bowl_cost(hypothesis, case)

    recalled, counted = [], Counted(evaluate)
    with pytest.raises(KeyboardInterrupt):
        lk.learn(bowl(evaluate=counted), Wild(), budget=700, journal=path)
    result = lk.learn(bowl(evaluate=counted), Wild(), budget=700, journal=path)
    assert recalled[-1] > 1
    assert (result.best, result.risk) == (BEST, 0.05)
    assert result.evaluations == len(counted.calls) - 1 <= 700
    assert "another path" in str(result)
    assert lk.learn(bowl(evaluate=counted), Wild(), budget=700, journal=path).to_dict() == result.to_dict()


def test_reading_remaining_changes_nothing(path):
    class Reader:
        def search(self, lab):
            before = len(counted.calls)
            assert len({lab.remaining for _ in range(100)}) == 1
            assert len(counted.calls) == before
            yield [BEST]

    counted = Counted()
    assert lk.learn(bowl(evaluate=counted), Reader(), seconds=60, budget=100, journal=path).accepted


def test_a_memo_is_kept_across_runs(path):
    class Counting:
        def search(self, lab):
            memo = lab.memo("mine")
            memo[f"run {lab.stage}"] = np.arange(2)
            lab.note("seen", dict(memo))
            yield []

    lk.learn(bowl(), Counting(), budget=100, journal=path)
    assert lk.learn(bowl(), Counting(), budget=200, journal=path).notes["seen"] == {"run 0": [0, 1], "run 1": [0, 1]}


def test_kill_9_with_capping_loses_only_the_last_moment(path):
    script = (
        "import sys, time; import learnkit as lk; from tests.problems import *\n"
        "def evaluate(h, case, cap): print(flush=True); time.sleep(0.003); return cliff_cost(h, case, cap)\n"
        "lk.learn(bowl(evaluate=evaluate, capping=True), HillClimb(), budget=900, journal=sys.argv[1])"
    )
    for calls in (250, 300):
        with subprocess.Popen([sys.executable, "-c", script, path], cwd=ROOT, stdout=subprocess.PIPE) as run:
            run.stdout.read(calls)
            run.kill()
    assert lk.read_journal(path).evaluations > 200
    problem = bowl(evaluate=cliff_cost, capping=True)
    resumed = lk.learn(problem, HillClimb(), budget=900, journal=path)
    assert resumed.to_dict() == lk.learn(problem, HillClimb(), budget=900).to_dict()


def test_ctrl_c_inside_compiled_code_interrupts_and_blames_no_candidate():
    def evaluate(hypothesis, case):
        raise SystemError("returned a result with an exception set") from KeyboardInterrupt()

    with pytest.raises(KeyboardInterrupt):
        lk.learn(bowl(evaluate=evaluate), budget=300)
