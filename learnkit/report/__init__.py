"""What a run found, as blocks to show and as tidy tables."""

import os
from typing import Any

from learnkit.display import Displayed, Page
from learnkit.display.pages import as_document
from learnkit.errors import LearnkitError
from learnkit.files import writing

__all__ = ["write_page"]


def write_page(path: str | os.PathLike[str], result: Any) -> None:
    """Write a result, a comparison or a credit experiment to `path`, as one HTML file that needs no network.

    If the writing fails, a page that is already there stays as it is.
    """
    page = result.to_page() if isinstance(result, Displayed) else result
    if not isinstance(page, Page):
        raise LearnkitError(
            f"There is no page for a {type(result).__name__}. "
            "Give what learn, confirm, read_journal, compare, credit.structural or credit.run_experiment returned."
        )
    document = as_document(page)
    with writing(path) as stream:
        stream.write(document)
