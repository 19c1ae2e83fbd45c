"""Reading the source of a function, and what the names in it stand for."""

import __future__

import ast
import builtins
import contextlib
import copy
import functools
import inspect
import linecache
import symtable
from collections.abc import Iterator
from types import CodeType, FunctionType
from typing import Any

from learnkit.errors import LearnkitError


def plain_function(value: Any) -> FunctionType | None:
    """The value if it is a Python function, or the one that it merely caches or compiles. Otherwise None.

    Any other wrapper may change the results, so `__wrapped__` alone is not followed.
    """
    if is_cached(value):
        value = value.__wrapped__
    if type(value).__module__ == "numba.core.registry":
        value = value.py_func
    return value if inspect.isfunction(value) else None


def is_cached(value: Any) -> bool:
    """Whether `functools.cache` or `functools.lru_cache` made this function."""
    return isinstance(value, functools._lru_cache_wrapper)


def definition_of(function: FunctionType) -> ast.FunctionDef:
    """The function's `def`, without the parts that were evaluated when it was defined.

    Those are its decorators, annotations and default values. The file may have been edited since it was run, so line
    numbers are not trusted: the definition is the one that compiles to the function's own code.
    """
    code = function.__code__
    if code.co_name == "<lambda>":
        raise LearnkitError("A lambda cannot be exported. Define it with a plain `def`.")
    linecache.checkcache(code.co_filename)
    source = "".join(linecache.getlines(code.co_filename, function.__globals__))
    if not source:
        raise LearnkitError(f"{code.co_name} cannot be exported, as its source cannot be found. Define it in a file.")
    found = _definitions(source, code.co_flags & __future__.annotations.compiler_flag).get(_essence(code))
    if found is None:
        raise LearnkitError(
            f"{code.co_name} cannot be exported, because {code.co_filename} no longer holds the code that was run. "
            "Undo the edit, or run the file again."
        )
    return _bare(copy.deepcopy(found))


def outer_values(function: FunctionType, definition: ast.FunctionDef) -> dict[str, Any]:
    """What each name stands for that the definition takes from outside itself."""
    scope = vars(builtins) | function.__globals__
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        with contextlib.suppress(ValueError):  # The cell is empty.
            scope[name] = cell.cell_contents
    for node in ast.walk(definition):
        if isinstance(node, ast.Global) or (isinstance(node, ast.Nonlocal) and _is_shared(node, function)):
            raise LearnkitError(f"{definition.name} cannot be exported, because it keeps state: `{ast.unparse(node)}`.")
    names = sorted(set(_outer_names(symtable.symtable(ast.unparse(definition), "<function>", "exec"))))
    if unknown := [name for name in names if name not in scope]:
        raise LearnkitError(f"{definition.name} cannot be exported: it is not known what {unknown[0]} stands for.")
    return {name: scope[name] for name in names}


def _is_shared(statement: ast.Nonlocal, function: FunctionType) -> bool:
    return any(name in function.__code__.co_freevars for name in statement.names)


def _outer_names(table: symtable.SymbolTable) -> Iterator[str]:
    yield from (each.get_name() for each in table.get_symbols() if each.is_global() and each.is_referenced())
    for child in table.get_children():
        yield from _outer_names(child)


@functools.lru_cache(maxsize=16)
def _definitions(source: str, flags: int) -> dict[Any, ast.FunctionDef]:
    """Every `def` in a file, by the essence of its compiled code."""
    try:
        module = ast.parse(source)
        # A notebook compiles each statement alone, and a call of an imported name then gets other instructions.
        units = [module, *(ast.Module([statement], []) for statement in module.body)]
        compiled = [compile(unit, "<source>", "exec", flags, dont_inherit=True) for unit in units]
    except SyntaxError:
        return {}
    by_place = {}
    for node in ast.walk(module):
        if isinstance(node, ast.FunctionDef):
            first_line = node.decorator_list[0].lineno if node.decorator_list else node.lineno
            by_place[node.name, first_line] = node
    found = {}
    while compiled:
        code = compiled.pop()
        compiled += [each for each in code.co_consts if isinstance(each, CodeType)]
        if definition := by_place.get((code.co_name, code.co_firstlineno)):
            found[_essence(code)] = definition
    return found


def _essence(code: CodeType) -> tuple[Any, ...]:
    """What decides the results of some code, without its place in a file."""
    constants = tuple(map(_constant, code.co_consts))
    parameters = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags)
    names = (code.co_qualname, code.co_names, code.co_varnames, code.co_freevars)
    return code.co_code, code.co_exceptiontable, constants, parameters, names


def _constant(value: Any) -> Any:
    if isinstance(value, CodeType):
        return _essence(value)
    return value if isinstance(value, frozenset) else repr(value)  # The text keeps 1, 1.0 and True apart.


def _bare(definition: ast.FunctionDef) -> ast.FunctionDef:
    definition.decorator_list = []
    definition.args.defaults = []
    definition.args.kw_defaults = [None for _ in definition.args.kwonlyargs]
    for node in ast.walk(definition):
        if isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
        elif isinstance(node, ast.AnnAssign):
            node.annotation = ast.Name("object", ast.Load())
    return definition
