"""Results as text and as pages."""

import os
from typing import Any

__all__ = ["write_page"]


def write_page(path: str | os.PathLike[str], result: Any) -> None:
    """Write a result, a comparison or a credit experiment as one HTML file that needs no network."""
    from learnkit.formats.text import writing
    from learnkit.report.page import render

    page = render(result)
    with writing(path) as stream:
        stream.write(page)
