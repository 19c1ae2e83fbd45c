"""Results held in Python, or in JSON of the same shapes, as a table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from learnkit.errors import LearnkitError
from learnkit.formats.names import cleaned
from learnkit.formats.tables import Table

_SHAPES = (
    "Give file paths, a DataFrame, a list of rows (mappings), a mapping of columns, "
    "or {hypothesis: {case: result}}, with {subdomain: ...} between the two if you like."
)


def data_table(data: Any, source: str) -> Table:
    if isinstance(data, Table):
        return data
    if hasattr(data, "columns") and hasattr(data, "__getitem__"):
        columns = _frame_columns(data)
    elif isinstance(data, Mapping) and all(map(_is_list, data.values())) and not any(map(_is_series, data.values())):
        columns = {name: list(cells) for name, cells in data.items()}
    else:
        columns = _row_columns(list(_nested_rows(data, source) if isinstance(data, Mapping) else _rows(data, source)))
    sizes = {len(cells) for cells in columns.values()}
    if len(sizes) > 1:
        lengths = ", ".join(f"{name} has {len(cells)}" for name, cells in columns.items())
        raise LearnkitError(f"The columns of {source} differ in length: {lengths}. Give one result a case, or None.")
    if not any(sizes):
        raise LearnkitError(f"There are no results in {source}. {_SHAPES}")
    texts = {
        str(name): cleaned(["" if cell is None else str(cell) for cell in cells]) for name, cells in columns.items()
    }
    return Table(source=source, columns=texts, lines=range(1, sizes.pop() + 1))


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str | bytes | Mapping)


def _is_series(value: Any) -> bool:
    """A pandas Series, whose index names the cases."""
    return hasattr(value, "items") and hasattr(value, "index")


def _frame_columns(frame: Any) -> dict[Any, list[Any]]:
    index = getattr(frame, "index", None)
    if index is not None and any(index.names):
        frame = frame.reset_index()
    elif index is not None and index.dtype.kind != "i" and "case" not in frame.columns:
        frame = frame.reset_index(names="case") if index.nlevels == 1 else frame.reset_index()
    if len(set(frame.columns)) < len(frame.columns):
        raise LearnkitError("Two columns of the DataFrame have one name. Rename one of them.")
    return {name: frame[name].to_list() for name in frame.columns}


def _rows(data: Any, source: str) -> Iterator[Mapping[Any, Any]]:
    rows = list(data) if _is_list(data) else None
    if rows is None or not all(isinstance(row, Mapping) for row in rows):
        raise LearnkitError(f"No results can be read from {source}. {_SHAPES}")
    yield from rows


def _nested_rows(data: Mapping[Any, Any], source: str) -> Iterator[Mapping[Any, Any]]:
    if not any(hasattr(cases, "items") for cases in data.values()):  # It is one hypothesis's {case: result}.
        yield from ({"case": case, "value": value} for case, value in data.items())
        return
    for hypothesis, cases in data.items():
        if not hasattr(cases, "items"):
            raise LearnkitError(f'No results can be read from {source}: "{hypothesis}" holds no cases. {_SHAPES}')
        for key, inner in cases.items():
            group = {"subdomain": key} if hasattr(inner, "items") else {}
            by_case = inner if group else {key: inner}
            for case, result in by_case.items():
                values = result if _is_list(result) else [result]
                for value in values:
                    yield {"hypothesis": hypothesis, **group, "case": case, "value": value}


def _row_columns(rows: Sequence[Mapping[Any, Any]]) -> dict[Any, list[Any]]:
    return {name: [row.get(name) for row in rows] for name in dict.fromkeys(name for row in rows for name in row)}
