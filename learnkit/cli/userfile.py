"""A name from a user's Python file, given as `file.py` or `file.py:name`."""

import importlib.machinery
import importlib.util
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from learnkit.errors import LearnkitError


def load(spec: str, default_name: str) -> Any:
    file, colon, name = spec.rpartition(":")
    if not (colon and name.isidentifier()):
        file, name = spec, default_name
    module = _run(Path(file))
    if not hasattr(module, name):
        raise LearnkitError(f"{file} defines no `{name}`. Define it, or name another with {file}:NAME.")
    return getattr(module, name)


def _run(path: Path) -> ModuleType:
    """Import the file as `python file.py` would find its neighbours, but not as `__main__`."""
    if not path.is_file():
        raise LearnkitError(f"There is no file {path}.")
    name = path.stem if path.stem.isidentifier() and path.stem not in sys.modules else "_learnkit_user_file"
    if name in ("strategies", *sys.stdlib_module_names):
        name = "_learnkit_user_file"
    loader = importlib.machinery.SourceFileLoader(name, str(path))
    module = sys.modules[name] = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader))
    module.__file__ = str(path.resolve())
    sys.path.insert(0, str(path.resolve().parent))
    try:
        exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f"{path}, line {lines[-1]}" if lines else path
        kind = "" if isinstance(error, LearnkitError) else f"{type(error).__name__}: "
        raise LearnkitError(f"{where}: {kind}{error}") from error
    cloudpickle.register_pickle_by_value(module)  # workers on other machines do not have the file
    return module
