"""Saying whose code failed in an experiment."""

import contextlib
import sysconfig
import traceback
from collections.abc import Iterator
from pathlib import Path

from learnkit.errors import LearnkitError, blaming

_LIBRARIES = (str(Path(__file__).parents[2]), sysconfig.get_path("purelib"), sysconfig.get_path("stdlib"), "<")


@contextlib.contextmanager
def running(culprit: str) -> Iterator[None]:
    """Say who was running when something went wrong, and for a fault in a user's code, where."""
    try:
        with blaming(culprit):
            yield
    except LearnkitError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if not frame.filename.startswith(_LIBRARIES)]
        where = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise LearnkitError(f"{culprit} failed{where}: {type(error).__name__}: {error}") from error
