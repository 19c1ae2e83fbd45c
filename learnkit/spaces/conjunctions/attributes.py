"""The kinds of attribute. Each orders the conditions on itself by generality; None, no condition, is the top.

`above` gives a condition's least generalizations that hold for a value, and `below` its greatest specializations
that do not. `dimension` bounds the VC dimension of the attribute's conditions and their intersections.
"""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.spaces.conjunctions.conditions import OneOf, Within, in_order


def distinct(values: Iterable[Hashable]) -> tuple[Hashable, ...]:
    """Plain Python values, each once, with the missing one left out."""
    listed = in_order(values) if isinstance(values, set | frozenset) else values
    plain = (value.item() if isinstance(value, np.generic) else value for value in listed)
    return tuple(value for value in dict.fromkeys(plain) if value is not None and value == value)


def pick(items: Any, rng: np.random.Generator) -> Any:
    return items[rng.integers(len(items))]


@attrs.frozen
class Options:
    """A nominal attribute on which a condition may allow any set of values."""

    values: tuple[Hashable, ...] = attrs.field(converter=distinct)

    @property
    def size(self) -> int:
        return max(2 ** len(self.values) - 1, 1)

    @property
    def dimension(self) -> int:
        return len(self.values)

    def least(self, name: str, value: Any) -> OneOf | None:
        return self._allowing(name, {value})

    def above(self, condition: OneOf, value: Any) -> list[OneOf | None]:
        return [self._allowing(condition.attribute, condition.values | {value})]

    def below(self, name: str, condition: OneOf | None, value: Any) -> list[OneOf]:
        allowed = condition.values if condition else frozenset(self.values)
        left_out = self.values if value is None else [value]
        return [OneOf(name, allowed - {option}) for option in left_out if len(allowed) > 1]

    def parents(self, condition: OneOf) -> list[OneOf | None]:
        return [self.above(condition, value)[0] for value in self.values if value not in condition.values]

    def draw(self, name: str, rng: np.random.Generator) -> OneOf | None:
        return self._allowing(name, {pick(self.values, rng), *(v for v in self.values if rng.random() < 0.5)})

    def nudge(self, condition: OneOf, rng: np.random.Generator) -> OneOf | None:
        return self._allowing(condition.attribute, condition.values ^ {pick(self.values, rng)} or condition.values)

    def _allowing(self, name: str, values: Any) -> OneOf | None:
        return None if None in values or len(values) >= len(self.values) else OneOf(name, values)


@attrs.frozen
class Taxonomy:
    """A nominal attribute on which a condition names one value, or one kind. A plain list has no kinds."""

    values: tuple[Hashable, ...]
    kinds: Mapping[Hashable, tuple[Hashable, ...]] = attrs.field(factory=dict, hash=False)

    @classmethod
    def from_graph(cls, name: str, graph: Any) -> "Taxonomy":
        import networkx as nx

        if not nx.is_directed_acyclic_graph(graph):
            raise LearnkitError(
                f"The taxonomy of {name!r} must be a networkx.DiGraph without cycles, "
                "with an edge from each kind to each of its subkinds and values."
            )
        kinds = {node: (node, *in_order(nx.descendants(graph, node))) for node in graph if graph.out_degree(node)}
        return cls(tuple(graph), kinds)

    @property
    def size(self) -> int:
        return 1 + sum(self.least("", value) is not None for value in self.values)

    @property
    def dimension(self) -> int:
        sets = [set(members) for members in self.kinds.values()]
        is_tree = all(a <= b or b <= a or a.isdisjoint(b) for a in sets for b in sets)
        return 2 if is_tree else len(self.values)

    def least(self, name: str, value: Any) -> OneOf | None:
        members = self.kinds.get(value, (value,))
        if value is None or len(members) >= len(self.values):
            return None
        return OneOf(name, members, value if value in self.kinds else None)

    def above(self, condition: OneOf, value: Any) -> list[OneOf | None]:
        return self._lowest(kind for kind in self._over(condition) if kind.holds(value))

    def below(self, name: str, condition: OneOf | None, value: Any) -> list[OneOf]:
        nodes = filter(None, (self.least(name, node) for node in self.values))
        fit = [node for node in nodes if not node.holds(value) and (condition is None or condition.includes(node))]
        kinds = [node for node in fit if node.kind is not None]
        return [node for node in fit if not any(kind.values > node.values for kind in kinds)]

    def parents(self, condition: OneOf) -> list[OneOf | None]:
        return self._lowest(self._over(condition))

    def draw(self, name: str, rng: np.random.Generator) -> OneOf | None:
        return self.least(name, pick(self.values, rng))

    def nudge(self, condition: OneOf, rng: np.random.Generator) -> OneOf | None:
        climb = self.kinds and rng.random() < 0.5
        return pick(self.parents(condition), rng) if climb else self.draw(condition.attribute, rng)

    def _over(self, condition: OneOf) -> list[OneOf]:
        kinds = (self.least(condition.attribute, kind) for kind in self.kinds)
        return [kind for kind in kinds if kind and kind.values > condition.values]

    @staticmethod
    def _lowest(kinds: Iterable[OneOf]) -> list[OneOf | None]:
        found = list(kinds)
        return [kind for kind in found if not any(other.values < kind.values for other in found)] or [None]


