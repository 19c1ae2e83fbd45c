"""Blocks as HTML with no script, which fetches nothing. Whatever is cut to keep a page small is counted there."""

import base64
import difflib
import hashlib
import math
import re
from collections.abc import Iterator, Sequence
from importlib import resources

import attrs

from learnkit.display import charts
from learnkit.display.blocks import (
    Block,
    Cell,
    Chart,
    Charts,
    Code,
    Estimate,
    Facts,
    Items,
    Page,
    PageOnly,
    Paragraph,
    Section,
    Table,
)
from learnkit.display.markup import Content, Html, clip, tag

MOST_ROWS = 60
_MOST_COLUMNS = 60
_MOST_SECTIONS = 40
_MOST_CHARTS = 24
_MOST_SERIES = 20
_SHADES = 4
_LONGEST_UNBROKEN = 12
_DIGIT_PIXELS, _PADDING_PIXELS, _WORDS_PIXELS, _STRIP_PIXELS, _PAGE_PIXELS = 8, 18, 120, 190, 1000
_WIDEST_CLASS = 11  # The style sheet's classes count hundreds of pixels, and no page is wider than this one.
_WHOLE_WINDOW = "html { color-scheme: light dark; background: light-dark(#f4f5f7, #0f1216); } body { margin: 0; }"
_WORDS = re.compile(r"(?:[\d.]+e[-+]\d+|[\w.]+|.)\s*", re.DOTALL)


def as_document(page: Page) -> str:
    """Return a page as a whole HTML document. Its policy allows its own style sheet and nothing else."""
    style = _style() + _WHOLE_WINDOW
    digest = base64.b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; img-src data:; base-uri 'none'; form-action 'none'"
    header, sections = _parts(page)
    lines = [
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">',
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">',
        f'<meta http-equiv="refresh" content="{page.refresh:g}">' if page.refresh else "",
        '<meta name="viewport" content="width=device-width, initial-scale=1">',
        '<link rel="icon" href="data:,">',  # Without it, the browser asks a server for one.
        tag("title", f"{clip(page.headline, 80)} · learnkit"),
        f"<style>{style}</style>\n</head>\n<body>",
        tag("main.learnkit.window", header, map(_card, sections)),
        "</body>\n</html>\n",
    ]
    return "\n".join(filter(None, lines))


def as_fragment(page: Page) -> str:
    """Return a page for a notebook, with all but the first section folded. Its styles reach nothing outside it."""
    header, sections = _parts(page)
    folds = [_fold(section) for section in sections[1:]]
    body = [header, map(_card, sections[:1]), tag("section", folds) if folds else None]
    # The last two classes keep MathJax from reading a pair of dollar signs in a name as a formula.
    return str(tag("div.learnkit.tex2jax_ignore.mathjax_ignore", tag("style", Html(_style())), body))


def _style() -> str:
    return resources.files(__package__).joinpath("style.css").read_text(encoding="utf-8")


def _parts(page: Page) -> tuple[Html, list[Section]]:
    """The first card, and the sections that follow it."""
    blocks = list(_unwrapped(page.blocks))
    sections = [block for block in blocks if isinstance(block, Section)]
    outcome, *details = re.split(r"(?<=[:.] )", clip(page.headline, 2_000), maxsplit=1)
    header = tag(
        f"header.{page.tone}",
        tag("p.kind", tag("b", "learnkit"), clip(page.kind)),
        tag("h1", outcome, tag("span", details) if details else None),
        _blocks([block for block in blocks if not isinstance(block, Section)]),
        _left_out(len(sections) - _MOST_SECTIONS, "sections"),
    )
    return header, sections[:_MOST_SECTIONS]


def _unwrapped(blocks: Sequence[Block]) -> Iterator[Block]:
    for block in blocks:
        yield from _unwrapped(block.blocks) if isinstance(block, PageOnly) else [block]


def _blocks(blocks: Sequence[Block]) -> Content:
    found = list(_unwrapped(blocks))
    return [map(_block, found[:MOST_ROWS]), _left_out(len(found) - MOST_ROWS, "entries")]


def _block(block: Block) -> Content:
    match block:
        case Paragraph():
            return tag("p.small" if block.small else "p.remark", clip(block.text, 2_000))
        case Items():
            items = [tag("li", clip(line, 2_000)) for line in block.lines[:MOST_ROWS]]
            return [tag("ul.remarks", items), _left_out(len(block.lines) - MOST_ROWS, "notes")]
        case Facts():
            pairs = list(block.values.items())[:MOST_ROWS]
            return tag("dl.facts", (tag("div", tag("dt", label), tag("dd", value)) for label, value in pairs))
        case Code():
            return _code(block)
        case Table():
            return _tables(block)
        case Chart():
            return _charts([block])
        case Charts():
            return _charts(block.charts)
        case Section():
            return _fold(block) if block.folded else [tag("h3", _title(block)), _lead(block), _blocks(block.blocks)]
    return None


def _card(section: Section) -> Html:
    if section.folded:
        return tag("section", _fold(section))
    return tag("section", tag("h2", _title(section)), _lead(section), _blocks(section.blocks))


def _fold(section: Section) -> Html:
    lead = tag("span.small", clip(section.lead, 600)) if section.lead else None
    return tag("details", tag("summary", tag("b", _title(section)), lead), _blocks(section.blocks))


def _title(section: Section) -> Content:
    return [_text(section.badge) if section.badge else None, clip(section.title)]


def _lead(section: Section) -> Content:
    return tag("p.about", clip(section.lead, 2_000)) if section.lead else None


