"""Carrying the cases that chose a hypothesis from one call to the next."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from learnkit.engine.session.opening import Session
from learnkit.engine.session.settings import Settings
from learnkit.problem.problem import Problem
from learnkit.problem.provenance import PastRun, UsedCases, from_file, key_of


def remember_run(session: Session) -> None:
    """Let the problem remember what this call of `learn` tried, and on which cases."""
    problem, store = session.problem, session.store
    lists = {name: pool for name, pool in session.pools.items() if not pool.endless}
    searched = {name: list(pool.ids("search")) for name, pool in lists.items()}
    baselines = {number for stage in session.stages.past for number in stage.baselines}
    met = {slot[:2] for number in baselines for slot in store.entries[number].results}
    judged = {
        name: sorted((id_ for home, id_ in met if home == name and pool.role_of(id_) != "search"), key=str)
        for name, pool in lists.items()
    }
    generated = {
        name: max([pool.generated, *(int(id_) + 1 for home, id_ in met if home == name)])
        for name, pool in session.pools.items()
        if pool.endless
    }
    run = PastRun(
        space=problem.space,
        evaluate=problem.evaluate,
        journal=_journal(session.settings),
        tried=frozenset(entry.key for entry in store.entries if entry is not store.first),
        starts=frozenset(key_of(problem.space, start) for start in session.settings.start),
        cases=UsedCases(searched=searched, judged=judged, generated=generated),
    )
    problem.provenance.add(run)


def barred_for_candidates(problem: Problem, settings: Settings, candidates: Iterable[Any]) -> list[UsedCases]:
    """The search's cases chose such a candidate, and the gate's cases chose among the finalists."""
    found = []
    for candidate in candidates:
        found += from_file(candidate)
        found += [run.cases for run in _runs_that_tried(problem, settings, candidate)]
    return found


def barred_for_starts(problem: Problem, settings: Settings) -> list[UsedCases]:
    """The search set that found a start stays a search set.

    Runs that were given the same start are left out, so that the same call gives the same result twice.
    """
    found = []
    for start in settings.start:
        key = key_of(problem.space, start)
        found += from_file(start)
        found += [run.cases for run in _runs_that_tried(problem, settings, start) if key not in run.starts]
    return [cases.without_judged() for cases in found]


def _runs_that_tried(problem: Problem, settings: Settings, hypothesis: Any) -> Iterator[PastRun]:
    """The journal of this call is left out, since it knows its own cases."""
    journal = _journal(settings)
    for run in problem.provenance.runs:
        same_journal = journal is not None and run.journal == journal
        if run.evaluate is problem.evaluate and not same_journal and key_of(run.space, hypothesis) in run.tried:
            yield run


def _journal(settings: Settings) -> Path | None:
    return None if settings.journal is None else Path(settings.journal).resolve()
