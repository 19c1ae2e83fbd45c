"""Noticing that `evaluate` has changed its case."""

import array
import contextlib
import inspect
import operator
import types
import zlib
from collections import deque
from collections.abc import Iterator
from typing import Any

import numpy as np

from learnkit.digest import digest

# These limits keep a snapshot of a very large case quick.
_MOST_PARTS = 1000
_MOST_ITEMS = 1_000_000

_UNCHANGING = (int, float, complex, str, bytes, range, type(None), np.generic)
_CODE = (type, types.ModuleType, types.FunctionType, types.MethodType)


class Snapshot:
    """A shallow copy of each part of a value: its containers, its arrays, and its objects' public attributes.

    Caching is no change. So private names are left out, and a key or attribute may be added, or set where it was None.
    """

    def __init__(self, value: Any) -> None:
        self._copies: dict[int, tuple[Any, Any]] = {}
        waiting = deque([value])
        while waiting and len(self._copies) < _MOST_PARTS:
            part = waiting.popleft()
            if isinstance(part, _UNCHANGING + _CODE) or id(part) in self._copies:
                continue
            copy = _shallow_copy(part)
            self._copies[id(part)] = (part, copy)
            if isinstance(copy, dict):
                waiting.extend(list(copy.values())[:_MOST_PARTS])
            elif isinstance(copy, list):
                waiting.extend(copy[:_MOST_PARTS])

    def changed_part(self) -> str | None:
        """The type of the first part that has changed since, such as "list"; None if there is none."""
        for part, before in self._copies.values():
            if not _unchanged(before, _shallow_copy(part)):
                return type(part).__name__
        return None


def _shallow_copy(part: Any) -> Any:
    """A list of items, a dict of named parts, or a summary that can be compared as a whole."""
    package = type(part).__module__.partition(".")[0]
    if isinstance(part, np.ndarray):
        sample = part.flat[:: part.size // _MOST_ITEMS + 1]
        return sample.tolist() if part.dtype.hasobject else (part.shape, zlib.crc32(sample.tobytes()))
    if isinstance(part, bytearray | array.array):
        return zlib.crc32(part)
    if package == "pandas" and hasattr(part, "head"):
        return part.shape, digest(part.head(_MOST_PARTS))
    if package == "networkx" and hasattr(part, "number_of_edges"):
        return part.number_of_nodes(), part.number_of_edges()
    if isinstance(part, list | tuple | deque):
        return list(part)
    if isinstance(part, types.GeneratorType):
        return inspect.getgeneratorstate(part)
    if isinstance(part, Iterator) and package in ("builtins", "itertools"):
        return operator.length_hint(part), digest(part)
    if isinstance(part, set):
        return frozenset(part)
    named = dict(part) if isinstance(part, dict) else _attributes(part)
    return {name: item for name, item in named.items() if item is not None and not _is_private(name)}


def _attributes(part: Any) -> dict[str, Any]:
    """Those that are stored. Properties are not read, since that would run the user's code."""
    found = dict(getattr(part, "__dict__", {}))
    for kind in type(part).__mro__:
        for name, member in vars(kind).items():
            if isinstance(member, types.MemberDescriptorType) and "__slots__" in vars(kind):
                with contextlib.suppress(AttributeError):  # The slot is empty.
                    found[name] = member.__get__(part)
    return found


def _is_private(name: Any) -> bool:
    return isinstance(name, str) and name.startswith("_")


def _unchanged(before: Any, now: Any) -> bool:
    if isinstance(before, dict):
        return all(name in now and _equal(item, now[name]) for name, item in before.items())
    if isinstance(before, list):
        return len(before) == len(now) and all(map(_equal, before, now))
    return before == now


def _equal(before: Any, now: Any) -> bool:
    return before is now or digest(before) == digest(now)
