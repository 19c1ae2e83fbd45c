"""What `compare` gives back."""

from learnkit.comparison import wording
from learnkit.comparison.record import Judged
from learnkit.display import Displayed, Page, Units
from learnkit.display.markdown import as_markdown


class Comparison(Judged, Displayed):
    """What `compare` found: candidates judged against a baseline. Print it for the verdicts in words.

    Attributes:
        candidates: each one's verdict, best first.
        gate, normalization: how they were judged.
        notes: what was passed over, scored or assumed in reading the results.
        orderings: empty unless they were asked for.
    """

    @property
    def units(self) -> Units:
        """How to read an improvement. If the measures differ in direction, all read as costs."""
        return Units(self.normalization, bool(self._grid.maximize.all()), self._grid.measure or None)

    def to_page(self) -> Page:
        """All that there is to show of it, as blocks of `learnkit.display`."""
        return wording.comparison_page(self, self.units)

    def markdown(self) -> str:
        """The verdict as a comment for a pull request."""
        return as_markdown(self.to_page())

    def __repr__(self) -> str:
        return f"<Comparison: {wording.headline(self, self.units)}>"
