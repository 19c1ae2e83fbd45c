"""The life of a worker process: evaluate batches until there are no more."""

import contextlib
import mmap
import multiprocessing
import os
import resource
import struct
import sys
import time
from multiprocessing.connection import Connection
from typing import Any

import attrs
import numpy as np
import psutil

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.forking import watch_for_deadlock
from learnkit.engine.executors.wire import RING, Done, frame, unpack
from learnkit.errors import LearnkitError
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Job, Measurement

# The cells of a board:
STARTED = 0  # The time at which the present job began, or 0 between jobs.
BEGUN = 1  # The number of jobs that have begun.
BASELINE = 2  # The bytes that were in use before the first job.
DEADLOCKED = 3  # 1 if the worker gave up because a job waited for a thread that was lost in the fork.
_CELLS = 4

_RING_AFTER = 8192
"""The engine is woken after so many bytes of results, which is well under what a pipe holds."""
_RUSAGE_UNIT = 1 if sys.platform == "darwin" else 1024


def new_board() -> Any:
    """Numbers that a worker shares with its supervisor."""
    return memoryview(mmap.mmap(-1, _CELLS * struct.calcsize("d"))).cast("d")


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


@attrs.define(kw_only=True)
class Server:
    """A worker's ends of the lines that `wire` describes, and its loop."""

    channel: Connection
    results: int
    board: Any
    limits: Limits
    lost_threads: bool
    """Whether the worker is a fork of a process that had other threads."""
    _unannounced: int = attrs.field(default=0, init=False)
    _startup_peak: int = attrs.field(default=0, init=False)

    def serve(self, evaluator: Evaluator | None) -> None:
        """With no evaluator, the first message brings one."""
        np.random.seed()  # Otherwise every fork would draw the same "random" numbers.
        _allow_child_processes()
        if self.lost_threads:
            watch_for_deadlock(self._give_up)
        try:
            if evaluator is None:
                evaluator = unpack(self.channel.recv_bytes(), "the problem")
            batch = self._next_batch()  # The modules that a hypothesis needs are part of the baseline.
            self.board[BASELINE], self._startup_peak = _resident_bytes(), _peak_bytes()
            while self._run(evaluator, *batch):
                batch = self._next_batch()
        except (LearnkitError, KeyboardInterrupt) as error:
            self._report(error)

    def _next_batch(self) -> tuple[list[Job], float, float]:
        return unpack(self.channel.recv_bytes(), "a hypothesis")

    def _run(self, evaluate: Evaluator, jobs: list[Job], deadline: float, patience: float) -> bool:
        """Evaluate a batch, or its start if it proves slow. Returns whether the worker is fit for another."""
        board, memory = self.board, self.limits.memory
        begin = now = time.monotonic()
        for job in jobs:
            if now >= deadline or now - begin > patience:
                break
            board[BEGUN] += 1
            board[STARTED] = now
            measurement = evaluate(job)
            board[STARTED] = 0
            if not memory:
                self._report(measurement)
            elif not self._report_within(memory, measurement):
                return False
            now = time.monotonic()
        flush_output()
        self._report(Done(now - begin))
        self.channel.send_bytes(RING)
        return True

    def _report_within(self, memory: float, measurement: Measurement) -> bool:
        """Report a job that ran under a limit on memory. Returns whether the worker is fit for another."""
        peak = _peak_bytes()
        if peak > self._startup_peak and self._megabytes(peak) > memory:  # It fell between the supervisor's looks.
            self._report(self.limits.out_of_memory())
            return False
        self._report(measurement)
        # What this evaluation has leaked must not fail a later one.
        return self._megabytes(peak) <= memory / 2 or self._megabytes(_resident_bytes()) <= memory / 2

    def _give_up(self) -> None:
        self.board[DEADLOCKED] = 1
        flush_output()
        os._exit(1)

    def _report(self, record: Measurement | Done | BaseException) -> None:
        data = memoryview(frame(record))
        while data:
            written = os.write(self.results, data[:_RING_AFTER])
            data = data[written:]
            self._unannounced += written
            if self._unannounced >= _RING_AFTER:
                self._unannounced = 0
                self.channel.send_bytes(RING)

    def _megabytes(self, size: int) -> float:
        return (size - self.board[BASELINE]) / 2**20


def _allow_child_processes() -> None:
    """A fork of a Dask worker inherits its start method, and is a daemon, which may not start processes."""
    process = multiprocessing.current_process()
    if process.daemon:
        process.daemon = False  # The supervisor ends the worker's children anyway.
        multiprocessing.set_start_method(None, force=True)


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss


def _peak_bytes() -> int:
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak * _RUSAGE_UNIT
