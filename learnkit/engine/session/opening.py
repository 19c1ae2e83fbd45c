"""One call's resources: opening them, and closing them whatever happens."""

import contextlib
import signal
import threading
from collections.abc import Iterator, Mapping, Sequence

import attrs

from learnkit.engine.executors import Executor, open_executor
from learnkit.engine.journal import Contents, Journal
from learnkit.engine.journal.behaviour import Behaviour
from learnkit.engine.journal.doubts import Doubts
from learnkit.engine.journal.identity import Identity
from learnkit.engine.journal.task import Task
from learnkit.engine.running.clock import Clock
from learnkit.engine.running.listeners import Callback, Progress
from learnkit.engine.running.scheduler import Replay, Scheduler
from learnkit.engine.session import holdout
from learnkit.engine.session.settings import Settings
from learnkit.engine.session.stages import Stages
from learnkit.engine.store.memo import Memos
from learnkit.engine.store.record import last_attempt, near_miss
from learnkit.engine.store.scoring import Scoring
from learnkit.engine.store.store import Store
from learnkit.problem.cases import CaseId, CasePool, Role
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.problem import DefaultNormalization, Problem
from learnkit.problem.provenance import UsedCases
from learnkit.spaces.parameters.space import with_own_types


@attrs.frozen(kw_only=True)
class Session:
    """All that the steps of the loop work with.

    Attributes:
        readings: of the clock, by the search that was interrupted.
        remarks: what the result should say about this call.
        rechecked: how many of the journal's results were measured again, and came out the same.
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
    rechecked: int


@contextlib.contextmanager
def open_session(
    problem: Problem,
    settings: Settings,
    task: Task,
    remarks: list[str],
    *,
    searching: bool,
    barred: Sequence[UsedCases] = (),
    caller: Executor | None = None,
) -> Iterator[Session]:
    """Start the workers and open the journal. In the end, stop them and keep what was measured.

    Args:
        task: the call's strategy or candidates.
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
        problem = _as_it_is_run(problem, contents)
        evaluator, store = Evaluator(problem), Store(problem)
        # The first call's seed divides the cases and seeds their evaluations, so that stored results stay valid.
        seed = contents.stages[0].call["seed"] if contents.stages else settings.seed
        pools = {name: CasePool(problem, evaluator, name, seed) for name in problem.subdomains}
        if journal:
            identity = Identity(journal, problem, store, pools, Doubts(journal.path, settings.trust_journal, remarks))
            identity.restore(task)
        recorded = {name: {id_: role for id_, (role, _) in rows.items()} for name, rows in contents.cases.items()}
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
        memos, replay = Memos(contents.memos), _replay(contents)
        scheduler = Scheduler(store, executor, clock, replay)
        stages = Stages(settings, task, store, scheduler, clock, pools, contents)
        rechecked = 0
        if journal and identity:
            rechecked = _check_and_record(identity, stages, None if caller else executor, stack)
            store.listeners.append(journal)
            memos.save, replay.trace_of = journal.save_memo, journal.trace_of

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
            rechecked=rechecked,
        )


def _as_it_is_run(problem: Problem, contents: Contents) -> Problem:
    """The incumbent gets the space's own types. A journal keeps its normalization, unless the problem names one."""
    incumbent, normalization = with_own_types(problem.space, problem.incumbent), problem.normalization
    if contents.facts and isinstance(normalization, DefaultNormalization):
        normalization = Scoring.from_dict(contents.facts["scoring"]).measures[0].normalization
    if incumbent is problem.incumbent and normalization is problem.normalization:
        return problem
    return attrs.evolve(problem, incumbent=incumbent, normalization=normalization)


def _replay(contents: Contents) -> Replay:
    """The results of the step that was interrupted, with those that its search had not asked for kept apart."""
    replay = Replay({key: list(observations) for key, observations in contents.unfinished.items()})
    if not contents.stages or not contents.stages[-1].searching:
        return replay
    for batch, number, *slot in contents.stages[-1].late:
        key = (contents.entries[number], tuple(slot))
        if key in replay.results:  # A crash may have come between the note and the result.
            replay.late.setdefault(batch, []).append((key, replay.take(key)))
    return replay


def _check_and_record(
    identity: Identity, stages: Stages, executor: Executor | None, stack: contextlib.ExitStack
) -> int:
    """Check the cases and the code against the journal, and write what is new. Returns the results rechecked."""
    new_cases = identity.check_cases()
    behaviour = Behaviour(identity.journal, identity.problem, identity.store, identity.pools, identity.doubts)
    if executor:
        resuming = bool(stages.resuming) and not stages.repeating
        behaviour.check(executor, resuming=resuming)
        stack.callback(behaviour.remember)
    identity.record(new_cases)
    stack.callback(identity.remember_space)
    return behaviour.confirmed


def _divide(
    problem: Problem,
    settings: Settings,
    pools: Mapping[str, CasePool],
    recorded: Mapping[str, Mapping[CaseId, Role]],
    contents: Contents,
    *,
    searching: bool,
) -> None:
    if searching:
        pairs = (settings.budget or float("inf")) / (2 * len(pools) * problem.repeats)
        attempt = last_attempt(contents.stages)
        miss = near_miss(contents.stages) if attempt and not attempt.untested else None
        holdout.divide(problem, pools, settings.gate, pairs, recorded=recorded, near_miss=miss)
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
