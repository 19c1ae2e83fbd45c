"""The one way in which an object prints itself, and shows itself in a notebook."""

from learnkit.display.blocks import Page
from learnkit.display.pages import as_fragment
from learnkit.display.text import as_text


class Displayed:
    """A base class. From its `to_page`, a subclass can be printed, shown in a notebook and given to `write_page`."""

    __slots__ = ()

    def to_page(self) -> Page:
        """Return all that there is to show, as blocks."""
        raise NotImplementedError

    def __str__(self) -> str:
        return as_text(self.to_page())

    def _repr_html_(self) -> str:
        return as_fragment(self.to_page())
