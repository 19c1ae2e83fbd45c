"""What a journal does when the problem is not quite the one that wrote it."""

import contextlib
import importlib
import itertools
import math
import sqlite3
import sys
import zipfile
from pathlib import Path

import attrs
import pytest

import learnkit as lk
from learnkit.digest import digest
from learnkit.spaces import Choice, Integer, Parameters, Real
from tests.engine.journal.samples import built_in
from tests.problems import Nominate

SAMPLES = Path(__file__).parent / "samples"
GOOD = {"x": 0.3, "kind": "a"}
GATE = lk.Gate(max_cases=20)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


def cost(hypothesis, case):
    penalty = {"a": 1.0, "b": 2.0, "c": 0.5}[hypothesis["kind"]] * hypothesis.get("n", 4) / 4
    return (10 + case % 7) * (0.1 + abs(hypothesis["x"] - 0.3)) * penalty + case % 3 / 100


def problem(incumbent=None, evaluate=cost, cases=range(200), **dimensions):
    space = Parameters({"x": Real(0, 1), "kind": Choice(["a", "b"]), **dimensions})
    return lk.Problem(space, incumbent or {"x": 0.9, "kind": "a"}, {"all": cases}, evaluate)


def learn(task, path, *finalists, gate=GATE, **settings):
    return lk.learn(task, Nominate(list(finalists)), budget=1000, gate=gate, journal=path, **settings)


def evaluations(path):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute("SELECT hypothesis, id, confirming, stage FROM evaluations").fetchall()


def check_nothing_lost_or_unspent(before, after):
    assert after[: len(before)] == before
    assert len({row[:2] for row in after}) == len(after)
    stages_by_case = {}
    for _, case, confirming, stage in after:
        if confirming:
            stages_by_case.setdefault(case, set()).add(stage)
    assert all(len(stages) == 1 for stages in stages_by_case.values())


@pytest.mark.parametrize(
    ("dimensions", "added", "better"),
    [
        ({"kind": Choice(["c", "b", "a"])}, {}, {"kind": "c"}),
        ({"x": Real(-1, 2), "kind": Choice(["a", "b", "c"])}, {}, {"kind": "c"}),
        ({"n": Integer(1, 8)}, {"n": 4}, {"n": 1}),
    ],
)
def test_a_space_may_grow(path, dimensions, added, better):
    assert learn(problem(), path, GOOD).accepted
    before, grown = evaluations(path), problem({"x": 0.9, "kind": "a", **added}, **dimensions)
    assert learn(grown, path).best == {**GOOD, **added}
    result = learn(grown, path, {**GOOD, **added, **better})
    assert (result.best, result.incumbent) == ({**GOOD, **added, **better}, grown.incumbent)
    assert lk.read_journal(path, grown.space).best == result.best
    check_nothing_lost_or_unspent(before, evaluations(path))
    with pytest.raises(lk.LearnkitError, match="rule space differs"):
        learn(problem(), path)


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        (problem(kind=Choice(["a", "c"])), "kind has lost values"),
        (problem(x=Real(0.1, 1)), "x has lost values"),
        (problem(n=Integer(1, 8)), "n needs a default"),
        (problem({"x": 0.9, "kind": "a", "n": 2}, n=Integer(1, 8)), "evaluate has changed"),
        (attrs.evolve(problem(), space=Parameters(problem().space.dimensions, forbidden="x < 0.5")), "forbidden"),
    ],
)
def test_a_space_that_has_not_just_grown_is_refused(path, changed, message):
    learn(problem(), path, GOOD)
    before = path.read_bytes()
    with pytest.raises(lk.LearnkitError, match=message):
        learn(changed, path)
    assert path.read_bytes() == before


def test_the_same_call_in_a_wider_space_is_a_new_search(path):
    def search(task):
        return lk.learn(task, budget=2000, gate=GATE, journal=path, callback=lambda event: lk.STOP)

    first = search(problem())
    assert search(problem()).evaluations == first.evaluations < search(problem(x=Real(0, 2))).evaluations


