"""A strategy's note as JSON values: its data, and the blocks that show it."""

import contextlib
import json
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from learnkit.display import blocks as kinds
from learnkit.display.blocks import Block, Blocks, Chart, Code, PageOnly, Paragraph, Section, Series, Table, flattened

# Journals hold these keys and names, so they must not change when a class is renamed.
_DATA, _SHOWN, _KIND = "learnkit.data", "learnkit.shown", "block"
_CLASSES: dict[str, type] = {
    "paragraph": kinds.Paragraph,
    "items": kinds.Items,
    "facts": kinds.Facts,
    "code": kinds.Code,
    "cell": kinds.Cell,
    "estimate": kinds.Estimate,
    "table": kinds.Table,
    "series": kinds.Series,
    "chart": kinds.Chart,
    "charts": kinds.Charts,
    "page only": kinds.PageOnly,
    "section": kinds.Section,
}
_NAMES = {cls: name for name, cls in _CLASSES.items()}
_MISFITS = (LookupError, TypeError, ValueError, AttributeError, OverflowError)


def stored_note(data: Any, show: Blocks = None) -> Any:
    """Return what a journal keeps of a note. Without blocks to `show`, that is the data alone."""
    return data if show is None else {_DATA: data, _SHOWN: _to_json(flattened(show))}


def note_data(stored: Any) -> Any:
    """Return the data of a stored note."""
    return stored[_DATA] if _has_blocks(stored) else stored


def note_blocks(name: str, stored: Any) -> tuple[Block, ...]:
    """Return the blocks that a stored note came with, or else a section for a page that shows its data by its shape."""
    if _has_blocks(stored):
        with contextlib.suppress(*_MISFITS):  # A later release may have written blocks that this one lacks.
            return flattened(_from_json(stored[_SHOWN]))
    title = name[:1].upper() + name[1:] or "Note"
    return flattened(PageOnly(Section(title, _by_shape(note_data(stored)))))


def _has_blocks(stored: Any) -> bool:
    return isinstance(stored, dict) and stored.keys() == {_DATA, _SHOWN}


def _to_json(value: Any) -> Any:
    if isinstance(value, tuple):
        return [_to_json(item) for item in value]
    if type(value) not in _NAMES:
        return value
    fields = {field.name: getattr(value, field.name) for field in attrs.fields(type(value))}
    defaults = {field.name: field.default for field in attrs.fields(type(value))}
    given = {name: item for name, item in fields.items() if item is not defaults[name] and item != defaults[name]}
    return {_KIND: _NAMES[type(value)]} | {name: _to_json(item) for name, item in given.items()}


def _from_json(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(_from_json(item) for item in value)
    if not isinstance(value, dict):
        return value
    if value[_KIND] == "facts":  # Its labels are the user's, so they are not searched for blocks.
        return kinds.Facts(value["values"])
    return _CLASSES[value[_KIND]](**{name: _from_json(item) for name, item in value.items() if name != _KIND})


def _by_shape(data: Any) -> Blocks:
    if data in (None, "", [], {}):
        return None
    with contextlib.suppress(*_MISFITS):  # Any data may have these keys, so curves that do not fit are no error.
        series = [Series(name, points) for name, points in data["series"].items()]
        return Chart(across=data["x"], up=data["y"], series=series)
    if isinstance(data, dict):
        return _mapping(data)
    if _is_records(data):
        return _records(data)
    return Paragraph(_text(data)) if isinstance(data, int | float) else Code("", _text(data))


def _mapping(data: Mapping[str, Any]) -> Blocks:
    values = [[key, _text(value)] for key, value in data.items() if not _is_records(value)]
    tables = [Section(key, _records(value)) for key, value in data.items() if _is_records(value)]
    return [Table(["name", "value"], values, "<<"), tables]


def _is_records(data: Any) -> bool:
    return isinstance(data, list) and bool(data) and all(isinstance(row, dict) and row for row in data)


def _records(rows: Sequence[Mapping[str, Any]]) -> Table:
    names = list(dict.fromkeys(name for row in rows for name in row))
    numeric = [all(isinstance(row.get(name), int | float | None) for row in rows) for name in names]
    align = "".join(">" if is_numeric else "<" for is_numeric in numeric)
    return Table(names, [[_text(row.get(name)) for name in names] for row in rows], align)


def _text(data: Any) -> str:
    if data in (None, [], {}):
        return "-"
    if isinstance(data, bool):
        return "yes" if data else "no"
    if isinstance(data, float):
        return f"{data:.5g}"
    if isinstance(data, list) and all(isinstance(line, str) for line in data):
        return "\n".join(data)
    return data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
