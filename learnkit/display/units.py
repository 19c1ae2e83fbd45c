"""Improvements as people read them: percentages, or the results' own units under the normalization "difference"."""

import math

import attrs

_LARGEST_LOG = 700.0  # The exponential of much more is no float.


@attrs.frozen
class Units:
    """How to read an improvement. As a percentage, it is the share of the cost that is saved, or of the score gained.

    Attributes:
        normalization: that of the improvements.
        maximize: whether the results are scores, and not costs.
        name: what the results measure, if the user has named it.
    """

    normalization: str = "log"
    maximize: bool = False
    name: str | None = None

    @property
    def relative(self) -> bool:
        """Whether figures are percentages."""
        return self.normalization != "difference"

    @property
    def symbol(self) -> str:
        """What follows a `number`."""
        return "%" if self.relative else ""

    @property
    def axis(self) -> str:
        """What to call a chart's axis that shows `number`."""
        return "improvement, %" if self.relative else "improvement"

    def number(self, improvement: float) -> float:
        """The figure to draw: a percentage, or the improvement itself. Above zero is better."""
        if not self.relative or math.isnan(improvement):
            return improvement
        speedup = self.speedup(improvement)
        if self.maximize:
            return 100 * (speedup - 1)
        return 100 * (1 - 1 / speedup) if speedup else -math.inf

    def speedup(self, improvement: float) -> float:
        """The factor by which a case with this improvement is better. An interval's end may give 0 or infinity."""
        if self.normalization == "log":
            return math.exp(min(improvement, _LARGEST_LOG))
        if self.normalization == "ratio" or (self.normalization == "symmetric" and improvement >= 0):
            return max(1 + improvement, 0.0)
        return 1 / (1 - improvement) if improvement < 1 else math.inf

    def signed(self, improvement: float) -> str:
        """Such as `+39%` or `-0.031`. Above zero is better."""
        return ("-" if improvement < 0 else "+" if improvement > 0 else "") + self.size(improvement)

    def change(self, improvement: float) -> str:
        """Such as `39% less cost` or `0.031 higher accuracy`."""
        if self.maximize or self.name:
            direction = "higher" if (improvement >= 0) == self.maximize else "lower"
            return f"{self.size(improvement)} {direction} {self.name or 'score'}"
        return f"{self.size(improvement)} {'more' if improvement < 0 else 'less'} cost"

    def size(self, improvement: float) -> str:
        """Such as `39%`, without a sign."""
        size = abs(self.number(improvement))
        if not self.relative:
            return f"{size:,.0f}" if 1e3 <= size < 1e12 else f"{size:.3g}"
        if 99 < size < 100:  # Rounding must not say that all of the cost is gone.
            return f"{min(size, 99.99):.4g}%"
        if size >= 1e9:
            return "∞" if size == math.inf else f"{size:.1e}%"
        decimals = 0 if size >= 9.95 else 1
        return f"{size:,.{decimals}f}%" if size >= 1 else f"{size:.2g}%"
