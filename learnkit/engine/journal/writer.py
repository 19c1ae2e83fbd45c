"""Writing a journal: one writer at a time, and never more than a second behind."""

import contextlib
import functools
import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import attrs

from learnkit.engine.cases import CaseId, Side, Slot
from learnkit.engine.evaluator import Failure, Measurement
from learnkit.engine.journal.contents import Contents, read_contents
from learnkit.engine.journal.format import TABLES, check_header, start_afresh
from learnkit.engine.record import FIRST, Entry, Stage
from learnkit.errors import LearnkitError
from learnkit.spaces.codec import belongs, describe, encode, plain_text

_BEHIND = 0.3  # seconds that a result may wait to be written
_LONGEST_DETAIL = 2000


class Journal:
    """Rows are queued, and written together in one transaction, so the file always holds a prefix of the run.

    A thread writes what is left waiting while the main thread sits in a long evaluation.
    """

    def __init__(self, path: str | os.PathLike[str], space: Any) -> None:
        self.path = Path(path)
        check_header(self.path)
        self._space = space
        self._queue: list[tuple[str, tuple[Any, ...]]] = []
        self._clock: tuple[int, float] = (0, 0.0)
        self._written = time.monotonic()
        with contextlib.ExitStack() as opened:
            self._lock_out_others(opened)
            self.contents = read_contents(self.path)
            try:
                self._connection = sqlite3.connect(self.path.absolute(), timeout=600, check_same_thread=False)
                opened.callback(self._connection.close)
                if not self.contents.spent and not self.contents.unfinished:  # nothing to lose, so nothing binds
                    start_afresh(self._connection)
                    self.contents = Contents()
            except sqlite3.Error as error:
                raise self._unwritable(error) from error
            self._opened = opened.pop_all()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._write_when_idle, name="learnkit journal", daemon=True)
        self._thread.start()

    def add_fact(self, name: str, value: Any) -> None:
        self.contents.facts[name] = value
        self._queue.append(("facts", (name, json.dumps(value))))

    def add_cases(self, subdomain: str, cases: Iterable[tuple[CaseId, Side, str]]) -> None:
        self._queue += [("cases", (subdomain, *case)) for case in cases]

    def add_entry(self, entry: Entry) -> None:
        hypothesis = entry.hypothesis
        if entry.number == FIRST and not belongs(self._space, hypothesis):
            data, text = "null", plain_text(hypothesis)
        else:
            try:
                data, text = json.dumps(encode(self._space, hypothesis)), describe(self._space, hypothesis)
            except (TypeError, AttributeError) as error:
                raise LearnkitError(f"The journal cannot store {hypothesis!r:.200} as JSON: {error}") from error
        row = (entry.number, entry.key, data, text, str(list(entry.parents)), entry.baseline, entry.first_evaluation)
        self._queue.append(("hypotheses", row))

    def add_evaluation(
        self, step: tuple[int, Side], number: int, slot: Slot, found: Measurement, elapsed: float
    ) -> None:
        value, text = (found, None) if type(found) is float else (None, _as_json(found))
        self._queue.append(("evaluations", (step[0], step[1] != "search", number, *slot, value, text)))
        self._clock = (step[0], elapsed)
        if time.monotonic() - self._written > _BEHIND:
            self.write()

    def add_reading(self, stage: int, remaining: int) -> None:
        self._queue.append(("readings", (stage, remaining)))

    def save_stage(self, stage: Stage) -> None:
        """Written at once: finalists must be on disk before they meet a confirmation case."""
        self._queue.append(("stages", (stage.number, json.dumps(stage.to_dict(), default=lambda x: x.item()))))
        self.write()

    def write(self) -> None:
        with _writing():
            count = len(self._queue)
            tables: dict[str, list[tuple[Any, ...]]] = {name: [] for name in TABLES}
            for table, row in self._queue[:count]:
                tables[table].append(row)
            if tables["evaluations"]:
                tables["clocks"].append(self._clock)
            try:
                with self._connection:
                    for table, rows in tables.items():
                        if rows:
                            marks = ",".join("?" * len(rows[0]))
                            self._connection.executemany(f"INSERT OR REPLACE INTO {table} VALUES ({marks})", rows)
            except sqlite3.Error as error:
                raise self._unwritable(error) from error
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
                with contextlib.suppress(LearnkitError):  # the rows stay queued, and the main thread meets the error
                    self.write()

    def _lock_out_others(self, opened: contextlib.ExitStack) -> None:
        """Hold SQLite's lock on an empty file beside the journal. It ends with the process, and readers go on."""
        path = Path(f"{self.path.resolve()}.lock")
        try:
            lock = opened.enter_context(contextlib.closing(sqlite3.connect(path, timeout=0)))
            lock.execute("PRAGMA journal_mode = OFF")
            lock.execute("BEGIN EXCLUSIVE")
        except sqlite3.Error as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise self._unwritable(error) from error
            raise LearnkitError(
                f"The journal {self.path} is in use: another run is writing to it. Wait for it, or name another file."
            ) from error
        opened.callback(_remove, path)

    def _unwritable(self, error: sqlite3.Error) -> LearnkitError:
        if not self.path.resolve().parent.is_dir():
            return LearnkitError(f"The journal {self.path} cannot be made: its folder does not exist.")
        return LearnkitError(
            f"The journal {self.path} cannot be written ({error}). Is the disk full, or the folder read-only? "
            "What it holds so far is intact: make room, and run the same command to go on."
        )


def _as_json(found: Measurement) -> str:
    if isinstance(found, Failure):
        return json.dumps(attrs.asdict(attrs.evolve(found, detail=found.detail[-_LONGEST_DETAIL:])))
    return json.dumps(found)


def _remove(path: Path) -> None:
    with contextlib.suppress(OSError):
        path.unlink()


@functools.cache
def _writing() -> threading.Lock:
    """Held during a write, and across a fork, so that no worker starts with SQLite's own locks taken."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
