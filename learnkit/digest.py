"""Short names for content, the same in every process. Journals store them, so they must never change."""

import dataclasses
import enum
import hashlib
import os
import pickle
import sys
import types
from collections.abc import Mapping
from functools import partial
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError

PLAIN_TYPES = (int, float, str, bool, bytes, type(None), complex, range)


class TooDeep(LearnkitError):
    """A value that is nested past the limit."""


def digest(value: Any) -> str:
    """Equal content gives an equal digest, whatever the order of its sets and mappings. Functions count by bytecode."""
    return Writer().digest(value)


def portable_digest(value: Any) -> tuple[str, str]:
    """A digest that is the same under any version of Python; and `digest`, which differs if there are functions.

    In the first, a function counts by its name and by the values that it closes over.
    """
    writer = Writer(bytecode=False)
    portable = writer.digest(value)
    return portable, digest(value) if writer.functions else portable


def stable_hash(*parts: Any) -> int:
    """A number under 2**31 that looks random, and depends only on the parts' `repr`."""
    return int.from_bytes(hashlib.blake2b(repr(parts).encode(), digest_size=4).digest()) >> 1


def fields_of(value: Any) -> list[str] | None:
    """The field names of a dataclass, attrs class or named tuple, or of an instance of one."""
    kind = value if isinstance(value, type) else type(value)
    if dataclasses.is_dataclass(kind):
        return [field.name for field in dataclasses.fields(kind)]
    if attrs.has(kind):
        return [field.name for field in attrs.fields(kind)]
    return list(kind._fields) if issubclass(kind, tuple) and hasattr(kind, "_fields") else None


def attributes_of(value: Any) -> dict[str, Any] | None:
    """An object's attributes by name; None for a built-in type, which keeps its state elsewhere."""
    names = fields_of(value)
    if names is None:
        names = []
        for kind in type(value).__mro__:
            slots = getattr(kind, "__slots__", ())
            names += [slots] if isinstance(slots, str) else slots
        names += getattr(value, "__dict__", ())
        names = [name for name in names if not name.startswith("__")]
        if not names and type(value).__new__ is not object.__new__:
            return None
    return {name: getattr(value, name, None) for name in names}


class Writer:
    """Writes a value as text that depends on its content alone. A subclass may write some values in its own way.

    Attributes:
        functions: the digest of each function that it has met.
    """

    longest_part: float = 4096  # A longer part is replaced by its hash, once, so that shared parts cost nothing more.

    def __init__(self, *, bytecode: bool = True) -> None:
        self.functions: dict[types.FunctionType, str] = {}
        self._bytecode = bytecode
        self._inside: set[int] = set()
        self._long_parts: dict[int, tuple[Any, str]] = {}  # The value is kept, so that no other can take its id.

    def digest(self, value: Any) -> str:
        try:
            return _hash(self.text(value))
        except RecursionError:
            raise TooDeep(f"A {type(value).__name__} is nested more than 150 levels deep, which is the limit") from None

    def text(self, value: Any) -> str:
        if type(value) in PLAIN_TYPES:
            return repr(value)
        key = id(value)
        if key in self._inside:
            return "<cycle>"
        if key in self._long_parts:
            return self._long_parts[key][1]
        self._inside.add(key)
        text = self._container_text(value) or self.code_text(value) or self.object_text(value)
        self._inside.remove(key)
        if len(text) > self.longest_part and self._inside:
            text = f"<{_hash(text)}>"
            self._long_parts[key] = value, text
        return text

    def code_text(self, value: Any) -> str | None:
        """The text of a function, a class or a module; None for anything else."""
        if isinstance(value, types.CodeType):
            return self.text((value.co_code, value.co_consts, value.co_names)) if self._bytecode else value.co_name
        if isinstance(value, types.FunctionType):
            if value not in self.functions:
                self.functions[value] = _hash(self.text(self.function_parts(value)))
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

    def function_parts(self, function: types.FunctionType) -> list[Any]:
        """What a function counts by. Its code comes first."""
        cells = [cell.cell_contents for cell in function.__closure__ or () if cell != types.CellType()]
        return [function.__code__, function.__defaults__, function.__kwdefaults__, cells]

    def object_text(self, value: Any) -> str:
        """The text of anything that is neither a container nor code."""
        name, package = type(value).__qualname__, package_of(type(value))
        if isinstance(value, os.PathLike):
            return f"path({self.text(os.fspath(value))})"
        if isinstance(value, enum.Enum):
            return f"{name}.{value.name}"
        if package == "networkx":
            return self.text((name, dict(value.nodes), value.adj))
        if package.startswith("pandas") and hasattr(value, "to_dict"):
            return self.text((name, _columns(value) if hasattr(value, "index") else value.to_dict()))
        attributes = attributes_of(value)
        if attributes is not None and not isinstance(value, PLAIN_TYPES):
            return self.instance_text(value, attributes)
        try:
            return name + hashlib.blake2b(pickle.dumps(value, protocol=5)).hexdigest()
        except Exception:
            return self.unreadable_text(value)

    def instance_text(self, value: Any, attributes: dict[str, Any]) -> str:
        return type(value).__qualname__ + self.text(attributes)

    def unreadable_text(self, value: Any) -> str:
        """An object whose content cannot be read is equal to itself alone."""
        return f"{type(value).__qualname__}@{id(value)}"

    def _container_text(self, value: Any) -> str | None:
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


def package_of(value: Any) -> str:
    """The top-level package that defines a class or a function."""
    return str(value.__module__).partition(".")[0]


def _hash(text: str) -> str:
    return hashlib.blake2b(text.encode(errors="backslashreplace"), digest_size=10).hexdigest()


def _columns(table: Any) -> list[Any]:
    """A data frame or a series as its labels and columns, whose bytes can be hashed whole."""
    columns = list(table.items()) if hasattr(table, "columns") else [(None, table)]
    return [(label, _cells(column.to_numpy())) for label, column in [(None, table.index), *columns]]


def _cells(column: np.ndarray) -> Any:
    text = column.dtype.hasobject and sys.modules["pandas"].api.types.infer_dtype(column, skipna=True) == "string"
    return _hash(repr(column.tolist())) if text else column
