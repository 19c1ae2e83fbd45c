"""Running exported code: Python with learnkit out of reach, and C through the system's compiler."""

import builtins
import ctypes
import shutil
import subprocess
from types import SimpleNamespace

import pytest


def run_python(source):
    def guarded(name, *arguments, **options):
        assert not name.startswith(("learnkit", "tests")), name
        return __import__(name, *arguments, **options)

    names = {"__builtins__": vars(builtins) | {"__import__": guarded}, "__name__": "exported"}
    exec(compile(source.encode(), "exported.py", "exec"), names)
    return SimpleNamespace(**names)


def compile_c(source, folder):
    """Strict C99, in which trigraphs count and any warning is an error."""
    if not (compiler := shutil.which("cc")):
        pytest.skip("needs a C compiler")
    path = folder / f"exported{len(list(folder.iterdir()))}.c"
    path.write_text(source, encoding="utf-8")
    flags = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    done = subprocess.run(
        [compiler, *flags, path, "-o", path.with_suffix(".so"), "-lm"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return ctypes.CDLL(str(path.with_suffix(".so")))


def typed(function, returns, *arguments):
    function.restype, function.argtypes = returns, arguments
    return function
