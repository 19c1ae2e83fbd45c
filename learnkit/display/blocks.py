"""What can be shown, as plain data. Every string in a block is text, and never markup."""

import math
from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypeAlias, get_args

import attrs

from learnkit.errors import LearnkitError

Tone = Literal["good", "fair", "bad", "unsure", "faint"]
SeriesKind = Literal["line", "dots", "marks", "bars", "spans"]
Blocks: TypeAlias = "Block | Iterable[Blocks] | None"

_FEWEST_COLUMNS = 3  # A table is never split into narrower parts than this.
_is_tone = attrs.validators.in_([None, *get_args(Tone)])


class Block:
    """A part of a page or of a printed text. A block with nothing to show is false, and is left out."""

    __slots__ = ()


def flattened(blocks: Blocks) -> tuple[Block, ...]:
    """Return any nesting of blocks as one tuple, without None and without empty blocks."""
    if blocks is None:
        return ()
    if isinstance(blocks, Block):
        return (blocks,) if blocks else ()
    if isinstance(blocks, str) or not isinstance(blocks, Iterable):
        raise LearnkitError(f"Expected blocks of learnkit.display, such as Paragraph('…'); got {blocks!r:.80}.")
    return tuple(block for part in blocks for block in flattened(part))


def _number(value: Any) -> float:
    """JSON has no NaN, so a stored block holds None in its place."""
    return math.nan if value is None else float(value)


def _texts(values: Iterable[Any]) -> tuple[str, ...]:
    return tuple(map(str, values))


def _distinct_texts(values: Iterable[Any]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(str(value) for value in values if value))


def _labelled(values: Mapping[str, Any]) -> dict[str, str]:
    return {str(label): str(value) for label, value in values.items()}


def _points(points: Iterable[Iterable[Any]]) -> tuple[tuple[float, ...], ...]:
    found = tuple(tuple(map(_number, point)) for point in points)
    if any(len(point) not in (2, 4) for point in found):
        raise LearnkitError("A point of a series is (x, y) or (x, y, low, high).")
    return found


@attrs.frozen
class Paragraph(Block):
    """One or more sentences. `small` is for a remark on how to read something."""

    text: str = attrs.field(converter=str)
    small: bool = False

    def __bool__(self) -> bool:
        return bool(self.text)


@attrs.frozen
class Items(Block):
    """A list of sentences, without empty and repeated ones. In printed text, each starts with `prefix`."""

    lines: tuple[str, ...] = attrs.field(converter=_distinct_texts)
    prefix: str = attrs.field(default="", converter=str)

    def __bool__(self) -> bool:
        return bool(self.lines)


@attrs.frozen
class Facts(Block):
    """A few figures by label, which a page shows large."""

    values: Mapping[str, str] = attrs.field(converter=_labelled)

    def __bool__(self) -> bool:
        return bool(self.values)


@attrs.frozen
class Code(Block):
    """Text that keeps its lines and spaces, under a label.

    A page folds away what follows an empty line, and marks the words that are new since the text `before`.
    """

    label: str = attrs.field(converter=str)
    text: str = attrs.field(converter=str)
    before: str = attrs.field(default="", converter=str)


@attrs.frozen
class Cell:
    """A table's cell with a look of its own.

    Attributes:
        shade: colours the background, from -1 (bad) to 1 (good).
        tone: makes the text a coloured badge.
        code: shows the text as code, which is wrapped if it is long.
    """

    text: str = attrs.field(converter=str)
    shade: float = attrs.field(default=0.0, converter=_number)
    tone: Tone | None = attrs.field(default=None, validator=_is_tone)
    code: bool = False


@attrs.frozen
class Estimate:
    """A table's cell that is drawn: a value and its interval, as a dot or as a `bar` from zero.

    A table may have one column of these. They share an axis, whose unit is the column's header: "" or "%".
    Printed text leaves the column out.
    """

    value: float = attrs.field(converter=_number)
    low: float = attrs.field(default=math.nan, converter=_number)
    high: float = attrs.field(default=math.nan, converter=_number)
    tone: Tone = attrs.field(default="fair", validator=attrs.validators.in_(get_args(Tone)))
    bar: bool = False


def _rows(rows: Iterable[Iterable[Any]]) -> tuple[tuple[Cell | Estimate, ...], ...]:
    return tuple(tuple(cell if isinstance(cell, Cell | Estimate) else Cell(cell) for cell in row) for row in rows)


