"""A digest of what a function or an object computes, as far as that can be read from its code and its data."""

import contextlib
import dis
import functools
import importlib.util
import os
import sys
import tempfile
import types
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from learnkit.digest import PLAIN_TYPES, TooDeep, digest, package_of
from learnkit.spaces.identity import IdentityWriter

PASSING_PACKAGES = frozenset(
    {"_io", "_thread", "concurrent", "datetime", "io", "itertools", "logging", "multiprocessing", "queue"}
    | {"random", "socket", "sqlite3", "subprocess", "tempfile", "threading", "uuid"}
)
"""Packages whose objects belong to one run of a program, and say nothing of what it computes."""


def fingerprint(value: Any, *, steady: bool = False, ignore: Any = None) -> str:
    """A digest that also covers the user's classes, and the globals and the user's modules that the code reads.

    Args:
        value: a function, or any object.
        steady: leave out learnkit's own code, and what differs from one run of a program to the next, such as a
            temporary folder.
        ignore: an object to leave out, wherever it occurs.
    """
    try:
        return _CodeWriter(steady, ignore).digest(value)
    except TooDeep:
        return digest(type(value).__qualname__)


def names_in(code: types.CodeType) -> set[str]:
    """The globals and attributes that some code reads, in its inner functions too."""
    inner = (names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)


def is_temporary(value: Any) -> bool:
    return type(value) is str and tempfile.gettempdir() + os.sep in value


class _CodeWriter(IdentityWriter):
    def __init__(self, steady: bool, ignore: Any) -> None:
        super().__init__()
        self._steady, self._ignore = steady, ignore
        self._home: dict[str, Any] | None = None  # The globals of the first function that is met.
        self._classes: dict[type, str] = {}

    def text(self, value: Any) -> str:
        if value is self._ignore or (self._steady and is_temporary(value)):
            return "None"
        return super().text(value)

    def code_text(self, value: Any) -> str | None:
        return self._class_text(value) if isinstance(value, type) else super().code_text(value)

    def function_parts(self, function: types.FunctionType) -> list[Any]:
        code, *values = super().function_parts(function)
        if package_of(function) == "learnkit":  # An upgrade of learnkit is no edit of the user's problem.
            return values if self._steady else [code, *values]
        self._home = self._home or function.__globals__
        if function.__globals__ is not self._home and not _is_users(function.__module__):
            return [code, *values]
        parts = [code, *values, self._read_from(function.__globals__, names_in(code), set())]
        if imported := _imported_code(code, function.__globals__.get("__package__")):
            parts.append(imported)
        return parts

    def object_text(self, value: Any) -> str:
        if self._steady and package_of(type(value)) in PASSING_PACKAGES:
            return type(value).__qualname__
        return super().object_text(value)

    def instance_text(self, value: Any, attributes: dict[str, Any]) -> str:
        call = type(value).__call__ if callable(value) else None
        call_text = self.text(call) if isinstance(call, types.FunctionType) else ""
        return call_text + self.text(attributes) + self._class_text(type(value))

    def unreadable_text(self, value: Any) -> str:
        return type(value).__qualname__

    def _read_from(self, variables: dict[str, Any], names: set[str], modules: set[str]) -> dict[str, Any]:
        """The values of these names among a module's variables, and in the user's modules among them.

        Outside the home module only code and constants count, since other values there are often caches.
        """
        found = {}
        for name in sorted(names & variables.keys()):
            value = variables[name]
            if isinstance(value, types.ModuleType) and _is_users(value.__name__) and value.__name__ not in modules:
                found[name] = self._read_from(vars(value), names, modules | {value.__name__})
            elif variables is self._home or callable(value) or isinstance(value, (*PLAIN_TYPES, tuple)):
                found[name] = value
        return found

    def _class_text(self, kind: type) -> str:
        """A class counts by its name and by the methods that the user wrote."""
        if kind not in self._classes:
            self._classes[kind] = kind.__qualname__  # Its methods may refer to it.
            methods = [_methods(base) for base in kind.__mro__ if _is_users(base.__module__)]
            self._classes[kind] += digest(self.text(methods))
        return self._classes[kind]


def _methods(kind: type) -> dict[str, types.FunctionType]:
    """Special methods but `__init__` are left out, since libraries write most of them."""
    found = {}
    for name, member in vars(kind).items():
        function = member.fget if isinstance(member, property) else member
        if isinstance(member, staticmethod | classmethod):
            function = member.__func__
        if isinstance(function, types.FunctionType) and (name == "__init__" or not name.startswith("__")):
            found[name] = function
    return found


def _imported_code(code: types.CodeType, package: str | None) -> dict[str, types.CodeType]:
    """The user's modules that a function imports when it runs, with those that they import. None of them is run."""
    found: dict[str, types.CodeType] = {}
    waiting = list(_imports(code, package))
    while waiting:
        name = waiting.pop()
        file = None if name in found else _source_file(name)
        if file and _is_users_file(name, file):
            with contextlib.suppress(SyntaxError, OSError):  # Running the function will report this.
                found[name] = compile(file.read_bytes(), name, "exec")
                waiting += _imports(found[name], name if file.stem == "__init__" else name.rpartition(".")[0])
    return found


def _imports(code: types.CodeType, package: str | None) -> Iterator[str]:
    """The names that may be modules in its import statements. The level and the names are loaded before each."""
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    for level, names, step in zip(steps, steps[1:], steps[2:], strict=False):
        if step.opname == "IMPORT_NAME":
            with contextlib.suppress(ImportError):
                module = importlib.util.resolve_name("." * level.argval + step.argval, package)
                yield module
                yield from (f"{module}.{name}" for name in names.argval or ())
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _imports(constant, package)


def _source_file(module: str) -> Path | None:
    """Unlike `importlib.util.find_spec`, this imports no parent package."""
    path = module.replace(".", "/")
    files = (Path(folder, path + ending) for folder in sys.path for ending in ("/__init__.py", ".py"))
    return next(filter(os.path.isfile, files), None)


@functools.cache
def _is_users(module: str | None) -> bool:
    return _is_users_file(str(module), getattr(sys.modules.get(str(module)), "__file__", None))


def _is_users_file(module: str, file: str | Path | None) -> bool:
    """Whether a module is neither learnkit's, nor Python's, nor that of an installed package."""
    package, _, _ = module.partition(".")
    if package == "learnkit" or package in sys.stdlib_module_names:
        return False
    return {"site-packages", "dist-packages"}.isdisjoint(Path(file or "").parts)
