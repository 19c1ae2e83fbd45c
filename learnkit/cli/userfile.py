"""A name from a user's Python file, given as `file.py` or `file.py:name`."""

import contextlib
import functools
import importlib.machinery
import importlib.util
import io
import linecache
import sys
import traceback
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from learnkit.errors import LearnkitError


def load(spec: str, default_name: str) -> Any:
    """Run the file that `spec` names, and return the object that it names there, or else `default_name`."""
    file, name = _split(spec)
    name = name or default_name
    if not Path(file).is_file():
        raise LearnkitError(f"There is no file {file}.")
    path = Path(file).resolve()
    with blamed(spec):
        module = _run(path, path.read_bytes())
    if not hasattr(module, name):
        raise LearnkitError(f"{file} defines no `{name}`. Define it, or name another with {file}:NAME.")
    return getattr(module, name)


def strategy(spec: str) -> Any:
    """What `--strategy` names: a user's object, or else the name itself."""
    return load(spec, "strategy") if ".py" in spec else spec


@contextlib.contextmanager
def blamed(spec: str) -> Iterator[None]:
    """Turn any error within into one message, with the last line of the user's file that was running."""
    file = path_of(spec)
    try:
        yield
    except Exception as error:
        source = str(Path(file).resolve())
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == source]
        where = f"{file}, line {lines[-1]}" if lines else file
        kind = "" if isinstance(error, LearnkitError) else f"{type(error).__name__}: "
        raise LearnkitError(f"{where}: {kind}{error}") from error


def path_of(spec: str) -> str:
    """Return the file of `file.py` or `file.py:name`."""
    return _split(spec)[0]


def _split(spec: str) -> tuple[str, str | None]:
    file, colon, name = spec.rpartition(":")
    return (file, name) if colon and name.isidentifier() else (spec, None)


@functools.cache  # A file that holds both a problem and a strategy runs once, so that they share its classes.
def _run(path: Path, source: bytes) -> ModuleType:
    """Import the file as `python file.py` would find its neighbours, but not as `__main__`."""
    name = path.stem
    if not name.isidentifier() or name in ("strategies", *sys.modules, *sys.stdlib_module_names):
        name = "_learnkit_user_file"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader))
    module.__file__ = str(path)
    sys.path.insert(0, str(path.parent))
    # An export reads the functions' source when the run ends, and the file may have been edited by then.
    lines = io.StringIO(importlib.util.decode_source(source)).readlines()
    linecache.cache[str(path)] = len(source), None, lines, str(path)
    exec(compile(source, str(path), "exec"), vars(module))
    cloudpickle.register_pickle_by_value(module)  # Workers on other machines do not have the file.
    return module
