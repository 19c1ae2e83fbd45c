"""What passes between the engine and a worker process.

Batches go down a socket. Each result comes back through a pipe as soon as it is known, so a crash loses none. Nobody
waits on that pipe, since a wake-up for every result would cost more than a quick evaluation: the worker rings on the
socket when there is reason to look.
"""

import pickle
import struct
from collections.abc import Iterator
from typing import IO, Any

import attrs
import cloudpickle

from learnkit.engine.evaluator import Failure
from learnkit.errors import LearnkitError

RING = b"."
FAREWELL = b"#"
"""On the socket, what follows this byte is an `Ending`."""
_HEADER = struct.Struct("<Q")


@attrs.frozen
class Done:
    """The end of a batch. Jobs that have no result by now were not begun."""

    seconds: float


@attrs.frozen(kw_only=True)
class Ending:
    """Why a worker is no more, and how many jobs it had begun in its life."""

    begun: int
    failure: Failure


def frame(data: bytes) -> bytes:
    return _HEADER.pack(len(data)) + data


def read_frames(stream: IO[bytes]) -> Iterator[bytes]:
    """Wait for each message in turn, until the stream ends."""
    while header := stream.read(_HEADER.size):
        yield stream.read(*_HEADER.unpack(header))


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
    """A forked worker knows the script's classes by name, so plain pickle, which is quicker, mostly serves."""
    if for_fork:
        try:
            return pickle.dumps(thing, pickle.HIGHEST_PROTOCOL)
        except (pickle.PicklingError, AttributeError, TypeError):
            pass
    try:
        return cloudpickle.dumps(thing)
    except Exception as error:
        raise LearnkitError(
            f"{what} cannot be sent to a worker: {error}. "
            "Open files, locks and connections inside evaluate rather than holding them."
        ) from error


def unpack(data: bytes, what: str) -> Any:
    try:
        return pickle.loads(data)
    except Exception as error:
        raise LearnkitError(
            f"A worker could not load {what}: {error!r}. Workers must be able to import every module that it uses."
        ) from error
