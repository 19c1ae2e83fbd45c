"""The life of a worker process: evaluate batches until there are no more."""

import builtins
import contextlib
import functools
import importlib
import math
import mmap
import os
import resource
import sys
import time
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import attrs
import numpy as np
import psutil

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.coroutines import blocking
from learnkit.engine.executors.startup import allow_multiprocessing
from learnkit.engine.executors.wire import RING, Done, frame, unpack
from learnkit.errors import LearnkitError
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Job, Measurement

STARTED, BEGUN, BASELINE = range(3)
"""A board's cells: when the present job began (0 between jobs), the count of jobs begun, bytes in use at birth."""

_RING_AFTER = 8192
"""Bytes of unannounced results; well under what a pipe holds."""
_RUSAGE_UNIT = 1 if sys.platform == "darwin" else 1024


def new_board() -> Any:
    """Numbers that a worker shares with its supervisor."""
    return memoryview(mmap.mmap(-1, 3 * 8)).cast("d")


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
    _unannounced: int = attrs.field(default=0, init=False)
    _startup_peak: int = attrs.field(default=0, init=False)

    def serve(self, evaluator: Evaluator | None) -> None:
        """With no evaluator, the first message brings one."""
        np.random.seed()  # or every fork would draw the same "random" numbers
        allow_multiprocessing()
        try:
            if evaluator is None:
                if self.limits.memory:  # a fork would have begun with the modules that the engine has loaded
                    builtins.__import__ = self._uncounted(builtins.__import__)
                    importlib.import_module = self._uncounted(importlib.import_module)
                evaluator = unpack(self.channel.recv_bytes(), "the problem")
            evaluate = blocking(evaluator)
            self.board[BASELINE], self._startup_peak = _resident_bytes(), _peak_bytes()
            while self._run(evaluate, *unpack(self.channel.recv_bytes(), "a hypothesis")):
                pass
        except (LearnkitError, KeyboardInterrupt) as error:
            self._report(error)

    def _run(self, evaluate: Callable[[Job], Measurement], jobs: list[Job], deadline: float, patience: float) -> bool:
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
            if memory and (peak := _peak_bytes()) > self._startup_peak and self._megabytes(peak) > memory:
                self._report(self.limits.out_of_memory())  # a spike that fell between two of the supervisor's looks
                return False
            self._report(measurement)
            if memory and self._megabytes(peak) > memory / 2 and self._megabytes(_resident_bytes()) > memory / 2:
                return False  # what this evaluation leaked must not fail a later one
            now = time.monotonic()
        flush_output()
        self._report(Done(now - begin))
        self.channel.send_bytes(RING)
        return True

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

    def _uncounted(self, importer: Callable[..., Any]) -> Any:
        """The same function, but the memory that it takes is added to the baseline."""

        @functools.wraps(importer)
        def call(*args: Any, **keywords: Any) -> Any:
            baseline = self.board[BASELINE]
            if baseline == math.inf:  # inside another import
                return importer(*args, **keywords)
            self.board[BASELINE] = math.inf
            modules, before = len(sys.modules), _resident_bytes()
            try:
                return importer(*args, **keywords)
            finally:
                if len(sys.modules) > modules:
                    baseline, self._startup_peak = baseline + _resident_bytes() - before, _peak_bytes()
                self.board[BASELINE] = baseline

        return call


def _resident_bytes() -> int:
    return psutil.Process().memory_info().rss


def _peak_bytes() -> int:
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    return peak * _RUSAGE_UNIT