def test_an_incumbent_outside_the_ranges_stays_the_same_as_the_space_grows(path):
    outside = {"x": 1.5, "kind": "a"}
    first = learn(problem(outside), path, GOOD)
    for reach in (1, 1, 2, 2):
        result = learn(problem({**outside, "n": 4}, n=Integer(1, 8), x=Real(0, reach)), path)
        assert (result.accepted, result.evaluations) == (True, first.evaluations)


def test_a_default_stays_with_the_old_hypotheses_when_the_incumbent_moves_on(path):
    learn(problem(), path, GOOD)
    best = learn(problem({"x": 0.9, "kind": "a", "n": 4}, n=Integer(1, 8)), path, {**GOOD, "n": 1}).best
    result = learn(problem(best, n=Integer(1, 8)), path)
    assert [tried.hypothesis["n"] for tried in result.history] == [4, 4, 1]


def test_the_space_of_an_older_journal_may_grow_and_be_reordered(tmp_path):
    with zipfile.ZipFile(SAMPLES / "built-in-2.zip") as archive:
        path = Path(archive.extract("parameters.db", tmp_path))
    old = built_in.settings()
    stored = lk.read_journal(path, old.space)
    dimensions = {**old.space.dimensions, "f": Choice([math.tan, abs, math.cos, math.sin]), "m": Integer(0, 3)}
    space = Parameters(dimensions, conditions=old.space.conditions, forbidden=old.space.forbidden)
    result = learn(attrs.evolve(old, space=space, incumbent={**old.incumbent, "m": 2}), path)
    assert [tried.hypothesis for tried in result.history] == [{**tried.hypothesis, "m": 2} for tried in stored.history]
    assert result.accepted


def by_hand(case):
    return 100.0


def by_hand_or_cost(hypothesis, case):
    return hypothesis(case) if callable(hypothesis) else cost(hypothesis, case)


@pytest.mark.parametrize("first", [None, by_hand])
def test_last_weeks_winner_may_be_the_incumbent(path, first):
    def task(incumbent):
        return problem(incumbent, by_hand_or_cost, range(600))

    halfway = {"x": 0.6, "kind": "a"}
    assert learn(task(first), path, halfway).accepted
    before = evaluations(path)
    unchanged = learn(task(halfway), path)
    assert (unchanged.accepted, unchanged.best, unchanged.evaluations) == (False, halfway, len(before))
    result = lk.learn(task(halfway), budget=400, gate=GATE, journal=path)
    assert (result.accepted, result.incumbent) == (True, halfway)
    assert lk.read_journal(path, task(None).space).incumbent == halfway
    assert lk.learn(task(halfway), budget=400, gate=GATE, journal=path).to_dict() == result.to_dict()
    check_nothing_lost_or_unspent(before, evaluations(path))


def test_a_champion_must_beat_a_new_incumbent(path):
    learn(problem(), path, {"x": 0.5, "kind": "a"})
    assert learn(problem(GOOD), path).proven == {"all": GOOD}


@pytest.mark.parametrize("remainder", range(5))
def test_an_edit_that_touches_a_fifth_of_the_cases_is_noticed(path, remainder):
    def edited(hypothesis, case):
        return cost(hypothesis, case) * (50 if case % 5 == remainder and hypothesis["x"] < 0.5 else 1)

    gate = lk.Gate(min_cases=60)
    learn(problem(), path, GOOD, gate=gate)
    with pytest.raises(lk.LearnkitError, match="evaluate has changed"):
        learn(problem(evaluate=edited), path, GOOD, gate=gate)
    assert "was trusted" in str(learn(problem(evaluate=edited), path, GOOD, gate=gate, trust_journal=True))


def with_local_import(hypothesis, case):
    from users_simulator import scale

    return cost(hypothesis, case) * scale(case)


