"""The process that stands between the engine and each worker.

A worker may be stuck in C code and the engine may be killed, so neither can be trusted to clean up. The supervisor
runs none of the user's code. It enforces the limits, and when the worker or the engine ends, it kills all that the
worker started. On Linux orphans are handed to it, so that even a child that has left the session is found.
"""

import contextlib
import ctypes
import gc
import os
import select
import signal
import socket
import sys
import time
import traceback
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import NoReturn

import psutil

from learnkit.engine.executors.base import Limits
from learnkit.engine.executors.serving import BASELINE, BEGUN, DEADLOCKED, STARTED, Server, flush_output, new_board
from learnkit.engine.executors.wire import Ending
from learnkit.problem.evaluator import Evaluator
from learnkit.problem.jobs import Failure

SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGCHLD)
"""A supervisor is born with these blocked, and unblocks them once it is ready."""

# Seconds between the supervisor's looks.
_LOOK = 0.05
_LOOK_AT_MEMORY = 0.02
_LOOK_FOR_CHILDREN = 0.2
_KILL_SECONDS = 5  # A process that we may not kill, or that is stuck in the kernel, is given up after so long.
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_LIBC = ctypes.CDLL(None)


def supervise(
    engine: int, channel: int, results: int, limits: Limits, evaluator: Evaluator | None, lost_threads: bool = False
) -> NoReturn:
    """Become the supervisor of a new worker. `engine` is a process id; `channel` and `results` are descriptors."""
    with _never_returning():
        os.setsid()  # Ctrl-C is the engine's to handle.
        gc.freeze()  # The engine's garbage must not be finalized here too.
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        for descriptor in (channel, results):
            os.set_inheritable(descriptor, False)
        _prctl(_PR_SET_CHILD_SUBREAPER, 1)
        server = Server(
            channel=Connection(channel), results=results, board=new_board(), limits=limits, lost_threads=lost_threads
        )
        supervisor = _Supervisor(engine, _start_worker(server, evaluator), server)
        try:
            failure, terminated = supervisor.watch()
        finally:
            _kill_descendants()
        begun, deadlocked = int(server.board[BEGUN]), bool(server.board[DEADLOCKED])
        with contextlib.suppress(OSError):
            server.channel.send(Ending(begun=begun, failure=failure, terminated=terminated, deadlocked=deadlocked))
            socket.socket(fileno=channel).shutdown(socket.SHUT_RDWR)  # Closing would not do: other forks may hold it.
        os.killpg(0, signal.SIGKILL)
    raise AssertionError


@contextlib.contextmanager
def _never_returning() -> Iterator[None]:
    """A fork must not unwind into the code that made it, nor run its exit handlers."""
    try:
        yield
        os._exit(0)
    except BaseException:
        traceback.print_exc()
        flush_output()
    finally:
        os._exit(1)


def _start_worker(server: Server, evaluator: Evaluator | None) -> int:
    signal.set_wakeup_fd(-1)
    for number in SIGNALS:
        signal.signal(number, signal.SIG_DFL)
    if pid := os.fork():
        return pid
    with _never_returning(), contextlib.suppress(ConnectionError, EOFError):
        _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
        signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
        server.serve(evaluator)
        flush_output()
    raise AssertionError


class _Supervisor:
    def __init__(self, engine: int, worker: int, server: Server) -> None:
        self._engine, self._worker = engine, worker
        self._board, self._limits = server.board, server.limits
        self._family: list[psutil.Process] = []
        self._family_seen = 0.0

    def watch(self) -> tuple[Failure, bool]:
        """Wait until the worker has ended or must end. Returns its job's failure, and `Ending.terminated`."""
        signals, poller = _signal_pipe(), select.poll()
        poller.register(signals, select.POLLIN)
        while os.getppid() == self._engine:
            if poller.poll(1000 * self._pause()) and set(os.read(signals, 512)) - {signal.SIGCHLD}:
                break
            if (status := self._reap()) is not None:
                return _crash(status)
            started = self._board[STARTED]
            if started and (failure := self._breach(started)):
                os.kill(self._worker, signal.SIGSTOP)  # It may have moved on to another job since we looked.
                status = os.waitpid(self._worker, os.WUNTRACED)[1]
                if not os.WIFSTOPPED(status):
                    return _crash(status)
                if self._board[STARTED] == started:
                    return failure, False
                os.kill(self._worker, signal.SIGCONT)
        return Failure(kind="crashed", detail="The worker was told to stop."), True

    def _pause(self) -> float:
        pause = _LOOK_AT_MEMORY if self._limits.memory else _LOOK
        if self._limits.timeout:
            now = time.monotonic()
            pause = min(pause, (self._board[STARTED] or now) + self._limits.timeout - now)
        return max(pause, 0.001)

    def _reap(self) -> int | None:
        """Collect ended children, adopted ones too. Returns the worker's status if it is among them."""
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == self._worker:
                return ended[1]
        return None

    def _breach(self, started: float) -> Failure | None:
        if self._limits.timeout and time.monotonic() - started >= self._limits.timeout:
            return self._limits.timed_out()
        if self._limits.memory and self._megabytes() > self._limits.memory:
            return self._limits.out_of_memory()
        return None

    def _megabytes(self) -> float:
        if time.monotonic() - self._family_seen > _LOOK_FOR_CHILDREN:  # This reads the whole table of processes.
            self._family, self._family_seen = psutil.Process().children(recursive=True), time.monotonic()
        baseline = self._board[BASELINE]
        used = -baseline
        for process in self._family:
            with contextlib.suppress(psutil.Error):
                used += process.memory_info().rss
                if process.pid != self._worker and process.cmdline() == psutil.Process().cmdline():
                    used -= baseline  # A fork of the worker shares what the worker began with.
        return used / 2**20


def _signal_pipe() -> int:
    """A descriptor from which the number of each signal received can be read."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    signal.set_wakeup_fd(writing, warn_on_full_buffer=False)
    for number in SIGNALS:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, SIGNALS)
    return reading


def _crash(status: int) -> tuple[Failure, bool]:
    code = os.waitstatus_to_exitcode(status)
    how = f"exited with status {code}" if code >= 0 else f"died of signal {-code} ({signal.strsignal(-code)})"
    return Failure(kind="crashed", detail=f"The worker process {how}."), -code in (signal.SIGINT, signal.SIGTERM)


def _kill_descendants() -> None:
    """Kill and collect until none is left: one may start another while we work."""
    give_up = time.monotonic() + _KILL_SECONDS
    while time.monotonic() < give_up:
        for process in psutil.Process().children(recursive=True):
            with contextlib.suppress(psutil.Error):
                process.kill()
        try:
            for _ in range(20):
                if not os.waitpid(-1, os.WNOHANG)[0]:
                    time.sleep(0.001)
        except ChildProcessError:
            return


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        _LIBC.prctl(option, ctypes.c_ulong(value), *[ctypes.c_ulong(0)] * 3)