@attrs.frozen
class Table(Block):
    """Rows of texts or cells, whose first column names them. A wide table of numbers is split into several.

    Attributes:
        align: a `<` for each column of words and a `>` for each of numbers. Columns past its end hold numbers.
        limit: where a dashed line crosses the column of estimates.
    """

    header: tuple[str, ...] = attrs.field(converter=_texts)
    rows: tuple[tuple[Cell | Estimate, ...], ...] = attrs.field(converter=_rows)
    align: str = attrs.field(default="<", converter=str)
    limit: float = attrs.field(default=math.nan, converter=_number)

    def __attrs_post_init__(self) -> None:
        if not self.header or any(len(row) != len(self.header) for row in self.rows):
            raise LearnkitError("A table needs a header, and in each row one cell for each column of the header.")

    def __bool__(self) -> bool:
        return bool(self.rows)

    def holds_words(self, column: int) -> bool:
        """Whether a column is aligned to the left."""
        return self.align[column : column + 1] == "<"

    def columns(self, kept: Iterable[int]) -> "Table":
        """The table with only these columns."""
        kept = list(kept)
        rows = [[row[column] for column in kept] for row in self.rows]
        align = "".join("<" if self.holds_words(column) else ">" for column in kept)
        return Table([self.header[column] for column in kept], rows, align, self.limit)

    def split(self, widths: list[int], room: int) -> list["Table"]:
        """Tables that each fit the room, given each column's width. All start with the first column."""
        count = len(self.header) - 1
        if count <= _FEWEST_COLUMNS or "<" in self.align[1:] or sum(widths) <= room:
            return [self]
        fitting = max((room - widths[0]) // max(widths[1:]), _FEWEST_COLUMNS)
        size = math.ceil(count / math.ceil(count / fitting))  # So the parts are about equally wide.
        return [self.columns([0, *range(start, min(start + size, count + 1))]) for start in range(1, count + 1, size)]


@attrs.frozen
class Series:
    """Named points of a chart. Series of one name have one colour, unless a `tone` is given.

    Attributes:
        points: each is (x, y), or (x, y, low, high) with an interval. A line has a gap where y is NaN or None.
        kind: "line", "dots", "marks" (large dots), "bars" (from zero), or "spans" (level bars from low to high).
    """

    name: str = attrs.field(converter=str)
    points: tuple[tuple[float, ...], ...] = attrs.field(converter=_points)
    kind: SeriesKind = attrs.field(default="line", validator=attrs.validators.in_(get_args(SeriesKind)))
    tone: Tone | None = attrs.field(default=None, validator=_is_tone)


def _series(series: Iterable[Series]) -> tuple[Series, ...]:
    return tuple(series)


@attrs.frozen(kw_only=True)
class Chart(Block):
    """Series on one pair of axes, which `across` and `up` name. Printed text leaves charts out.

    Attributes:
        labels: name the places 0, 1, 2… across, where those are no numbers.
        limit: the place across of a dashed line.
        y_range: the ends of the upright axis, if the points are not to set them.
    """

    title: str = attrs.field(default="", converter=str)
    across: str = attrs.field(converter=str)
    up: str = attrs.field(converter=str)
    series: tuple[Series, ...] = attrs.field(converter=_series)
    log_x: bool = False
    log_y: bool = False
    labels: tuple[str, ...] = attrs.field(default=(), converter=_texts)
    limit: float = attrs.field(default=math.nan, converter=_number)
    y_range: tuple[float, float] | None = None

    def __bool__(self) -> bool:
        return bool(self.series)


def _charts(charts: Iterable[Chart]) -> tuple[Chart, ...]:
    return tuple(filter(None, charts))


@attrs.frozen
class Charts(Block):
    """Charts side by side, under one legend."""

    charts: tuple[Chart, ...] = attrs.field(converter=_charts)

    def __bool__(self) -> bool:
        return bool(self.charts)


@attrs.frozen
class PageOnly(Block):
    """Blocks that a page shows, and printed text leaves out."""

    blocks: tuple[Block, ...] = attrs.field(converter=flattened)

    def __bool__(self) -> bool:
        return bool(self.blocks)


@attrs.frozen
class Section(Block):
    """Blocks under a title. Printed text leaves out a section in which it has nothing to print.

    Attributes:
        lead: a sentence on how to read the blocks.
        folded: whether a page hides the blocks until the title is clicked.
        badge: a word or two before the title on a page, in the colour of its tone.
    """

    title: str = attrs.field(converter=str)
    blocks: tuple[Block, ...] = attrs.field(converter=flattened)
    lead: str = attrs.field(default="", converter=str, kw_only=True)
    folded: bool = attrs.field(default=False, kw_only=True)
    badge: Cell | None = attrs.field(default=None, kw_only=True)

    def __bool__(self) -> bool:
        return bool(self.blocks)


@attrs.frozen(kw_only=True)
class Page:
    """All that there is to show of one thing. Printed text is the headline, and then the blocks in their order.

    In HTML each section is a card. All other blocks share the first card, under the headline.

    Attributes:
        kind: what is shown, such as "Learning run".
        headline: what happened, in a sentence. HTML shows the part up to its first colon or full stop larger.
        refresh: the seconds after which a browser loads the page again, or 0 for never.
    """

    kind: str
    headline: str
    tone: Tone = "fair"
    blocks: tuple[Block, ...] = attrs.field(converter=flattened)
    refresh: float = 0
