"""Copying Python functions into a file, with all that they rely on. What a copy would change is refused."""

import ast
import builtins
import functools
import inspect
import itertools
import re
import sys
import typing
from collections.abc import Collection
from types import FunctionType, ModuleType
from typing import Any

import numpy as np

from learnkit.errors import LearnkitError, blaming
from learnkit.exporting.definitions import definition_of, is_cached, outer_values, plain_function
from learnkit.exporting.languages import PYTHON, collection_in_python

_PLAIN_TYPES = (type(None), bool, int, float, str, bytes)


class PythonFile:
    """The imports and definitions that some functions need.

    Args:
        homes: the names of the modules whose functions are copied. Those of any other module are imported.
        taken: names that the rest of the file defines.
        prefix: what goes before the name of each copy.
    """

    def __init__(self, homes: Collection[str | None], taken: Collection[str], prefix: str = "") -> None:
        self.imports: set[str] = set()
        self.blocks: list[str] = []
        self.names = set(taken)
        self.sources: set[str] = set()
        """The files that functions were copied from."""
        self._homes = {"__main__", *homes}
        self._prefix = prefix
        self._known: dict[tuple[str, int], tuple[str, Any]] = {}  # Holding each value keeps its id from being reused.
        self.define("float", float)  # The literals of infinity and NaN call it.

    def define(self, wanted: str, value: Any) -> str:
        """Make a value available in the file, and return its name there: the `wanted` one, if that is free."""
        key = wanted, id(value)
        if key not in self._known:
            is_copy = not inspect.ismodule(value) and vars(builtins).get(wanted, self) is not value
            stem = self._prefix + wanted if is_copy and not wanted.startswith(self._prefix) else wanted
            names = itertools.chain([stem], (f"{stem}_{count}" for count in itertools.count(2)))
            name = next(each for each in names if each not in self.names)
            self.names.add(name)
            self._known[key] = name, value
            self._write(name, value)
        return self._known[key][0]

    def _write(self, name: str, value: Any) -> None:
        function = plain_function(value)
        home, original = str(getattr(value, "__module__", None)), getattr(value, "__qualname__", "")
        is_importable = home not in self._homes and getattr(sys.modules.get(home), original, self) is value
        if any(value is each for each in (eval, exec, globals)):
            raise LearnkitError(f"{name} sees the names of its own module, which an export does not have.")
        if vars(builtins).get(name, self) is value:
            return
        if isinstance(value, typing.NewType):
            self.blocks.append(f"def {name}(value):\n    return value")
        elif inspect.ismodule(value):
            self._import(value.__name__, f"import {value.__name__}", value.__name__, name)
        elif is_importable:
            self._import(home, f"from {home} import {original}", original, name)
        elif function:
            self._copy(name, function, value.cache_parameters() if is_cached(value) else None)
        else:
            with blaming(name):
                self.blocks.append(f"{name} = {self.literal(value)}")

    def _import(self, module: str, statement: str, imported: str, name: str) -> None:
        if module.partition(".")[0] in ("learnkit", "__main__"):
            raise LearnkitError(f"it uses {name} from {module}, which an export must do without.")
        self.imports.add(statement if imported == name else f"{statement} as {name}")

    def _copy(self, name: str, function: FunctionType, cache: dict[str, Any] | None) -> None:
        definition = definition_of(function)
        outer = outer_values(function, definition)
        self.sources.add(function.__code__.co_filename)
        with blaming(f"{definition.name} cannot be exported"):
            self._follow_attributes(definition, outer)
            _rename(definition, {old: self.define(old, value) for old, value in outer.items()})
            self._restore_defaults(definition.args, function)
        definition.name = name
        decorator = f"@{self.define('functools', functools)}.lru_cache(**{cache})\n" if cache else ""
        self.blocks.append(decorator + ast.unparse(definition))

    def _restore_defaults(self, parameters: ast.arguments, function: FunctionType) -> None:
        """Write the values that the defaults have, since their expressions may give others by now."""
        parameters.defaults = [ast.Name(self.literal(value)) for value in function.__defaults__ or ()]
        by_keyword = {key: ast.Name(self.literal(value)) for key, value in (function.__kwdefaults__ or {}).items()}
        parameters.kw_defaults = [by_keyword.get(each.arg) for each in parameters.kwonlyargs]

    def _follow_attributes(self, definition: ast.FunctionDef, outer: dict[str, Any]) -> None:
        """Import the submodules that the definition reaches through their packages, as in `xml.sax.saxutils`."""

        def reached(node: ast.AST) -> Any:
            if isinstance(node, ast.Name):
                return outer.get(node.id)
            if not isinstance(node, ast.Attribute):
                return None
            owner = reached(node.value)
            if plain_function(owner) and node.attr in vars(owner):
                raise LearnkitError(f"`{ast.unparse(node)}` is kept on a function, and a copy would not have it.")
            return getattr(owner, node.attr, None) if inspect.ismodule(owner) else None

        for node in ast.walk(definition):
            if isinstance(node, ast.Attribute) and inspect.ismodule(module := reached(node)):
                self._import_submodule(module)

    def _import_submodule(self, module: ModuleType) -> None:
        package = module.__name__.partition(".")[0]
        if self.define(package, sys.modules[package]) != package:
            raise LearnkitError(f"The name {package} would have two meanings in the export. Rename one of them.")
        self.imports.add(f"import {module.__name__}")

    def literal(self, value: Any) -> str:
        """An expression for a value of the very same type. A subclass, such as a named tuple, is refused."""
        kind = type(value)
        if kind in _PLAIN_TYPES:
            return PYTHON.literal(value)
        if kind in (tuple, list, dict):
            return collection_in_python(value, self.literal)
        if kind in (set, frozenset):
            return f"{self.define(kind.__name__, kind)}([{', '.join(sorted(map(self.literal, value)))}])"
        if kind is re.Pattern:
            return f"{self.define('re', re)}.compile({value.pattern!r}, {value.flags})"
        if isinstance(value, np.generic) and type(value.item()) in (bool, int, float):
            return f"{self.define('numpy', np)}.{kind.__name__}({PYTHON.literal(value.item())})"
        if _is_function(value):
            return self.define(PYTHON.identifiers([value.__name__])[0], value)
        raise LearnkitError(
            f"{value!r:.80} cannot be copied. Use plain functions, texts, numbers, tuples, lists, sets or dicts."
        )


def _is_function(value: Any) -> bool:
    """Whether it is a function that can be copied or imported, which a bound method is not."""
    is_built_in = inspect.isbuiltin(value) and inspect.ismodule(value.__self__)
    return is_built_in or plain_function(value) is not None


def _rename(definition: ast.FunctionDef, names: dict[str, str]) -> None:
    """Give the names from outside a definition those that they have in the file."""
    changes = {old: new for old, new in names.items() if new != old}
    for node in itertools.islice(ast.walk(definition), 1, None):
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
            node.id = changes.get(node.id, node.id)
        elif clash := {*changes, *changes.values()} & {getattr(node, each, None) for each in ("id", "arg", "name")}:
            raise LearnkitError(f"The name {clash.pop()} would have two meanings in the export. Rename one of them.")
