"""Google Benchmark's JSON, CSV and console output."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from learnkit.formats.results.records import Output, Record, name_parts
from learnkit.formats.results.runs import State
from learnkit.formats.tables import Table
from learnkit.phrases import listing

_TIMES = ("real_time", "cpu_time")
_RATES = {"bytes_per_second": "B/s", "items_per_second": "items/s"}
_BOOKKEEPING = {"family_index", "per_family_instance_index", "repetitions", "repetition_index", "threads", "iterations"}
_AGGREGATE = re.compile(r"(.+)_(mean|median|stddev|cv|BigO|RMS)")
_CONSOLE_HEADER = re.compile(r"^Benchmark +Time +CPU +Iterations", re.MULTILINE)
_CONSOLE_RESULT = re.compile(r"(\S.*?) +([\d.e+-]+) ([num]?s) +([\d.e+-]+) \3 +\d+.*")
_CONSOLE_ENDING = re.compile(r"(\S.*?) +(ERROR OCCURRED|SKIPPED): .*")
_CSV_HEADER = re.compile(r"^name,iterations,real_time,cpu_time,", re.MULTILINE)


def is_google_benchmark(data: Any) -> bool:
    return isinstance(data.get("benchmarks"), list)


def is_console(text: str) -> bool:
    return _CONSOLE_HEADER.search(text) is not None


def without_csv_preamble(text: str) -> str:
    """The lines about the machine that stand above the CSV header are made empty, to keep the line numbers."""
    header = _CSV_HEADER.search(text, 0, 10_000)
    return "\n" * text.count("\n", 0, header.start()) + text[header.start() :] if header else text


def is_google_table(table: Table) -> bool:
    return table.names[:4] == ["name", "iterations", *_TIMES]


def google_table(table: Table) -> Output:
    entries: list[dict[str, Any]] = [*table.rows()]
    for name in table.names[2:]:
        if table.is_numeric(name):
            for entry, value in zip(entries, table.numbers(name, missing=True).tolist(), strict=True):
                entry[name] = value if entry[name] else None
    for entry in entries:
        entry["error_occurred"] = entry.get("error_occurred", "").lower() == "true"
    return google_output({"benchmarks": entries})


def console_output(text: str) -> Output:
    entries: list[dict[str, Any]] = []
    for line in map(str.rstrip, text.split("\n")):
        if found := _CONSOLE_RESULT.fullmatch(line):
            entries.append({"name": found[1], "real_time": found[2], "time_unit": found[3], "cpu_time": found[4]})
        elif found := _CONSOLE_ENDING.fullmatch(line):
            entries.append({"name": found[1], "skipped" if found[2] == "SKIPPED" else "error_occurred": True})
    return google_output({"benchmarks": entries})


def google_output(data: Mapping[str, Any]) -> Output:
    """Aggregates are no runs; a benchmark's mean stands in only where its repetitions were not kept."""
    entries = data["benchmarks"]
    names = {entry["name"] for entry in entries}
    kinds = [_kind(entry, names) for entry in entries]
    repeated = {name for name, aggregate in kinds if not aggregate}
    records = [
        _record(name, entry)
        for entry, (name, aggregate) in zip(entries, kinds, strict=True)
        if not aggregate or (aggregate == "mean" and name not in repeated)
    ]
    kept = {record.names[0] for record in records}
    unread = dict.fromkeys(name for name, kind in kinds if name not in kept and kind not in ("BigO", "RMS"))
    notes: Sequence[str] = [f"there are neither runs nor a mean for {listing(unread)}."] if unread else []
    return Output(records=records, notes=notes)


def _kind(entry: Mapping[str, Any], names: set[str]) -> tuple[str, str]:
    """An entry's benchmark, and its aggregate if it is one. Older files show that only by the end of a name."""
    found = _AGGREGATE.fullmatch(entry["name"])
    if "run_type" in entry:
        if entry["run_type"] != "aggregate":
            return entry.get("run_name", entry["name"]), ""
        name, _, aggregate = entry["name"].rpartition("_")
        return entry.get("run_name", name), entry.get("aggregate_name", aggregate)
    if found and (found[2] in ("BigO", "RMS") or {f"{found[1]}_mean", f"{found[1]}_stddev"} <= names):
        return found[1], found[2]
    return entry["name"], ""


def _record(name: str, entry: Mapping[str, Any]) -> Record:
    state = State.FAILED if entry.get("error_occurred") else State.SKIPPED if entry.get("skipped") else State.OK
    unit = entry.get("time_unit") or "ns"
    measures = {key: (float(entry[key]), unit) for key in _TIMES if entry.get(key) not in (None, "")}
    for key, value in entry.items():
        if type(value) in (int, float) and key not in _BOOKKEEPING:
            measures.setdefault(key, (float(value), _RATES.get(key, "")))
    context = {"label": str(entry["label"])} if entry.get("label") else {}
    return Record(names=[name], parts=name_parts(name, ":"), context=context, measures=measures, state=state)
