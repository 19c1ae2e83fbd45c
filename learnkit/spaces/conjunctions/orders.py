"""The conditions on one attribute, ordered by generality. None, no condition, is the top, and a missing value is None.

Each order has:
    size: the number of its conditions, with None.
    dimension: a bound on the VC dimension of its conditions and their intersections.
    least(value): the most specific condition that holds for a value.
    above(condition, value): the least generalizations that hold for it.
    below(condition, value): the greatest specializations that do not.
    parents(condition), lowest(): the conditions next above one, and those with none below them.
    draw(rng), nudge(condition, rng): a random condition, and a random neighbour.
"""

import math
from collections.abc import Hashable, Iterable, Set
from typing import Any

import attrs
import numpy as np

from learnkit.spaces.chance import pick
from learnkit.spaces.conjunctions.attributes import Attribute, Interval, Options, Taxonomy
from learnkit.spaces.conjunctions.conditions import OneOf, Within

_DIGITS = 4  # of a random end, relative to the declared range
_STEPS = (0.01, 0.05, 0.25)  # of a nudged end, likewise


def order_of(name: str, attribute: Attribute) -> Any:
    if isinstance(attribute, Interval):
        return _Ranges(name, attribute)
    return _Sets(name, attribute) if isinstance(attribute, Options) else _Kinds(name, attribute)


class _Sets:
    def __init__(self, name: str, options: Options) -> None:
        self.name, self.values = name, options.values
        self.size = 2 ** len(self.values) - 1
        self.dimension = len(self.values)

    def least(self, value: Any) -> OneOf | None:
        return self._allowing({value})

    def above(self, condition: OneOf, value: Any) -> list[OneOf | None]:
        return [self._allowing(condition.values | {value})]

    def below(self, condition: OneOf | None, value: Any) -> list[OneOf]:
        allowed = condition.values if condition else frozenset(self.values)
        left_out = self.values if value is None else [value]
        return [OneOf(self.name, allowed - {option}) for option in left_out if len(allowed) > 1]

    def parents(self, condition: OneOf) -> list[OneOf | None]:
        return [self._allowing(condition.values | {value}) for value in self.values if value not in condition.values]

    def lowest(self) -> list[OneOf | None]:
        return [self.least(value) for value in self.values]

    def draw(self, rng: np.random.Generator) -> OneOf | None:
        return self._allowing({pick(self.values, rng), *(value for value in self.values if rng.random() < 0.5)})

    def nudge(self, condition: OneOf, rng: np.random.Generator) -> OneOf | None:
        toggled = condition.values ^ {pick(self.values, rng)}
        return self._allowing(toggled or condition.values)

    def _allowing(self, values: Set[Hashable]) -> OneOf | None:
        return None if None in values or len(values) >= len(self.values) else OneOf(self.name, values)


class _Kinds:
    def __init__(self, name: str, taxonomy: Taxonomy) -> None:
        self.name, self.values, self.kinds = name, taxonomy.values, taxonomy.kinds

    @property
    def size(self) -> int:
        return 1 + len(self._naming(self.values))

    @property
    def dimension(self) -> int:
        sets = [set(members) for members in self.kinds.values()]
        is_tree = all(a <= b or b <= a or a.isdisjoint(b) for a in sets for b in sets)
        return 2 if is_tree else len(self.values)

    def least(self, value: Any) -> OneOf | None:
        members = self.kinds.get(value, (value,))
        if value is None or len(members) >= len(self.values):
            return None
        return OneOf(self.name, members, value if value in self.kinds else None)

    def above(self, condition: OneOf, value: Any) -> list[OneOf | None]:
        return _narrowest([kind for kind in self._over(condition) if kind.holds(value)])

    def below(self, condition: OneOf | None, value: Any) -> list[OneOf]:
        nodes = self._naming(self.values)
        fit = [node for node in nodes if not node.holds(value) and (condition is None or condition.includes(node))]
        kinds = [node for node in fit if node.kind is not None]
        return [node for node in fit if not any(kind.values > node.values for kind in kinds)]

    def parents(self, condition: OneOf) -> list[OneOf | None]:
        return _narrowest(self._over(condition))

    def lowest(self) -> list[OneOf | None]:
        return [self.least(value) for value in self.values if value not in self.kinds]

    def draw(self, rng: np.random.Generator) -> OneOf | None:
        return self.least(pick(self.values, rng))

    def nudge(self, condition: OneOf, rng: np.random.Generator) -> OneOf | None:
        climb = self.kinds and rng.random() < 0.5
        return pick(self.parents(condition), rng) if climb else self.draw(rng)

    def _over(self, condition: OneOf) -> list[OneOf]:
        return [kind for kind in self._naming(self.kinds) if kind.values > condition.values]

    def _naming(self, nodes: Iterable[Hashable]) -> list[OneOf]:
        """The condition that names each node, but for a root that would allow everything."""
        return [condition for node in nodes if (condition := self.least(node))]


def _narrowest(kinds: list[OneOf]) -> list[OneOf | None]:
    return [kind for kind in kinds if not any(other.values < kind.values for other in kinds)] or [None]


class _Ranges:
    size = math.inf
    dimension = 2

    def __init__(self, name: str, interval: Interval) -> None:
        self.name, self.low, self.high = name, interval.low, interval.high

    def least(self, value: Any) -> Within | None:
        return None if value is None else Within(self.name, value, value)

    def above(self, condition: Within, value: Any) -> list[Within | None]:
        if value is None:
            return [None]
        if value <= condition.low:
            return [attrs.evolve(condition, low=value, open_low=False)]
        return [attrs.evolve(condition, high=value, open_high=False)]

    def below(self, condition: Within | None, value: Any) -> list[Within]:
        whole = condition or Within(self.name)
        if value is None:
            return [whole]
        sides = attrs.evolve(whole, high=value, open_high=True), attrs.evolve(whole, low=value, open_low=True)
        return [side for side in sides if not side.empty]

    def parents(self, condition: Within) -> list[Within | None]:
        """No interval is next above another, so these are the steps that need no number: opening one side."""
        if condition == Within(self.name):
            return [None]
        sides = (
            Within(self.name, low=condition.low, open_low=condition.open_low),
            Within(self.name, high=condition.high, open_high=condition.open_high),
        )
        return [side for side in sides if side != condition]

    def lowest(self) -> list[None]:
        """Single numbers cannot be listed."""
        return [None]

    def draw(self, rng: np.random.Generator) -> Within:
        low, high = sorted(self._rounded(end) for end in rng.uniform(self.low, self.high, 2))
        return pick([Within(self.name, low, high), Within(self.name, low=low), Within(self.name, high=high)], rng)

    def nudge(self, condition: Within, rng: np.random.Generator) -> Within:
        side = pick(["low", "high"], rng)
        end = min(max(getattr(condition, side), self.low), self.high)
        end = self._rounded(end + rng.normal() * (self.high - self.low) * pick(_STEPS, rng))
        moved = attrs.evolve(condition, low=end) if side == "low" else attrs.evolve(condition, high=end)
        return condition if moved.empty else moved

    def _rounded(self, value: float) -> float:
        return round(float(value), _DIGITS - 1 - math.floor(math.log10(self.high - self.low or 1)))
