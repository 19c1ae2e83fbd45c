"""Writing a journal: one writer at a time, and never more than a second behind."""

import contextlib
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs

from learnkit.engine.journal import migrations
from learnkit.engine.journal.contents import Contents
from learnkit.engine.journal.format import TABLES, VERSION, busy_error, check_header, is_busy, make_tables, write_lock
from learnkit.engine.journal.locking import locked
from learnkit.engine.journal.reading import read_contents
from learnkit.engine.running.clock import Clock
from learnkit.engine.store.record import Entry, Stage
from learnkit.engine.store.store import Listener
from learnkit.errors import LearnkitError
from learnkit.problem.cases import CaseId, Role, Slot
from learnkit.problem.jobs import Censored, Failure, Observation
from learnkit.spaces.codec import describe, encode, plain_text

_BEHIND = 0.3  # The seconds that a result may wait to be written.
_LONGEST_DETAIL = 2000
_PATIENCE = 600  # The seconds to wait for another program that holds the database.


class Journal(Listener):
    """Rows are queued, and written together in one transaction, so the file always holds a prefix of the run.

    A thread writes what is left waiting while the main thread sits in a long evaluation.
    """

    def __init__(self, path: str | os.PathLike[str], space: Any, clock: Clock) -> None:
        self.path = Path(path)
        check_header(self.path)
        self._space = space
        self._queue: list[tuple[str, tuple[Any, ...]]] = []
        self._clock = clock
        self._step = (0, False)  # The stage's number, and whether it has reached the gate.
        self._written = time.monotonic()
        with contextlib.ExitStack() as opened:
            opened.enter_context(locked(self.path))
            self.contents = read_contents(self.path)
            try:
                self._connection = sqlite3.connect(self.path.absolute(), timeout=_PATIENCE, check_same_thread=False)
                opened.callback(self._connection.close)
                # A commit deletes SQLite's rollback file. Only under EXTRA does it stay deleted after a power cut.
                self._connection.executescript("PRAGMA synchronous = EXTRA; PRAGMA fullfsync = ON;")
                if not self.contents.is_binding:
                    make_tables(self._connection)
                    self.contents = Contents()
            except sqlite3.Error as error:
                raise self._unwritable(error) from error
            self._opened = opened.pop_all()
        self._outdated = self.contents.version < VERSION
        self._saved_facts = {name: json.dumps(value) for name, value in self.contents.facts.items()}
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._write_when_idle, name="learnkit journal", daemon=True)
        self._thread.start()

    def save_facts(self) -> None:
        """Queue those of the contents' facts that have changed."""
        for name, value in self.contents.facts.items():
            text = json.dumps(value)
            if text != self._saved_facts.get(name):
                self._saved_facts[name] = text
                self._queue.append(("facts", (name, text)))

    def add_cases(self, subdomain: str, cases: Iterable[tuple[CaseId, Role, str]]) -> None:
        self._queue += [("cases", (subdomain, *case)) for case in cases]

    def on_entry(self, entry: Entry) -> None:
        self.add_entry(entry)

    def add_entry(self, entry: Entry, *, outside: bool = False) -> None:
        """Of an incumbent that lies `outside` the space, only a text is stored."""
        hypothesis = entry.hypothesis
        if outside:
            data, text = "null", plain_text(hypothesis)
        else:
            try:
                data, text = json.dumps(encode(self._space, hypothesis)), describe(self._space, hypothesis)
            except (TypeError, AttributeError) as error:
                raise LearnkitError(f"The journal cannot store {hypothesis!r:.200} as JSON: {error}") from error
        row = (entry.number, entry.key, data, text, str(list(entry.parents)), entry.baseline, entry.first_evaluation)
        self._queue.append(("hypotheses", row))

    def on_observation(self, entry: Entry, slot: Slot, observation: Observation, trace: bytes | None) -> None:
        if trace is not None:  # It goes first, so that the file never holds the result without it.
            self._queue.append(("traces", (entry.number, *slot, trace)))
        value, text = (observation, None) if type(observation) is float else (None, _as_json(observation))
        self._queue.append(("evaluations", (*self._step, entry.number, *slot, value, text)))
        if time.monotonic() - self._written > _BEHIND:
            self.write()

    def on_reading(self, remaining: int) -> None:
        self._queue.append(("readings", (self._step[0], remaining)))

    def on_stage(self, stage: Stage) -> None:
        """Written at once: finalists must be on disk before they meet a confirmation case."""
        self._queue.append(("stages", (stage.number, json.dumps(stage.to_dict(), default=lambda x: x.item()))))
        self.write()
        self._step = (stage.number, not stage.searching)

    def save_memo(self, name: str, key: str, text: str | None) -> None:
        self._queue.append(("memos", (name, key, text)))
        self.write()

    def trace_of(self, entry: Entry, slot: Slot) -> bytes | None:
        query = "SELECT trace FROM traces WHERE hypothesis = ? AND subdomain = ? AND id = ? AND repeat = ?"
        with write_lock():
            row = None if self._outdated else self._connection.execute(query, (entry.number, *slot)).fetchone()
        return row and row[0]

    def write(self) -> None:
        with write_lock():
            count = len(self._queue)
            tables: dict[str, list[tuple[Any, ...]]] = {name: [] for name in TABLES}
            for table, row in self._queue[:count]:
                tables[table].append(row)
            if tables["evaluations"]:
                tables["clocks"].append((self._step[0], self._clock.elapsed))
            try:
                with self._connection:
                    if count and self._outdated:  # Not before: a journal that is refused stays as it was.
                        self._connection.execute("BEGIN IMMEDIATE")
                        migrations.upgrade(self._connection)
                    for table, rows in tables.items():
                        if rows:
                            marks = ",".join("?" * len(rows[0]))
                            self._connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)
            except sqlite3.Error as error:
                raise self._unwritable(error) from error
            self._outdated = self._outdated and not count
            del self._queue[:count]
            self._written = time.monotonic()

    def close(self) -> None:
        self._closing.set()
        with self._opened:
            self._thread.join()
            self.write()

    def _write_when_idle(self) -> None:
        while not self._closing.wait(_BEHIND / 2):
            if self._queue and time.monotonic() - self._written > 2 * _BEHIND:
                with contextlib.suppress(LearnkitError):  # The rows stay queued, and the main thread meets the error.
                    self.write()

    def _unwritable(self, error: sqlite3.Error) -> LearnkitError:
        if is_busy(error):
            return busy_error(self.path)
        return LearnkitError(
            f"The journal {self.path} cannot be written ({error}). Is the disk full, or the folder read-only? "
            "What it holds so far is intact: make room, and run the same command to go on."
        )


def _as_json(found: Observation) -> str:
    if isinstance(found, Failure):
        return json.dumps(attrs.asdict(attrs.evolve(found, detail=found.detail[-_LONGEST_DETAIL:])))
    return json.dumps(attrs.asdict(found) if isinstance(found, Censored) else found)
