"""A strategy's tests: from hypotheses and cases to scores, within the search's budget."""

import itertools
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from learnkit.engine.running.scheduler import Key, Plan, Scheduler
from learnkit.engine.search.budget import SearchBudget
from learnkit.engine.search.capping import Caps
from learnkit.engine.search.scores import Scores
from learnkit.engine.store.record import Entry
from learnkit.engine.store.store import Store
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.problem.cases import Case, Slot
from learnkit.problem.problem import Problem

_IDLE_TESTS = 1000  # After so many tests in a row with nothing new to run, the strategy has run out of ideas.


class SearchOver(BaseException):
    """Ends a search from within the lab. It is no `Exception`, so a strategy's `except Exception` lets it through."""

    def __init__(self, shortlist: list[Any] | None = None) -> None:
        super().__init__("The search budget is spent.")
        self.shortlist = shortlist or []


class _Test(NamedTuple):
    hypotheses: list[Any]
    entries: list[Entry]
    cases: list[Case]


class Tester:
    """Carries out `Lab.test`.

    Attributes:
        idle: the tests in a row that needed no evaluation.
        has_shortlist: whether the strategy has yielded yet.
    """

    def __init__(
        self,
        problem: Problem,
        gate: Gate,
        store: Store,
        scheduler: Scheduler,
        budget: SearchBudget,
        is_search_slot: Callable[[Slot], bool],
    ) -> None:
        self.idle, self.has_shortlist = 0, False
        self._store, self._scheduler, self._budget, self._is_search_slot = store, scheduler, budget, is_search_slot
        self._caps = Caps(store) if problem.capping else None
        self._margins = {one.name: one.margin for one in store.scoring.measures} | {problem.objective: gate.tolerance}

    def test(self, requests: Iterable[tuple[Iterable[Any], Iterable[Case]]]) -> list[Scores]:
        tests = [self._read(list(hypotheses), cases) for hypotheses, cases in requests]
        plan = self._plan(tests)
        self.idle = 0 if plan else self.idle + 1
        if self.idle >= _IDLE_TESTS or (self._budget.stopped if plan else self._budget.over):
            raise SearchOver
        if plan and not (self._budget.affords(plan) and self._run(plan, tests)):
            raise SearchOver(None if self.has_shortlist else self._salvage(tests[0]))
        traces, self._scheduler.traces = self._scheduler.traces, {}
        return [self._scores(test, traces) for test in tests]

    def _read(self, hypotheses: list[Any], cases: Iterable[Case]) -> _Test:
        try:
            distinct = list({case.calls[0][0]: case for case in cases}.values())
        except (AttributeError, TypeError) as error:
            raise LearnkitError("lab.test needs a list of the cases that lab.cases gives, not their data.") from error
        return _Test(hypotheses, [self._store.entry(hypothesis) for hypothesis in hypotheses], distinct)

    def _plan(self, tests: Iterable[_Test], *, exact: bool = False) -> Plan:
        """Rivals that have failed are not run again."""
        store = self._store
        plan: Plan = {}
        for _, entries, cases in tests:
            rivals = [entry for entry in entries if not store.failed(entry)]
            if self._budget.timed:  # If time runs out, what has run should cover every subdomain.
                cases = [case for row in _rows(cases) for case in row]
            plan |= self._scheduler.plan(rivals, store.baseline, cases, bounds=bool(self._caps) and not exact)
        return plan

    def _run(self, plan: Plan, tests: list[_Test]) -> bool:
        """Under capping there are three batches: the incumbent, its rivals, and their runs that were cut too soon."""
        if self._caps is None:
            done = self._batch(plan)
        else:
            own = {key: job for key, job in plan.items() if key[0] is self._store.baseline}
            done = self._batch(own) and self._batch(self._caps.first({k: j for k, j in plan.items() if k not in own}))
            again = self._caps.raised(self._plan(tests, exact=True), self._budget.cost_left) if done else {}
            if again and self._budget.affords(again):
                self._batch(again)
        self._budget.take_reading()
        return done

    def _batch(self, plan: Plan) -> bool:
        return self._scheduler.run(plan, self._budget.end, searching=True)

    def _scores(self, test: _Test, traces: dict[Key, bytes]) -> Scores:
        store, (hypotheses, entries, cases) = self._store, test
        slots = [slot for case in cases for slot, _ in case.calls]
        gains, usable = store.scoring.gains([entry.known for entry in entries], store.baseline.results, slots)
        columns: dict[str, list[int]] = {case.subdomain: [] for case in cases}
        for column in usable.nonzero()[0].tolist():
            columns[cases[column].subdomain].append(column)
        return Scores(
            hypotheses=hypotheses,
            entries=entries,
            failed=[store.failed(entry) for entry in entries],
            gains=gains,
            cases=cases,
            columns=columns,
            margins=self._margins,
            traces=traces,
            find=store.find,
            is_search_slot=self._is_search_slot,
        )

    def _salvage(self, test: _Test) -> list[Any]:
        """The search is over before its first shortlist: rank on the part of the test that can be had."""
        hypotheses, entries, cases = test
        done: list[Case] = []
        for cells in _rows(cases):
            row = _Test(hypotheses, entries, cells)
            while not done and row.entries and not self._budget.affords(self._plan([row])):
                entries = entries[:-1]
                row = row._replace(entries=entries)
            plan = self._plan([row])
            if plan and not (self._budget.affords(plan) and self._run(plan, [row])):
                break
            done += row.cases
        return self._scores(_Test(hypotheses[: len(entries)], entries, done), {}).ranked() if done else []


def _rows(cases: list[Case]) -> list[list[Case]]:
    """The first case of each subdomain, then the second of each, and so on."""
    columns: dict[str, list[Case]] = {}
    for case in cases:
        columns.setdefault(case.subdomain, []).append(case)
    return [list(filter(None, row)) for row in itertools.zip_longest(*columns.values())]
