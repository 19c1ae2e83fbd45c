"""One call's resources: opening them, and closing them whatever happens."""

import contextlib
import signal
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from learnkit.engine.executors import Executor, open_executor
from learnkit.engine.journal import Contents, Journal
from learnkit.engine.journal.identity import Identity
from learnkit.engine.running.clock import Clock
from learnkit.engine.running.listeners import Callback, Progress
from learnkit.engine.running.scheduler import Replay, Scheduler
from learnkit.engine.session import holdout
from learnkit.engine.session.settings import Settings
from learnkit.engine.session.stages import Stages
from learnkit.engine.store.memo import Memos
from learnkit.engine.store.record import near_miss
from learnkit.engine.store.scoring import Scoring
from learnkit.engine.store.store import Store
from learnkit.problem.cases import CaseId, CasePool, Side
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.problem import DefaultNormalization, Problem
from learnkit.problem.provenance import UsedCases
from learnkit.spaces.codec import decode


@attrs.frozen(kw_only=True)
class Session:
    """All that the steps of the loop work with.

    Attributes:
        readings: of the clock, by the search that was interrupted.
        remarks: what the result should say about this call.
    """

    problem: Problem
    settings: Settings
    pools: Mapping[str, CasePool]
    store: Store
    scheduler: Scheduler
    clock: Clock
    stages: Stages
    memos: Memos
    journal: Journal | None
    readings: list[int]
    remarks: list[str]


@contextlib.contextmanager
def open_session(
    problem: Problem,
    settings: Settings,
    tasks: Sequence[str],
    remarks: list[str],
    *,
    searching: bool,
    barred: Sequence[UsedCases] = (),
    caller: Executor | None = None,
) -> Iterator[Session]:
    """Start the workers and open the journal. In the end, stop them and keep what was measured.

    Args:
        tasks: what tells this call's strategy or candidates from another's; see `Stages`.
        remarks: what the result should say; more are added.
        searching: whether any case must be left to a search, now or later.
        barred: the cases that chose this call's candidates or starts.
        caller: stands in for the workers, where the user measures.
    """
    with contextlib.ExitStack() as stack:
        stack.enter_context(_interruptible(settings))
        clock = Clock()
        journal = identity = None
        if settings.journal is not None:
            journal = stack.enter_context(contextlib.closing(Journal(settings.journal, problem.space, clock)))
        contents = journal.contents if journal else Contents()
        problem = _with_journals_normalization(problem, contents)
        evaluator, store = Evaluator(problem), Store(problem)
        seed = contents.stages[0].call["seed"] if contents.stages else settings.seed  # Sides and seeds are for good.
        pools = {name: CasePool(problem, evaluator, name, seed) for name in problem.subdomains}
        recorded = {name: {id_: side for id_, (side, _) in rows.items()} for name, rows in contents.cases.items()}
        if journal:
            identity = Identity(journal, problem, store, pools, settings.trust_journal, remarks)
            identity.check_settings()
            for name, lost in identity.keep_old_ids().items():  # The search may have seen any of them.
                recorded[name] |= dict.fromkeys(lost, "search")
            _restore(store, contents, problem.space)
        remarks += holdout.leave_out_copies(problem, pools)
        holdout.bar(pools, barred)
        _divide(problem, settings, pools, recorded, contents, searching=searching)

        executor = caller or open_executor(
            evaluator,
            workers=settings.workers,
            client=settings.executor,
            timeout=settings.timeout,
            memory=settings.memory,
        )
        stack.callback(executor.close)
        memos, replay = Memos(contents.memos), Replay(contents.unfinished)
        if journal and identity:
            new_cases = identity.check_cases()
            if not caller:
                identity.check_behaviour(executor)
            for name, rows in new_cases:
                journal.add_cases(name, rows)
            identity.remember(behaviour=not caller)
            stack.callback(identity.remember, behaviour=not caller)
            store.listeners.append(journal)
            memos.save, replay.trace_of = journal.save_memo, journal.trace_of

        scheduler = Scheduler(store, executor, clock, replay)
        stages = Stages(settings, tasks, store, scheduler, clock, pools, contents.stages)
        if callable(settings.progress):
            remarks.append("progress only turns the bar on or off. To have a function called, use callback=.")
            warnings.warn(remarks[-1], stacklevel=2)
        if settings.shows_progress:
            store.listeners.append(stack.enter_context(contextlib.closing(Progress(store, settings.budget))))
        if settings.callback:
            store.listeners.append(Callback(store, clock, settings.callback, stages.stop))
        yield Session(
            problem=problem,
            settings=settings,
            pools=pools,
            store=store,
            scheduler=scheduler,
            clock=clock,
            stages=stages,
            memos=memos,
            journal=journal,
            readings=contents.readings if stages.resuming else [],
            remarks=remarks,
        )


def _with_journals_normalization(problem: Problem, contents: Contents) -> Problem:
    """A journal keeps the normalization that it has, unless the problem names one."""
    if not contents.facts or not isinstance(problem.normalization, DefaultNormalization):
        return problem
    stored = Scoring.from_dict(contents.facts["scoring"])
    return attrs.evolve(problem, normalization=stored.measures[0].normalization)


def _restore(store: Store, contents: Contents, space: Any) -> None:
    if contents.entries:
        for entry in contents.entries[1:]:
            entry.hypothesis = decode(space, entry.hypothesis.data)
        store.restore(contents.entries, contents.spent)


def _divide(
    problem: Problem,
    settings: Settings,
    pools: Mapping[str, CasePool],
    recorded: Mapping[str, Mapping[CaseId, Side]],
    contents: Contents,
    *,
    searching: bool,
) -> None:
    if searching:
        pairs = (settings.budget or float("inf")) / (2 * len(pools) * problem.repeats)
        holdout.divide(problem, pools, settings.gate, pairs, recorded=recorded, near_miss=near_miss(contents.stages))
    else:
        for pool in pools.values():
            pool.divide(len(pool), {})
    if not contents.stages:  # A journal's verdicts stand, whatever is left of its cases.
        holdout.check_enough(pools, settings.gate, searching=searching)


@contextlib.contextmanager
def _interruptible(settings: Settings) -> Iterator[None]:
    """Treat SIGTERM, as job schedulers send it, like Ctrl-C, unless the program has a handler of its own."""
    ours = threading.current_thread() is threading.main_thread() and signal.getsignal(signal.SIGTERM) == signal.SIG_DFL
    if ours:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    except KeyboardInterrupt as interrupt:
        interrupt.add_note(
            f"Everything so far is kept in {settings.journal}. Run the same command again to resume."
            if settings.journal
            else "Nothing was kept: a run can be resumed only if it has a journal."
        )
        raise
    finally:
        if ours:
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
