import contextlib
import shutil
import sqlite3
import subprocess
import sys
import time
from pathlib import Path

import attrs
import pytest

import learnkit as lk
from learnkit.engine.journal import is_being_written, reading
from learnkit.spaces import Parameters, Real
from tests.problems import Counted, HillClimb, Nominate, bowl, bowl_cost, simulated
from tests.support import ROOT

SAMPLES = Path(__file__).parent / "samples"
BEST = {"x": 0.3, "y": 0.6}
SPOT_CHECKS = 4  # in each subdomain


@pytest.fixture
def path(tmp_path):
    return tmp_path / "run.db"


class Interrupting:
    """Presses Ctrl-C on every `period`th call. Its state is on the class, where no fingerprint looks."""

    period = calls = 0

    def __call__(self, hypothesis, case):
        Interrupting.calls += 1
        if self.period and self.calls % self.period == 0:
            raise KeyboardInterrupt
        return bowl_cost(hypothesis, case)


class InTwoParts:
    """Its limit rises on the way, so a replay must not be held to the first one."""

    def search(self, lab):
        yield from lab.delegate(HillClimb(), share=0.4)
        yield from lab.delegate(HillClimb())


def until_done(call):
    interruptions = 0
    while True:
        try:
            return call(), interruptions
        except KeyboardInterrupt as interrupt:
            assert "same command" in interrupt.__notes__[0]
            interruptions += 1


@pytest.mark.parametrize(
    ("strategy", "rounds"), [(HillClimb(), 1), (HillClimb(), 2), (InTwoParts(), 1), ("population", 1)]
)
def test_an_interrupted_run_ends_as_an_unbroken_one_and_repeats_nothing(path, strategy, rounds):
    unbroken = lk.learn(bowl(), strategy, budget=700 * rounds, rounds=rounds)
    Interrupting.period, Interrupting.calls = 97, 0
    problem = bowl(evaluate=Interrupting())
    result, stops = until_done(lambda: lk.learn(problem, strategy, budget=700 * rounds, rounds=rounds, journal=path))
    assert (result.to_dict(), result.history) == (unbroken.to_dict(), unbroken.history)
    assert Interrupting.calls == unbroken.evaluations + stops
    assert stops > 4


def test_a_timed_run_resumes_with_its_results(path):
    Interrupting.period, Interrupting.calls = 150, 0
    problem, race = bowl(evaluate=Interrupting()), lk.strategy("population", method="race")
    with pytest.raises(KeyboardInterrupt):
        lk.learn(problem, race, seconds=1.5, journal=path)
    before = lk.read_journal(path, problem.space)
    Interrupting.period = 0
    result = lk.learn(problem, race, seconds=1.5, journal=path)
    assert result.accepted
    assert Interrupting.calls == result.evaluations + 1
    assert all(result.history[old.number].hypothesis == old.hypothesis for old in before.history)


def test_kill_9_loses_only_the_last_moment(path):
    script = (
        "import sys, time; import learnkit as lk; from tests.problems import *\n"
        "def evaluate(h, case): print(flush=True); time.sleep(0.003); return bowl_cost(h, case)\n"
        "lk.learn(bowl(evaluate=evaluate), HillClimb(), budget=900, journal=sys.argv[1])"
    )
    for calls in (250, 300):
        with subprocess.Popen([sys.executable, "-c", script, path], cwd=ROOT, stdout=subprocess.PIPE) as run:
            run.stdout.read(calls)
            run.kill()
    halfway = lk.read_journal(path)
    assert not halfway.finished
    assert halfway.evaluations > 200
    result = lk.learn(bowl(), HillClimb(), budget=900, journal=path)
    assert result.to_dict() == lk.learn(bowl(), HillClimb(), budget=900).to_dict()


def test_a_result_is_written_while_a_long_evaluation_runs(path):
    def evaluate(hypothesis, case):
        if len(counted.calls) == 6:
            deadline = time.monotonic() + 20
            while lk.read_journal(path).evaluations < 5:
                assert time.monotonic() < deadline
                time.sleep(0.1)
        return bowl_cost(hypothesis, case)

    counted = Counted(evaluate)
    assert lk.confirm(bowl(evaluate=counted), [BEST], journal=path).accepted


