"""Results as text and as pages."""

from pathlib import Path
from typing import Any

__all__ = ["write_page"]


def write_page(path: str | Path, result: Any) -> None:
    """Write a result, a comparison or a credit experiment as one HTML file that needs no network."""
    from learnkit.report.page import render

    Path(path).write_text(render(result), encoding="utf-8")
