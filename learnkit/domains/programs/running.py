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

_KEPT_BYTES = 4_000_000
"""So much of the end of each stream is read."""


@attrs.frozen(kw_only=True)
class Run:
    status: int
    """The exit status, or minus the signal that ended it."""
    cut_off: bool
    seconds: float
    cpu_seconds: float
    size: int
    output: bytes
    errors: bytes


def run(words: Sequence[str], *, folder: str, feed: str | None, cutoff: float | None) -> Run:
    """Output goes to files, not pipes: a talkative program never blocks, and a stray child cannot keep us waiting."""
    with (
        Path(folder, feed or os.devnull).open("rb") as source,
        tempfile.TemporaryFile() as output,
        tempfile.TemporaryFile() as errors,
    ):
        start = time.perf_counter()
        process = subprocess.Popen(words, cwd=folder, stdin=source, stdout=output, stderr=errors, process_group=0)
        alarm = threading.Timer(cutoff or 0, _kill, [process.pid])
        try:
            if cutoff:
                alarm.start()
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            alarm.cancel()
            if process.returncode is None:
                _kill(process.pid)
                process.wait()
            _kill_group(process.pid)
        return Run(
            status=process.returncode,
            cut_off=cutoff is not None and seconds >= cutoff,
            seconds=seconds,
            cpu_seconds=max(usage.ru_utime + usage.ru_stime, 1e-6),  # a ratio needs more than nothing
            size=os.fstat(output.fileno()).st_size,
            output=_end_of(output),
            errors=_end_of(errors),
        )


def _kill(pid: int) -> None:
    descendants = []
    with contextlib.suppress(psutil.Error):
        descendants = psutil.Process(pid).children(recursive=True)
    _kill_group(pid)
    for process in descendants:  # those that made a group of their own, as `timeout` does
        with contextlib.suppress(psutil.Error):
            process.kill()


def _kill_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        os.killpg(pid, signal.SIGKILL)


def _end_of(file: IO[bytes]) -> bytes:
    file.seek(max(os.fstat(file.fileno()).st_size - _KEPT_BYTES, 0))
    return file.read(_KEPT_BYTES)
