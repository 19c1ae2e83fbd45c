"""Blocks as text for a terminal. Control characters are escaped, so that a user's name cannot act on it."""

import itertools
import textwrap
import unicodedata
from collections.abc import Sequence

from learnkit.display.blocks import Block, Blocks, Cell, Code, Facts, Items, Page, Paragraph, Section, Table, flattened
from learnkit.phrases import printable

_WIDEST_TABLE = 120
_WIDEST_CODE_CELL = 48
_GAP = "  "


def as_text(shown: "Page | Blocks") -> str:
    """Return a page or some blocks as text, with an empty line between blocks."""
    blocks: Blocks = [Paragraph(shown.headline), shown.blocks] if isinstance(shown, Page) else shown
    return "\n".join(map(printable, _joined(flattened(blocks))))


def written_columns(table: Table) -> Table:
    """Return the table without its column of drawn estimates."""
    return table.columns(column for column, cell in enumerate(table.rows[0]) if isinstance(cell, Cell))


def _joined(blocks: Sequence[Block]) -> list[str]:
    lines = [line for part in map(_lines, blocks) if part for line in ("", *part)]
    return lines[1:]


def _lines(block: Block) -> list[str]:
    match block:
        case Paragraph():
            return [block.text]
        case Items():
            return [block.prefix + line for line in block.lines]
        case Facts():
            return [f"{label}: {value}" for label, value in block.values.items()]
        case Code():
            label = [block.label if block.label.endswith(".") else f"{block.label}:"] if block.label else []
            return label + textwrap.indent(block.text, "    ").expandtabs().split("\n")
        case Table():
            return _table(written_columns(block))
        case Section():
            body = _joined(block.blocks)
            heading = f"{block.title}. {block.lead}" if block.lead else f"{block.title}:"
            return [heading, *body] if body else []
    return []


def _table(table: Table) -> list[str]:
    widths = [width + len(_GAP) for width in _widths(_grid(table))]
    lines = [line for part in table.split(widths, _WIDEST_TABLE) for line in ("", *_aligned(part))]
    return lines[1:]


def _aligned(table: Table) -> list[str]:
    grid = _grid(table)
    widths = _widths(grid)
    to_left = [table.holds_words(column) for column in range(len(widths))]
    return [_GAP.join(map(_padded, row, widths, to_left)).rstrip() for row in grid]


def _grid(table: Table) -> list[Sequence[str]]:
    """The texts of each line. A row with long code takes several lines."""
    grid: list[Sequence[str]] = [list(map(printable, table.header))] if any(table.header) else []
    for row in table.rows:
        cells = [_wrapped(cell) for cell in row if isinstance(cell, Cell)]
        grid += itertools.zip_longest(*cells, fillvalue="")
    return grid


def _wrapped(cell: Cell) -> list[str]:
    text = printable(cell.text)
    if not cell.code or len(text) <= _WIDEST_CODE_CELL:
        return [text]
    return textwrap.wrap(text, _WIDEST_CODE_CELL, subsequent_indent="  ", break_on_hyphens=False)


def _widths(grid: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(_width, column)) for column in zip(*grid, strict=True)]


def _width(text: str) -> int:
    """In a terminal, Chinese, Japanese and Korean characters take two places."""
    return len(text) + sum(unicodedata.east_asian_width(character) in "WF" for character in text)


def _padded(text: str, width: int, to_left: bool) -> str:
    room = " " * (width - _width(text))
    return text + room if to_left else room + text
