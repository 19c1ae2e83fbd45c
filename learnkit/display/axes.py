"""From numbers to places along an axis."""

import math
from collections.abc import Iterable

import attrs

_MOST_TICKS = 5  # as many as fit on a phone
_FARTHEST = 1e300


@attrs.frozen
class Axis:
    """With `log`, the ends and the ticks are exponents of ten. `names` stand in for the ticks' numbers."""

    low: float
    high: float
    ticks: tuple[float, ...]
    log: bool = False
    names: tuple[str, ...] = ()

    def share(self, value: float) -> float:
        """How far along a value lies, from 0 to 1. What lies beyond an end is put at that end."""
        place = (math.log10(value) if value > 0 else self.low) if self.log else value
        return min(1.0, max(0.0, (place - self.low) / (self.high - self.low)))

    def at(self, value: float) -> str:
        return percent(self.share(value))

    def marks(self) -> list[tuple[float, str]]:
        """Each tick's share and label."""
        values = [10.0**tick for tick in self.ticks] if self.log else self.ticks
        return list(zip(map(self.share, values), self.names or map(_label, values), strict=True))


def linear(values: Iterable[float], *, margin: float = 0.0, whole: bool = False) -> Axis:
    """An axis over the finite values, with round ticks; `whole` keeps them off fractions."""
    finite = [min(max(value, -_FARTHEST), _FARTHEST) for value in values if math.isfinite(value)]
    low, high = min(finite, default=0.0), max(finite, default=0.0)
    size = max(abs(low), abs(high))
    if high - low <= max(1e-5 * size, 1 / _FARTHEST):
        room = size / 2 if size > 1 / _FARTHEST else 1.0
        low, high = low - room, high + room
    low, high = low - margin * (high - low), high + margin * (high - low)
    power = 10.0 ** math.floor(math.log10((high - low) / _MOST_TICKS))
    steps = (max(power * factor, float(whole)) for factor in (1, 2, 5, 10, 20))
    return Axis(low, high, next(ticks for step in steps if len(ticks := _multiples(low, high, step)) <= _MOST_TICKS))


def logarithmic(values: Iterable[float], *, padded: bool = False) -> Axis:
    """An axis over the positive values, with ticks at powers of ten; `padded` takes it on to the next such power."""
    exponents = [math.log10(min(value, _FARTHEST)) for value in values if 0 < value < math.inf] or [0.0]
    low, high = min(exponents), max(exponents)
    if padded or high - low < 1:
        low, high = math.floor(low), max(math.ceil(high), math.floor(low) + 1)
    return Axis(low, high, _multiples(low, high, math.ceil((high - low) / _MOST_TICKS)), log=True)


def percent(share: float) -> str:
    return f"{round(100 * share, 2):g}%"


def _multiples(low: float, high: float, step: float) -> tuple[float, ...]:
    return tuple(step * count for count in range(math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9) + 1))


def _label(value: float) -> str:
    for size, letter in ((1e6, "M"), (1e3, "k")):
        if max(size, 1e4) <= abs(value) < 1e3 * size:
            return f"{value / size:g}{letter}".replace("-", "−")
    return f"{value:g}".replace("e-0", "e-").replace("e+0", "e").replace("e+", "e").replace("-", "−")
