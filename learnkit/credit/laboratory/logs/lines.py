"""A log as a table, whether it was saved as one or as JSON lines."""

import json
import os
import re
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.formats import Table
from learnkit.formats.json_text import GAP, json_values
from learnkit.formats.names import cleaned
from learnkit.formats.tables.reading import Dialect, parse_table, workbook_or_text

_JSON_START = re.compile(rf'\A{GAP}[{{\[]|\n\{{"')
_MOST_COLUMNS = 10_000


def read_steps(path: str | os.PathLike[str], **dialect: Any) -> Table:
    """A table with a row a step. The content, and not the name, tells JSON from a table."""
    source, given = str(path), Dialect(**dialect)
    if isinstance(text := workbook_or_text(path, given), Table):
        return text
    if not _JSON_START.search(text, 0, 4096):
        return parse_table(text, source, given)
    values = json_values(text, source)
    records = [(line, item) for line, value in values for item in (value if isinstance(value, list) else [value])]
    rows = [_cells(record, f"{path}, line {line}") for line, record in records]
    names = list(dict.fromkeys(name for row in rows for name in row))
    if len(names) > _MOST_COLUMNS:
        raise LearnkitError(f"{path} has over {_MOST_COLUMNS:,} different fields. Give each step the same ones.")
    columns = {name: cleaned([row.get(name, "") for row in rows]) for name in names}
    return Table(source=source, columns=columns, lines=[line for line, _ in records], decimal=".")


def _cells(record: Any, where: str) -> dict[str, str]:
    if not isinstance(record, dict):
        raise LearnkitError(
            f'{where} holds {record!r:.60}, expected a step such as {{"episode": 1, "state": 0, "action": 1, '
            '"reward": 0}.'
        )
    return {name: _cell(value) for name, value in record.items()}


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return value
    return "" if value is None else json.dumps(value, sort_keys=True, ensure_ascii=False)
