"""Ask and tell: the executor that is the user, and the thread in which the loop waits for them.

Strategies block in `lab.test`, so the loop needs a stack of its own. The two threads take turns, and never run at once.
"""

import itertools
import queue
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import attrs

from learnkit.digest import digest
from learnkit.engine.running.scheduler import Key
from learnkit.engine.store.record import Entry
from learnkit.engine.store.scoring import Scoring
from learnkit.errors import LearnkitError
from learnkit.problem.cases import Slot
from learnkit.problem.evaluator import Evaluator, recording, traced
from learnkit.problem.jobs import Failure, Job, Measurement, Observation, is_recording
from learnkit.problem.problem import Problem


@attrs.frozen(kw_only=True)
class OpenJob:
    """An evaluation that a `Run` wants made.

    Attributes:
        id: text that names it, in any process that opens the same journal.
        hypothesis: what to measure.
        case: what to measure it on.
        subdomain: the name of the case's subdomain.
        seed: the same for every hypothesis on this case.
        cap: with capping, the value at which the run may be given up; else None.
    """

    id: str
    hypothesis: Any
    case: Any
    subdomain: str
    seed: int
    cap: float | None


@attrs.define
class _Waiting:
    """A job of the present batch. Once it is asked for, `given` is the hypothesis or its recorder."""

    index: int
    key: Key
    job: Job
    given: Any = None


class _Closed(BaseException):
    """Unwinds the loop's thread. A strategy cannot catch it."""


def job_id(entry: Entry, slot: Slot, cap: float | None) -> str:
    """A run that is made again under a higher cap is another job."""
    name = f"{entry.number}-{digest((entry.key, slot))[:10]}"
    return name if cap is None else f"{name}-cap{float(cap)!r}"


class Caller:
    """An executor whose jobs wait until the user asks for them and tells their results."""

    width = 1  # Under a total cost, each cap of the gate depends on the result before it.

    def __init__(self, problem: Problem, loop: Callable[["Caller"], Any]) -> None:
        self.finished = False
        self._evaluator, self._scoring = Evaluator(problem), Scoring.of(problem)
        self._keys: Sequence[Key] = ()
        self._unasked: dict[str, _Waiting] = {}
        self._asked: dict[str, _Waiting] = {}
        self._deadline = float("inf")
        self._to_loop: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._waiting = threading.Event()
        self._outcome: Any = None
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._serve, args=(loop,), name="learnkit run", daemon=True)

    # These run in the loop's thread.

    def offer(self, keys: Sequence[Key]) -> None:
        """Whose the jobs of the next batch are."""
        self._keys = keys

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        self._deadline = deadline
        for index, (key, job) in enumerate(zip(self._keys, jobs, strict=True)):
            self._unasked[job_id(*key, job.cap)] = _Waiting(index, key, job)
        while self._unasked or self._asked:
            self._waiting.set()
            if (told := self._to_loop.get()) is _Closed:
                raise _Closed
            if told is not None:
                yield told

    def close(self) -> None:
        """There is nothing to stop."""

    def _serve(self, loop: Callable[["Caller"], Any]) -> None:
        try:
            self._outcome = loop(self)
            self.finished = True
        except _Closed:
            pass
        except BaseException as error:
            self._error = error
        finally:
            self._unasked, self._asked = {}, {}
            self._waiting.set()

    # These run in the user's thread.

    def start(self) -> None:
        self._thread.start()
        self.wait()

    def wait(self) -> Any:
        """Until the loop wants results or has ended. Returns its outcome if it has one, and raises its error."""
        self._waiting.wait()
        if self._error:
            raise self._error
        return self._outcome

    def ask(self, count: int) -> list[OpenJob]:
        self.wait()
        if self._unasked and time.monotonic() >= self._deadline:  # No job starts after the deadline.
            self._unasked = {}
            self._pass(None)
        jobs = []
        for id_ in list(itertools.islice(self._unasked, count)):
            waiting = self._hand_out(id_)
            job, case = waiting.job, self._evaluator.case(waiting.job.subdomain, waiting.job.position)
            jobs.append(
                OpenJob(
                    id=id_, hypothesis=waiting.given, case=case, subdomain=job.subdomain, seed=job.seed, cap=job.cap
                )
            )
        return jobs

    def wanted(self, id_: str) -> Job | None:
        """The job of this id, if the loop waits for it."""
        self.wait()
        waiting = self._asked.get(id_) or self._unasked.get(id_)
        return waiting.job if waiting else None

    def wanted_as(self, key: Key) -> tuple[str, Job] | None:
        """The id and the job under which the loop waits for this evaluation, whatever its cap."""
        waiting = itertools.chain(self._asked.items(), self._unasked.items())
        return next(((id_, one.job) for id_, one in waiting if one.key == key), None)

    def read(self, id_: str, value: Any, error: str | None, cap: float | None) -> Observation:
        """What was told, as an observation. A value that cannot be used raises."""
        found: Observation = Failure(kind="raised", detail=error) if error else self._evaluator.read(value, cap)
        if isinstance(found, Failure) and not error:
            raise LearnkitError(
                f"Job {id_} needs a finite number, and was told {value!r:.80}. Tell it again; if it failed, use error=."
            )
        if not self._scoring.can_score(found):
            raise LearnkitError(
                f"Job {id_} was told {value!r:.80}, but a normalization by ratios needs results above zero. Tell it "
                "again, or give the problem a floor or the normalization 'difference'."
            )
        return found

    def tell(self, id_: str, found: Observation) -> None:
        """Answer a job that the loop waits for."""
        if id_ not in self._asked:
            if is_recording(self._unasked[id_].job.hypothesis) and not isinstance(found, Failure):
                raise LearnkitError(
                    f"Job {id_} records its decisions, so it must be asked for, run and told within one process."
                )
            self._hand_out(id_)
        waiting = self._asked[id_]
        measurement = traced(found, waiting.job.hypothesis, waiting.given)
        del self._asked[id_]
        self._pass((waiting.index, measurement))

    def stop(self) -> None:
        """End the loop where it next waits, and let it close the journal."""
        self._to_loop.put(_Closed)
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join()

    def _hand_out(self, id_: str) -> _Waiting:
        waiting = self._asked[id_] = self._unasked.pop(id_)
        waiting.given = recording(waiting.job.hypothesis, waiting.job.seed)
        return waiting

    def _pass(self, told: tuple[int, Measurement] | None) -> None:
        self._waiting.clear()
        self._to_loop.put(told)
        self.wait()
