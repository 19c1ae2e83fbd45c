"""What strategies left with `lab.note`. A note is drawn by its name or its shape, and else shown as it is."""

import contextlib
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

from learnkit.report.page import charts
from learnkit.report.page.axes import linear
from learnkit.report.page.blocks import MOST_ROWS, Section, Shaded, badge, code, left_out, small, table
from learnkit.report.page.markup import Content, clip, tag
from learnkit.report.page.parts import credit_section
from learnkit.report.page.proof import proof_section
from learnkit.report.text import signed

_MOST_NOTES = 20
_LINES_A_CHART = 8
_MOST_LINES = 48


def note_sections(given: Mapping[str, Any]) -> Iterator[Section]:
    notes = sorted(given.items(), key=lambda note: note[0] not in _KNOWN)
    for name, data in notes[:_MOST_NOTES]:
        yield _section(str(name), data)
    if rest := [str(name) for name, _ in notes[_MOST_NOTES:]]:
        yield Section("More notes", f"{len(rest):,} more are in result.notes: {clip(', '.join(rest), 500)}", None)


def _section(name: str, data: Any) -> Section:
    """Anyone's strategy may use any name for any data, so a drawing that does not fit is no error."""
    title = clip(name[:1].upper() + name[1:]) or "Note"
    with contextlib.suppress(LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError):
        return _KNOWN[name](data) if name in _KNOWN else Section(title, "", _curves(data))
    return Section(title, "", _plain(data))


def _curves(note: Mapping[str, Any]) -> Content:
    series = [
        (name, [(float(x), float("nan" if y is None else y)) for x, y in points])
        for name, points in note["series"].items()
    ]
    shown = series[:_MOST_LINES]
    x = linear(point[0] for _, points in shown for point in points)
    y = linear((point[1] for _, points in shown for point in points), margin=0.05)
    figures = []
    for start in range(0, len(shown), _LINES_A_CHART):
        group = dict(shown[start : start + _LINES_A_CHART])
        styles = {name: charts.colour(index) for index, name in enumerate(group)}
        lines = [charts.line(x, y, points, styles[name]) for name, points in group.items()]
        figures += [charts.plot(x, y, lines, across=note["x"], up=note["y"]), charts.legend(styles)]
    return [figures, left_out(len(series) - len(shown), "more curves")]


def _utility(note: Mapping[str, Any]) -> Section:
    rules = sorted(note["rules"], key=lambda rule: not rule["chosen"])
    names = list(dict.fromkeys(name for rule in rules for name in rule["improvements"]))
    largest = max((abs(gain or 0) for rule in rules for gain in rule["improvements"].values()), default=0) or 1
    rows: list[list[str | Shaded]] = []
    for rule in rules:
        text = tag("span", badge("chosen", "good") if rule["chosen"] else None, tag("code", clip(rule["rule"], 400)))
        gains = map(rule["improvements"].get, names)
        cells = ("-" if gain is None else Shaded(signed(gain), gain / largest) for gain in gains)
        rows.append([text, str(rule["explains"]), *cells])
    untested = f"The budget left {note['untested']:,} rules untested." if note["untested"] else ""
    lead = "A learned rule saves work where it applies, and costs work wherever it is tried. Each one's improvement:"
    body = table(["rule", "cases explained", *names], rows) if rows else tag("p", "No rule was tested.")
    return Section("Utility of the rules", lead, [body, small(untested) if untested else None])


def _plain(data: Any, depth: int = 0) -> Content:
    """Mappings as lists of labelled values, and lists of mappings as tables, two levels deep."""
    if isinstance(data, dict) and data and depth < 2:
        pairs = [
            [tag("dt", clip(key.replace("_", " "))), tag("dd", _plain(value, depth + 1))]
            for key, value in list(data.items())[: MOST_ROWS // (1 + 4 * depth)]
        ]
        return [tag("dl.pairs", pairs), left_out(len(data) - len(pairs), "more entries")]
    if isinstance(data, list) and data and depth < 2 and all(isinstance(row, dict) and row for row in data):
        return _records(data)
    if isinstance(data, list) and all(isinstance(line, str) for line in data):
        return tag("pre", clip("\n".join(data), 2_000, 30)) if data else "none"
    return _value(data, 500) if depth else code("", _value(data, 12_000))


def _records(rows: Sequence[Mapping[str, Any]]) -> Content:
    shown = rows[:MOST_ROWS]
    names = list(dict.fromkeys(name for row in shown for name in row))
    align = "".join(
        ">" if all(isinstance(row.get(name), int | float | None) for row in shown) else "<" for name in names
    )
    cells = [[_value(row.get(name), 200) for name in names] for row in shown]
    return [table(names, cells, align), left_out(len(rows) - len(shown), "more rows")]


def _value(data: Any, length: int) -> str:
    if data is None or isinstance(data, bool):
        return {None: "-", True: "yes", False: "no"}[data]
    if isinstance(data, float):
        return f"{data:.5g}"
    return clip(data if isinstance(data, str) else json.dumps(data, ensure_ascii=False), length)


_KNOWN: dict[str, Callable[[Any], Section]] = {
    "credit": credit_section,
    "proof": proof_section,
    "utility": _utility,
}
