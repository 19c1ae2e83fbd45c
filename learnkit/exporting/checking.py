"""Running an export against its original, before it is handed over."""

import json
import logging
import math
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from learnkit.errors import LearnkitError
from learnkit.exporting import runner
from learnkit.exporting.languages import PYTHON, Language
from learnkit.phrases import printable

AWKWARD_NUMBERS = (0.0, 1.0, -1.0, 2.0, -3.0, 0.5, -0.7, 117.3, -0.0, 1e-320, 1e200, math.inf, -math.inf, math.nan)
"""Arguments that show where two languages differ."""

_TOLERANCE = 1e-9  # Mathematical libraries may round differently.
_MOST_SECONDS = 120


class Check(NamedTuple):
    """An expression in the export's language, and what the original gives for it. `...` stands for any value.

    In C the value is a number or a text. Floats must agree up to rounding, and anything else exactly.
    """

    call: str
    expected: Any


def verified(source: str, language: Language, checks: Iterable[Check], *, driver: str = "") -> str:
    """Return the source if it passes every check, and refuse it otherwise.

    `driver` is further code that only the checks need. C is checked only where there is a compiler.
    """
    checks = list(checks)
    if language is not PYTHON and not c_compiler():
        logging.getLogger("learnkit").warning("No C compiler was found, so the export was not run as a check.")
        return source
    run = _python_results if language is PYTHON else _c_results
    with tempfile.TemporaryDirectory() as folder:
        results = run(f"{source}\n{driver}\n", checks, Path(folder))
    for (call, expected), found in zip(checks, results, strict=True):
        if expected is not ... and not _agree(runner.comparable(expected), found):
            difference = f"{call:.200} gives {found!r:.80}, where the original gives {expected!r:.80}"
            raise LearnkitError(printable(f"The export is refused, because it computes something else: {difference}."))
    return source


def c_compiler() -> str | None:
    """The path of this machine's C compiler, if it has one."""
    return shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")


def _agree(expected: Any, found: Any) -> bool:
    if isinstance(expected, list) and isinstance(found, list):
        return len(expected) == len(found) and all(map(_agree, expected, found))
    if isinstance(expected, float) and isinstance(found, float):
        return math.isclose(expected, found, rel_tol=_TOLERANCE) or (math.isnan(expected) and math.isnan(found))
    return bool(expected == found)


def _python_results(source: str, checks: Sequence[Check], folder: Path) -> list[Any]:
    (folder / "exported.py").write_text(source, encoding="utf-8")
    (folder / "calls.json").write_text(json.dumps([check.call for check in checks]))
    search_path = os.pathsep.join(map(str, sys.path))  # The user's functions may import the modules beside them.
    _output([sys.executable, "-P", runner.__file__, folder], PYTHONPATH=search_path)
    return list(json.loads((folder / "results.json").read_text()))


def _c_results(source: str, checks: Sequence[Check], folder: Path) -> list[Any]:
    lines = [source, "#include <stdio.h>", "int main(void) {"]
    for call, expected in checks:
        form, cast = ("%s", "") if isinstance(expected, str) else ("%.17g", "(double)")
        lines.append(f'printf("{form}%c", {cast}({call}), 0);')
    (folder / "exported.c").write_text("\n".join([*lines, "}\n"]), encoding="utf-8")
    _output([c_compiler(), "-std=c99", "-w", folder / "exported.c", "-o", folder / "exported", "-lm"])
    texts = _output([folder / "exported"]).decode(errors="surrogatepass").split("\0")
    return [
        text if isinstance(check.expected, str) else float(text) for check, text in zip(checks, texts, strict=False)
    ]


def _output(command: Sequence[Any], **environment: str) -> bytes:
    try:
        done = subprocess.run(
            command, stdin=subprocess.DEVNULL, capture_output=True, timeout=_MOST_SECONDS, env=os.environ | environment
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise LearnkitError(f"The export is refused, because it could not be run as a check: {error}") from error
    if done.returncode:
        lines = done.stderr.decode(errors="replace").splitlines()
        errors = [line for line in lines if "error:" in line.lower()]
        cause = (errors or lines or [f"exit status {done.returncode}"])[-1]
        raise LearnkitError(printable(f"The export is refused, because it fails when it is run: {cause:.300}"))
    return done.stdout
