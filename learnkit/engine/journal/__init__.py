"""One SQLite file that holds a run: JSON and numbers, never a pickle."""

from learnkit.engine.journal.contents import Contents
from learnkit.engine.journal.locking import is_being_written
from learnkit.engine.journal.reading import read_contents
from learnkit.engine.journal.writer import Journal
from learnkit.engine.store.record import Recorded

__all__ = ["Contents", "Journal", "Recorded", "is_being_written", "read_contents"]
