"""Strategies by name, from the `learnkit.strategies` entry points."""

import copy
import functools
import importlib
import importlib.util
import inspect
import operator
import sys
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from learnkit.errors import LearnkitError

_INSTALLED_IN = Path(__file__).resolve().parents[3]


def strategy(name: str, **settings: Any) -> Any:
    """Make a strategy by name. Unlike `import strategies`, this also works beside a `strategies.py` of your own.

    Args:
        name: that of a built-in strategy, such as "population", or of another package's entry point.
        settings: the strategy's own.

    Returns:
        An object to pass to `learn`.
    """
    if name not in _installed():
        _installed.cache_clear()  # it may have been installed since
    point = _installed().get(name)
    if point is None:
        raise LearnkitError(f"There is no strategy {name!r}. Choose one of {', '.join(sorted(_installed()))}.")
    kind = _load(point)
    signature = inspect.signature(kind)
    try:
        signature.bind(**settings)
    except TypeError as error:
        known = ", ".join(signature.parameters) or "none"
        raise LearnkitError(f"The strategy {name!r} {error}. Its settings are: {known}.") from error
    return kind(**settings)


def resolve(given: Any) -> Any:
    """A strategy of one's own to run: made from a name or a class, or a copy of an object."""
    if isinstance(given, str):
        return strategy(given)
    if not callable(getattr(given, "search", None)):
        raise LearnkitError(f"A strategy is a name, or an object with a method search(lab); got {given!r:.80}.")
    try:
        return given() if isinstance(given, type) else copy.deepcopy(given)
    except TypeError as error:
        raise LearnkitError(
            f"Each search gets a strategy of its own, but this one cannot be copied: {error}"
        ) from error


@functools.cache
def _installed() -> dict[str, EntryPoint]:
    return {point.name: point for point in entry_points(group="learnkit.strategies")}


def _load(point: EntryPoint) -> Any:
    """Where a user's module hides a package that was installed beside learnkit, that package is loaded by location."""
    beside, alias = _INSTALLED_IN / point.module / "__init__.py", f"_learnkit_{point.module}"
    if alias not in sys.modules:
        if not beside.is_file() or _origin(point.module) == beside.resolve():
            return point.load()
        spec: Any = importlib.util.spec_from_file_location(alias, beside)
        sys.modules[alias] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[alias])
    return operator.attrgetter(point.attr)(sys.modules[alias])


def _origin(module: str) -> Path | None:
    """The file that importing this name would give."""
    if module in sys.modules:
        origin = getattr(sys.modules[module], "__file__", None)
    else:
        origin = getattr(importlib.util.find_spec(module), "origin", None)
    return Path(origin).resolve() if origin else None
