"""What the readers share: lines that know where they stand, and the words and numbers in them."""

import contextlib
import os
import re
import shlex

import attrs

from learnkit.errors import LearnkitError, blaming
from learnkit.formats.text import read_text

MAX_BYTES = 5_000_000
MAX_LINE = 20_000

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|[^#])*""")


@attrs.frozen
class Line:
    source: str
    number: int
    text: str

    def blamed(self) -> contextlib.AbstractContextManager[None]:
        return blaming(f"{self.source}, line {self.number}")


def read_lines(path: str | os.PathLike[str], *, limit: int = MAX_BYTES) -> list[Line]:
    """The lines that say something, without their comments."""
    lines = []
    for number, text in enumerate(read_text(path, limit=limit).split("\n"), 1):
        if len(text) > MAX_LINE:
            raise LearnkitError(f"{path}, line {number} is over the limit of {MAX_LINE} characters.")
        if said := _BEFORE_COMMENT.findall(text)[0].replace("\xa0", " ").strip():
            lines.append(Line(str(path), number, said))
    return lines


def split(text: str) -> list[str]:
    """Into words, as a shell would."""
    try:
        return shlex.split(text)
    except ValueError as error:
        raise LearnkitError(f"Cannot split {text!r:.200} into words: {str(error).lower()}.") from None


def is_number(text: str) -> bool:
    return bool(_NUMBER.fullmatch(text.strip()))


def number(text: str) -> int | float:
    """Whole numbers stay exact, however large."""
    text = text.strip()
    if not is_number(text) or len(text) > 100:
        raise LearnkitError(f"{text!r:.40} is not a number. Write it as in 12, 0.5 or 1e-3.")
    return int(text) if text.lstrip("+-").isdigit() else float(text)


def unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] and text[0] in "\"'" else text