def test_a_finished_run_is_answered_from_the_journal(path):
    counted = Counted()
    first = lk.learn(bowl(evaluate=counted), budget=300, journal=path)
    again = lk.learn(bowl(evaluate=counted), budget=300, journal=path)
    assert again.to_dict() == first.to_dict() == lk.read_journal(path).to_dict()
    assert len(counted.calls) == first.evaluations + 2 * SPOT_CHECKS
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize("strategy", [HillClimb(), "population"])
def test_a_larger_budget_goes_on_and_counts_the_risk(path, strategy):
    counted = Counted()
    first = lk.learn(bowl(evaluate=counted), strategy, budget=300, journal=path)
    second = lk.learn(bowl(evaluate=counted), strategy, budget=1200, journal=path)
    assert first.evaluations < second.evaluations == len(set(counted.calls)) <= 1200
    assert len(counted.calls) == second.evaluations + 2 * SPOT_CHECKS
    assert second.accepted
    assert (first.risk, second.risk) == (0.05, 0.1)
    assert "over 2 attempts" in str(second)


def test_a_crash_at_the_gate_buys_no_second_try(path):
    Interrupting.period, Interrupting.calls = 30, 0
    with pytest.raises(KeyboardInterrupt):
        lk.learn(bowl(evaluate=Interrupting()), Nominate([BEST]), budget=500, journal=path)
    assert lk.learn(bowl(), Nominate([BEST]), budget=500, journal=path, seed=1).risk == 0.1


def test_reordered_and_added_cases_keep_their_results_and_sides(path):
    searched = []

    class Spy(HillClimb):
        def search(self, lab):
            searched.append(set(lab.examples()))
            yield from super().search(lab)

    counted = Counted()
    first = lk.learn(bowl(evaluate=counted, subdomains={"a": range(200)}), Spy(), budget=400, journal=path)
    shuffled = bowl(evaluate=counted, subdomains={"a": range(199, -1, -1)})
    assert lk.learn(shuffled, Spy(), budget=400, journal=path).to_dict() == first.to_dict()
    lk.learn(bowl(evaluate=counted, subdomains={"a": range(299, -1, -1)}), Spy(), budget=1500, journal=path, seed=5)
    assert searched[1] & set(range(200)) == searched[0]
    assert len(searched[1]) == 150
    assert len(counted.calls) == len(set(counted.calls)) + 2 * SPOT_CHECKS


@pytest.mark.parametrize("holds", [True, False])
def test_a_standing_incumbent_must_hold_in_an_added_subdomain(path, holds):
    def problem(names):
        return simulated(lambda h, name, draw: draw.gauss(1 if holds or name != "c" else -1, 0.2), names)

    assert lk.learn(problem("ab"), Nominate([7]), budget=1000, journal=path).best == 7
    result = lk.learn(problem("abc"), Nominate([]), budget=2000, journal=path)
    assert (result.accepted, result.best) == (holds, 7 if holds else 0)
    assert result.verdict.subdomains["c"].status == ("won" if holds else "lost")
    assert ("withdrawn" in str(result)) != holds


def test_spent_confirmation_cases_are_never_used_again(path):
    problem = bowl(subdomains={"a": range(8)})
    first = lk.learn(problem, Nominate([BEST]), budget=100, journal=path)
    second = lk.learn(problem, Nominate([{"x": 0.31, "y": 0.6}]), budget=200, journal=path)
    assert second.evaluations == first.evaluations
    assert "are spent. Add cases" in str(second)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"maximize": True}, "direction"),
        ({"space": Parameters({"x": Real(0.1, 2), "y": Real(0, 1)})}, "x has lost values"),
        ({"evaluate": lambda h, case: 2 * bowl_cost(h, case)}, "evaluate has changed"),
        ({"subdomains": {"made": lambda i: ("other", i)}}, "other content"),
    ],
)
def test_a_changed_problem_is_noticed_and_the_journal_left_alone(path, change, message):
    lk.learn(bowl(), HillClimb(), budget=300, journal=path)
    before = path.read_bytes()
    with pytest.raises(lk.LearnkitError, match=message):
        lk.learn(bowl(**change), HillClimb(), budget=900, journal=path)
    assert path.read_bytes() == before


def test_a_changed_constant_or_instance_file_is_noticed(path, tmp_path):
    files = [tmp_path / f"{n}.txt" for n in range(9)]
    for file in files:
        file.write_text("1")

    def run(scale):
        problem = bowl(subdomains={"a": files}, evaluate=lambda h, file: scale * bowl_cost(h, file.name))
        return lk.learn(problem, HillClimb(), budget=100, journal=path)

    run(1)
    with pytest.raises(lk.LearnkitError, match="evaluate has changed"):
        run(2)
    files[3].write_text("2")
    with pytest.raises(lk.LearnkitError, match="other content"):
        run(1)


def test_a_second_writer_is_refused(path):
    class Intruder:
        def search(self, lab):
            with pytest.raises(lk.LearnkitError, match="in use"):
                lk.learn(bowl(), journal=path)
            yield [BEST]

    assert lk.learn(bowl(), Intruder(), journal=path).accepted


