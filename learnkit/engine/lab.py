"""Where a strategy runs its experiments."""

import itertools
import json
import time
from collections.abc import Generator, Iterable, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count, check_number
from learnkit.engine import registry
from learnkit.engine.budget import SearchBudget
from learnkit.engine.cases import Case, Pool
from learnkit.engine.evaluator import Outcome
from learnkit.engine.ledger import Ledger, Plan
from learnkit.engine.problem import Problem
from learnkit.engine.record import FIRST, Entry
from learnkit.engine.scores import Scores
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate

_IDLE_TESTS = 1000
_GENERATED_EXAMPLES = 1000


class SearchOver(BaseException):
    """Ends a search from within the lab. It is no `Exception`, so a strategy's `except Exception` lets it through."""

    def __init__(self, shortlist: list[Any] | None = None) -> None:
        super().__init__("The search budget is spent.")
        self.shortlist = shortlist or []


class Lab:
    """Caching, budget, workers, failures and the journal, on search cases alone.

    Attributes:
        space: the problem's rule space.
        rng: the only source of randomness that a strategy should use.
        incumbent: the hypothesis to beat.
        subdomains: their names.
        gate: the gate that the finalists will face.
    """

    def __init__(
        self,
        problem: Problem,
        gate: Gate,
        ledger: Ledger,
        pools: Mapping[str, Pool],
        budget: SearchBudget,
        *,
        incumbent: Entry,
        rng: np.random.Generator,
        notes: dict[str, Any],
    ) -> None:
        self.space = problem.space
        self.rng = rng
        self.incumbent = incumbent.hypothesis
        self.subdomains = tuple(pools)
        self.gate = gate
        self._problem, self._ledger, self._pools, self._budget = problem, ledger, pools, budget
        self._baseline, self._notes = incumbent, notes
        self._streams = {name: pool.search_cases() for name, pool in pools.items()}
        self._margins = {one.name: one.margin for one in ledger.scoring.measures} | {problem.objective: gate.tolerance}
        self._earlier = [entry for entry in ledger.entries if entry.results and entry is not incumbent]
        self._idle = 0
        self._has_shortlist = False

    @cached_property
    def start(self) -> Any:
        """The incumbent if it belongs to the space, else a sample."""
        if self._baseline.number != FIRST or self._ledger.incumbent_belongs:
            return self.incumbent
        return self.space.sample(self.rng) if hasattr(self.space, "sample") else next(iter(self.space.most_specific()))

    @cached_property
    def problem(self) -> Problem:
        """The problem, with its search cases only."""
        sources = {
            name: partial(_search_case, pool) if pool.endless else [pool.case(id_).data for id_ in pool.ids("search")]
            for name, pool in self._pools.items()
        }
        return attrs.evolve(self._problem, subdomains=sources)

    @property
    def remaining(self) -> int:
        """The evaluations left to the search; under a time limit, an estimate. The gate's reserve is not in it."""
        if self._budget.cold:
            self._measure_speed()
        return self._budget.remaining()

    @property
    def reserve(self) -> int:
        """The evaluations kept for the gate, which also gets whatever the search leaves."""
        return self._budget.reserve

    def cases(self, n: int, subdomain: str | None = None) -> list[Case]:
        """The next `n` search cases of each subdomain, or of one. A finite list is cycled."""
        if not isinstance(n, int) or n < 0:
            check_count("The number of cases", n, least=0)
        if subdomain is not None and subdomain not in self._streams:
            raise LearnkitError(f"There is no subdomain {subdomain!r}; there are {', '.join(self.subdomains)}.")
        names = self.subdomains if subdomain is None else (subdomain,)
        return [case for name in names for case in itertools.islice(self._streams[name], n)]

    def examples(self) -> list[Any]:
        """Every search case once, free of budget, subdomains interleaved. A function gives its first thousand."""
        columns = [
            [pool.case(id_).data for id_ in itertools.islice(pool.ids("search"), len(pool) or _GENERATED_EXAMPLES)]
            for pool in self._pools.values()
        ]
        return [column[row] for row in range(max(map(len, columns))) for column in columns if row < len(column)]

    def test(self, hypotheses: Iterable[Any], cases: Iterable[Case]) -> Scores:
        """Compare hypotheses with the incumbent on these cases, each counted once. Known results cost nothing."""
        return self.test_each([(hypotheses, cases)])[0]

    def test_each(self, tests: Iterable[tuple[Iterable[Any], Iterable[Case]]]) -> list[Scores]:
        """Several tests in one batch, which keeps more workers busy."""
        ledger = self._ledger
        requests = [self._request(list(hypotheses), cases) for hypotheses, cases in tests]
        plan: Plan = {}
        for _, entries, cases in requests:
            plan |= ledger.plan(entries, self._baseline, cases)
        self._idle = 0 if plan else self._idle + 1
        if self._idle >= _IDLE_TESTS or (not plan and self._budget.out_of_time):
            raise SearchOver
        if (plan and ledger.cost(plan) > self._budget.evaluations_left) or not ledger.run(plan, self._budget.end):
            raise SearchOver(None if self._has_shortlist else self._salvage(*requests[0]))
        return [self._scores(*request) for request in requests]

    def run(self, hypothesis: Any, case: Case) -> Outcome:
        """One evaluation with its trace: in this process, and not cached or journalled, so a live learner may run.

        No timeout applies, and whatever `evaluate` raises reaches the strategy.
        """
        ledger = self._ledger
        if self._budget.evaluations_left - len(ledger.replay) < 1 or self._budget.out_of_time:
            raise SearchOver
        self._idle, start = 0, time.monotonic()
        ledger.spent += 1
        returned = case._evaluator.call(hypothesis, case.data, case._calls[0][1])
        ledger.count(1, time.monotonic() - start)
        return returned if isinstance(returned, Outcome) else Outcome(returned)

    def recall(self) -> list[tuple[Any, list[Case]]]:
        """The hypotheses of earlier rounds and runs that have not failed, each with the search cases that it ran on."""
        known = []
        for entry in self._earlier:
            slots = sorted(filter(self._is_search_case, entry.results), key=repr)
            if slots and not self._ledger.failed(entry) and (entry.number != FIRST or self._ledger.incumbent_belongs):
                known.append((entry.hypothesis, [self._pools[name].case(id_) for name, id_, _ in slots]))
        return known

    def derive(self, child: Any, *parents: Any) -> None:
        """Record where a hypothesis came from."""
        self._ledger.derive(child, parents)

    def note(self, name: str, data: Any) -> None:
        """Keep JSON values for the result and its report. A later note replaces an earlier one of the same name."""
        try:
            self._notes[name] = json.loads(json.dumps(data, default=_plain), parse_constant=lambda _: None)
        except (TypeError, ValueError) as error:
            raise LearnkitError(f"The note {name!r} must be made of JSON values: {error}") from error

    def delegate(self, strategy: Any, share: float = 1.0) -> Generator[list[Any], None, list[Any]]:
        """Run a strategy on a share of what remains, yielding what it yields. Returns its last shortlist."""
        check_number("share", share, above=0, most=1)
        search = registry.resolve(strategy).search(self)
        if not isinstance(search, Iterable) or isinstance(search, Sequence):
            raise LearnkitError("A strategy's search must be a generator: write `yield [best]`, not `return`.")
        outer, shortlist = self._budget.limits, []
        if share < 1:
            self._budget.limits = self._budget.share(share)
        try:
            for yielded in search:
                if not isinstance(yielded, list | tuple):
                    raise LearnkitError(f"A strategy must yield a list of hypotheses, best first; got {yielded!r:.80}.")
                shortlist, self._has_shortlist = list(yielded), True
                yield shortlist
                if self._budget.out_of_time:
                    break
        except SearchOver as over:
            if over.shortlist:
                shortlist, self._has_shortlist = over.shortlist, True
                yield shortlist
        finally:
            self._budget.limits, self._idle = outer, 0
        return shortlist

    def _request(self, hypotheses: list[Any], cases: Iterable[Case]) -> tuple[list[Any], list[Entry], list[Case]]:
        distinct = _distinct(cases)
        return hypotheses, [self._ledger.entry(hypothesis) for hypothesis in hypotheses], distinct

    def _scores(self, hypotheses: list[Any], entries: list[Entry], cases: list[Case]) -> Scores:
        ledger = self._ledger
        slots = [slot for case in cases for slot, _ in case._calls]
        gains, usable = ledger.scoring.gains([entry.results for entry in entries], self._baseline.results, slots)
        columns: dict[str, list[int]] = {case.subdomain: [] for case in cases}
        for column in usable.nonzero()[0].tolist():
            columns[cases[column].subdomain].append(column)
        failed = [ledger.failed(entry) for entry in entries]
        return Scores(
            hypotheses=hypotheses,
            entries=entries,
            failed=failed,
            gains=gains,
            columns=columns,
            margins=self._margins,
            find=ledger.entry,
        )

    def _salvage(self, hypotheses: list[Any], entries: list[Entry], cases: list[Case]) -> list[Any]:
        """The search is over before its first shortlist: rank on the part of the test that can be had."""
        by_subdomain = [[case for case in cases if case.subdomain == name] for name in self.subdomains]
        rows = [list(filter(None, row)) for row in itertools.zip_longest(*by_subdomain)]
        done: list[Case] = []
        for row in rows:
            plan = self._ledger.plan(entries, self._baseline, row)
            while not done and entries and self._ledger.cost(plan) > self._budget.evaluations_left:
                entries = entries[:-1]
                plan = self._ledger.plan(entries, self._baseline, row)
            if self._ledger.cost(plan) > self._budget.evaluations_left or not self._ledger.run(plan, self._budget.end):
                break
            done += row
        return self._scores(hypotheses[: len(entries)], entries, done).ranked() if done else []

    def _measure_speed(self) -> None:
        """Run the incumbent on the first search cases, which it would meet anyway: once to warm up, and once timed."""
        first = [list(itertools.islice(pool.search_cases(), 2)) for pool in self._pools.values()]
        for row in zip(*first, strict=True):
            self._budget.warmed_up()
            plan = self._ledger.plan([], self._baseline, row)
            if self._ledger.cost(plan) <= self._budget.evaluations_left:
                self._ledger.run(plan, self._budget.end)

    def _is_search_case(self, slot: tuple[str, Any, int]) -> bool:
        return slot[2] == 0 and slot[0] in self._pools and self._pools[slot[0]].side_of(slot[1]) == "search"


def _distinct(cases: Iterable[Case]) -> list[Case]:
    try:
        return list({case._calls[0][0]: case for case in cases}.values())
    except (AttributeError, TypeError) as error:
        raise LearnkitError("lab.test needs a list of the cases that lab.cases gives, not their data.") from error


def _search_case(pool: Pool, index: int) -> Any:
    return pool.case(pool.index("search", index)).data


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    raise TypeError(f"it holds a {type(value).__name__}")
