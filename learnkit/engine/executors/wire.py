"""What passes between the engine and a worker process.

Batches go down a `multiprocessing` connection. Each result comes back through a pipe as soon as it is known, so a crash
loses none. Nobody waits on that pipe, since a wake-up for every result would cost more than a quick evaluation: the
worker sends `RING` on the connection when there is reason to look. The supervisor's last message there is an `Ending`.

The pipe is framed by hand: a connection would read results singly, and wait on the half that a killed worker wrote.
"""

import contextlib
import pickle
import struct
from typing import Any

import attrs

from learnkit.errors import LearnkitError
from learnkit.problem.jobs import Failure
from learnkit.problem.pickling import dumps

RING = b""
_HEADER = struct.Struct("<Q")


@attrs.frozen
class Done:
    """The end of a batch. Jobs that have no result by now were not begun."""

    seconds: float


@attrs.frozen(kw_only=True)
class Ending:
    """Why a worker has ended, and how many jobs it had begun in its life."""

    begun: int
    failure: Failure
    terminated: bool = False
    """Whether SIGTERM or SIGINT ended it, which usually comes from outside and is no fault of the job."""
    deadlocked: bool = False
    """Whether its job waited for a thread that was lost in the fork."""


def frame(record: Any) -> bytes:
    """A record as it goes into the pipe: its length, then its pickle."""
    data = pickle.dumps(record, pickle.HIGHEST_PROTOCOL)
    return _HEADER.pack(len(data)) + data


def unframe(buffer: bytearray) -> list[Any]:
    """Take every complete record off the front of the buffer."""
    records, start = [], 0
    while start + _HEADER.size <= len(buffer):
        end = start + _HEADER.size + _HEADER.unpack_from(buffer, start)[0]
        if end > len(buffer):
            break
        records.append(pickle.loads(buffer[start + _HEADER.size : end]))
        start = end
    del buffer[:start]
    return records


def pack(thing: Any, what: str, *, for_fork: bool = False) -> bytes:
    """Pickle something for a worker, closures included; `what` names it in an error.

    A forked worker knows the script's classes by name, so plain pickle, which is quicker, mostly serves.
    """
    if for_fork:
        with contextlib.suppress(pickle.PicklingError, AttributeError, TypeError):
            return pickle.dumps(thing, pickle.HIGHEST_PROTOCOL)
    try:
        return dumps(thing)
    except Exception as error:
        raise LearnkitError(
            f"{what} cannot be sent to a worker: {error}. "
            "Open files, locks and connections inside evaluate rather than holding them."
        ) from error


def unpack(data: bytes, what: str) -> Any:
    """Load in a worker what `pack` made."""
    try:
        return pickle.loads(data)
    except Exception as error:
        raise LearnkitError(
            f"A worker could not load {what}: {error!r}. Workers must be able to import every module that it uses."
        ) from error
