"""A hypothesis as text. A setting of parameters is shown by its changes from the incumbent."""

import re
import textwrap
from collections.abc import Mapping
from typing import Any, Protocol

from learnkit.display import Code
from learnkit.engine.journal import Recorded
from learnkit.phrases import printable

_INACTIVE = "(not set)"
_WIDEST_ALIGNED = 40


class Described(Protocol):
    """A result or a selector."""

    @property
    def incumbent(self) -> Any: ...

    def describe(self, hypothesis: Any) -> str: ...


def shown(result: Described, hypothesis: Any, label: str = "", *, otherwise: str = "") -> Code:
    """The hypothesis under a `label` of whole sentences. `otherwise` is the label where no changes can be listed."""
    changes, count = _changes(result, hypothesis)
    if not changes:
        return Code(otherwise or label, result.describe(hypothesis))
    width = min(max(map(len, changes)), _WIDEST_ALIGNED)
    lines = [f"{name:{width}}   {old} → {new}" for name, (old, new) in changes.items()]
    return Code(
        f"{label} Changed from the incumbent ({len(changes)} of {count})".strip(), "\n".join(map(printable, lines))
    )


def brief(result: Described, hypothesis: Any) -> str:
    """The changed parameters with their new values, or else the whole description."""
    changes, _ = _changes(result, hypothesis)
    return ", ".join(f"{name}={new}" for name, (_, new) in changes.items()) or result.describe(hypothesis)


def one_line(result: Described, hypothesis: Any) -> str:
    return textwrap.shorten(brief(result, hypothesis), 200, placeholder=" …")


def _changes(result: Described, hypothesis: Any) -> tuple[dict[str, tuple[str, str]], int]:
    """The old and the new value of each parameter that differs, and the number of parameters."""
    old, new = _settings(result, result.incumbent), _settings(result, hypothesis)
    if not old and isinstance(result.incumbent, Mapping):  # The space does not describe an incumbent outside it.
        old = {str(name): str(value) for name, value in result.incumbent.items()}
    if not old or not new:
        return {}, 0
    pairs = {name: (old.get(name, _INACTIVE), new.get(name, _INACTIVE)) for name in new | old}
    return {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}, len(pairs)


def _settings(result: Described, hypothesis: Any) -> dict[str, str]:
    """Each parameter's value as text, if the hypothesis is described as `name=value, name=value`.

    They come from the description, since a journal that is read without its space has no other name for an option.
    """
    values = hypothesis.data if isinstance(hypothesis, Recorded) else hypothesis
    if not isinstance(values, Mapping) or not values:
        return {}
    names = list(map(str, values))
    before, *parts = re.split(f"(?:^|, )({'|'.join(map(re.escape, names))})=", result.describe(hypothesis))
    if before or sorted(parts[::2]) != sorted(names):
        return {}
    return dict(zip(parts[::2], parts[1::2], strict=True))
