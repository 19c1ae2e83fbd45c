"""The one way from a user's file to text."""

import io
import os

from learnkit.errors import LearnkitError
from learnkit.files import MAX_BYTES, read_bytes
from learnkit.phrases import printable

_ADVICE = "Save it as UTF-8, or name a table's encoding with --encoding, such as cp1252 or cp1250."
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp1257", "cp932", "cp949", "gb18030"),  # Windows saves these.
)
_WESTERN = "cp1252"
_DOUBT = 0.5  # An encoding with over this share of the best score is a close rival.
_WORDS_ONLY = bytes.maketrans(bytes(range(64)), b" " * 64)  # No code page has these bytes in its letters.


def read_text(path: str | os.PathLike[str], *, limit: int = MAX_BYTES) -> str:
    """Return a file's text, as `decode` gives it, and refuse a file of more than `limit` bytes."""
    return decode(read_bytes(path, limit=limit), str(path))


def decode(data: bytes, source: str, encoding: str | None = None) -> str:
    """Return the text, with no byte-order mark and with `\\n` for each line ending."""
    is_ascii = data.isascii() and b"\0" not in data
    chosen = encoding or ("ascii" if is_ascii else _detect(data, source))
    try:
        text = data.decode(chosen).removeprefix("\ufeff")
    except UnicodeError as error:
        raise LearnkitError(f"{source} is not a text file in {chosen}: {error}. {_ADVICE}") from None
    except (LookupError, TypeError):
        raise LearnkitError(f"There is no encoding {encoding!r}. Use a name such as utf-8 or cp1250.") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise LearnkitError(f"{source} is not a text file: line {line} has a NUL character. Is it packed? {_ADVICE}")
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)


def _detect(data: bytes, source: str) -> str:
    """The encoding that chardet ranks first, unless a close rival reads the file differently.

    Windows-1252 is by far the commonest code page, so in first place it needs no lead.
    """
    import chardet

    # A table is mostly digits, which say nothing of its encoding. UTF-16 and UTF-32 are known by their NUL bytes.
    sample = data if b"\0" in data else b",".join(dict.fromkeys(data.translate(_WORDS_ONLY).split())) + b","
    ranking = chardet.detect_all(
        sample,
        ignore_threshold=True,
        include_encodings=_ENCODINGS,
        compat_names=False,
        max_bytes=len(sample),
    )
    scores = {found["encoding"] or "utf-8": found["confidence"] for found in ranking}
    best = next(iter(scores))
    if not best.startswith("utf") and sample.decode(best, "replace") != sample.decode(_WESTERN, "replace"):
        for rival in (encoding for encoding, score in scores.items() if score > _DOUBT * scores[best]):
            _refuse_if_different(sample, source, best, rival)
    return best


def _refuse_if_different(sample: bytes, source: str, first: str, second: str) -> None:
    for word in sample.split(b","):
        one, other = word.decode(first, "replace"), word.decode(second, "replace")
        if one != other:
            readings = printable(f'"{one:.40}" in {first} or "{other:.40}" in {second}')
            raise LearnkitError(f"{source} is not UTF-8, and one of its words may be {readings}. {_ADVICE}")
