"""The life of a worker process: evaluate batches until there are no more."""

import contextlib
import mmap
import os
import pickle
import resource
import socket
import sys
import time
from typing import Any

import attrs
import numpy as np
import psutil

from learnkit.engine.evaluator import Evaluator, Failure, Job
from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.wire import RING, Done, frame, read_frames, unpack
from learnkit.errors import LearnkitError

STARTED, BEGUN, BASELINE = range(3)
"""A board's cells: when the present job began (0 between jobs), the count of jobs begun, bytes in use at birth."""

_RING_AFTER = 8192
"""Bytes of unannounced results; well under what a pipe holds."""
_RUSAGE_UNIT = 1 if sys.platform == "darwin" else 1024


def new_board() -> Any:
    """Numbers that a worker shares with its keeper."""
    return memoryview(mmap.mmap(-1, 3 * 8)).cast("d")


def flush_output() -> None:
    for stream in (sys.stdout, sys.stderr):
        with contextlib.suppress(AttributeError, OSError, ValueError):
            stream.flush()


@attrs.define(kw_only=True)
class Server:
    channel: socket.socket
    results: int
    board: Any
    limits: Limits
    _unannounced: int = attrs.field(default=0, init=False)

    def serve(self, evaluator: Evaluator | None) -> None:
        """With no evaluator, the first message brings one."""
        np.random.seed()  # or every fork would draw the same "random" numbers
        with self.channel.makefile("rb") as incoming:
            messages = read_frames(incoming)
            try:
                evaluator = evaluator or unpack(next(messages), "the problem")
                self.board[BASELINE] = psutil.Process().memory_info().rss
                for message in messages:
                    if not self._run(evaluator, *unpack(message, "a hypothesis")):
                        return
            except (LearnkitError, KeyboardInterrupt) as error:
                self._report(error)

    def _run(self, evaluator: Evaluator, jobs: list[Job], deadline: float, patience: float) -> bool:
        """Evaluate a batch, or its start if it proves slow. Returns whether the worker is fit for another."""
        board, memory = self.board, self.limits.memory
        begin = now = time.monotonic()
        for job in jobs:
            if now >= deadline or now - begin > patience:
                break
            board[BEGUN] += 1
            board[STARTED] = now
            measurement = evaluator(job)
            board[STARTED] = 0
            peak = self._peak_megabytes() if memory else 0
            if memory and peak > memory:  # a spike that fell between two of the keeper's looks
                self._report(self.limits.out_of_memory())
                return False
            self._report(measurement)
            if memory and peak > memory / 2 and self._held_megabytes() > memory / 2:
                return False  # what this evaluation leaked must not fail a later one
            now = time.monotonic()
        flush_output()
        self._report(Done(now - begin))
        self.channel.sendall(RING)
        return True

    def _report(self, record: float | tuple[float, ...] | Failure | Done | BaseException) -> None:
        data = frame(pickle.dumps(record, pickle.HIGHEST_PROTOCOL))
        while data:
            written = os.write(self.results, data[:_RING_AFTER])
            data = data[written:]
            self._unannounced += written
            if self._unannounced >= _RING_AFTER:
                self._unannounced = 0
                self.channel.sendall(RING)

    def _peak_megabytes(self) -> float:
        peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return (peak * _RUSAGE_UNIT - self.board[BASELINE]) / 2**20

    def _held_megabytes(self) -> float:
        return (psutil.Process().memory_info().rss - self.board[BASELINE]) / 2**20