def _left_out(count: int, what: str) -> Content:
    return tag("p.small", f"Not shown: {count:,} more of the {what}.") if count > 0 else None


def _code(code: Code) -> Html:
    gist, _, rest = clip(code.text.strip("\n"), 12_000, 200).partition("\n\n")
    shown = tag("pre", _with_changes_marked(gist, code.before) if code.before else gist)
    more = tag("details", tag("summary", "more"), tag("pre", rest)) if rest else None
    return tag("figure.code", tag("figcaption", clip(code.label, 1_000)), tag("div", shown, more))


def _with_changes_marked(text: str, before: str) -> Content:
    """The text, with the words that are new since `before` marked. A change of spacing alone is no change."""
    words = _WORDS.findall(text)
    old = [word.strip() for word in _WORDS.findall(before)]
    new = [word.strip() for word in words]
    pieces: list[Content] = []
    for change, _, _, start, end in difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        part = "".join(words[start:end])
        visible = part.rstrip()
        pieces.append([tag("mark", visible), part[len(visible) :]] if visible and change != "equal" else part)
    return pieces


def _tables(table: Table) -> Content:
    shown = attrs.evolve(table, rows=table.rows[:MOST_ROWS]).columns(range(len(table.header))[:_MOST_COLUMNS])
    return [
        map(_table, shown.split(_pixels(shown), _PAGE_PIXELS)),
        _left_out(len(table.rows) - MOST_ROWS, "rows"),
        _left_out(len(table.header) - _MOST_COLUMNS, "columns"),
    ]


def _pixels(table: Table) -> list[int]:
    """About how wide each column needs to be. Words and headings wrap; numbers do not."""
    widths = []
    for column, label in enumerate(table.header):
        lengths = [len(cell.text) for row in table.rows if isinstance(cell := row[column], Cell)]
        digits = _DIGIT_PIXELS * max([*lengths, min(len(label), 8)]) + _PADDING_PIXELS
        widths.append(_WORDS_PIXELS if table.holds_words(column) else digits if lengths else _STRIP_PIXELS)
    return widths


def _table(table: Table) -> Html:
    """With less room than the table needs, the style sheet makes each row a card of labelled cells."""
    estimates = [cell for row in table.rows for cell in row if isinstance(cell, Estimate)]
    axis = charts.estimates_axis(estimates, table.limit)
    head: list[Content] = []
    body: list[list[Content]] = [[] for _ in table.rows]
    for column, label in enumerate(table.header):
        kind = ".words" if table.holds_words(column) else ""
        if isinstance(table.rows[0][column], Estimate):
            head.append(tag("th.strip", charts.scale(axis, clip(label, 3)), scope="col"))
        else:
            has_long_word = any(len(word) > _LONGEST_UNBROKEN for word in label.split())
            head.append(tag(f"th{kind}{'' if has_long_word else '.unbroken'}", clip(label, 80), scope="col"))
        for cells, row in zip(body, table.rows, strict=True):
            cell = row[column]
            if isinstance(cell, Estimate):
                cells.append(tag("td.strip", charts.strip(axis, cell, table.limit)))
            else:
                cells.append(_cell(cell, label, kind) if column else tag("th.words", _text(cell), scope="row"))
    parts = [tag("thead", tag("tr", head)), tag("tbody", (tag("tr", cells) for cells in body))]
    needed = min(math.ceil(sum(_pixels(table)) / 100), _WIDEST_CLASS)
    return tag(f"div.fitted.needs{needed}", tag("table.strips" if estimates else "table", parts))


def _cell(cell: Cell, label: str, kind: str) -> Html:
    if cell.tone:
        return tag(f"td.status{kind}", _text(cell))
    shade = round(_SHADES * min(abs(cell.shade), 1)) if math.isfinite(cell.shade) else 0
    if shade:
        kind += f".{'good' if cell.shade > 0 else 'bad'}.shade{shade}"
    return tag(f"td{kind}", _text(cell), data_label=clip(label, 30))


def _text(cell: Cell) -> Content:
    if cell.tone:
        return tag(f"span.badge.{cell.tone}", clip(cell.text, 30))
    return tag("code", clip(cell.text, 400)) if cell.code else clip(cell.text, 600)


def _charts(given: Sequence[Chart]) -> Content:
    shown = [
        chart if charts.lanes(chart) else attrs.evolve(chart, series=chart.series[:_MOST_SERIES]) for chart in given
    ]
    shown = shown[:_MOST_CHARTS]
    styles = charts.styles_of(shown)
    keyed = {one.name: one.kind for chart in shown for one in chart.series if one.name and one.kind != "spans"}
    keys = [tag("li", tag(f"i.{styles[name]}.{kind}"), clip(name, 80)) for name, kind in keyed.items()]
    figures = [_chart(chart, styles, 220 if len(shown) == 1 else 150) for chart in shown]
    hidden_series = sum(len(whole.series) - len(cut.series) for whole, cut in zip(given, shown, strict=False))
    return [
        tag("ul.legend", keys) if keys else None,
        tag("div.multiples.few" if len(shown) <= 2 else "div.multiples", figures),
        _left_out(len(given) - len(shown), "charts"),
        _left_out(hidden_series, "curves"),
    ]


def _chart(chart: Chart, styles: dict[str, str], height: int) -> Html:
    picture = charts.drawing(chart, styles, width="100%", height=max(height, 16 * charts.lanes(chart)))
    plot = tag("div.plot", tag("div.up", clip(chart.up)), picture, tag("div.across", clip(chart.across)))
    return tag("div", tag("h3", clip(chart.title)) if chart.title else None, plot)
