"""The file's layout, and how to tell a journal from anything else without touching it."""

import sqlite3
import struct
from pathlib import Path

from learnkit.errors import LearnkitError

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"LKIT")

TABLES = {
    "facts": "name TEXT PRIMARY KEY, json TEXT",
    "stages": "number INTEGER PRIMARY KEY, json TEXT",
    "clocks": "stage INTEGER PRIMARY KEY, elapsed REAL",
    "cases": "subdomain TEXT, id, side TEXT, content TEXT",
    "hypotheses": "number INTEGER PRIMARY KEY, key TEXT, json TEXT, text TEXT, parents TEXT, baseline INTEGER, "
    "first_evaluation INTEGER",
    # A plain result is in `value`; several measures, or a failure, are in `json`.
    "evaluations": "stage INTEGER, confirming INTEGER, hypothesis INTEGER, subdomain TEXT, id, repeat INTEGER, "
    "value REAL, json TEXT",
    "readings": "stage INTEGER, remaining INTEGER",
}


def check_header(path: Path) -> None:
    """Refuse a foreign or a newer file by its first bytes. A missing or empty file passes: it is a journal to be."""
    try:
        with path.open("rb") as file:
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


def start_afresh(connection: sqlite3.Connection) -> None:
    """Make empty tables, in one transaction."""
    tables = "".join(
        f"DROP TABLE IF EXISTS {name}; CREATE TABLE {name} ({columns});" for name, columns in TABLES.items()
    )
    connection.executescript(
        f"BEGIN IMMEDIATE; PRAGMA application_id = {_APPLICATION_ID}; PRAGMA user_version = {VERSION}; {tables} COMMIT;"
    )