@attrs.frozen
class Interval:
    """A numeric attribute. Random conditions are drawn between `low` and `high`; examples may lie outside."""

    low: float
    high: float

    values = ()
    size = math.inf
    dimension = 2

    def __attrs_post_init__(self) -> None:
        ends = self.low, self.high
        if not all(isinstance(end, numbers.Real) and math.isfinite(end) for end in ends) or self.low > self.high:
            raise LearnkitError(f"Interval{ends} needs two finite numbers, the lower first.")

    def least(self, name: str, value: Any) -> Within | None:
        return None if value is None else Within(name, value, value)

    def above(self, condition: Within, value: Any) -> list[Within | None]:
        if value is None:
            return [None]
        if value <= condition.low:
            return [attrs.evolve(condition, low=value, open_low=False)]
        return [attrs.evolve(condition, high=value, open_high=False)]

    def below(self, name: str, condition: Within | None, value: Any) -> list[Within]:
        whole = condition or Within(name)
        if value is None:
            return [whole]
        sides = attrs.evolve(whole, high=value, open_high=True), attrs.evolve(whole, low=value, open_low=True)
        return [side for side in sides if not side.empty]

    def parents(self, condition: Within) -> list[Within | None]:
        """No interval is next above another, so these are the steps that need no number: opening one side."""
        name = condition.attribute
        sides = (
            Within(name, low=condition.low, open_low=condition.open_low),
            Within(name, high=condition.high, open_high=condition.open_high),
        )
        return [side for side in sides if side != condition] if condition != Within(name) else [None]

    def draw(self, name: str, rng: np.random.Generator) -> Within:
        low, high = sorted(self._rounded(end) for end in rng.uniform(self.low, self.high, 2))
        return pick([Within(name, low, high), Within(name, low=low), Within(name, high=high)], rng)

    def nudge(self, condition: Within, rng: np.random.Generator) -> Within:
        side = pick(["low", "high"], rng)
        end = min(max(getattr(condition, side), self.low), self.high)
        step = rng.normal() * (self.high - self.low) * pick([0.01, 0.05, 0.25], rng)
        end = self._rounded(end + step)
        moved = attrs.evolve(condition, low=end) if side == "low" else attrs.evolve(condition, high=end)
        return condition if moved.empty else moved

    def _rounded(self, value: float) -> float:
        return round(float(value), 3 - math.floor(math.log10(self.high - self.low or 1)))


Attribute = Options | Taxonomy | Interval


def declare(attributes: Mapping[str, Any]) -> dict[str, Attribute]:
    if not isinstance(attributes, Mapping) or not attributes:
        raise LearnkitError('A space needs a mapping of attributes, such as {"sky": ["sun", "rain"]}.')
    return {name: _attribute(name, given) for name, given in attributes.items()}


def _attribute(name: str, given: Any) -> Attribute:
    if not isinstance(name, str):
        raise LearnkitError(f"The attribute name {name!r} is not text. Use {str(name)!r}.")
    if hasattr(given, "is_directed"):
        given = Taxonomy.from_graph(name, given)
    elif isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        given = Taxonomy(distinct(given))
    if not isinstance(given, Attribute) or not (isinstance(given, Interval) or given.values):
        raise LearnkitError(
            f"The attribute {name!r} is declared as {given!r:.80}. Give a list of one or more values, "
            "Options([...]), Interval(low, high) or a networkx.DiGraph."
        )
    require_distinct_texts(given.values, f"values of {name!r}")
    return given


def require_distinct_texts(values: Iterable[Hashable], what: str) -> None:
    seen: dict[str, Hashable] = {}
    for value in values:
        if (first := seen.setdefault(str(value), value)) is not value:
            raise LearnkitError(f"The {what} include {first!r} and {value!r}, which print alike. Use one type.")
