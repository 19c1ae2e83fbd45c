"""hyperfine's --export-json, in the schemas of versions 1 and 2, and its --export-csv."""

import collections
import re
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from learnkit.formats.results.records import Output, Record
from learnkit.formats.results.runs import State
from learnkit.formats.tables import Table

_SUMMARIES = ("mean", "median", "min", "max", "user", "system")
_UNITS = {"second": "s", "byte": "B"}
_MEMORY_CAVEAT = (
    "hyperfine's memory is the largest of all runs so far, so a later command may show an earlier one's. "
    "Do not rely on it: run hyperfine once for each command."
)


def is_hyperfine(data: Any) -> bool:
    return isinstance(results := data.get("results"), list) and all(
        isinstance(result, dict) and "command" in result for result in results
    )


def is_hyperfine_table(table: Table) -> bool:
    return table.names[:3] == ["command", "mean", "stddev"]


def hyperfine_table(table: Table) -> Output:
    numbers = {name: table.numbers(name) for name in _SUMMARIES if name in table.columns}
    results = [
        {
            "command": row["command"],
            "parameters": {key.removeprefix("parameter_"): row[key] for key in row if key.startswith("parameter_")},
        }
        | {name: values[index] for name, values in numbers.items()}
        for index, row in enumerate(table.rows())
    ]
    note = "hyperfine's CSV has no exit codes, so a command that failed would look fast. Prefer --export-json."
    return attrs.evolve(hyperfine_output({"results": results}), notes=[note])


def hyperfine_output(data: Mapping[str, Any]) -> Output:
    """A case is known by its command, else by its parameters or arguments: a patch often changes the command."""
    results = data["results"]
    commands, settings = [_command(result) for result in results], [_parameters(result) for result in results]
    labels = [" ".join(f"{key}={value}" for key, value in setting.items()) for setting in settings]
    places = _places(labels, commands)
    templates = _templates(commands, settings, places)
    several, records = max(places, default=0) > 0, []
    for result, command, setting, label, place in zip(results, commands, settings, labels, places, strict=True):
        template = templates[place] if setting else command
        full = command if all(value in command for value in setting.values()) else f"{command} ({label})"
        by_setting = f"{label} #{place + 1}" if several else label or "the command"
        codes = result.get("exit_codes") or [run.get("exit_code", 0) for run in result.get("measurements", ())]
        records.append(
            Record(
                names=[full, full if several and not setting else by_setting, full.partition(" ")[2] or full],
                parts={"command": template, **setting},
                measures=_measures(result, data.get("primary_metric", "time_wall_clock")),
                state=State.FAILED if any(code not in (0, "0") for code in codes) else State.OK,  # A signal gives null.
            )
        )
    caveats = {"memory": _MEMORY_CAVEAT} if len(results) > 1 else {}
    return Output(records=records, hypothesis_part="command", caveats=caveats)


def _command(result: Mapping[str, Any]) -> str:
    variables = [f"{key}={value}" for key, value in (result.get("environment") or {}).items()]
    return str(result.get("name") or " ".join([*variables, result["command"]]))


def _parameters(result: Mapping[str, Any]) -> dict[str, str]:
    given = result.get("parameters") or ({"parameter": result["parameter"]} if result.get("parameter") else {})
    return {key: str(value["value"] if isinstance(value, dict) else value) for key, value in sorted(given.items())}


def _places(labels: Sequence[str], commands: Sequence[str]) -> list[int]:
    """Which of the commands on hyperfine's command line each result came from."""
    seen: dict[str, dict[str, int]] = collections.defaultdict(dict)
    return [seen[label].setdefault(command, len(seen[label])) for label, command in zip(labels, commands, strict=True)]


def _templates(commands: Sequence[str], settings: Sequence[Mapping[str, str]], places: Sequence[int]) -> dict[int, str]:
    """Commands as typed, with `{n}` put back. A value may also occur by chance, so the commonest reading is taken."""
    readings = collections.defaultdict(list)
    for command, setting, place in zip(commands, settings, places, strict=True):
        readings[place].append(_template(command, setting))
    templates = {place: statistics.mode(texts) for place, texts in readings.items()}
    if len(set(templates.values())) < len(templates):
        return {place: f"{text} #{place + 1}" for place, text in templates.items()}
    return templates


def _template(command: str, setting: Mapping[str, str]) -> str:
    keys = {value: key for key, value in setting.items() if value}
    pattern = "|".join(map(re.escape, sorted(keys, key=len, reverse=True)))
    return re.sub(pattern, lambda found: f"{{{keys[found[0]]}}}", command) if keys else command


def _measures(result: Mapping[str, Any], primary: str) -> dict[str, tuple[float, str]]:
    if summary := result.get("summary"):
        names = sorted(summary, key=lambda name: name != primary)
        return {name: (float(summary[name]["mean"]), _UNITS.get(summary[name].get("unit"), "")) for name in names}
    mean = result["mean"] if "mean" in result else statistics.fmean(result["times"])
    measures = {"mean": (float(mean), "s")}
    measures |= {name: (float(result[name]), "s") for name in _SUMMARIES if result.get(name) is not None}
    if memory := result.get("memory_usage_byte"):
        measures["memory"] = (statistics.fmean(memory), "B")
    return measures
