"""Carrying the cases that chose a hypothesis from one call to the next."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from learnkit.engine.journal import Contents
from learnkit.engine.session.opening import Session
from learnkit.engine.session.settings import Settings
from learnkit.engine.store.record import Entry, Stage
from learnkit.problem.cases import CaseId
from learnkit.problem.problem import Problem
from learnkit.problem.provenance import PastRun, UsedCases, from_file, key_of, remember_file


def remember_run(session: Session) -> None:
    """Let the problem remember what this call of `learn` tried, and on which cases."""
    problem, store = session.problem, session.store
    searched = {name: list(pool.ids("search")) for name, pool in session.pools.items() if not pool.endless}
    generated = {name: pool.generated for name, pool in session.pools.items() if pool.endless}
    run = PastRun(
        space=problem.space,
        evaluate=problem.evaluate,
        journal=_journal(session.settings),
        tried=frozenset(entry.key for entry in store.entries if entry is not store.first),
        starts=frozenset(key_of(problem.space, start) for start in session.settings.start),
        cases=_used(searched, generated, session.stages.past, store.entries),
    )
    problem.provenance.add(run)


def remember_journal(contents: Contents, hypotheses: Iterable[Any]) -> None:
    """These hypotheses were read from a journal, whose cases chose them."""
    generated = {name: 0 for name, rows in contents.cases.items() if "#0" in rows}  # A function has such rows.
    searched = {
        name: [id_ for id_, (role, _) in rows.items() if role == "search"]
        for name, rows in contents.cases.items()
        if name not in generated
    }
    incumbents = [contents.entries[stage.first].hypothesis for stage in contents.stages]
    found = [one for one in hypotheses if not any(one is incumbent for incumbent in incumbents)]
    remember_file(found, [_used(searched, generated, contents.stages, contents.entries)])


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


def _used(
    searched: dict[str, list[CaseId]], generated: Mapping[str, int], stages: Sequence[Stage], entries: Sequence[Entry]
) -> UsedCases:
    """Whatever has run on a case, an incumbent has run on it too."""
    met: dict[str, set[CaseId]] = defaultdict(set)
    for number in {number for stage in stages for number in stage.baselines}:
        for subdomain, id_, _ in entries[number].results:
            met[subdomain].add(id_)
    return UsedCases(
        searched=searched,
        judged={name: sorted(met[name] - set(ids), key=str) for name, ids in searched.items()},
        generated={name: max([count, *(int(id_) + 1 for id_ in met[name])]) for name, count in generated.items()},
    )


def _runs_that_tried(problem: Problem, settings: Settings, hypothesis: Any) -> Iterator[PastRun]:
    """The journal of this call is left out, since it knows its own cases."""
    journal = _journal(settings)
    for run in problem.provenance.runs:
        same_journal = journal is not None and run.journal == journal
        if run.evaluate is problem.evaluate and not same_journal and key_of(run.space, hypothesis) in run.tried:
            yield run


def _journal(settings: Settings) -> Path | None:
    return None if settings.journal is None else Path(settings.journal).resolve()