@pytest.mark.parametrize("form", ["module", "method", "local import"])
def test_an_edit_in_another_module_or_in_a_method_counts(path, tmp_path, monkeypatch, form):
    source = "def scale(case): return {0}\nclass Machine:\n    def scale(self, case): return {0}\n"
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def task(scale):
        (tmp_path / "users_simulator.py").write_text(source.format(scale))
        importlib.invalidate_caches()
        sys.modules.pop("users_simulator", None)
        monkeypatch.setitem(globals(), "simulator", importlib.import_module("users_simulator"))
        machine = simulator.Machine()  # noqa: F821
        if form == "local import":
            return problem(evaluate=with_local_import)
        if form == "method":
            return problem(evaluate=lambda h, case: cost(h, case) * machine.scale(case))
        return problem(evaluate=lambda h, case: cost(h, case) * simulator.scale(case))  # noqa: F821

    learn(task("1"), path, GOOD, gate=lk.Gate(min_cases=100))
    _, last_case, *_ = evaluations(path)[-1]
    (case,) = [case for case in range(200) if last_case.startswith(digest(case))]
    with pytest.raises(lk.LearnkitError, match="evaluate has changed"):
        learn(task(f"2 if case == {case} else 1"), path, GOOD, gate=lk.Gate(min_cases=100))


def test_a_verdict_whose_cases_are_gone_does_not_outlive_an_edit(path):
    learn(problem(), path, GOOD)
    assert learn(problem(cases=range(200, 300)), path).accepted
    with pytest.raises(lk.LearnkitError, match="are gone"):
        learn(problem(evaluate=lambda h, case: cost(h, case), cases=range(200, 300)), path)


def test_a_harmless_edit_is_checked_once(path):
    class Logged:
        calls = 0

        def __call__(self, hypothesis, case):
            Logged.calls += 1
            return cost(hypothesis, case)

    first = learn(problem(), path, GOOD)
    assert learn(problem(evaluate=Logged()), path, GOOD).accepted
    assert Logged.calls == first.evaluations
    assert learn(problem(evaluate=Logged()), path, GOOD).accepted
    assert Logged.calls == first.evaluations + 4


def test_a_file_that_evaluate_reads_is_noticed_when_a_verdict_is_repeated(path, tmp_path):
    (tmp_path / "scale").write_text("1")
    task = problem(evaluate=lambda h, case: cost(h, case) * float((tmp_path / "scale").read_text()) ** (1 - h["x"]))
    learn(task, path, GOOD)
    (tmp_path / "scale").write_text("9")
    with pytest.raises(lk.LearnkitError, match="evaluate has changed"):
        learn(task, path, GOOD)


def test_noisy_results_are_not_taken_for_a_change_or_measured_every_time(path):
    class Timed:
        ticks = itertools.count()

        def __call__(self, hypothesis, case):
            return cost(hypothesis, case) + next(Timed.ticks) * 1e-6

    for _ in range(2):
        assert learn(problem(evaluate=Timed()), path, GOOD).accepted
    before = next(Timed.ticks)
    assert learn(problem(evaluate=Timed()), path, GOOD).accepted
    assert next(Timed.ticks) == before + 1


@pytest.mark.parametrize("existed", [True, False])
def test_cases_that_name_files_count_by_their_bytes(path, tmp_path, existed):
    names = [str(tmp_path / f"{number}.txt") for number in range(40)]
    task = problem(evaluate=lambda h, name: cost(h, names.index(name)), cases=names)
    if not existed:  # The journal then knows them by their names, as an older one does.
        learn(task, path, GOOD)
    for name in names:
        Path(name).write_text("old")
    first = learn(task, path, GOOD)
    assert learn(task, path, GOOD).evaluations == first.evaluations
    Path(names[7]).write_text("new")
    with pytest.raises(lk.LearnkitError, match=r"7\.txt' of subdomain 'all' has other content"):
        learn(task, path, GOOD)
