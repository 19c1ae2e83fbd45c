"""A run's printed text on a page."""

from collections.abc import Mapping
from typing import Any

from learnkit.report.page.blocks import Page, code


def run_page(result: Any, notes: Mapping[str, Any] | None = None) -> Page:
    title = "Accepted" if result.accepted else "The incumbent stays"
    return Page(kind="Learning run", tone="fair", title=title, lead="", summary=code("", str(result)), sections=[])
