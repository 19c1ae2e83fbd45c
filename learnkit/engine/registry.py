"""Strategies by name, from the `learnkit.strategies` entry points."""

import copy
import functools
import importlib
import importlib.util
import inspect
import sys
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from types import ModuleType
from typing import Any

from learnkit.errors import LearnkitError

_BUILT_INS = Path(__file__).resolve().parents[2] / "strategies" / "__init__.py"
_ALIAS = "_learnkit_strategies"


def strategy(name: str, **settings: Any) -> Any:
    """Make a strategy by name. Unlike `import strategies`, this also works beside a `strategies.py` of your own."""
    if name not in _installed():
        _installed.cache_clear()  # it may have been installed since
    point = _installed().get(name)
    if point is None:
        raise LearnkitError(f"There is no strategy {name!r}. Choose one of {', '.join(sorted(_installed()))}.")
    kind = getattr(_built_ins(), point.attr) if point.module == "strategies" else point.load()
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


def _built_ins() -> ModuleType:
    """The package beside learnkit: under its own name where that is free, else loaded by location."""
    if _ALIAS in sys.modules:
        return sys.modules[_ALIAS]
    if "strategies" in sys.modules:
        origin = getattr(sys.modules["strategies"], "__file__", None)
    else:
        origin = getattr(importlib.util.find_spec("strategies"), "origin", None)
    if origin and Path(origin).resolve() == _BUILT_INS:
        return importlib.import_module("strategies")
    spec = importlib.util.spec_from_file_location(_ALIAS, _BUILT_INS)
    if spec is None or spec.loader is None or not _BUILT_INS.exists():
        raise LearnkitError(f"The built-in strategies are missing from {_BUILT_INS.parent}. Reinstall learnkit.")
    module = sys.modules[_ALIAS] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module
