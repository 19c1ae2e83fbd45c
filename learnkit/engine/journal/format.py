"""The file's layout, and how to tell a journal from anything else without touching it."""

import functools
import os
import sqlite3
import struct
import threading
from pathlib import Path

from learnkit.errors import LearnkitError

VERSION = 3
_APPLICATION_ID = int.from_bytes(b"LKIT")

TABLES = {
    "facts": "name TEXT PRIMARY KEY, json TEXT",
    "stages": "number INTEGER PRIMARY KEY, json TEXT",
    "clocks": "stage INTEGER PRIMARY KEY, elapsed REAL",
    "cases": "subdomain TEXT, id, side TEXT, content TEXT",
    "hypotheses": "number INTEGER PRIMARY KEY, key TEXT, json TEXT, text TEXT, parents TEXT, baseline INTEGER, "
    "first_evaluation INTEGER",
    # A plain result is in `value`; several measures, a censored result or a failure are in `json`.
    "evaluations": "stage INTEGER, confirming INTEGER, hypothesis INTEGER, subdomain TEXT, id, repeat INTEGER, "
    "value REAL, json TEXT",
    "readings": "stage INTEGER, remaining INTEGER",
    "traces": "hypothesis INTEGER, subdomain TEXT, id, repeat INTEGER, trace BLOB, "
    "PRIMARY KEY (hypothesis, subdomain, id, repeat)",
    "memos": "name TEXT, key TEXT, json TEXT",
}


def check_header(path: Path) -> None:
    """Refuse a foreign or a newer file by its first bytes. A missing or empty file passes: it is a journal to be."""
    try:
        with write_lock(), path.open("rb") as file:  # Closing a file drops all of SQLite's locks on it.
            header = file.read(100)
    except FileNotFoundError:
        return
    except OSError as error:
        raise LearnkitError(f"The journal {path} cannot be read: {error.strerror}.") from error
    if not header:
        return
    if len(header) < 100 or not header.startswith(b"SQLite format 3\0"):
        raise LearnkitError(
            f"{path} is not a learnkit journal, or is damaged. It was left as it is; name another file."
        )
    version, _, application = struct.unpack(">iii", header[60:72])  # where SQLite keeps these two pragmas
    if application != _APPLICATION_ID:
        raise LearnkitError(f"{path} is some other program's database, not a learnkit journal. Name another file.")
    if version > VERSION:
        raise LearnkitError(
            f"{path} is a journal of format version {version}, from a newer learnkit; this one reads up to version "
            f"{VERSION}. Upgrade learnkit."
        )


def is_blank(connection: sqlite3.Connection) -> bool:
    return not connection.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]


def version_of(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def make_tables(connection: sqlite3.Connection) -> None:
    """Make an empty journal of the file, in one transaction."""
    drops = "".join(f"DROP TABLE IF EXISTS {name};" for name in TABLES)
    tables = "".join(f"CREATE TABLE {name} ({columns});" for name, columns in TABLES.items())
    connection.executescript(
        f"BEGIN IMMEDIATE; PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {VERSION}; "
        f"{drops} {tables} COMMIT;"
    )


def is_busy(error: Exception) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith("SQLITE_BUSY")


def busy_error(path: Path) -> LearnkitError:
    return LearnkitError(
        f"The journal {path} is busy: another program, such as a database browser, holds it. "
        "Nothing is wrong with the file. Close that program, and run the same command again."
    )


@functools.cache
def write_lock() -> threading.Lock:
    """Held during a write, and across a fork, so that no worker starts with SQLite's own locks taken."""
    lock = threading.Lock()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
