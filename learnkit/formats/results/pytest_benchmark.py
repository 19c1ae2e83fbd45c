"""pytest-benchmark's --benchmark-json and saved runs."""

import statistics
from collections.abc import Mapping
from typing import Any

from learnkit.formats.results.records import Output, Record

_UNITS = {"mean": "s", "median": "s", "min": "s", "max": "s", "ops": "ops/s"}


def is_pytest_benchmark(data: Any) -> bool:
    return isinstance(entries := data.get("benchmarks"), list) and any(
        isinstance(entry, dict) and "stats" in entry for entry in entries
    )


def pytest_benchmark_output(data: Mapping[str, Any]) -> Output:
    return Output(records=[_record(entry) for entry in data["benchmarks"]])


def _record(entry: Mapping[str, Any]) -> Record:
    stats, full = entry["stats"], entry.get("fullname") or entry["name"]
    if "mean" not in stats:
        stats = {**stats, "mean": statistics.fmean(stats["data"])}
    path, bracket, label = full.partition("[")
    file, _, test = path.rpartition("::")
    params = {key: str(value) for key, value in (entry.get("params") or {}).items()}
    if bracket and (not params or any(" at 0x" in value for value in params.values())):
        pieces = label.removesuffix("]").split("-")  # an object's address changes from run to run; its id does not
        params = {f"arg{position}": piece for position, piece in enumerate(pieces, 1)}
    return Record(
        names=[full, entry.get("name") or full],
        parts={"file": file, "test": test, **params},
        context={"group": str(entry.get("group") or "")},
        measures={name: (float(stats[name]), unit) for name, unit in _UNITS.items() if stats.get(name) is not None},
    )
