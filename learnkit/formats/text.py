"""The one way from a user's file to text, and back."""

import contextlib
import io
import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TextIO

from learnkit.errors import LearnkitError

MAX_BYTES = 500_000_000


def read_bytes(path: str | os.PathLike[str], *, limit: int = MAX_BYTES) -> bytes:
    """A file's content, or a pipe's, refused past `limit` bytes."""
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


def read_text(path: str | os.PathLike[str], *, limit: int = MAX_BYTES) -> str:
    """A file's text, with no byte-order mark and every line ending in `\\n`."""
    return decode(read_bytes(path, limit=limit), str(path))


def decode(data: bytes, source: str) -> str:
    """UTF-8, -16 or -32; else Windows-1252, which is what Excel and Notepad call ANSI."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise LearnkitError(f"{source} is not a text file. Unpack it, or save it as text in UTF-8.")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


@contextlib.contextmanager
def writing(path: str | os.PathLike[str]) -> Iterator[TextIO]:
    """A new file for UTF-8 text, with line endings left as they are written."""
    try:
        with _as_path(path).open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
            yield stream
    except OSError as error:
        raise LearnkitError(f"{path} cannot be written: {error.strerror}. Check the name and its folder.") from error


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
