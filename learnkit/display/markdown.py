"""Blocks as Markdown, for a comment on a pull request. It has what printed text has."""

import re
from collections.abc import Sequence

from learnkit.display.blocks import Block, Cell, Items, Page, Paragraph, Section, Table
from learnkit.display.text import written_columns
from learnkit.phrases import printable

_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#!]|(?<![^\W_])_|_(?![^\W_])|(?<=:)/|(?<=www)\.")


def as_markdown(page: Page) -> str:
    """Return a page's paragraphs, lists, tables and sections."""
    return f"### {_escape(page.headline)}\n\n{_joined(page.blocks)}"


def _joined(blocks: Sequence[Block]) -> str:
    return "\n\n".join(filter(None, map(_block, blocks)))


def _block(block: Block) -> str:
    match block:
        case Paragraph():
            return _escape(block.text)
        case Items():
            return "\n".join(f"- {_escape(line)}" for line in block.lines)
        case Table():
            return _table(written_columns(block))
        case Section(folded=True):  # Markdown is not read inside a summary, so no user's text may go there.
            details = f"<details><summary>Details</summary>\n\n{_joined(block.blocks)}\n\n</details>"
            return f"{_escape(block.lead or block.title)}\n\n{details}"
        case Section():
            return "\n\n".join(
                filter(None, [f"#### {_escape(block.title)}", _escape(block.lead), _joined(block.blocks)])
            )
    return ""


def _table(table: Table) -> str:
    rule = [":--" if table.holds_words(column) else "--:" for column in range(len(table.header))]
    body = [[_escape(cell.text) for cell in row if isinstance(cell, Cell)] for row in table.rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in (map(_escape, table.header), rule, *body))


def _escape(text: str) -> str:
    """Users' names stay text: no markup, links, or mentions of people."""
    escaped = _MARKUP.sub(r"\\\g<0>", printable(text)).replace("@", "@&#8203;")
    return re.sub(r"^(\d*)([-+.)])(?= )", r"\1\\\2", escaped)
