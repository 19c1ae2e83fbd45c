"""Blocks of plain data, and their renderers. A result or a strategy's note says what to show, and never how."""

from learnkit.display.blocks import (
    Blocks,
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
    Series,
    Table,
)
from learnkit.display.charts import as_svg
from learnkit.display.displayed import Displayed
from learnkit.display.text import as_text
from learnkit.display.units import Units

__all__ = [
    "Blocks",
    "Cell",
    "Chart",
    "Charts",
    "Code",
    "Displayed",
    "Estimate",
    "Facts",
    "Items",
    "Page",
    "PageOnly",
    "Paragraph",
    "Section",
    "Series",
    "Table",
    "Units",
    "as_svg",
    "as_text",
]
