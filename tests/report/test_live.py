"""The page that is rewritten during a run, and the report on a journal whose run is going."""

import re
from types import SimpleNamespace

import attrs
import pytest

import learnkit as lk
from learnkit.learning import live
from tests.report.test_page_samples import MARKUP, Ladder, cost, problem, render


@pytest.fixture
def always_due(monkeypatch):
    monkeypatch.setattr(live, "_SECONDS_BETWEEN", 1e-9)
    monkeypatch.setattr(live, "_MOST_SHARE", 1e9)


def watching(watch):
    """The samples' problem, which calls `watch` with the number of each evaluation before it is made."""
    calls = []

    def evaluate(level, case):
        calls.append(level)
        watch(len(calls))
        return cost(level, case)

    return attrs.evolve(problem({"plain": -20, MARKUP: -5}), evaluate=evaluate)


def test_the_page_follows_the_run_and_ends_as_its_result(tmp_path, always_due):
    path, seen = tmp_path / "run.html", {}
    tracked = watching(lambda call: seen.update({call: path.read_text("utf-8")}))
    result = lk.learn(tracked, Ladder(), budget=100, report=path)

    assert "searching, after 0 of 100 evaluations" in seen[1]
    late = seen[50]
    for words in ("testing the finalists", "level 20", "The leader by subdomain", "+39%", "2 of the candidates"):
        assert words in late
    assert int(re.search(r"evaluations left</dt><dd>(\d+)", late)[1]) == pytest.approx(51, abs=6)
    assert "<script" not in late
    assert path.read_text("utf-8") == render(result)
    assert [file.name for file in tmp_path.iterdir()] == ["run.html"]
    assert result.to_dict() == lk.learn(watching(int), Ladder(), budget=100).to_dict()


def test_a_page_that_is_slow_to_write_is_written_less_often(tmp_path, monkeypatch):
    clock, writes = [0.0], []

    def tick(seconds):
        clock[0] += seconds

    monkeypatch.setattr(live, "time", SimpleNamespace(monotonic=lambda: clock[0], strftime=str))
    monkeypatch.setattr(live, "write_page", lambda path, page: writes.append(tick(0.1)))
    lk.learn(watching(lambda call: tick(1)), Ladder(), budget=300, report=tmp_path / "run.html")
    assert 0.005 < 0.1 * len(writes) / clock[0] < 0.02


@pytest.mark.parametrize("error", [KeyboardInterrupt, lk.LearnkitError])
def test_a_run_that_is_stopped_leaves_a_page_that_says_so(tmp_path, error):
    def stop(event):
        if event.evaluations == 30:
            raise error

    with pytest.raises(error):
        lk.learn(problem(), Ladder(), budget=300, report=tmp_path / "run.html", callback=stop)
    page = (tmp_path / "run.html").read_text("utf-8")
    assert "was stopped after 30 of 300" in page
    assert "refresh" not in page


def test_a_page_that_cannot_be_written_never_costs_the_result(tmp_path, always_due):
    (folder := tmp_path / "pages").mkdir()

    def remove(call):
        if call == 5:
            folder.rename(tmp_path / "moved")

    with pytest.warns(UserWarning, match="cannot be written"):
        assert lk.learn(watching(remove), Ladder(), budget=100, report=folder / "run.html").accepted


@pytest.mark.parametrize("report", ["absent/run.html", ".", "", 3, "run.db"])
def test_a_bad_path_is_refused_before_anything_runs(tmp_path, monkeypatch, report):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(lk.LearnkitError):
        lk.confirm(watching(pytest.fail), [1], journal="run.db", report=report)
    assert not list(tmp_path.iterdir())


def test_a_journal_tells_a_run_that_is_going_from_one_that_was_stopped(tmp_path, cli):
    journal, printed = tmp_path / "run.db", []

    def look(event):
        if isinstance(event, lk.events.GateLook):
            printed.append(cli("report", journal)[1])
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        lk.learn(problem(), Ladder(), budget=300, journal=journal, callback=look)
    assert re.match(r"Running: testing the finalists on unseen cases, after \d+ of 300 evaluations", printed[0])
    assert "resumes" not in printed[0]
    assert "stopped after" in cli("report", journal)[1]
