"""Reading a journal."""

import contextlib
import json
import sqlite3
from pathlib import Path
from typing import Any

from learnkit.engine.journal import migrations
from learnkit.engine.journal.contents import Contents
from learnkit.engine.journal.format import VERSION, busy_error, check_header, is_blank, is_busy, version_of
from learnkit.engine.store.record import Entry, Recorded, Stage
from learnkit.errors import LearnkitError
from learnkit.problem.cases import Slot
from learnkit.problem.jobs import Censored, Failure, Observation

_PATIENCE = 60  # The seconds to wait for another program that holds the database.
_NO_ACCESS = (sqlite3.SQLITE_CANTOPEN, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PERM, sqlite3.SQLITE_READONLY)


def read_contents(path: Path) -> Contents:
    """Read without changing anything, even while another process writes."""
    check_header(path)
    if not path.exists():
        return Contents()
    try:
        # Not read-only: after a crash SQLite must be free to undo the transaction that was cut short.
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True, timeout=_PATIENCE)
        with contextlib.closing(connection):
            connection.execute("BEGIN")
            (finding,) = connection.execute("PRAGMA quick_check(1)").fetchone()
            if finding != "ok":
                raise ValueError(finding.splitlines()[-1])
            if is_blank(connection):
                return Contents()
            return _read(connection) if version_of(connection) == VERSION else _read_older(connection)
    except (sqlite3.Error, ValueError, TypeError, LookupError, RecursionError) as error:
        if is_busy(error):
            raise busy_error(path) from error
        if getattr(error, "sqlite_errorcode", 0) & 0xFF in _NO_ACCESS:  # The higher bits give the detail.
            raise LearnkitError(
                f"The journal {path} cannot be read ({error}). Check its disk, and your rights to it and its folder."
            ) from error
        raise LearnkitError(
            f"The journal {path} is damaged ({error}). It was left as it is; restore a copy, or name another file."
        ) from error


def _read_older(connection: sqlite3.Connection) -> Contents:
    """Upgrade a temporary copy, and read that."""
    with contextlib.closing(sqlite3.connect("")) as copy:
        connection.backup(copy)
        migrations.upgrade(copy)
        contents = _read(copy)
    contents.version = version_of(connection)
    return contents


def _read(connection: sqlite3.Connection) -> Contents:
    def rows(table: str) -> sqlite3.Cursor:
        return connection.execute(f"SELECT * FROM {table} ORDER BY rowid")

    found = Contents(
        facts={name: json.loads(text) for name, text in rows("facts")},
        stages=[Stage.from_dict(json.loads(text)) for _, text in rows("stages")],
    )
    for subdomain, id_, role, content in rows("cases"):
        found.cases.setdefault(subdomain, {})[id_] = (role, content)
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
    for name, key, text in rows("memos"):
        found.memos.setdefault(name, {})[key] = text
        if text is None:
            del found.memos[name][key]

    unfinished = None  # A stage's number, and whether it had reached the gate.
    if found.stages and not found.stages[-1].finished:
        unfinished = (found.stages[-1].number, not found.stages[-1].searching)
    slots: dict[Slot, Slot] = {}  # One tuple a slot, shared by all hypotheses, saves most of the memory.
    for stage, confirming, number, subdomain, id_, repeat, value, text in rows("evaluations"):
        entry, slot = found.entries[number], slots.setdefault((subdomain, id_, repeat), (subdomain, id_, repeat))
        observation = float(value) if text is None else _observation(json.loads(text))
        if (stage, confirming) == unfinished:
            found.unfinished.setdefault((entry, slot), []).append(observation)
        else:
            entry.keep(slot, observation)
        if confirming:
            found.confirming.setdefault(stage, []).append((entry, slot))
    found.readings = [remaining for stage, remaining in rows("readings") if (stage, False) == unfinished]
    return found


def _observation(data: Any) -> Observation:
    if isinstance(data, dict):
        return Censored(**data) if "bound" in data else Failure(**data)
    return tuple(map(float, data))
