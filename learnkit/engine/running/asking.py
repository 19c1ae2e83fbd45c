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
from learnkit.problem.jobs import Failure, Job, Measurement, Observation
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


class _Closed(BaseException):
    """Unwinds the loop's thread. A strategy cannot catch it."""


def job_id(entry: Entry, slot: Slot, cap: float | None) -> str:
    """A run that is made again under a higher cap is another job."""
    return f"{entry.number}-{digest((entry.key, slot))[:10]}" + ("" if cap is None else f"-{digest(cap)[:4]}")


def was_told(id_: str, entries: Sequence[Entry]) -> bool:
    """Whether the job of this id has a result."""
    number = id_.partition("-")[0]
    if not (number.isdecimal() and len(number) < 20 and int(number) < len(entries)):
        return False
    entry = entries[int(number)]
    return any(f"{id_}-".startswith(f"{job_id(entry, slot, None)}-") for slot in entry.known)


class Caller:
    """An executor whose jobs wait until the user asks for them and tells their results."""

    width = 1  # Under a total cost, each cap of the gate depends on the result before it.

    def __init__(self, problem: Problem, loop: Callable[["Caller"], Any]) -> None:
        self.finished = False
        self._evaluator, self._scoring = Evaluator(problem), Scoring.of(problem)
        self._ids: Sequence[Key] = ()
        self._unasked: dict[str, tuple[int, Job]] = {}
        self._asked: dict[str, tuple[int, Job, Any]] = {}
        self._deadline = float("inf")
        self._to_loop: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._waiting = threading.Event()
        self._outcome: Any = None
        self._error: BaseException | None = None
        self._thread = threading.Thread(target=self._serve, args=(loop,), name="learnkit run", daemon=True)

    # The loop's side.

    def offer(self, keys: Sequence[Key]) -> None:
        """Whose the jobs of the next batch are."""
        self._ids = keys

    def run(self, jobs: Sequence[Job], deadline: float) -> Iterator[tuple[int, Measurement]]:
        self._deadline = deadline
        self._unasked = {job_id(*self._ids[index], job.cap): (index, job) for index, job in enumerate(jobs)}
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

    # The user's side.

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
            _, job, given = self._hand_out(id_)
            case = self._evaluator.case(job.subdomain, job.position)
            jobs.append(
                OpenJob(id=id_, hypothesis=given, case=case, subdomain=job.subdomain, seed=job.seed, cap=job.cap)
            )
        return jobs

    def wants(self, id_: str) -> bool:
        self.wait()
        return id_ in self._asked or id_ in self._unasked

    def tell(self, id_: str, value: Any, error: str | None) -> None:
        """A value that cannot be read raises, and leaves the job open."""
        job = (self._asked.get(id_) or self._unasked[id_])[1]
        found: Observation = Failure(kind="raised", detail=error) if error else self._evaluator.read(value, job.cap)
        if isinstance(found, Failure) and not error:
            raise LearnkitError(
                f"Job {id_} needs a finite number, and was told {value!r:.80}. Tell it again; if it failed, use error=."
            )
        if not self._scoring.can_score(found):
            raise LearnkitError(
                f"Job {id_} was told {value!r:.80}, but a normalization by ratios needs results above zero. Tell it "
                "again, or give the problem a floor or the normalization 'difference'."
            )
        if id_ not in self._asked and hasattr(job.hypothesis, "start_recording") and not error:
            raise LearnkitError(
                f"Job {id_} records its decisions, so it must be asked for, run and told within one process."
            )
        index, job, given = self._asked.get(id_) or self._hand_out(id_)
        measurement = traced(found, job.hypothesis, given)
        del self._asked[id_]
        self._pass((index, measurement))

    def stop(self) -> None:
        """End the loop where it next waits, and let it close the journal."""
        self._to_loop.put(_Closed)
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join()

    def _hand_out(self, id_: str) -> tuple[int, Job, Any]:
        index, job = self._unasked.pop(id_)
        self._asked[id_] = (index, job, recording(job.hypothesis, job.seed))
        return self._asked[id_]

    def _pass(self, told: tuple[int, Measurement] | None) -> None:
        self._waiting.clear()
        self._to_loop.put(told)
        self.wait()
