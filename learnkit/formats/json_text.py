"""JSON files: one value, JSON lines, or values that were appended to one file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from learnkit.errors import LearnkitError

GAP = r"(?:\s+|```\w*)*+"
"""What may stand around a value: white space, and the fence of a block that was copied from Markdown."""
_GAP = re.compile(GAP)


def json_values(text: str, source: str, start: int = 0) -> Iterator[tuple[int, Any]]:
    """Each JSON value from the position `start` on, with the line on which it begins."""
    decoder = json.JSONDecoder()
    line, counted, end = 1, 0, start
    while (space := _GAP.match(text, end)) and space.end() < len(text):
        line += text.count("\n", counted, space.end())
        counted = space.end()
        try:
            value, end = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise LearnkitError(
                f"{source}, line {error.lineno}: not valid JSON ({error.msg}). If the run was cut short, run it again."
            ) from None
        except (RecursionError, ValueError):
            raise LearnkitError(
                f"{source}, line {line}: it is nested too deeply, or holds too long a number."
            ) from None
        yield line, value