def test_a_copy_of_the_folder_does_not_drop_the_lock(path, tmp_path_factory):
    script = (
        "import sys, learnkit as lk; from tests.problems import bowl\n"
        "try: lk.Run(bowl(), journal=sys.argv[1])\n"
        "except lk.LearnkitError as error: print(error)"
    )
    with lk.Run(bowl(), HillClimb(), journal=path):
        shutil.copytree(path.parent, tmp_path_factory.mktemp("backup") / "copy")
        assert is_being_written(path)
        assert "is in use" in subprocess.check_output([sys.executable, "-c", script, path], cwd=ROOT, text=True)
    assert not is_being_written(path)


def test_a_database_that_another_program_holds_is_busy_and_not_damaged(path, monkeypatch):
    lk.learn(bowl(), HillClimb(), budget=300, journal=path)
    monkeypatch.setattr(reading, "_PATIENCE", 0.01)
    with contextlib.closing(sqlite3.connect(path)) as browser:
        browser.execute("BEGIN EXCLUSIVE")
        for call in (lambda: lk.learn(bowl(), journal=path), lambda: lk.read_journal(path)):
            with pytest.raises(lk.LearnkitError, match="is busy"):
                call()


def test_commits_are_made_in_the_mode_that_survives_a_power_cut(path, monkeypatch):
    connections, connect = [], sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda *a, **k: connections.append(connect(*a, **k)) or connections[-1])
    with lk.Run(bowl(), HillClimb(), journal=path):
        assert connections[-1].execute("PRAGMA synchronous").fetchone() == (3,)  # EXTRA


def alter(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.executescript(statement)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: alter(path, "PRAGMA user_version = 4"), "newer learnkit"),
        (lambda path: alter(path, "PRAGMA application_id = 0"), "other program's database"),
        (lambda path: alter(path, "UPDATE stages SET json = '{'"), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:9000]), "damaged"),
        (lambda path: path.write_text("my notes"), "not a learnkit journal"),
    ],
)
def test_a_newer_damaged_or_foreign_file_is_refused_and_untouched(path, spoil, message):
    lk.learn(bowl(), HillClimb(), budget=300, journal=path)
    spoil(path)
    before = path.read_bytes()
    for call in (lambda: lk.learn(bowl(), journal=path), lambda: lk.read_journal(path)):
        with pytest.raises(lk.LearnkitError, match=message):
            call()
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_a_full_disk_stops_the_run_and_leaves_a_journal_that_resumes(path):
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    script = (
        f"import resource, sys; resource.setrlimit(resource.RLIMIT_FSIZE, (150_000, {limits[1]}))\n"
        "import learnkit as lk; from tests.problems import *\n"
        "try: lk.learn(bowl(), HillClimb(), budget=9000, journal=sys.argv[1])\n"
        "except lk.LearnkitError as error: print(error)"
    )
    assert "disk full" in subprocess.check_output([sys.executable, "-B", "-c", script, path], cwd=ROOT, text=True)
    assert not lk.read_journal(path).finished
    assert (
        lk.learn(bowl(), HillClimb(), budget=9000, journal=path).best == lk.learn(bowl(), HillClimb(), budget=9000).best
    )


def sample_problem():
    """The problem of samples/journal-1.db: two measures, two repeats, and a region that fails."""

    def evaluate(hypothesis, case):
        return (
            {"time": 1 + (hypothesis["x"] - 0.3) ** 2 + case % 7 / 100, "memory": 1} if hypothesis["y"] < 0.9 else None
        )

    subdomains = {"listed": range(100), "made": lambda index: index}
    return bowl(
        evaluate=evaluate, subdomains=subdomains, objective="time", constraints={"memory": lk.Constraint(0)}, repeats=2
    )


def test_a_journal_of_format_version_1_opens_whole_and_goes_on(path):
    shutil.copy(SAMPLES / "journal-1.db", path)
    stored = lk.read_journal(path, sample_problem().space)
    assert (stored.accepted, stored.evaluations, len(stored.history)) == (True, 500, 29)
    assert stored.best == lk.load(SAMPLES / "hypothesis-1.json", sample_problem().space)
    counted = Counted(sample_problem().evaluate)
    result = lk.learn(
        attrs.evolve(sample_problem(), evaluate=counted), Nominate([stored.best]), budget=999, journal=path
    )
    assert (result.best, result.evaluations, len(result.history)) == (
        stored.best,
        stored.evaluations,
        len(stored.history),
    )
    assert {call[0] for call in counted.calls} == {repr(stored.best), repr(stored.incumbent)}  # The code differs.
