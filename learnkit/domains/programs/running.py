"""One run of a program: timed, cut off, and cleaned up after."""

import contextlib
import os
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import attrs
import psutil

_KEPT_BYTES = 4_000_000  # Only the end of each stream is read, since the result comes last.
_HANG_SECONDS = 5.0
"""Under a CPU limit, a run is taken to hang once it has used under 1% of a core for this long plus ten limits."""


@attrs.frozen(kw_only=True)
class Execution:
    """What a run of a program took and printed. `size` is that of its whole standard output."""

    status: int
    """The exit status, or minus the signal that ended it."""
    cut_off: bool
    seconds: float
    cpu_seconds: float
    size: int
    output: bytes
    errors: bytes


def run(words: Sequence[str], *, folder: str, stdin_file: str | None, limit: float | None, by_cpu: bool) -> Execution:
    """Run a command in `folder`, with the file `stdin_file` as its input, and kill it after `limit` seconds.

    With `by_cpu`, those are the CPU seconds of the program and its children.
    """
    # Output goes to files, not pipes: a talkative program never blocks, and a stray child cannot keep us waiting.
    with (
        Path(folder, stdin_file or os.devnull).open("rb") as source,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        ended, killed = threading.Event(), threading.Event()
        start = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, stdin=source, stdout=output, stderr=errors, process_group=0)

        def enforce(limit: float) -> None:
            overran = _overruns_cpu(process.pid, limit, ended) if by_cpu else not ended.wait(limit)
            if overran:
                killed.set()
                _kill(process.pid)

        try:
            if limit is not None:
                threading.Thread(target=enforce, args=[limit], daemon=True).start()
            _, status, usage = os.wait4(process.pid, 0)  # Popen.wait would not tell the CPU time.
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            ended.set()
            if process.returncode is None:
                _kill(process.pid)
                process.wait()
            _kill_group(process.pid)
        cpu_seconds = max(usage.ru_utime + usage.ru_stime, 1e-6)  # A ratio of times is not defined at zero.
        return Execution(
            status=process.returncode,
            cut_off=killed.is_set() or (limit is not None and (cpu_seconds if by_cpu else seconds) >= limit),
            seconds=seconds,
            cpu_seconds=cpu_seconds,
            size=os.fstat(output.fileno()).st_size,
            output=_tail(output),
            errors=_tail(errors),
        )


def _overruns_cpu(pid: int, limit: float, ended: threading.Event) -> bool:
    """Wait until the program ends or must be stopped. RLIMIT_CPU would count each child apart, in whole seconds."""
    start, used = time.monotonic(), 0.0
    while not ended.wait(max((limit - used) / (os.cpu_count() or 1), limit / 20, 0.01)):
        used, elapsed = 0.0, time.monotonic() - start
        for process in _process_tree(pid):  # Parents come first, so a child that ends meanwhile counts only once.
            with contextlib.suppress(psutil.Error):
                times = process.cpu_times()
                used += times.user + times.system + times.children_user + times.children_system
        if used >= limit or (elapsed > _HANG_SECONDS + 10 * limit and used < elapsed / 100):
            return True
    return False


def _process_tree(pid: int) -> list[psutil.Process]:
    try:
        parent = psutil.Process(pid)
        return [parent, *parent.children(recursive=True)]
    except psutil.Error:
        return []


def _kill(pid: int) -> None:
    processes = _process_tree(pid)
    _kill_group(pid)
    for process in processes:  # Some may have made a group of their own, as `timeout` does.
        with contextlib.suppress(psutil.Error):
            process.kill()


def _kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def _tail(file: IO[bytes]) -> bytes:
    file.seek(max(os.fstat(file.fileno()).st_size - _KEPT_BYTES, 0))
    return file.read(_KEPT_BYTES)
