"""Short names for content, the same in every process. Journals store them, so they must never change."""

import enum
import hashlib
import os
import pickle
import types
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from learnkit.spaces.codec import fields_of

_PLAIN = (int, float, str, bool, bytes, type(None), complex, range)


def digest(value: Any) -> str:
    """Equal content gives an equal digest, whatever the order of its sets and mappings."""
    return _hash(_Writer(deep=False).text(value))


def fingerprint(value: Any) -> str:
    """A digest of behaviour, as far as that can be read: it also covers the classes' code, and the globals used."""
    try:
        return _hash(_Writer(deep=True).text(value))
    except RecursionError:
        return _hash(type(value).__qualname__)


def settings_digest(value: Any) -> str:
    """A digest of an object's class and public attributes, which leaves its caches out."""
    state = {name: item for name, item in (_state(value) or {}).items() if not name.startswith("_")}
    return digest((type(value).__qualname__, state))


def shuffled(*parts: Any) -> int:
    """A number under 2**31 that looks random, and depends only on the parts' `repr`."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()) >> 1


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=10).hexdigest()


class _Writer:
    def __init__(self, *, deep: bool) -> None:
        self._deep = deep
        self._inside: set[int] = set()
        self._functions: dict[types.FunctionType, str] = {}
        self._home: dict[str, Any] | None = None

    def text(self, value: Any) -> str:
        if type(value) in _PLAIN:
            return repr(value)
        if id(value) in self._inside:
            return "<cycle>"
        self._inside.add(id(value))
        text = self._container(value) or self._code(value) or self._object(value)
        self._inside.remove(id(value))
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
            return self.text((value.co_code, value.co_consts, value.co_names))
        if isinstance(value, types.FunctionType):
            if value not in self._functions:
                self._functions[value] = _hash(self._function(value))
            return self._functions[value]
        if isinstance(value, types.MethodType):
            return self.text((value.__func__, value.__self__))
        if isinstance(value, partial):
            return self.text((value.func, value.args, value.keywords))
        if isinstance(value, type | types.ModuleType | types.BuiltinFunctionType | np.ufunc):
            return f"<{value.__name__}>"
        if callable(value) and hasattr(value, "__wrapped__"):  # compiled or cached: the wrapper's state varies
            return self.text(value.__wrapped__)
        return None

    def _function(self, function: types.FunctionType) -> str:
        self._home = self._home or function.__globals__
        cells = [cell.cell_contents for cell in function.__closure__ or () if cell != types.CellType()]
        parts = [function.__code__, function.__defaults__, function.__kwdefaults__, cells]
        if self._deep and function.__globals__ is self._home:  # libraries' globals are not followed
            parts.append({name: self._home[name] for name in _names(function.__code__) if name in self._home})
        return self.text(parts)

    def _object(self, value: Any) -> str:
        name = type(value).__qualname__
        if isinstance(value, os.PathLike):
            return f"path({os.fspath(value)!r})"
        if isinstance(value, enum.Enum):
            return f"{name}.{value.name}"
        if type(value).__module__.startswith("networkx."):
            return self.text((name, dict(value.nodes), value.adj))
        if type(value).__module__.startswith("pandas") and hasattr(value, "to_dict"):
            return self.text((name, value.to_dict()))
        if (state := _state(value)) is not None and not isinstance(value, _PLAIN):
            call = type(value).__call__ if self._deep and callable(value) else None
            return name + self.text(state) + (self.text(call) if isinstance(call, types.FunctionType) else "")
        try:
            return name + hashlib.blake2b(pickle.dumps(value, protocol=5)).hexdigest()
        except Exception:
            return name if self._deep else f"{name}@{id(value)}"


def _state(value: Any) -> dict[str, Any] | None:
    names = fields_of(value)
    if names is None:
        slots = [getattr(kind, "__slots__", ()) for kind in type(value).__mro__]
        names = [name for group in slots for name in ([group] if isinstance(group, str) else group)]
        names = [name for name in (*names, *getattr(value, "__dict__", ())) if not name.startswith("__")]
        if not names and type(value).__new__ is not object.__new__:  # a built-in type, which keeps its state elsewhere
            return None
    return {name: getattr(value, name, None) for name in names}


def _names(code: types.CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(inner) for inner in code.co_consts if isinstance(inner, types.CodeType)))
