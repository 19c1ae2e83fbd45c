"""A forked process has none of its parent's threads. This module deals with code that would wait for them."""

import contextlib
import ctypes
import os
import re
import sys
import threading
import time
import types
from collections.abc import Callable
from pathlib import Path

_OMP_PAUSE_SOFT = 1
_LOOK_SECONDS = 0.05


def is_safe() -> bool:
    """Whether to fork workers. The environment variable LEARNKIT_FORK, 0 or 1, overrides the choice on Linux."""
    if sys.platform != "linux":
        return False
    if setting := os.environ.get("LEARNKIT_FORK"):
        return setting != "0"
    # These libraries hang or fail in a fork, inside their compiled code.
    cuda = sys.modules.get("torch.cuda")
    return not ("jax" in sys.modules or "tensorflow" in sys.modules or (cuda and cuda.is_initialized()))


def fork() -> int:
    """`os.fork`, after asking GNU OpenMP to end its threads. It starts new ones when it needs them."""
    with contextlib.suppress(OSError):
        for library in set(re.findall(rb"/.*/libgomp.*", Path("/proc/self/maps").read_bytes())):
            with contextlib.suppress(OSError, AttributeError):
                ctypes.CDLL(os.fsdecode(library)).omp_pause_resource_all(_OMP_PAUSE_SOFT)
    return os.fork()


def has_other_threads() -> bool:
    """Whether this process has a thread, besides the present one, that is not learnkit's own."""
    others = [thread for thread in threading.enumerate() if thread is not threading.current_thread()]
    return any(not thread.name.startswith("learnkit") for thread in others)


def watch_for_deadlock(on_deadlock: Callable[[], None]) -> None:
    """Call this function if the present thread ever waits without a timeout, with no thread left to wake it."""
    watched = threading.get_ident()

    def watch() -> None:
        earlier = None
        while True:
            time.sleep(_LOOK_SECONDS)
            wait = _endless_wait(watched)
            if wait is not None and wait is earlier:  # Seen only once, it may have been woken a moment ago.
                on_deadlock()
            earlier = wait

    threading.Thread(target=watch, name="learnkit-deadlock", daemon=True).start()


def _endless_wait(thread: int) -> types.FrameType | None:
    """The frame in which the thread waits, if only it and the watcher exist.

    Futures, pools, queues and events all wait on a `Condition`.
    """
    frames = sys._current_frames()  # Despite its name, this is a documented function.
    frame = frames[thread]
    waits = frame.f_code is threading.Condition.wait.__code__ and frame.f_locals["timeout"] is None
    return frame if waits and len(frames) == 2 else None
