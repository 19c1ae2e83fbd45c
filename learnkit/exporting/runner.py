"""A script that runs an exported Python file, with learnkit out of reach, and writes what some calls of it give.

It is run in a fresh interpreter, since this one has already imported modules that the export may have forgotten.
"""

import json
import numbers
import sys
from pathlib import Path
from typing import Any


def comparable(value: Any) -> Any:
    """A value as JSON data that is the same in any process. Of an object of another kind, only its type is kept."""
    if hasattr(value, "tolist"):
        value = value.tolist()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, numbers.Number | bytes):
        return repr(value)
    if isinstance(value, list | tuple):
        return [comparable(item) for item in value]
    if isinstance(value, dict):
        return comparable(list(value.items()))
    if isinstance(value, set | frozenset):
        return sorted(map(comparable, value), key=repr)
    return f"<{type(value).__name__}>"


def _run(folder: Path) -> None:
    sys.modules["learnkit"] = None  # type: ignore[assignment]
    names = {"__name__": "exported"}
    exec(compile((folder / "exported.py").read_bytes(), "exported.py", "exec"), names)
    calls = json.loads((folder / "calls.json").read_text())
    results = [comparable(eval(call, names)) for call in calls]
    (folder / "results.json").write_text(json.dumps(results))


if __name__ == "__main__":
    _run(Path(sys.argv[1]))
