"""All that is known about older journals, in one module for each old version of the format.

An older file is brought up to date in two steps. `upgrade` rewrites its tables, and needs nothing but the file. Its
digests can be translated only with the problem at hand. A translator does that each time that the journal is opened,
since a case that is absent one week may be back the next.
"""

import sqlite3
from collections.abc import Mapping
from typing import Any

from learnkit.engine.journal.format import VERSION, version_of
from learnkit.engine.journal.migrations import version_1, version_2

_TRANSLATORS = {1: version_1.Translator, 2: version_2.Translator}


def upgrade(connection: sqlite3.Connection) -> None:
    """Bring a journal's tables to today's version, within the transaction that is open."""
    connection.execute("INSERT OR IGNORE INTO facts VALUES ('first version', ?)", (str(version_of(connection)),))
    version_1.upgrade(connection)
    version_2.upgrade(connection)
    connection.execute(f"PRAGMA user_version = {VERSION}")


def translators(facts: Mapping[str, Any]) -> list[type[version_2.Translator]]:
    """One for each old version under which the journal with these facts may have been written, oldest first."""
    return [_TRANSLATORS[version] for version in range(facts.get("first version", VERSION), VERSION)]
