"""Where a strategy runs its experiments."""

import itertools
import json
import math
import time
from collections.abc import Callable, Generator, Iterable, Mapping, MutableMapping, Sequence
from functools import cached_property, partial
from typing import Any

import attrs
import numpy as np

from learnkit.checks import check_count, check_number
from learnkit.display import Blocks, Units
from learnkit.display.notes import stored_note
from learnkit.engine.running.scheduler import Scheduler
from learnkit.engine.search import registry
from learnkit.engine.search.budget import SearchBudget
from learnkit.engine.search.scores import Scores
from learnkit.engine.search.tester import SearchOver, Tester
from learnkit.engine.store.memo import Memos, as_json
from learnkit.engine.store.record import Stage
from learnkit.engine.store.store import Store
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.evaluation.power import Outlook
from learnkit.problem.cases import Case, CasePool, Slot
from learnkit.problem.evaluator import Outcome
from learnkit.problem.problem import Problem

_GENERATED_EXAMPLES = 1000


class Lab:
    """What a strategy's `search` is given. It sees to caching, budget, workers, failures and the journal, and holds
    search cases alone.

    Attributes:
        space: the problem's rule space.
        rng: the only source of randomness that a strategy should use.
        incumbent: the hypothesis to beat.
        starts: hypotheses that the user wants tried first. They have run on a few cases already.
        subdomains: their names.
        gate: the gate that the finalists will face.
        stage: the number of this search within the journal; the same when it is resumed.
    """

    def __init__(
        self,
        problem: Problem,
        gate: Gate,
        store: Store,
        scheduler: Scheduler,
        pools: Mapping[str, CasePool],
        budget: SearchBudget,
        *,
        stage: Stage,
        seed: int,
        outlook: Callable[[float, int], Outlook],
        allowed_reserve: Callable[[float, int], int],
        memos: Memos,
        starts: Sequence[Any] = (),
    ) -> None:
        self.space, self.gate, self.subdomains = problem.space, gate, tuple(pools)
        self.rng = np.random.default_rng([seed, stage.number])
        self.incumbent, self.starts, self.stage = store.baseline.hypothesis, tuple(starts), stage.number
        self._problem, self._store, self._scheduler, self._pools = problem, store, scheduler, pools
        self._budget, self._stage, self._outlook, self._memos = budget, stage, outlook, memos
        self._allowed_reserve = allowed_reserve
        self._shares = 0  # So many strategies, one within another, run on a share of the budget.
        self._tester = Tester(problem, gate, store, scheduler, budget, self._is_search_slot)
        self._streams = {name: pool.search_cases() for name, pool in pools.items()}
        self._earlier = [
            entry for entry in store.entries if entry.known and entry is not store.baseline and not entry.is_probe
        ]

    @cached_property
    def start(self) -> Any:
        """Where to begin: the best of `starts` if it beats the incumbent, else the incumbent if it belongs to the
        space, else a sample."""
        if self._store.baseline is not self._store.first or self._store.incumbent_belongs:
            return self.incumbent
        if self.starts:
            return self.starts[0]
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
    def units(self) -> Units:
        """Writes improvements as the result does, for the figures in a note."""
        return Units(str(self._problem.normalization), bool(self._problem.maximize), self._problem.objective)

    @property
    def remaining(self) -> int:
        """The evaluations left to the search, without the gate's reserve. An estimate, if time or cost is limited."""
        return self._budget.remaining

    @property
    def reserve(self) -> int:
        """The evaluations kept for the gate, which also gets whatever the search leaves."""
        return self._budget.reserve.evaluations

    @property
    def seconds_left(self) -> float:
        """Until the search ends; infinite with no time limit. It is for waiting: a resumed run reads other values."""
        return self._budget.seconds_left

    def outlook(self, extra: float = 0, finalists: int = 1) -> Outlook:
        """The gate's own rule on how likely a hypothesis is to pass.

        Args:
            extra: evaluations that the search would leave to the gate, beyond its reserve.
            finalists: how many would share the gate's risk and evaluations.
        """
        check_count("finalists", finalists)
        return self._outlook(self.reserve + extra, finalists)

    def keep_for_gate(self, evaluations: float, finalists: int = 1) -> None:
        """Change the gate's `reserve`, and with it what is `remaining`, once the search can tell what the gate needs.

        The gate keeps enough to notice rare failures, and no more than so many `finalists` can use. Nothing changes
        under a limit on time or cost, or in a strategy that was delegated only a share.
        """
        check_number("evaluations", evaluations, least=0)
        check_count("finalists", finalists)
        budget = self._budget
        if self._shares or budget.timed or budget.limits.cost < math.inf:
            return
        kept = min(self._allowed_reserve(evaluations, finalists), self.reserve + self.remaining)
        budget.limits = attrs.evolve(budget.limits, evaluations=budget.limits.evaluations + self.reserve - kept)
        budget.reserve = attrs.evolve(budget.reserve, evaluations=kept)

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
        return self._tester.test([(hypotheses, cases)])[0]

    def test_each(self, tests: Iterable[tuple[Iterable[Any], Iterable[Case]]]) -> list[Scores]:
        """Several tests, as pairs of hypotheses and cases, in one batch, which keeps more workers busy."""
        return self._tester.test(tests)

    def run(self, hypothesis: Any, case: Case) -> Outcome:
        """One evaluation with its trace: in this process, and not cached or journalled, so a live learner may run.

        No timeout or cap applies, and whatever `evaluate` raises reaches the strategy.
        """
        if self._problem.evaluate is None:
            raise LearnkitError("This strategy calls evaluate itself, through lab.run, and the problem has none.")
        if not self._budget.affords_run():
            raise SearchOver
        self._tester.idle, start = 0, time.monotonic()
        self._store.count_run()
        returned = case.evaluator.call(hypothesis, case.data, case.calls[0][1])
        self._scheduler.note_run(time.monotonic() - start, partial(case.evaluator.read, returned))
        self._budget.take_reading(journalled=False)
        return returned if isinstance(returned, Outcome) else Outcome(returned)

    def recall(self) -> list[tuple[Any, list[Case]]]:
        """The hypotheses of earlier rounds and runs that have not failed, each with the search cases that it ran on."""
        known = []
        for entry in self._earlier:
            slots = sorted((slot for slot in entry.known if slot[2] == 0 and self._is_search_slot(slot)), key=repr)
            if (
                slots
                and not self._store.failed(entry)
                and (entry is not self._store.first or self._store.incumbent_belongs)
            ):
                known.append((entry.hypothesis, [self._pools[name].case(id_) for name, id_, _ in slots]))
        return known

    def derive(self, child: Any, *parents: Any) -> None:
        """Record where a hypothesis came from."""
        self._store.derive(child, parents)

    def estimate(self, hypothesis: Any, means: Mapping[str, float], errors: Mapping[str, float]) -> None:
        """Say what the search believes of a hypothesis's mean improvement in each subdomain, with standard errors.

        It helps to choose `Result.guess`, in place of the plain means of the search, and has no part in the gate.
        """
        if not all(name in means and name in errors for name in self.subdomains):
            raise LearnkitError(f"An estimate needs a mean and an error for each of {', '.join(self.subdomains)}.")
        beliefs = {name: [float(means[name]), float(errors[name])] for name in self.subdomains}
        if all(math.isfinite(number) for belief in beliefs.values() for number in belief):
            self._stage.estimates[str(self._store.entry(hypothesis).number)] = beliefs

    def note(self, name: str, data: Any, show: Blocks = None) -> None:
        """Keep JSON values for the result. A later note replaces an earlier one of the same name.

        Args:
            name: its key in `Result.notes`.
            data: its value there.
            show: blocks of `learnkit.display` for the printed result and its page. By default the page draws the data.
        """
        text = as_json(stored_note(data, show), f"The note {name!r}")
        self._stage.notes[name] = json.loads(text, parse_constant=lambda _: None)

    def memo(self, name: str) -> MutableMapping[str, Any]:
        """A mapping from text to JSON values that the journal keeps, at once and across all of its runs.

        It is for what is dear to make and cannot be replayed, such as a language model's replies.
        """
        return self._memos.memo(name)

    def delegate(self, strategy: Any, share: float = 1.0) -> Generator[list[Any], None, list[Any]]:
        """Run a strategy on a share of what remains, yielding what it yields. Returns its last shortlist."""
        check_number("share", share, above=0, most=1)
        budget, outer, shortlist = self._budget, self._budget.limits, []
        search = registry.resolve(strategy).search(self)
        if not isinstance(search, Iterable) or isinstance(search, Sequence):
            raise LearnkitError("A strategy's search must be a generator: write `yield [best]`, not `return`.")
        if share < 1:
            budget.limits = budget.share(share)
            self._shares += 1
            budget.take_reading()
        try:
            for yielded in search:
                if not isinstance(yielded, list | tuple):
                    raise LearnkitError(f"A strategy must yield a list of hypotheses, best first; got {yielded!r:.80}.")
                shortlist, self._tester.has_shortlist = list(yielded), True
                yield shortlist
                if budget.over:
                    break
        except SearchOver as over:
            if over.shortlist:
                shortlist, self._tester.has_shortlist = over.shortlist, True
                yield shortlist
        finally:
            self._tester.idle = 0
            if share < 1:
                budget.limits = outer
                self._shares -= 1
        if share < 1:
            budget.take_reading()
        return shortlist

    def within(self, cases: Iterable[Case]) -> "Lab":
        """A lab that has only these search cases, and their subdomains. It draws on this one's budget and `rng`."""
        cases = list(cases)
        homes = {case.subdomain for case in cases}
        kept = [name in homes for name in self.subdomains]
        pools = {name: pool for name, pool in self._pools.items() if name in homes}

        def outlook(evaluations: float, finalists: int) -> Outlook:
            whole = self._outlook(evaluations, finalists)
            return attrs.evolve(whole, cases=whole.cases[kept])

        part = Lab(
            self._problem,
            self.gate,
            self._store,
            self._scheduler,
            {name: pool.restricted(case for case in cases if case.subdomain == name) for name, pool in pools.items()},
            self._budget,
            stage=self._stage,
            seed=0,
            outlook=outlook,
            allowed_reserve=lambda evaluations, finalists: self.reserve,  # The gate will judge more than this part.
            memos=self._memos,
            starts=self.starts,
        )
        part.rng = self.rng
        return part

    def _is_search_slot(self, slot: Slot) -> bool:
        return slot[0] in self._pools and self._pools[slot[0]].role_of(slot[1]) == "search"


def _search_case(pool: CasePool, index: int) -> Any:
    return pool.case(pool.index("search", index)).data
