"""The hypotheses of the space `Rules`."""

import math
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

import attrs

from learnkit.spaces.conjunctions.conditions import Condition, Within, all_hold, in_order, quote


def _by_attribute(conditions: Iterable[Condition]) -> tuple[Condition, ...]:
    return tuple(sorted(conditions, key=lambda condition: condition.attribute))


@attrs.frozen(cache_hash=True, repr=False)
class Production:
    """Gives `label` to an example that meets all the conditions."""

    conditions: tuple[Condition, ...] = attrs.field(converter=_by_attribute)
    label: Hashable

    def __str__(self) -> str:
        return f"if {' and '.join(map(str, self.conditions)) or 'anything'} then {quote(self.label)}"

    def __repr__(self) -> str:
        return f"Production({str(self)!r})"


def _as_tuple(rules: Iterable[Production]) -> tuple[Production, ...]:
    return tuple(rules)


@attrs.frozen(cache_hash=True, repr=False)
class DecisionList:
    """A hypothesis of `Rules`. The first of its `rules` that an example meets labels it, or else the `default`."""

    rules: tuple[Production, ...] = attrs.field(converter=_as_tuple)
    default: Hashable

    @property
    def n_conditions(self) -> int:
        """A set of options, or an interval, is one condition."""
        return sum(len(rule.conditions) for rule in self.rules)

    def predict(self, example: Mapping[str, Any]) -> Any:
        """The label of an example. An attribute that is absent, None or NaN is missing."""
        for rule in self.rules:
            if all_hold(rule.conditions, example):
                return rule.label
        return self.default

    def __str__(self) -> str:
        return "\n".join([*map(str, self.rules), f"{'else' if self.rules else 'always'} {quote(self.default)}"])

    def __repr__(self) -> str:
        return f"DecisionList({str(self)!r})"


def conditions_by_attribute(hypothesis: DecisionList) -> dict[str, list[Any]]:
    """The conditions on each attribute that the rules test."""
    found: dict[str, list[Condition]] = {}
    for rule in hypothesis.rules:
        for condition in rule.conditions:
            found.setdefault(condition.attribute, []).append(condition)
    return found


def telling_values(conditions: Sequence[Condition], numeric: bool = False) -> list[Any]:
    """One value for each way in which these conditions on an attribute can come out."""
    ends = sorted({end for each in conditions if isinstance(each, Within) for end in (each.low, each.high)})
    if ends or numeric:
        directions = (-math.inf, math.inf)
        return [None, 0.0, *ends, *(math.nextafter(end, towards) for end in ends for towards in directions)]
    named = in_order({value for each in conditions if not isinstance(each, Within) for value in each.values})
    unnamed = "x" + "x" * max((len(str(value)) for value in named), default=0)
    return [None, unnamed, *named]
