import math
import subprocess
import sys

import pytest

import learnkit as lk
from tests.problems import HillClimb, Nominate, bowl, simulated

GAINS = {1: {"a": 1, "b": 1}, 2: {"a": 9, "b": -0.1}, 3: {"a": 2, "b": 3}, 4: {"a": math.nan, "b": 9}}


def fixed_lab(budget=1000):
    return lk.learn(simulated(lambda h, name, draw: GAINS[h][name], "ab"), Nominate([])).lab(budget)


def test_scores_rank_what_wins_everywhere_first_and_failures_last():
    lab = fixed_lab()
    scores = lab.test([4, 2, 0, 1, 3], [*lab.cases(2), *lab.cases(6, "a")])
    assert scores.ranked() == [3, 1, 0, 2, 4]
    assert scores.mean(3) == 2.5
    assert {name: list(values) for name, values in scores.improvements(3).items()} == {"a": [2] * 8, "b": [3] * 2}
    assert [scores.failed(h) for h in (3, 4)] == [False, True]


def test_known_results_cost_nothing():
    lab = fixed_lab()
    cases = lab.cases(5)
    lab.test([1, 1], cases + cases)
    assert lab.remaining == 980
    lab.test([1, 3], cases)
    assert lab.remaining == 970


def test_run_is_counted_each_time_and_gives_the_trace():
    lab = lk.learn(bowl(evaluate=lambda h, case: lk.Outcome(1.0, trace=case)), Nominate([])).lab(10)
    case = lab.cases(1)[0]
    assert [lab.run(lab.start, case).trace for _ in range(2)] == [case.data] * 2
    assert lab.remaining == 8


def test_a_strategy_cannot_swallow_the_end_of_the_search():
    class Stubborn:
        def search(self, lab):
            while True:
                try:
                    yield lab.test([lab.space.sample(lab.rng)], lab.cases(1)).ranked()
                except Exception:
                    continue

    assert lk.learn(bowl(), Stubborn(), budget=100).evaluations <= 100


def test_the_strategy_is_copied_and_three_finalists_are_taken():
    class Counting:
        searches = 0

        def search(self, lab):
            self.searches += 1
            yield [0, 1, 1, 2, 3, 4]

    strategy = Counting()
    result = lk.learn(simulated(lambda h, name, draw: h), strategy)
    assert [verdict.hypothesis for verdict in result.verdicts] == [1, 2, 3]
    assert (result.best, strategy.searches) == (3, 0)


def test_delegating_notes_and_lineage():
    class Twice:
        def search(self, lab):
            before = lab.remaining
            (best,) = yield from lab.delegate(HillClimb(), share=0.5)
            lab.derive({"x": 0.3, "y": 0.6}, best)
            lab.note("left", lab.remaining / before)

    result = lk.learn(bowl(), Twice(), budget=3000)
    assert 0.5 <= result.notes["left"] < 0.6
    child = next(tried for tried in result.history if tried.parents)
    assert result.history[child.parents[0]].hypothesis == result.best


def test_built_in_strategies_load_beside_a_users_strategies_py(tmp_path):
    (tmp_path / "strategies.py").write_text("MINE = True")
    script = "import learnkit as lk; print(type(lk.strategy('population')).__name__); from strategies import MINE"
    (tmp_path / "run.py").write_text(script)
    assert subprocess.check_output([sys.executable, tmp_path / "run.py"], text=True).strip() == "Population"


def test_cases_must_come_from_the_lab():
    with pytest.raises(lk.LearnkitError, match=r"lab\.cases"):
        fixed_lab().test([1], [("a", 1)])
