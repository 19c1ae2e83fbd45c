"""What a run found, as blocks to show and as tidy tables."""

import os
from typing import Any

from learnkit.display import Displayed, Page
from learnkit.display.pages import as_document
from learnkit.files import writing

__all__ = ["write_page"]


def write_page(path: str | os.PathLike[str], result: Any) -> None:
    """Write a result, a comparison or a credit experiment to `path`, as one HTML file that needs no network.

    If the writing fails, a page that is already there stays as it is.
    """
    from learnkit.report.page import render

    shown = result.to_page() if isinstance(result, Displayed) else result
    document = as_document(shown) if isinstance(shown, Page) else render(result)
    with writing(path) as stream:
        stream.write(document)
