"""The conditions on one attribute, ordered by generality.

As a condition, None means no condition, and is the top of every order. As a value, None is a missing one. An order has:
    size: the number of its conditions, counting None.
    dimension: a bound on the VC dimension of its conditions and their intersections.
    most_specific(value): the most specific condition that holds for a value.
    generalize(condition, value): the least generalizations that hold for it.
    specialize(condition, value): the greatest specializations that do not.
    parents(condition), minimal(): the conditions next above one, and those with none below them.
    sample(rng), mutate(condition, rng): a random condition, and a random neighbour.
"""

import math
from collections.abc import Hashable, Iterable, Set
from typing import Any

import attrs
import numpy as np

from learnkit.spaces.chance import pick
from learnkit.spaces.conjunctions.attributes import Attribute, Interval, Options, Taxonomy
from learnkit.spaces.conjunctions.conditions import OneOf, Within

_BOUND_DIGITS = 4  # A random bound is rounded to this many digits of the declared range, so that it reads well.
_MUTATION_STEPS = (0.01, 0.05, 0.25)  # A mutation moves a bound by about one of these shares of that range.


def order_of(name: str, attribute: Attribute) -> Any:
    if isinstance(attribute, Interval):
        return _IntervalOrder(name, attribute)
    return _SubsetOrder(name, attribute) if isinstance(attribute, Options) else _TaxonomyOrder(name, attribute)


class _SubsetOrder:
    """A condition allows any set of values, and sets are ordered by inclusion."""

    def __init__(self, name: str, options: Options) -> None:
        self.name, self.values = name, options.values
        self.size = 2 ** len(self.values) - 1
        self.dimension = len(self.values)

    def most_specific(self, value: Any) -> OneOf | None:
        return self._allowing({value})

    def generalize(self, condition: OneOf, value: Any) -> list[OneOf | None]:
        return [self._allowing(condition.values | {value})]

    def specialize(self, condition: OneOf | None, value: Any) -> list[OneOf]:
        allowed = condition.values if condition else frozenset(self.values)
        left_out = self.values if value is None else [value]
        return [OneOf(self.name, allowed - {option}) for option in left_out if len(allowed) > 1]

    def parents(self, condition: OneOf) -> list[OneOf | None]:
        return [self._allowing(condition.values | {value}) for value in self.values if value not in condition.values]

    def minimal(self) -> list[OneOf | None]:
        return [self.most_specific(value) for value in self.values]

    def sample(self, rng: np.random.Generator) -> OneOf | None:
        return self._allowing({pick(self.values, rng), *(value for value in self.values if rng.random() < 0.5)})

    def mutate(self, condition: OneOf, rng: np.random.Generator) -> OneOf | None:
        toggled = condition.values ^ {pick(self.values, rng)}
        return self._allowing(toggled or condition.values)

    def _allowing(self, values: Set[Hashable]) -> OneOf | None:
        return None if None in values or len(values) >= len(self.values) else OneOf(self.name, values)


class _TaxonomyOrder:
    """A condition names one node of a taxonomy, and allows all that lies below it."""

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

    def most_specific(self, value: Any) -> OneOf | None:
        members = self.kinds.get(value, (value,))
        if value is None or len(members) >= len(self.values):
            return None
        return OneOf(self.name, members, value if value in self.kinds else None)

    def generalize(self, condition: OneOf, value: Any) -> list[OneOf | None]:
        return _narrowest([kind for kind in self._ancestors(condition) if kind.holds(value)])

    def specialize(self, condition: OneOf | None, value: Any) -> list[OneOf]:
        nodes = self._naming(self.values)
        fit = [node for node in nodes if not node.holds(value) and (condition is None or condition.includes(node))]
        kinds = [node for node in fit if node.kind is not None]
        return [node for node in fit if not any(kind.values > node.values for kind in kinds)]

    def parents(self, condition: OneOf) -> list[OneOf | None]:
        return _narrowest(self._ancestors(condition))

    def minimal(self) -> list[OneOf | None]:
        return [self.most_specific(value) for value in self.values if value not in self.kinds]

    def sample(self, rng: np.random.Generator) -> OneOf | None:
        return self.most_specific(pick(self.values, rng))

    def mutate(self, condition: OneOf, rng: np.random.Generator) -> OneOf | None:
        climb = self.kinds and rng.random() < 0.5
        return pick(self.parents(condition), rng) if climb else self.sample(rng)

    def _ancestors(self, condition: OneOf) -> list[OneOf]:
        return [kind for kind in self._naming(self.kinds) if kind.values > condition.values]

    def _naming(self, nodes: Iterable[Hashable]) -> list[OneOf]:
        """The condition that names each node, but for a root that would allow everything."""
        return [condition for node in nodes if (condition := self.most_specific(node))]


def _narrowest(kinds: list[OneOf]) -> list[OneOf | None]:
    return [kind for kind in kinds if not any(other.values < kind.values for other in kinds)] or [None]


class _IntervalOrder:
    """A condition allows an interval of numbers, and intervals are ordered by inclusion."""

    size = math.inf
    dimension = 2

    def __init__(self, name: str, interval: Interval) -> None:
        self.name, self.low, self.high = name, interval.low, interval.high

    def most_specific(self, value: Any) -> Within | None:
        return None if value is None else Within(self.name, value, value)

    def generalize(self, condition: Within, value: Any) -> list[Within | None]:
        if value is None:
            return [None]
        if value <= condition.low:
            return [attrs.evolve(condition, low=value, open_low=False)]
        return [attrs.evolve(condition, high=value, open_high=False)]

    def specialize(self, condition: Within | None, value: Any) -> list[Within]:
        whole = condition or Within(self.name)
        if value is None:
            return [whole]
        parts = attrs.evolve(whole, high=value, open_high=True), attrs.evolve(whole, low=value, open_low=True)
        return [part for part in parts if not part.empty]

    def parents(self, condition: Within) -> list[Within | None]:
        """No interval is next above another, so these are the steps that need no number: dropping one bound."""
        if condition == Within(self.name):
            return [None]
        wider = (
            Within(self.name, low=condition.low, open_low=condition.open_low),
            Within(self.name, high=condition.high, open_high=condition.open_high),
        )
        return [each for each in wider if each != condition]

    def minimal(self) -> list[None]:
        """The minimal intervals are single numbers, which cannot be listed, so no condition stands in for them."""
        return [None]

    def sample(self, rng: np.random.Generator) -> Within:
        low, high = sorted(self._rounded(end) for end in rng.uniform(self.low, self.high, 2))
        return pick([Within(self.name, low, high), Within(self.name, low=low), Within(self.name, high=high)], rng)

    def mutate(self, condition: Within, rng: np.random.Generator) -> Within:
        bound = pick(["low", "high"], rng)
        end = min(max(getattr(condition, bound), self.low), self.high)
        end = self._rounded(end + rng.normal() * (self.high - self.low) * pick(_MUTATION_STEPS, rng))
        moved = attrs.evolve(condition, low=end) if bound == "low" else attrs.evolve(condition, high=end)
        return condition if moved.empty else moved

    def _rounded(self, value: float) -> float:
        return round(float(value), _BOUND_DIGITS - 1 - math.floor(math.log10(self.high - self.low or 1)))
