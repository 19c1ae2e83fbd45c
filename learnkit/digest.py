"""Short names for content, the same in every process. Journals store them, so they must never change."""

import dataclasses
import enum
import hashlib
import os
import pickle
import sys
import tempfile
import types
from collections.abc import Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError

_PLAIN = (int, float, str, bool, bytes, type(None), complex, range)
_LONG = 4096  # A part whose text is longer is replaced by its hash, once, so that shared parts cost nothing more.
_PASSING = {"_io", "_thread", "concurrent", "datetime", "io", "itertools", "logging", "multiprocessing", "queue"}
_PASSING |= {"random", "socket", "sqlite3", "subprocess", "tempfile", "threading", "uuid"}
"""Modules whose objects belong to one run of a program, and say nothing of what it computes."""


class TooDeep(LearnkitError):
    """A value that is nested past the limit."""


def digest(value: Any) -> str:
    """Equal content gives an equal digest, whatever the order of its sets and mappings. Functions count by bytecode."""
    return _Writer().digest(value)


def portable_digest(value: Any) -> tuple[str, str]:
    """A digest that is the same under any version of Python; and `digest`, which differs if there are functions.

    In the first, a function counts by its name and by the values that it closes over.
    """
    writer = _Writer(bytecode=False)
    portable = writer.digest(value)
    return portable, digest(value) if writer.functions else portable


def old_digest(value: Any) -> str:
    """The digest of journal format 1. It takes exponential time on shared parts."""
    return _Writer(old=True).digest(value)


def fingerprint(value: Any, *, steady: bool = False, old: bool = False) -> str:
    """A digest of behaviour, as far as that can be read: it also covers the classes' code, and the globals used.

    A `steady` one leaves out what differs from one run of a program to the next, such as a temporary folder.
    """
    try:
        return _Writer(deep=True, steady=steady, old=old).digest(value)
    except TooDeep:
        return _hash(type(value).__qualname__)


def settings_of(value: Any) -> tuple[str, dict[str, Any]]:
    """An object's class and public attributes, which leaves its caches out.

    An attrs field with the metadata `added` counts only where it is set, so that older journals still know the object.
    """
    state = {name: item for name, item in (_state(value) or {}).items() if not name.startswith("_")}
    for field in attrs.fields(type(value)) if attrs.has(type(value)) else ():
        if field.metadata.get("added") and field.name in state and state[field.name] == field.default:
            del state[field.name]
    return type(value).__qualname__, state


def settings_digest(value: Any) -> str:
    return portable_digest(settings_of(value))[0]


def fields_of(value: Any) -> list[str] | None:
    """The field names of a dataclass, attrs class or named tuple, or of an instance of one."""
    kind = value if isinstance(value, type) else type(value)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if attrs.has(kind):
        return [field.name for field in attrs.fields(kind)]
    return list(kind._fields) if issubclass(kind, tuple) and hasattr(kind, "_fields") else None


