"""The search step: give a strategy its lab, run it, and take its finalists."""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from learnkit.engine.confirmation.step import evaluations_left
from learnkit.engine.executors import open_executor
from learnkit.engine.running.clock import Clock
from learnkit.engine.running.scheduler import Diverged, Scheduler
from learnkit.engine.search.budget import Limits, Reserve, SearchBudget
from learnkit.engine.search.lab import Lab
from learnkit.engine.search.promising import most_promising
from learnkit.engine.search.tester import SearchOver
from learnkit.engine.session import allocation
from learnkit.engine.session.opening import Session
from learnkit.engine.store.memo import Memos
from learnkit.engine.store.record import Entry, Kind, Stage, mean_cost
from learnkit.engine.store.store import Store
from learnkit.errors import LearnkitError
from learnkit.evaluation import Gate
from learnkit.evaluation.power import Outlook
from learnkit.problem.cases import Case, CasePool
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.problem import Problem

_STARTS_SHARE = 0.1  # The share of the search that trying the user's starts may take.
_MOST_START_CASES = 10
_MOST_MEASURED = 30  # The incumbent runs on up to so many cases a subdomain, until one shows what a run costs.
_MOST_CHEAPER = 1000  # Under a total cost alone, a search ends at so many times the runs that the incumbent could make.


def search(session: Session, stage: Stage, strategy: Any) -> tuple[Stage, list[Entry]]:
    """Run the strategy until it returns or its budget is spent. Returns the stage, and its finalists.

    A resumed strategy may not repeat itself. It then starts again in a new stage, where `Lab.recall` has its old work.
    """
    store = session.store
    try:
        shortlist, starts = _run(session, stage, strategy)
        if session.scheduler.replay:
            raise Diverged
    except Diverged:
        return search(session, session.stages.restart(stage), strategy)
    entries = [entry for entry in dict.fromkeys(map(store.entry, shortlist)) if _is_rival(entry, stage)]
    restarted = bool(session.stages.past) and session.stages.past[-1].abandoned
    # The strategy may know nothing of the starts or of its own old work, or may have been stopped before it chose.
    overlooked = store.entries if restarted or (stage.stop_after is not None and not shortlist) else starts
    rivals = [entry for entry in overlooked if _is_rival(entry, stage)]
    if rivals and (best := most_promising(store, [*entries[:1], *rivals])):
        entries = list(dict.fromkeys([best, *entries]))
    left = evaluations_left(session, stage)
    taken = allocation.finalists(session.settings.gate, _sizes(session, stage), session.problem.repeats, left)
    return stage, sorted(entries, key=store.failed)[:taken]


def _run(session: Session, stage: Stage, strategy: Any) -> tuple[list[Any], list[Entry]]:
    """The strategy's last shortlist, and the entries of the starts."""
    problem, settings, store = session.problem, session.settings, session.store
    sizes, earlier_runs = _sizes(session, stage), store.spent - store.stored

    def outlook(evaluations: float, finalists: int) -> Outlook:
        return allocation.outlook(settings.gate, sizes, evaluations / problem.repeats, finalists, settings.rounds)

    budget = _budget(session, stage, sizes)
    usual, total = budget.reserve, budget.reserve.evaluations + budget.remaining

    def allowed_reserve(evaluations: float, finalists: int) -> int:
        entrants = finalists + len(stage.baselines)
        least = allocation.least_reserve(usual.evaluations, total, len(sizes), problem.repeats)
        most = allocation.most_for_gate(settings.gate, sizes, problem.repeats, entrants)
        return int(max(min(max(evaluations, least), most), usual.least))

    lab = Lab(
        problem,
        settings.gate,
        store,
        session.scheduler,
        session.pools,
        budget,
        stage=stage,
        seed=settings.seed,
        outlook=outlook,
        allowed_reserve=allowed_reserve,
        memos=session.memos,
        starts=settings.start,
    )
    _try_starts(lab, session)
    shortlist: list[Any] = []
    for shortlist in lab.delegate(strategy):
        for listener in store.listeners:
            listener.on_shortlist(shortlist)
    stage.runs = store.spent - store.stored - earlier_runs
    return shortlist, [store.entry(start) for start in settings.start]


