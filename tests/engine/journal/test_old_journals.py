"""Files of each format version, most of them journals left unfinished. `samples/make.py` wrote them."""

import contextlib
import shutil
import sqlite3
import zipfile
from pathlib import Path

import pytest

import learnkit as lk
from learnkit.domains import jobshop
from learnkit.engine.journal import Contents
from learnkit.engine.journal.migrations import version_1
from learnkit.spaces import Text
from tests.engine.journal.samples import built_in
from tests.engine.journal.samples.make import cost, learn_decisions, learn_texts, learn_weeks, problem
from tests.problems import Nominate

SAMPLES = Path(__file__).parent / "samples"


def query(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        return connection.execute(statement).fetchall()


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize(("name", "evaluations"), [("searching", 119), ("confirming", 249), ("functions", 119)])
def test_an_unfinished_run_opens_whole_and_goes_on(tmp_path, version, name, evaluations):
    path = Path(shutil.copy(SAMPLES / f"journal-{version}-{name}.db", tmp_path))
    task = problem(functions=name == "functions")
    rows, sides = query(path, "SELECT * FROM evaluations"), query(path, "SELECT subdomain, id, side FROM cases")
    before = lk.read_journal(path, task.space)
    assert (before.finished, before.evaluations) == (False, evaluations)

    try:
        result = lk.learn(task, budget=300, journal=path)
    except lk.LearnkitError as error:
        if (version, name) == (1, "functions") and "bytecode" in str(error):
            pytest.skip("the sample knows its cases by the bytecode of Python 3.11")
        raise
    assert (result.accepted, result.risk) == (True, 0.05)
    assert result.problem.normalization == ("log" if version == 3 else "symmetric")
    assert evaluations < result.evaluations <= 300
    assert query(path, "SELECT * FROM evaluations")[:evaluations] == rows
    assert set(query(path, "SELECT subdomain, id, side FROM cases")) == set(sides)
    runs = query(path, "SELECT hypothesis, subdomain, id, confirming FROM evaluations")
    assert len({run[:3] for run in runs}) == len(runs) == result.evaluations
    assert {(*run[1:3], "confirmation" if run[3] else "search") for run in runs} <= set(sides)
    assert lk.learn(task, budget=300, journal=path).to_dict() == result.to_dict()


def test_cases_that_an_unfinished_gate_spent_are_not_given_to_another_finalist(tmp_path):
    path = Path(shutil.copy(SAMPLES / "journal-1-confirming.db", tmp_path))
    spent = set(query(path, "SELECT subdomain, id FROM evaluations WHERE confirming"))
    result = lk.learn(problem(), Nominate([{"x": 0.301}]), budget=600, journal=path)
    assert result.risk == 0.1
    assert spent.isdisjoint(query(path, "SELECT subdomain, id FROM evaluations WHERE stage = 1"))


def test_a_refused_journal_is_not_migrated(tmp_path):
    path = Path(shutil.copy(SAMPLES / "journal-1-searching.db", tmp_path))
    with pytest.raises(lk.LearnkitError, match="evaluate has changed"):
        lk.learn(problem(lambda h, case: 2 * cost(h, case)), budget=300, journal=path)
    assert path.read_bytes() == (SAMPLES / path.name).read_bytes()


def test_stored_traces_stay_and_give_the_same_rule(tmp_path):
    path = Path(shutil.copy(SAMPLES / "journal-2-decisions.db", tmp_path))
    traces, stored = query(path, "SELECT * FROM traces"), lk.read_journal(path)
    result = learn_decisions(path)
    assert traces
    assert query(path, "SELECT * FROM traces")[: len(traces)] == traces
    assert (result.accepted, result.evaluations) == (True, stored.evaluations)
    assert result.best.choose([[1.9, 1.5], [1.1, 1.5]]) == 1


def test_stored_proposals_are_not_asked_for_again(tmp_path):
    asked = []
    result = learn_texts(shutil.copy(SAMPLES / "journal-2-texts.db", tmp_path), asked.append)
    assert (result.best, asked) == ("16", [])


def test_a_journal_whose_space_and_incumbent_have_changed_repeats_its_verdict(tmp_path):
    path = shutil.copy(SAMPLES / "journal-3-weeks.db", tmp_path)
    stored, result = lk.read_journal(path), learn_weeks(path)
    assert (result.repeated, result.accepted, result.evaluations) == (True, True, stored.evaluations)
    assert result.best["x"] == stored.best.data["x"]


def test_a_saved_hypothesis_for_each_subdomain_opens():
    assert lk.load(SAMPLES / "hypotheses-by-subdomain-1.json", Text()) == {"all": "16"}


@pytest.mark.parametrize("version", [2, 3])
@pytest.mark.parametrize("name", built_in.runs(None))
def test_a_finished_run_of_each_built_in_space_and_strategy_repeats_its_verdict(tmp_path, version, name):
    with zipfile.ZipFile(SAMPLES / f"built-in-{version}.zip") as archive:
        path = Path(archive.extract(f"{name}.db", tmp_path))
    task, strategy, budget = built_in.runs(tmp_path)[name]()
    stored, stages = lk.read_journal(path, task.space), query(path, "SELECT number FROM stages")
    for _ in range(2):
        result = lk.learn(task, strategy, budget=budget, journal=path)
        assert (result.accepted, result.evaluations) == (stored.accepted, stored.evaluations)
        assert result.verdict.to_dict() == stored.verdict.to_dict()
        assert query(path, "SELECT number FROM stages") == stages


def test_the_job_shops_space_of_version_1_is_known_still():
    """The digest is the one that the first release wrote into its journals."""
    contents = Contents(facts={"spaces": ["8d9a33b325aeab5726b4"]})
    version_1.Translator(contents, jobshop.problem(), {}, pytest.fail).space()
    assert contents.facts["space"]["kind"] == "dispatch rules"
