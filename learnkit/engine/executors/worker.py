"""The engine's handle on one worker process."""

import contextlib
import json
import multiprocessing.connection
import os
import pickle
import signal
import sys
from collections.abc import Sequence

import attrs

from learnkit.engine.executors import forking, supervisor
from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.serving import flush_output
from learnkit.engine.executors.wire import RING, Done, Ending, pack, unframe
from learnkit.errors import LearnkitError
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Failure, Job, Measurement

LOOK = 0.1
"""The longest that a result waits to be collected, in seconds."""

_BOOTSTRAP = """
import json, sys
sys.path[:], ends, limits = json.loads(sys.argv.pop())
from learnkit.engine.executors import base, supervisor
supervisor.supervise(*ends, base.Limits(**limits), None)
"""
_MOST_FALSE_STARTS = 3  # The run ends when so many processes in a row die before their first job.
_DEADLOCK = (
    "evaluate waits for a pool or thread that was started before the workers. A forked worker does not inherit it, "
    "and a fresh interpreter cannot be sent it. Start it inside evaluate, or pass executor=ThreadPoolExecutor() in "
    "place of workers, timeout and memory."
)


class Worker:
    """Evaluates one batch at a time. Its process starts when there is work, and again after each death."""

    def __init__(self, evaluator: Evaluator, limits: Limits) -> None:
        self._evaluator, self._limits = evaluator, limits
        self._fork = forking.is_safe()
        self._process: _Process | None = None
        self._owed: Sequence[Job] = ()
        self._time_limits = (0.0, 0.0)
        self._second_try = False
        self._false_starts = 0
        self.busy = False
        self.seconds: float | None = None
        """How long the last batch took; None if the process did not live to say."""

    def fileno(self) -> int:
        """Readable when `collect` has news."""
        return self._process.channel.fileno() if self._process else -1

    def send(self, jobs: Sequence[Job], deadline: float, patience: float) -> None:
        """No job begins after `deadline`, nor, but for the first, more than `patience` seconds into the batch."""
        # Packed before the fork, so that the worker recognizes a local class that cloudpickle has met.
        messages = [pack((jobs, deadline, patience), "A hypothesis", for_fork=self._fork)]
        if self._process is None:
            if not self._fork:
                messages.insert(0, pack(self._evaluator, "The problem"))
            self._process = _Process(self._evaluator if self._fork else None, self._limits)
        self.busy, self.seconds = True, None
        self._owed, self._time_limits, self._second_try = jobs, (deadline, patience), False
        with contextlib.suppress(ConnectionError):  # `collect` will find out why.
            for message in messages:
                self._process.channel.send_bytes(message)

    def collect(self) -> list[Measurement]:
        """The next results, in order, without waiting. When `busy` ends, jobs without a result were never begun."""
        process = self._process
        if process is None:
            return []
        ending = process.ending()
        measurements = []
        for record in process.records():
            if isinstance(record, Done):
                self.busy, self.seconds = False, record.seconds
            elif isinstance(record, BaseException):
                raise record
            else:
                measurements.append(record)
        self._owed = self._owed[len(measurements) :]
        process.answered += len(measurements)
        if ending:
            in_a_job = bool(self.busy and self._owed and ending.begun > process.answered)
            measurements += self._after_death(ending, in_a_job)
        return measurements

    def _after_death(self, ending: Ending, in_a_job: bool) -> list[Failure]:
        """Run the interrupted job again if it is not to blame. Otherwise return its failure."""
        self.close()
        self._false_starts = 0 if ending.begun else self._false_starts + 1
        if self._false_starts == _MOST_FALSE_STARTS:
            raise LearnkitError(f"Workers die before their first evaluation. {ending.failure.detail}")
        if not in_a_job:
            return []
        if ending.deadlocked:
            self._fork = False  # A fresh interpreter imports the user's modules again, which starts their pools again.
            try:
                self.send(self._owed[:1], *self._time_limits)
            except LearnkitError as error:
                raise LearnkitError(_DEADLOCK) from error
            return []
        if ending.terminated and not self._second_try:
            # A job scheduler signals every process, in any order: the engine's own signal may be yet to come.
            self.send(self._owed[:1], *self._time_limits)
            self._second_try = True
            return []
        return [ending.failure]

    def stop(self) -> None:
        """Begin to stop. Unlike `close`, it does not wait, and another thread may call it."""
        if process := self._process:
            process.stop()

    def close(self) -> None:
        process, self._process, self.busy = self._process, None, False
        if process:
            process.close()


class _Process:
    """A supervisor, and the lines to the worker under it. With no evaluator to inherit, it is a fresh interpreter."""

    def __init__(self, evaluator: Evaluator | None, limits: Limits) -> None:
        self.answered = 0
        self._unread = bytearray()
        self._reaped = False
        self.channel, far_channel = multiprocessing.connection.Pipe()
        self._results, far_results = os.pipe()
        os.set_blocking(self._results, False)
        ends = (os.getpid(), far_channel.fileno(), far_results)
        lost_threads = forking.has_other_threads()
        flush_output()
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, supervisor.SIGNALS)
        try:
            self._pid = _spawn(ends, limits) if evaluator is None else forking.fork()
            if not self._pid:
                self.channel.close()
                supervisor.supervise(*ends, limits, evaluator, lost_threads)
        except OSError as error:
            raise LearnkitError(f"Cannot start a worker: {error}. Try fewer workers.") from error
        finally:
            far_channel.close()
            os.close(far_results)
            signal.pthread_sigmask(signal.SIG_SETMASK, mask)

    def ending(self) -> Ending | None:
        """Ask this before `records`: once it has ended, all that it wrote is there to be read."""
        self._reap(os.WNOHANG)
        with contextlib.suppress(EOFError, OSError):
            while self.channel.poll():
                if (message := self.channel.recv_bytes()) != RING:
                    return pickle.loads(message)
            if not self._reaped:
                return None
        return Ending(begun=self.answered + 1, failure=Failure(kind="crashed", detail="The worker process was killed."))

    def records(self) -> list[Measurement | Done | BaseException]:
        with contextlib.suppress(BlockingIOError):
            while data := os.read(self._results, 65536):
                self._unread += data
        return unframe(self._unread)

    def stop(self) -> None:
        if not self._reaped:
            with contextlib.suppress(ProcessLookupError):
                os.kill(self._pid, signal.SIGTERM)

    def close(self) -> None:
        self.stop()
        self._reap(0)
        self.channel.close()
        os.close(self._results)

    def _reap(self, options: int) -> None:
        if self._reaped:
            return
        with contextlib.suppress(ChildProcessError):  # The program may collect its children itself.
            if not os.waitpid(self._pid, options)[0]:
                return
        self._reaped = True
        with contextlib.suppress(OSError):
            os.killpg(self._pid, signal.SIGKILL)  # Some may be left, if the supervisor itself was killed.


def _spawn(ends: tuple[int, int, int], limits: Limits) -> int:
    places = (max(ends[1:]) + 1, max(ends[1:]) + 2)  # A copy is inherited, though its original is not.
    copies = [(os.POSIX_SPAWN_DUP2, end, place) for end, place in zip(ends[1:], places, strict=True)]
    settings = json.dumps([[str(path) for path in sys.path], [ends[0], *places], attrs.asdict(limits)])
    command = [sys.executable, "-P", "-c", _BOOTSTRAP, settings]
    return os.posix_spawn(sys.executable, command, os.environ, file_actions=copies)
