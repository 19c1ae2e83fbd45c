"""A digest of what a function or an object computes, as far as that can be read from its code and its data."""

import ast
import contextlib
import dis
import enum
import functools
import importlib.util
import inspect
import os
import sys
import tempfile
import textwrap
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


def fingerprint(value: Any, *, steady: bool = False, ignore: Any = None, sources: dict[Any, Any] | None = None) -> str:
    """A digest that also covers the user's classes, and the globals and the user's modules that the code reads.

    Args:
        value: a function, or any object.
        steady: leave out learnkit's own code, and what differs from one run of a program to the next, such as a
            temporary folder.
        ignore: an object to leave out, wherever it occurs.
        sources: keeps the source that has been read, so that an edit during a run is not taken for the code that ran.
    """
    try:
        return _CodeWriter(steady, ignore, {} if sources is None else sources).digest(value)
    except TooDeep:
        return digest(type(value).__qualname__)


def names_in(code: types.CodeType) -> set[str]:
    """The globals and attributes that some code reads, in its inner functions too."""
    inner = (names_in(constant) for constant in code.co_consts if isinstance(constant, types.CodeType))
    return set(code.co_names).union(*inner)


def is_temporary(value: Any) -> bool:
    return type(value) is str and tempfile.gettempdir() + os.sep in value


class _CodeWriter(IdentityWriter):
    def __init__(self, steady: bool, ignore: Any, sources: dict[Any, Any]) -> None:
        super().__init__()
        self._steady, self._ignore, self._sources = steady, ignore, sources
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
        modules = list(_imports(code, function.__globals__.get("__package__")))
        if function.__globals__ is not self._home:
            modules.append(function.__module__)
        return [code, *values, self._read_from(function.__globals__, names_in(code), set()), self._code_of(modules)]

    def object_text(self, value: Any) -> str:
        if self._steady and package_of(type(value)) in PASSING_PACKAGES:
            return type(value).__qualname__
        if isinstance(value, enum.Enum):
            return super().object_text(value) + self._class_text(type(value))
        return super().object_text(value)

    def instance_text(self, value: Any, attributes: dict[str, Any]) -> str:
        call = type(value).__call__ if callable(value) else None
        call_text = self.text(call) if isinstance(call, types.FunctionType) else ""
        return call_text + self.text(attributes) + self._class_text(type(value))

    def unreadable_text(self, value: Any) -> str:
        return type(value).__qualname__

    def _read_from(self, variables: dict[str, Any], names: set[str], modules: set[str]) -> dict[str, Any]:
        """The values of these names among a module's variables, and in the user's modules among them.

        Outside the home module and the main script, a list or a mapping may be a cache, so it counts by its source.
        """
        at_home = variables is self._home or variables.get("__name__") == "__main__"
        found: dict[str, Any] = {}
        for name in sorted(names & variables.keys()):
            value = variables[name]
            if isinstance(value, types.ModuleType) and _is_users(value.__name__) and value.__name__ not in modules:
                inner = self._read_from(vars(value), names, modules | {value.__name__})
                found[name] = [inner, self._code_of([value.__name__])]
            elif at_home or callable(value) or isinstance(value, (*PLAIN_TYPES, tuple)):
                found[name] = value
        return found

    def _class_text(self, kind: type) -> str:
        """A class counts by its name, and by the source and the members of those of its bases that the user wrote."""
        if kind not in self._classes:
            self._classes[kind] = kind.__qualname__  # Its methods may refer to it.
            parts = []
            for base in kind.__mro__:
                if _is_users(base.__module__):
                    if base not in self._sources:
                        self._sources[base] = _class_source(base)
                    parts.append([self._sources[base], _members(base, has_source=bool(self._sources[base]))])
            self._classes[kind] += digest(self.text(parts))
        return self._classes[kind]

    def _code_of(self, modules: list[str]) -> dict[str, types.CodeType]:
        """The code of those of these modules that are the user's, and of all that they import. None of it is run."""
        found: dict[str, types.CodeType] = {}
        while modules:
            name = modules.pop()
            if name not in self._sources:
                self._sources[name] = _module_source(name)
            if name not in found and self._sources[name]:
                found[name], imported = self._sources[name]
                modules += imported
        return found


def _class_source(kind: type) -> str | None:
    """Without its comments and its layout."""
    try:
        return ast.dump(ast.parse(textwrap.dedent(inspect.getsource(kind))))
    except (OSError, TypeError, SyntaxError):
        return None


def _members(kind: type, *, has_source: bool) -> dict[str, Any]:
    """The methods and constants of a class. Other data may be counters or caches, so the source stands for them."""
    found = {}
    for name, member in vars(kind).items():
        if isinstance(member, property):
            member = member.fget
        elif isinstance(member, functools.cached_property):
            member = member.func
        elif isinstance(member, staticmethod | classmethod):
            member = member.__func__
        if isinstance(member, types.FunctionType):
            # The special methods that a library writes differ from one process to the next.
            counts = not name.startswith("__") or member.__code__.co_qualname.startswith(f"{kind.__qualname__}.")
        else:
            counts = not name.startswith("_") and (name.isupper() or not has_source)
        if counts:
            found[name] = member.value if isinstance(member, enum.Enum) else member
    return found


def _module_source(name: str) -> tuple[types.CodeType, list[str]] | None:
    """The code of a user's module, and the modules that it imports. The main script also holds a run's settings."""
    file = _source_file(name)
    if file is None or name == "__main__" or not _is_users_file(name, file):
        return None
    try:
        code = compile(file.read_bytes(), name, "exec")
    except (SyntaxError, OSError):  # Importing it will report this.
        return None
    package = name if file.stem == "__init__" else name.rpartition(".")[0]
    return code, list(_imports(code, package))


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