def _budget(session: Session, stage: Stage, sizes: allocation.Sizes) -> SearchBudget:
    """All that the stage may spend, less the gate's reserve."""
    gate, repeats, store = session.settings.gate, session.problem.repeats, session.store
    least = allocation.least_for_gate(gate, len(sizes), repeats, len(stage.baselines))
    last, cost = stage.budget or math.inf, stage.total_cost or math.inf
    if stage.seconds or stage.total_cost:
        _measure_incumbent(session, last - least)
    available, price = last - store.spent, 0.0
    if stage.total_cost:
        price = mean_cost(store.baseline)
        if not price:
            raise LearnkitError("total_cost limits the sum of the results, but the incumbent's are not above zero.")
        affordable = max(cost - session.scheduler.cost, 0.0) / price
        available, last = min(available, affordable), min(last, store.spent + least + _MOST_CHEAPER * affordable)
    kept = max(least, allocation.reserve(gate, sizes, repeats, available))
    readings, session.readings[:] = list(session.readings), []
    return SearchBudget(
        store,
        session.scheduler,
        session.clock,
        Limits(evaluations=last - kept, seconds=stage.seconds or math.inf, cost=cost - kept * price),
        Reserve(evaluations=kept, least=least, most=allocation.most_for_gate(gate, sizes, repeats)),
        readings=readings,
        stop_after=lambda: stage.stop_after,
    )


def _measure_incumbent(session: Session, last: float) -> None:
    """Learn what an evaluation takes, on the first search cases, which the incumbent would meet anyway."""
    store, scheduler, seconds = session.store, session.scheduler, session.settings.seconds or math.inf
    rows, priced = zip(*_first_cases(session.pools, _MOST_MEASURED), strict=True), not session.settings.total_cost
    for number, row in enumerate(rows):
        if number >= 2 and priced:
            break
        plan = scheduler.plan([], store.baseline, row)
        if store.spent + scheduler.evaluations_for(plan) <= last:
            scheduler.run(plan, (1 - allocation.GATE_SHARE) * seconds, searching=True)
        priced = priced or mean_cost(store.baseline) > 0


def _try_starts(lab: Lab, session: Session) -> None:
    """Run the user's starts on the first search cases, and let the strategy begin at the best if it leads."""
    if not lab.starts:
        return
    row = (len(lab.starts) + 1) * len(lab.subdomains) * session.problem.repeats
    count = int(min(max(_STARTS_SHARE * lab.remaining / row, 1), _MOST_START_CASES))
    try:
        scores = lab.test(lab.starts, itertools.chain(*_first_cases(session.pools, count)))
    except SearchOver:
        return
    if scores.merit(best := scores.ranked()[0]) > 0:
        lab.start = best


def _first_cases(pools: Mapping[str, CasePool], count: int) -> Sequence[list[Case]]:
    return [list(itertools.islice(pool.search_cases(), count)) for pool in pools.values()]


def _sizes(session: Session, stage: Stage) -> dict[str, float]:
    return {name: session.stages.fresh(stage, name).size for name in session.pools}


def _is_rival(entry: Entry, stage: Stage) -> bool:
    return entry.number not in stage.baselines and not entry.is_probe


def spare_lab(problem: Problem, gate: Gate, seed: int, pools: Mapping[str, CasePool], budget: int) -> Lab:
    """What `Result.lab` gives: a lab with a store of its own, and no gate to save for."""
    if problem.evaluate is None:
        raise LearnkitError("A lab of its own needs a problem with an evaluate.")
    store, clock = Store(problem), Clock()
    scheduler = Scheduler(store, open_executor(Evaluator(problem)), clock)
    sizes = dict.fromkeys(pools, math.inf)
    stage = Stage(number=0, call={}, kind=Kind.SEARCH, incumbent=0, subdomains=[], budget=budget, seconds=None, risk=0)
    return Lab(
        problem,
        gate,
        store,
        scheduler,
        {name: pool.for_search() for name, pool in pools.items()},
        SearchBudget(store, scheduler, clock, Limits(evaluations=budget), Reserve()),
        stage=stage,
        seed=seed,
        outlook=lambda evaluations, finalists: allocation.outlook(gate, sizes, evaluations, finalists, 1),
        allowed_reserve=lambda evaluations, finalists: 0,
        memos=Memos(),
    )
