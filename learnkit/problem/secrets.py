"""Taking keys and passwords out of a text, before it is stored, shown or sent to a model."""

import os
import re
from collections.abc import Iterator

_MARK = "[the key]"
_SECRET_NAME = re.compile(r"(KEY|TOKEN|SECRET|PASSWORD|PASSWD|CREDENTIAL)S?(_?\d+)?$", re.IGNORECASE)
_API_KEY = re.compile(r"\bsk-[\w-]{20,}")  # Most providers' keys look so, wherever the program got them from.
_SHORTEST = 8  # Local servers are given keys such as "x" or "none", which also occur in ordinary text.
_PIECE = 16  # A message may quote only a part of a key. Any part of this length is taken out.

_known: set[str] = set()


def remember_secrets() -> None:
    """Note the secrets that are in the environment now, since the code that is evaluated may remove them."""
    values = [os.environ.get(name, "").strip() for name in list(os.environ) if _SECRET_NAME.search(name)]
    for value in values:
        is_file = os.path.exists(value)  # noqa: PTH110 (Path.exists raises if the name is too long.)
        if len(value) >= _SHORTEST and not is_file:
            _known.add(value)


def without_secrets(text: str) -> str:
    """The text, with a mark in place of each secret. Call this before the text is shortened."""
    remember_secrets()
    parts: list[str] = []
    done = 0
    for start, end in sorted(_secret_spans(text)):
        if start > done or not parts:
            parts += [text[done:start], _MARK]
        done = max(done, end)
    return "".join(parts) + text[done:]


def _secret_spans(text: str) -> Iterator[tuple[int, int]]:
    for match in _API_KEY.finditer(text):
        yield match.span()
    for secret in list(_known):
        length = min(len(secret), _PIECE)
        for offset in range(len(secret) - length + 1):
            piece = secret[offset : offset + length]
            start = text.find(piece)
            while start >= 0:
                yield start, start + length
                start = text.find(piece, start + 1)
