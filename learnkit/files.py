"""Reading a user's file within a limit, and writing one without losing what was there."""

import contextlib
import os
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from learnkit.errors import LearnkitError

MAX_BYTES = 500_000_000


def read_bytes(path: str | os.PathLike[str], *, limit: int = MAX_BYTES) -> bytes:
    """Return the content of a file or a pipe, and refuse one of more than `limit` bytes."""
    file = _as_path(path)
    if file.is_dir():
        raise LearnkitError(f"{path} is a folder. Name a file in it.")
    try:
        with file.open("rb") as stream:
            size = os.fstat(stream.fileno()).st_size
            data = b"" if size > limit else stream.read(-1 if size else limit + 1)
    except FileNotFoundError:
        raise LearnkitError(f"{path} does not exist. Check the name, and the folder that you are in.") from None
    except OSError as error:
        raise LearnkitError(f"{path} cannot be read: {error.strerror}.") from error
    if max(size, len(data)) > limit:
        raise LearnkitError(f"{path} is over the limit of {limit / 1e6:g} MB for this kind of file. Use a smaller one.")
    return data


@contextlib.contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """Open a file for UTF-8 text, with line endings left as they are written.

    The text goes to a draft, which replaces the file once it is whole. If anything fails, the old file stays.
    """
    try:
        with (
            _draft(_as_path(path)) as draft,
            draft.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream,
        ):
            yield stream
    except OSError as error:
        raise LearnkitError(f"{path} cannot be written: {error.strerror}. Check the name and its folder.") from error


@contextlib.contextmanager
def _draft(path: Path) -> Iterator[Path]:
    target = Path(os.path.realpath(path))
    replaceable = path.is_file() and os.access(target, os.W_OK) and os.access(target.parent, os.W_OK)
    if path.parent in (Path("/dev"), Path("/dev/fd")) or (path.exists() and not replaceable):
        yield path  # A pipe or a device must not be replaced, and a read-only file must refuse.
        return
    draft = target.with_name(f".learnkit-{os.urandom(6).hex()}")
    try:
        yield draft
        with draft.open("rb+") as written:  # Otherwise a power cut could leave an empty file under the old name.
            os.fsync(written.fileno())
        if replaceable:
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def refuse_overwriting(
    outputs: Iterable[str | os.PathLike[str] | None], inputs: Iterable[str | os.PathLike[str] | None]
) -> None:
    """Refuse an output that is also an input, or another output. None stands for a file that was not asked for."""
    taken = {os.path.realpath(path) for path in filter(None, inputs)}
    for output in filter(None, outputs):
        if os.path.realpath(output) in taken:
            raise LearnkitError(f"{output} is already in use by this command. Name another file to write.")
        taken.add(os.path.realpath(output))


def _as_path(path: object) -> Path:
    if not isinstance(path, str | os.PathLike):
        raise LearnkitError(f"Expected the path of a file, and got a {type(path).__name__}.")
    return Path(path)
