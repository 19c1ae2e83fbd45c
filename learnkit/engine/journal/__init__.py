"""One SQLite file that holds a run: JSON and numbers, never a pickle."""

from learnkit.engine.journal.contents import Contents, Recorded, read_contents
from learnkit.engine.journal.writer import Journal

__all__ = ["Contents", "Journal", "Recorded", "read_contents"]
