"""The space of conjunctions: its order of generality, its named operators, and the other capabilities."""

import itertools
import math
from collections.abc import Collection, Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.errors import LearnkitError
from learnkit.spaces.chance import pick
from learnkit.spaces.conjunctions.attributes import Interval, Options, Taxonomy, declare, is_finite
from learnkit.spaces.conjunctions.conditions import (
    Condition,
    OneOf,
    Within,
    all_hold,
    decode_condition,
    encode_condition,
    value_of,
)
from learnkit.spaces.conjunctions.orders import order_of

Example = Mapping[str, Any]


def _present(conditions: Iterable[Condition | None]) -> tuple[Condition, ...]:
    return tuple(filter(None, conditions))


@attrs.frozen(cache_hash=True, repr=False)
class Conjunction:
    """A hypothesis of `Conjunctions`. It covers the examples that meet all its conditions.

    Attributes:
        conditions: at most one for each attribute. With none, it covers everything.
        empty: whether it is the most specific hypothesis, which covers nothing.
    """

    conditions: tuple[Condition, ...] = attrs.field(default=(), converter=_present)
    empty: bool = False
    _on: dict[str, Any] = attrs.field(init=False, eq=False, repr=False)
    _tested: frozenset[str] = attrs.field(init=False, eq=False, repr=False)

    def __attrs_post_init__(self) -> None:
        object.__setattr__(self, "_on", {condition.attribute: condition for condition in self.conditions})
        object.__setattr__(self, "_tested", frozenset(self._on))

    def __str__(self) -> str:
        return "nothing" if self.empty else " and ".join(map(str, self.conditions)) or "anything"

    def __repr__(self) -> str:
        return f"Conjunction({str(self)!r})"


NOTHING = Conjunction(empty=True)


