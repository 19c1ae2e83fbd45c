"""One writer at a time. The lock is on a file beside the journal, so readers go on, and it ends with its process."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from learnkit.engine.journal.migrations import version_2
from learnkit.errors import LearnkitError

_PATIENCE = 0.5  # The seconds that a writer waits, since `is_being_written` holds the lock for a moment.


@contextlib.contextmanager
def locked(journal: Path) -> Iterator[None]:
    import filelock

    path = _lock_file(journal)
    if not path.parent.is_dir():
        raise LearnkitError(f"The journal {journal} cannot be made: its folder does not exist.")
    in_use = LearnkitError(
        f"The journal {journal} is in use: another run is writing to it. Wait for that one, "
        "close it if it is a Run of yours, or name another file."
    )
    if version_2.is_locked(path):
        raise in_use
    lock = filelock.FileLock(path, timeout=_PATIENCE, thread_local=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise in_use from None
    except OSError as error:
        raise LearnkitError(
            f"The journal {journal} cannot be written ({error.strerror}). Is the disk full, or the folder read-only?"
        ) from error
    try:
        yield
    finally:
        with contextlib.suppress(OSError):
            path.unlink()
        lock.release()


def is_being_written(journal: Path) -> bool:
    """Whether a run, in this process or another, has the journal open."""
    import filelock

    path = _lock_file(Path(journal))
    if not path.exists():
        return False
    try:
        with filelock.FileLock(path, timeout=0):
            return False
    except filelock.Timeout:
        return True
    except OSError:  # The file is another user's. A run removes it when it ends.
        return True


def _lock_file(journal: Path) -> Path:
    return Path(f"{journal.resolve()}.lock")
