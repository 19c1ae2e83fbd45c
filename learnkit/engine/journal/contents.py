"""Reading a journal."""

import contextlib
import json
import sqlite3
from pathlib import Path
from typing import Any

import attrs

from learnkit.engine.journal.format import VERSION, check_header, is_blank, version_of
from learnkit.engine.journal.old_stages import upgraded_stages
from learnkit.engine.store.record import Entry, Stage
from learnkit.errors import LearnkitError
from learnkit.problem.cases import CaseId, Side, Slot
from learnkit.problem.jobs import Censored, Failure, Observation


@attrs.frozen
class Recorded:
    """A hypothesis as a journal holds it: JSON values, and its description."""

    data: Any
    text: str

    def __str__(self) -> str:
        return self.text


@attrs.define
class Contents:
    """All that a journal holds. The results and `readings` of a step that did not finish are kept apart."""

    facts: dict[str, Any] = attrs.field(factory=dict)
    stages: list[Stage] = attrs.field(factory=list)
    entries: list[Entry] = attrs.field(factory=list)
    cases: dict[str, dict[CaseId, tuple[Side, str]]] = attrs.field(factory=dict)
    unfinished: dict[tuple[Entry, Slot], list[Observation]] = attrs.field(factory=dict)
    readings: list[int] = attrs.field(factory=list)
    memos: dict[str, dict[str, str]] = attrs.field(factory=dict)
    version: int = VERSION

    @property
    def from_version_1(self) -> bool:
        """Whether it was begun under format version 1, whose digests it may then hold."""
        return self.version == 1 or self.facts.get("first version") == 1

    @property
    def spent(self) -> int:
        """The evaluations of finished steps."""
        return sum(entry.evaluations for entry in self.entries) + sum(stage.runs for stage in self.stages)


def read_contents(path: Path) -> Contents:
    """Read without changing anything, even while another process writes."""
    check_header(path)
    if not path.exists():
        return Contents()
    try:
        # Not read-only: after a crash SQLite must be free to undo the transaction that was cut short.
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=60)
        with contextlib.closing(connection):
            connection.execute("BEGIN")
            if (problem := connection.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(problem.splitlines()[-1])
            return Contents() if is_blank(connection) else _read(connection)
    except (sqlite3.Error, ValueError, TypeError, LookupError, RecursionError) as error:
        raise LearnkitError(
            f"The journal {path} is damaged ({error}). It was left as it is; restore a copy, or name another file."
        ) from error


def _read(connection: sqlite3.Connection) -> Contents:
    def rows(table: str) -> sqlite3.Cursor:
        return connection.execute(f"SELECT * FROM {table} ORDER BY rowid")

    found = Contents(
        facts={name: json.loads(text) for name, text in rows("facts")},
        stages=upgraded_stages([json.loads(text) for _, text in rows("stages")]),
        version=version_of(connection),
    )
    for subdomain, id_, side, content in rows("cases"):
        found.cases.setdefault(subdomain, {})[id_] = (side, content)
    for number, key, data, text, parents, baseline, first_evaluation in rows("hypotheses"):
        if number != len(found.entries):
            raise ValueError(f"hypothesis {len(found.entries)} is missing")
        found.entries.append(
            Entry(
                number=number,
                key=key,
                hypothesis=Recorded(json.loads(data), text),
                parents=tuple(json.loads(parents)),
                baseline=baseline,
                first_evaluation=first_evaluation,
            )
        )
    for number, elapsed in rows("clocks"):
        found.stages[number].elapsed = max(found.stages[number].elapsed, elapsed)
    unfinished = None  # A stage's number, and whether it had reached the gate.
    if found.stages and (last := found.stages[-1]).verdicts is None:
        unfinished = (last.number, last.finalists is not None)
    slots: dict[Slot, Slot] = {}  # One tuple a slot, shared by all hypotheses, saves most of the memory.
    for stage, confirming, number, subdomain, id_, repeat, value, text in rows("evaluations"):
        slot = slots.setdefault((subdomain, id_, repeat), (subdomain, id_, repeat))
        observation = float(value) if text is None else _observation(json.loads(text))
        if (stage, confirming) == unfinished:
            found.unfinished.setdefault((found.entries[number], slot), []).append(observation)
        else:
            found.entries[number].keep(slot, observation)
    found.readings = [remaining for stage, remaining in rows("readings") if (stage, False) == unfinished]
    for name, key, text in rows("memos") if found.version > 1 else ():
        found.memos.setdefault(name, {})[key] = text
        if text is None:
            del found.memos[name][key]
    return found


def _observation(data: Any) -> Observation:
    if isinstance(data, dict):
        return Censored(**data) if "bound" in data else Failure(**data)
    return tuple(map(float, data))
