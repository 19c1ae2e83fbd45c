"""What the readers share: lines that know where they stand, and the space that comes of them."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import attrs

from learnkit.errors import LearnkitError
from learnkit.formats.text import read_text
from learnkit.spaces.parameters import Parameters
from learnkit.spaces.parameters.configuration import Configuration
from learnkit.spaces.parameters.constraints import Dimensions

MAX_BYTES = 5_000_000
MAX_LINE = 20_000

_NUMBER = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?")
_BEFORE_COMMENT = re.compile(r"""(?:"[^"]*"|'[^']*'|[^#])*""")


class ParameterFile(Parameters):
    """A space with what its file says besides: the text that goes before each value on a command line, and defaults."""

    def __init__(
        self, dimensions: Dimensions, *, switches: Mapping[str, str], irace: bool = False, **tests: Any
    ) -> None:
        super().__init__(dimensions, **tests)
        self.switches = dict(switches)
        self._irace = irace
        self._defaults: dict[str, Any] = {}

    @property
    def default(self) -> Configuration | None:
        return self.active(self._defaults) if self._defaults else None

    @property
    def defaults(self) -> dict[str, Any]:
        """Also those of parameters that are inactive in `default`."""
        return dict(self._defaults)

    @property
    def deciding(self) -> set[str]:
        """The parameters that decide whether another is active."""
        return {name for *_, condition in self._plan if condition for name in condition.names}

    @property
    def splits_values(self) -> bool:
        """irace passes its arguments through a shell, so a value with spaces in it is several words."""
        return self._irace

    def set_defaults(self, values: Mapping[str, Any]) -> None:
        if objection := self.objection(values):
            raise LearnkitError(f"The defaults lie outside the space: {objection}.")
        self._defaults = dict(values)


@attrs.frozen
class Line:
    source: str
    number: int
    text: str

    def blamed(self) -> contextlib.AbstractContextManager[None]:
        return blaming(f"{self.source}, line {self.number}")


@contextlib.contextmanager
def blaming(where: object) -> Iterator[None]:
    """Put a place before the message of any error within."""
    try:
        yield
    except LearnkitError as error:
        raise LearnkitError(f"{where}: {error}") from None


def read_lines(path: str | os.PathLike[str], *, limit: int = MAX_BYTES) -> list[Line]:
    """The lines that say something, without their comments."""
    lines = []
    for number, text in enumerate(read_text(path, limit=limit).split("\n"), 1):
        if len(text) > MAX_LINE:
            raise LearnkitError(f"{path}, line {number} is over the limit of {MAX_LINE} characters.")
        if said := _BEFORE_COMMENT.findall(text)[0].replace("\xa0", " ").strip():
            lines.append(Line(str(path), number, said))
    return lines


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