def shuffled(*parts: Any) -> int:
    """A number under 2**31 that looks random, and depends only on the parts' `repr`."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()) >> 1


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=10).hexdigest()


class _Writer:
    """Writes a value as text that depends on its content alone."""

    def __init__(self, *, bytecode: bool = True, deep: bool = False, steady: bool = False, old: bool = False) -> None:
        self._bytecode, self._deep, self._steady, self._old = bytecode, deep, steady, old
        self._inside: set[int] = set()
        self._long: dict[int, tuple[Any, str]] = {}  # The value is kept, so that no other can take its id.
        self.functions: dict[types.FunctionType, str] = {}
        self._home: dict[str, Any] | None = None

    def digest(self, value: Any) -> str:
        try:
            return _hash(self.text(value))
        except RecursionError:
            raise TooDeep(f"A {type(value).__name__} is nested more than 150 levels deep, which is the limit") from None

    def text(self, value: Any) -> str:
        if type(value) in _PLAIN:
            return self._path(value) if self._steady and type(value) is str else repr(value)
        key = id(value)
        if key in self._inside:
            return "<cycle>"
        if key in self._long:
            return self._long[key][1]
        self._inside.add(key)
        text = self._container(value) or self._code(value) or self._object(value)
        self._inside.remove(key)
        if len(text) > _LONG and self._inside and not self._old:
            text = f"<{_hash(text)}>"
            self._long[key] = value, text
        return text

    def _container(self, value: Any) -> str | None:
        if isinstance(value, list | tuple):
            return f"[{','.join(map(self.text, value))}]"
        if isinstance(value, Mapping):
            return "{" + ",".join(sorted([f"{self.text(k)}:{self.text(v)}" for k, v in value.items()])) + "}"
        if isinstance(value, set | frozenset):
            return f"set({','.join(sorted(map(self.text, value)))})"
        if isinstance(value, np.generic):
            return repr(value.item())
        if isinstance(value, np.ndarray):
            if value.dtype.hasobject:
                return self.text(value.tolist())
            return f"array({value.dtype.str},{value.shape},{hashlib.blake2b(value.tobytes()).hexdigest()})"
        return None

    def _code(self, value: Any) -> str | None:
        if isinstance(value, types.CodeType):
            return self.text((value.co_code, value.co_consts, value.co_names)) if self._bytecode else value.co_name
        if isinstance(value, types.FunctionType):
            if value not in self.functions:
                self.functions[value] = _hash(self._function(value))
            return self.functions[value]
        if isinstance(value, types.MethodType):
            return self.text((value.__func__, value.__self__))
        if isinstance(value, partial):
            return self.text((value.func, value.args, value.keywords))
        if isinstance(value, type | types.ModuleType | types.BuiltinFunctionType | np.ufunc):
            return f"<{value.__name__}>"
        if callable(value) and hasattr(value, "__wrapped__"):  # It is compiled or cached, and its own state varies.
            return self.text(value.__wrapped__)
        return None

    def _function(self, function: types.FunctionType) -> str:
        ours = self._steady and str(function.__module__).startswith("learnkit.")  # An upgrade changes no problem.
        cells = [cell.cell_contents for cell in function.__closure__ or () if cell != types.CellType()]
        parts = [None if ours else function.__code__, function.__defaults__, function.__kwdefaults__, cells]
        if not ours:
            self._home = self._home or function.__globals__
        if self._deep and function.__globals__ is self._home:  # Libraries' globals are not followed.
            parts.append({name: self._home[name] for name in sorted(_names(function.__code__)) if name in self._home})
        return self.text(parts)

    def _object(self, value: Any) -> str:
        name, package = type(value).__qualname__, type(value).__module__.partition(".")[0]
        if isinstance(value, os.PathLike):
            return f"path({self._path(os.fspath(value))})"
        if isinstance(value, enum.Enum):
            return f"{name}.{value.name}"
        if self._steady and package in _PASSING:
            return name
        if package == "networkx":
            return self.text((name, dict(value.nodes), value.adj))
        if package.startswith("pandas") and hasattr(value, "to_dict"):
            return self.text((name, value.to_dict() if self._old or not hasattr(value, "index") else _columns(value)))
        if (state := _state(value)) is not None and not isinstance(value, _PLAIN):
            call = type(value).__call__ if self._deep and callable(value) else None
            return name + self.text(state) + (self.text(call) if isinstance(call, types.FunctionType) else "")
        try:
            return name + hashlib.blake2b(pickle.dumps(value, protocol=5)).hexdigest()
        except Exception:
            return name if self._deep else f"{name}@{id(value)}"

    def _path(self, path: Any) -> str:
        return "<temporary>" if self._steady and tempfile.gettempdir() + os.sep in str(path) else repr(path)


def _columns(table: Any) -> list[Any]:
    """A data frame or a series as its labels and columns, whose bytes can be hashed whole."""
    columns = list(table.items()) if hasattr(table, "columns") else [(None, table)]
    return [(label, _cells(column.to_numpy())) for label, column in [(None, table.index), *columns]]


def _cells(column: np.ndarray) -> Any:
    text = column.dtype.hasobject and sys.modules["pandas"].api.types.infer_dtype(column, skipna=True) == "string"
    return _hash(repr(column.tolist())) if text else column


def _state(value: Any) -> dict[str, Any] | None:
    names = fields_of(value)
    if names is None:
        slots = [getattr(kind, "__slots__", ()) for kind in type(value).__mro__]
        names = [name for group in slots for name in ([group] if isinstance(group, str) else group)]
        names = [name for name in (*names, *getattr(value, "__dict__", ())) if not name.startswith("__")]
        if not names and type(value).__new__ is not object.__new__:  # A built-in type keeps its state elsewhere.
            return None
    return {name: getattr(value, name, None) for name in names}


def _names(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))
