"""A run that the user drives, by ask and tell."""

import contextlib
import weakref
from typing import Any, Self

from learnkit.checks import check_count
from learnkit.engine import loop
from learnkit.engine.journal import Journal
from learnkit.engine.journal.jobs import UNKNOWN_CAP, cap_of, find_job
from learnkit.engine.running.asking import Caller, OpenJob
from learnkit.engine.running.clock import Clock
from learnkit.engine.running.scheduler import Key
from learnkit.engine.search import registry
from learnkit.engine.session.opening import Session
from learnkit.engine.session.settings import Settings
from learnkit.errors import LearnkitError
from learnkit.learning.calls import learning_session
from learnkit.learning.past_runs import remember_run
from learnkit.learning.result import Result, result_of
from learnkit.problem.jobs import Censored
from learnkit.problem.problem import Problem, check_is_problem

_NOTHING: Any = object()


class Run:
    """`learn` for those who measure for themselves: in CI, on a batch queue, or by hand.

        with lk.Run(problem, budget=1000, journal="run.db") as run:
            while not run.finished:
                for job in run.ask(8):
                    run.tell(job.id, measure(job.hypothesis, job.case))
            result = run.result()

    Results may be told in any order, and the outcome is that of `learn`. With a journal, a job that was asked for in
    one process may be told in another, even under other settings, and jobs that were not told are
    offered again. Use a run from one thread.

    Args:
        problem: what to improve. It needs no `evaluate`.
        strategy: a name, or an object with `search(lab)`.
        settings: the keywords of `learn`. `workers` has no effect, and `executor`, `timeout` and `memory` are refused,
            since it is you who run the jobs.
    """

    def __init__(self, problem: Problem, strategy: Any = "population", **settings: Any) -> None:
        check_is_problem(problem)
        chosen, strategy = Settings.of("Run", settings), registry.resolve(strategy)
        if given := [name for name in ("executor", "timeout", "memory") if getattr(chosen, name) is not None]:
            raise LearnkitError(f"A Run has no use for {given[0]}=, since it is you who run the jobs. Leave it out.")
        sessions: list[Session] = []

        def learn(caller: Caller) -> Result:
            with learning_session(problem, strategy, chosen, caller) as session:
                sessions.append(session)
                loop.learn(session, strategy)
                remember_run(session)
                return result_of(session)

        self._caller = Caller(problem, learn)
        self._close = weakref.finalize(self, self._caller.stop)
        self._caller.start()
        self._session = sessions[0]
        self._write()

    @property
    def finished(self) -> bool:
        """Whether the run needs no more results."""
        return self._caller.finished

    def ask(self, count: int = 1) -> list[OpenJob]:
        """Up to `count` jobs that have not been handed out; none while the run waits for results, or has finished.

        A job has an `id`, a `hypothesis`, a `case`, its `subdomain`, a `seed`, and a `cap` (None without capping).
        """
        check_count("The number of jobs", count, least=0)
        self._check_open()
        jobs = self._caller.ask(count)
        if jobs and self._session.journal:
            self._session.journal.contents.facts["asked"] = True  # From now on, the file must keep its hypotheses.
            self._session.journal.save_facts()
            self._write()
        return jobs

    def tell(self, id: str, value: Any = _NOTHING, *, error: object = None) -> None:
        """Give a job's result. A refused call changes nothing, and the job can be told again.

        Args:
            id: the job's.
            value: whatever `evaluate` would return.
            error: in place of a value, why the job failed.
        """
        if (value is _NOTHING or value is None) == (error is None):
            raise LearnkitError("tell takes either a value, or error= with the reason why the job failed.")
        self._check_open()
        reason = None if error is None else str(error) or type(error).__name__
        job = self._caller.wanted(id) if isinstance(id, str) else None
        if job:
            self._caller.tell(id, self._caller.read(id, value, reason, job.cap))
        else:
            self._tell_earlier_job(id, value, reason)
        self._write()

    def result(self) -> Result:
        """The result, once the run has `finished`. Before that, `read_journal` shows how it stands."""
        result = self._caller.wait()
        if not self.finished:
            raise LearnkitError("The run has not finished. Go on asking and telling until run.finished is true.")
        return result

    def close(self) -> None:
        """Let go of the journal, which keeps all that was told."""
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _tell_earlier_job(self, id_: Any, value: Any, error: str | None) -> None:
        """Keep the result of a job that was handed out under other settings, or by another release."""
        entry, slot = key = self._find(id_)
        wanted_id, wanted = self._caller.wanted_as(key) or ("", None)
        bound = entry.censored[slot].bound if slot in entry.censored else None
        cap = cap_of(id_, guesses=[wanted and wanted.cap, bound])
        found = self._caller.read(id_, value, error, cap)
        if cap == UNKNOWN_CAP and isinstance(found, Censored):  # It ran for at least as long as it says.
            found = Censored(bound=found.cost, cost=found.cost)
        if slot in entry.results or (bound is not None and (cap == bound or found == entry.censored[slot])):
            raise LearnkitError(f"Job {id_} has been told already. Its first result stands.")
        if wanted and (wanted.cap == cap or not isinstance(found, Censored)):
            self._caller.tell(wanted_id, found)
        elif not self.finished:
            self._session.stages.add_late(entry, slot, found)
        elif self._session.journal:
            with contextlib.closing(
                Journal(self._session.journal.path, self._session.problem.space, Clock())
            ) as journal:
                journal.on_observation(entry, slot, found, None)
            self._session.store.add(entry, slot, found, new=False)

    def _find(self, id_: Any) -> Key:
        session = self._session
        recorded = session.journal.contents.cases if session.journal else {}
        if isinstance(id_, str):
            key = find_job(id_, session.store.entries, session.pools, recorded, session.problem.repeats)
            if key:
                return key
        raise LearnkitError(
            f"The job id {id_!r:.80} is unknown. Give job.id as ask gave it, to a run with the same journal."
        )

    def _check_open(self) -> None:
        if not self._close.alive and not self.finished:
            raise LearnkitError("This run is closed. With a journal, open it again to go on.")

    def _write(self) -> None:
        """A result that someone measured for us is dear, so it is on disk before `tell` returns."""
        if self._session.journal and not self.finished:
            self._session.journal.write()
