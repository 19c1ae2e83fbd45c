"""Excel workbooks, through openpyxl."""

import datetime
import io
import warnings
import zipfile
from typing import Any

import attrs

from learnkit.errors import LearnkitError, import_extra
from learnkit.files import MAX_BYTES
from learnkit.formats.tables.layout import Row, build_table
from learnkit.formats.tables.table import Table
from learnkit.phrases import listing

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((_ZIP, _OLD_EXCEL))


def parse_workbook(data: bytes, source: str) -> Table:
    """The first visible sheet that holds a table; a cover sheet with one column of text does not."""
    if data.startswith(_OLD_EXCEL):
        raise LearnkitError(f"{source} is an old or password-protected Excel file. Save it as plain .xlsx or as CSV.")
    sheets = {title: rows for title, rows in _sheets(data, source).items() if rows}
    tables = [title for title, rows in sheets.items() if sum(sum(map(bool, cells)) > 1 for _, cells in rows) > 1]
    chosen = next(iter(tables or sheets), "")
    others = listing(title for title in sheets if title != chosen)
    notes = [f'{source}: read the sheet "{chosen}", and not {others}.'] if others else []
    rows = sheets.get(chosen, [])
    width = max((len(cells) for _, cells in rows), default=0)
    padded = [cells + [""] * (width - len(cells)) for _, cells in rows]
    table = build_table(iter([([line for line, _ in rows], padded)]), source)
    return attrs.evolve(table, notes=(*notes, *table.notes))


def _sheets(data: bytes, source: str) -> dict[str, list[Row]]:
    openpyxl = import_extra("openpyxl", "xlsx", f"Reading {source}")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size <= MAX_BYTES:
            with warnings.catch_warnings(action="ignore"):  # They are about styles, which are not read.
                book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
                return {sheet.title: _rows(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except Exception as error:  # For a damaged file, openpyxl raises a dozen kinds.
        raise LearnkitError(f"{source} is not a readable workbook ({error}). Save it as .xlsx or as CSV.") from error
    raise LearnkitError(f"{source} unpacks to more than the limit of {MAX_BYTES / 1e6:g} MB. Save it as CSV.")


def _rows(sheet: Any) -> list[Row]:
    sheet.reset_dimensions()  # Many programs write a wrong size.
    rows = ((line, [_text(value) for value in values]) for line, values in enumerate(sheet.values, 1))
    return [(line, cells) for line, cells in rows if any(cells)]


def _text(value: object) -> str:
    """What the cell would be in a CSV file saved from the same sheet."""
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return "" if value is None else str(value)