class Conjunctions:
    """A space of concepts such as `sky = sun and 10 <= heat <= 25`, ordered by generality.

    An example is a mapping from attribute names to values. A missing value meets no condition.

    Args:
        attributes: for each name, a list of values (a condition names one), `Options` (it allows any set of them), an
            `Interval`, or a taxonomy: a `networkx.DiGraph` with edges from kinds to their members.
    """

    def __init__(self, attributes: Mapping[str, Any]) -> None:
        self.attributes: dict[str, Any] = declare(attributes)
        self._orders = {name: order_of(name, attribute) for name, attribute in self.attributes.items()}

    def __repr__(self) -> str:
        return f"Conjunctions({self.attributes!r})"

    @property
    def size(self) -> float:
        """The number of hypotheses, which is infinite with a numeric attribute."""
        sizes = [order.size for order in self._orders.values()]
        return math.inf if math.inf in sizes else 1 + math.prod(sizes)

    @property
    def vc_bound(self) -> int:
        """An upper bound on the VC dimension: the sum of the attributes' own.

        It holds because each point of a shattered set must be told from all the others by some one attribute.
        """
        return sum(order.dimension for order in self._orders.values())

    # The order of generality

    def covers(self, hypothesis: Conjunction, example: Example) -> bool:
        """Return whether the `example` meets every condition of the `hypothesis`."""
        return not hypothesis.empty and all_hold(hypothesis.conditions, example)

    def more_general(self, a: Conjunction, b: Conjunction) -> bool:
        """Return whether `a` covers all that `b` covers."""
        if b.empty:
            return True
        if a.empty or not a._tested <= b._tested:
            return False
        return all(condition.includes(b._on[name]) for name, condition in a._on.items())

    def most_specific(self) -> list[Conjunction]:
        """Return a list of the one hypothesis that covers nothing."""
        return [NOTHING]

    def most_general(self) -> list[Conjunction]:
        """Return a list of the one hypothesis that covers everything."""
        return [Conjunction()]

    def generalize(self, hypothesis: Conjunction, example: Example) -> list[Conjunction]:
        """Return the least generalizations of the `hypothesis` that cover the `example`."""
        values = self._values(example)
        if hypothesis.empty:
            return [Conjunction(order.most_specific(values[name]) for name, order in self._orders.items())]
        choices = [
            [condition] if condition.holds(values[name]) else self._orders[name].generalize(condition, values[name])
            for name, condition in hypothesis._on.items()
        ]
        return [Conjunction(conditions) for conditions in itertools.product(*choices)]

    def specialize(self, hypothesis: Conjunction, example: Example) -> list[Conjunction]:
        """Return the greatest specializations of the `hypothesis` that do not cover the `example`."""
        values = self._values(example)
        if not self.covers(hypothesis, example):
            return [hypothesis]
        return [
            self._with_condition(hypothesis, name, condition)
            for name, order in self._orders.items()
            for condition in order.specialize(hypothesis._on.get(name), values[name])
        ] or [NOTHING]

    def generalizations(self, hypothesis: Conjunction) -> Iterable[Conjunction]:
        """Yield the hypotheses one step more general than a `hypothesis`, so that a version space can be listed."""
        if hypothesis.empty:
            lowest = [order.minimal() for order in self._orders.values()]
            return (Conjunction(conditions) for conditions in itertools.product(*lowest))
        return (
            self._with_condition(hypothesis, name, parent)
            for name, condition in hypothesis._on.items()
            for parent in self._orders[name].parents(condition)
        )

    # The generalization operators

    def drop_condition(self, hypothesis: Conjunction, attribute: str) -> Conjunction:
        """Return the `hypothesis` without its condition on an `attribute`."""
        self._condition_on(hypothesis, attribute)
        return self._with_condition(hypothesis, attribute, None)

    def turn_constant_into_variable(self, hypothesis: Conjunction, attribute: str) -> Conjunction:
        """Return the `hypothesis` with a variable in place of the one value that it demands of an `attribute`.

        `sky = sun` becomes `sky = X`. Nothing else mentions X, so any value matches and the condition goes.
        """
        condition = self._condition_on(hypothesis, attribute)
        is_constant = condition.low == condition.high if isinstance(condition, Within) else len(condition.values) == 1
        if not is_constant:
            raise LearnkitError(f"{condition} names no single constant. Use drop_condition to remove it.")
        return self._with_condition(hypothesis, attribute, None)

    def add_option(self, hypothesis: Conjunction, attribute: str, value: Any) -> Conjunction:
        """Return the `hypothesis` with one more `value` allowed for an `attribute` that is declared as `Options`."""
        self._require_declared(attribute, Options, "Options([...])")
        return self._generalized_to(hypothesis, attribute, value)

    def widen_interval(self, hypothesis: Conjunction, attribute: str, value: float) -> Conjunction:
        """Return the `hypothesis` with its interval on a numeric `attribute` just wide enough to hold a `value`."""
        self._require_declared(attribute, Interval, "an Interval")
        return self._generalized_to(hypothesis, attribute, value)

    def climb_taxonomy(self, hypothesis: Conjunction, attribute: str) -> list[Conjunction]:
        """Return a hypothesis for each kind directly above the one that the `hypothesis` names for an `attribute`."""
        self._require_declared(attribute, Taxonomy, "a networkx.DiGraph")
        kinds = self._orders[attribute].parents(self._condition_on(hypothesis, attribute))
        return [self._with_condition(hypothesis, attribute, kind) for kind in kinds]

    # Sampling

    def sample(self, rng: np.random.Generator) -> Conjunction:
        """Return a random conjunction of about two conditions, drawn with `rng`."""
        chance = min(0.5, 2 / len(self.attributes))  # Long conjunctions cover too little to be told apart.
        return Conjunction(order.sample(rng) for order in self._orders.values() if rng.random() < chance)

    def mutate(self, hypothesis: Conjunction, rng: np.random.Generator) -> Conjunction:
        """Return the `hypothesis` with one condition added, changed or dropped, as drawn with `rng`."""
        if hypothesis.empty:
            return self.sample(rng)
        if not hypothesis.conditions or rng.random() < 0.5:
            name = pick(list(self.attributes), rng)
            return self._with_condition(hypothesis, name, self._orders[name].sample(rng))
        condition = pick(hypothesis.conditions, rng)
        name = condition.attribute
        changed = None if rng.random() < 0.4 else self._orders[name].mutate(condition, rng)
        return self._with_condition(hypothesis, name, changed)

    def crossover(self, a: Conjunction, b: Conjunction, rng: np.random.Generator) -> Conjunction:
        """Return a child that has each attribute's condition from `a` or `b`: uniform crossover, drawn with `rng`."""
        return Conjunction(pick((a, b), rng)._on.get(name) for name in self.attributes)

    def sample_example(self, rng: np.random.Generator) -> dict[str, Any]:
        """Return an example whose values are drawn uniformly with `rng`."""
        return {
            name: float(rng.uniform(kind.low, kind.high)) if isinstance(kind, Interval) else pick(kind.values, rng)
            for name, kind in self.attributes.items()
        }

    def contains(self, hypothesis: Any) -> bool:
        """Return whether the `hypothesis` is a conjunction on these attributes."""
        return isinstance(hypothesis, Conjunction) and all(
            name in self.attributes
            and isinstance(condition, Within if isinstance(self.attributes[name], Interval) else OneOf)
            for name, condition in hypothesis._on.items()
        )

    # Parts and storage

    def parts(self, hypothesis: Conjunction) -> list[Condition]:
        """Return the conditions of the `hypothesis`, as the parts among which credit is shared."""
        return list(hypothesis.conditions)

    def keep(self, hypothesis: Conjunction, parts: Collection[Condition], baseline: Conjunction | None) -> Conjunction:
        """Return the `hypothesis` with only these `parts`. Each other condition gives way to the `baseline`'s."""
        if hypothesis.empty:
            return hypothesis
        others = baseline._on if baseline else {}
        return Conjunction(c if c in parts else others.get(c.attribute) for c in hypothesis.conditions)

    def encode(self, hypothesis: Conjunction) -> dict[str, Any]:
        """Return the `hypothesis` as JSON values."""
        return {"nothing": True} if hypothesis.empty else {"all": list(map(encode_condition, hypothesis.conditions))}

    def decode(self, data: Mapping[str, Any]) -> Conjunction:
        """Return the hypothesis that `encode` turned into `data`."""
        try:
            if data.get("nothing"):
                return NOTHING
            found = {item["attribute"]: decode_condition(item, self.attributes) for item in data["all"]}
            hypothesis = Conjunction(map(found.get, self.attributes))
            if found.keys() <= self.attributes.keys() and self.contains(hypothesis):
                return hypothesis
        except (AttributeError, KeyError, TypeError):
            pass
        raise LearnkitError(
            f"{data!r:.200} is not a conjunction on {', '.join(self.attributes)}. Load it with the space that saved it."
        )

    def describe(self, hypothesis: Conjunction) -> str:
        """Return the `hypothesis` as text, such as `sky = sun and heat <= 25`."""
        return str(hypothesis)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "conjunctions", "attributes": self.attributes}

    def _with_condition(self, hypothesis: Conjunction, attribute: str, condition: Condition | None) -> Conjunction:
        conditions = hypothesis._on | {attribute: condition}
        return Conjunction(map(conditions.get, self.attributes))

    def _generalized_to(self, hypothesis: Conjunction, attribute: str, given: Any) -> Conjunction:
        condition, value = self._condition_on(hypothesis, attribute), self._value({attribute: given}, attribute)
        if condition.holds(value):
            return hypothesis
        [wider] = self._orders[attribute].generalize(condition, value)
        return self._with_condition(hypothesis, attribute, wider)

    def _condition_on(self, hypothesis: Conjunction, attribute: str) -> Any:
        if attribute not in hypothesis._on:
            raise LearnkitError(f"The hypothesis ({hypothesis}) has no condition on {attribute!r} to generalize.")
        return hypothesis._on[attribute]

    def _require_declared(self, attribute: str, kind: type, declaration: str) -> None:
        if not isinstance(self.attributes.get(attribute), kind):
            raise LearnkitError(f"This operator needs {attribute!r} to be declared as {declaration}.")

    def _values(self, example: Example) -> dict[str, Any]:
        values = {name: self._value(example, name) for name in self.attributes}
        if len(example) and not any(name in example for name in values):
            raise LearnkitError(f"The example {example!r:.200} has none of the attributes {', '.join(values)}.")
        return values

    def _value(self, example: Example, name: str) -> Any:
        """Return an example's value, checked, because a mistyped one would silently become part of the concept."""
        value, kind = value_of(example, name), self.attributes[name]
        if value is None:
            return None
        if isinstance(kind, Interval):
            if not is_finite(value):
                raise LearnkitError(f"An example has {value!r} for {name!r}; expected a finite number or None.")
        elif value not in kind.values:
            raise LearnkitError(
                f"An example has {value!r} for {name!r}, whose values are {list(kind.values)!r:.200}. "
                "Correct it, declare the value, or use None where it is missing."
            )
        return value
