"""`learn` searches and confirms; `confirm` only confirms."""

import os
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from functools import partial
from typing import Any

import attrs

from learnkit.engine import loop
from learnkit.engine.executors import Executor
from learnkit.engine.journal.task import Task
from learnkit.engine.search import registry
from learnkit.engine.session import admission
from learnkit.engine.session.opening import Session, open_session
from learnkit.engine.session.settings import Settings, hypotheses
from learnkit.errors import LearnkitError
from learnkit.evaluation.gate import Gate
from learnkit.events import Event
from learnkit.learning.live import check_report, reported
from learnkit.learning.past_runs import barred_for_candidates, barred_for_starts, remember_run
from learnkit.learning.result import Result, read_journal
from learnkit.problem.problem import Problem, check_is_problem
from learnkit.spaces.parameters.space import with_own_types

_DEFAULT_GATE = Gate()


def learn(
    problem: Problem,
    strategy: Any = "population",
    *,
    budget: int | None = None,
    seconds: float | None = None,
    total_cost: float | None = None,
    gate: Gate = _DEFAULT_GATE,
    rounds: int = 1,
    start: Iterable[Any] = (),
    workers: int = 1,
    executor: Any = None,
    timeout: float | None = None,
    memory: float | None = None,
    journal: str | os.PathLike[str] | None = None,
    trust_journal: bool = False,
    seed: int = 0,
    progress: bool | None = None,
    callback: Callable[[Event], Any] | None = None,
    report: str | os.PathLike[str] | None = None,
) -> Result:
    """Search for a better hypothesis, and accept it only if it wins in every subdomain on cases it has not seen.

    Args:
        problem: what to improve.
        strategy: a name, or an object with `search(lab)`, which is copied.
        budget: a hard cap on calls of `evaluate`, the incumbent's and the gate's included.
        seconds: a limit on time. With no limit of any kind, a default budget applies, and the result states it.
        total_cost: a limit on the sum of the results, where they are costs. The last batch may overshoot it.
        gate: what it takes to be accepted.
        rounds: how many times to search and confirm; each winner is the next round's incumbent.
        start: hypotheses to try first.
        workers: evaluations at once: processes, or coroutines if `evaluate` is `async`.
        executor: any `concurrent.futures.Executor`, or a Dask client, to evaluate on instead. It stays open.
        timeout: seconds after which an evaluation fails.
        memory: megabytes beyond which an evaluation fails.
        journal: a file that keeps the run. The same call resumes it, and a changed call builds on it.
        trust_journal: go on even if the problem looks changed since the journal was written.
        seed: with a budget and a repeatable `evaluate`, one seed gives one result, however it is run.
        progress: whether to draw a progress bar; by default, on a terminal and in a notebook.
        callback: is given each event of `learnkit.events`. If it returns `learnkit.STOP`, the search ends.
        report: an HTML file that shows the run as it goes, and its result at the end.

    Returns:
        A `Result`, with the hypothesis to use and the evidence for it.
    """
    check_evaluates(problem)
    settings = Settings(
        budget=budget,
        seconds=seconds,
        total_cost=total_cost,
        gate=gate,
        rounds=rounds,
        start=start,
        workers=workers,
        executor=executor,
        timeout=timeout,
        memory=memory,
        journal=journal,
        trust_journal=trust_journal,
        seed=seed,
        progress=progress,
        callback=callback,
    )
    check_report(report, journal)
    strategy = registry.resolve(strategy)
    with learning_session(problem, strategy, settings) as session:
        result = reported(session, report, partial(loop.learn, session, strategy))
        remember_run(session)
        return result


def confirm(
    problem: Problem,
    candidates: Iterable[Any] | None = None,
    *,
    gate: Gate = _DEFAULT_GATE,
    report: str | os.PathLike[str] | None = None,
    **settings: Any,
) -> Result:
    """Put given hypotheses through the gate, with no search. The risk is divided among them.

    Args:
        problem: what they are to improve. Cases that chose a candidate are left out, if it comes from a run of this
            problem, from the journal or from a saved file. Any other candidate is trusted to be new to the cases.
        candidates: the hypotheses. Leave them out to retest the near miss of a `journal` on its unspent cases.
        gate: what it takes to be accepted. A retest takes the journal's last, unless one is given.
        report: as for `learn`.
        settings: the keywords of `learn`, except `rounds` and `start`.

    Returns:
        A `Result`, as `learn` does.
    """
    check_evaluates(problem)
    given = None if candidates is None else list(hypotheses(candidates, "confirm"))
    chosen = Settings.of("confirm", {"gate": gate, **settings}, without=("rounds", "start"))
    check_report(report, chosen.journal)
    if not given and (given is not None or not chosen.journal):
        raise LearnkitError("confirm needs at least one candidate, or a journal whose near miss it can retest.")
    if given is None and chosen.journal:
        last = read_journal(chosen.journal).gate
        chosen = attrs.evolve(chosen, gate=last) if gate is _DEFAULT_GATE else chosen
    remarks = admission.for_confirming(problem, chosen, given or ())
    task, barred = Task(hypotheses=given), barred_for_candidates(problem, chosen, given or ())
    typed = given and [with_own_types(problem.space, one) for one in given]
    with open_session(problem, chosen, task, remarks, searching=bool(chosen.journal), barred=barred) as session:
        return reported(session, report, partial(loop.confirm, session, typed))


def learning_session(
    problem: Problem, strategy: Any, settings: Settings, caller: Executor | None = None
) -> AbstractContextManager[Session]:
    settings, remarks = admission.for_learning(problem, settings)
    task, barred = Task(strategy, settings.start), barred_for_starts(problem, settings)
    settings = attrs.evolve(settings, start=[with_own_types(problem.space, one) for one in settings.start])
    return open_session(problem, settings, task, remarks, searching=True, barred=barred, caller=caller)


def check_evaluates(problem: Problem) -> None:
    check_is_problem(problem)
    if problem.evaluate is None:
        raise LearnkitError("This problem has no evaluate. Give it one, or measure for yourself with learnkit.Run.")
