"""How attributes are declared."""

import math
import numbers
from collections.abc import Hashable, Iterable, Mapping
from typing import Any

import attrs
import numpy as np

from learnkit.checks import is_hashable
from learnkit.errors import LearnkitError, blaming
from learnkit.spaces.conjunctions.conditions import in_order, is_missing


def distinct(values: Iterable[Hashable]) -> tuple[Hashable, ...]:
    """Return the values as plain Python objects, each once, without the missing one."""
    if not isinstance(values, Iterable):
        raise LearnkitError(f"Give a list of values, not {values!r:.80}.")
    listed = in_order(values) if isinstance(values, set | frozenset) else values
    plain = [value.item() if isinstance(value, np.generic) else value for value in listed]
    if not is_hashable(tuple(plain)):
        raise LearnkitError(f"Each value must be hashable, such as a text, a number or a tuple; got {plain!r:.80}.")
    return tuple(dict.fromkeys(value for value in plain if not is_missing(value)))


@attrs.frozen
class Options:
    """A nominal attribute on which a condition may allow any set of values, as in `sky in {sun, cloud}`.

    Attributes:
        values: all that the attribute can take, each hashable.
    """

    values: tuple[Hashable, ...] = attrs.field(converter=distinct)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "options", "values": self.values}


@attrs.frozen
class Taxonomy:
    """A nominal attribute on which a condition names one value, or one kind.

    Attributes:
        values: every node of the taxonomy.
        kinds: for each inner node, itself and all below it. A plain list of values has none.
    """

    values: tuple[Hashable, ...]
    kinds: Mapping[Hashable, tuple[Hashable, ...]] = attrs.field(factory=dict, hash=False)

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "taxonomy", "values": self.values, "kinds": self.kinds}


@attrs.frozen
class Interval:
    """A numeric attribute. Examples may lie outside its range.

    Attributes:
        low: the least bound that a random condition gets.
        high: the greatest.
    """

    low: float
    high: float

    def __attrs_post_init__(self) -> None:
        ends = self.low, self.high
        if not all(map(is_finite, ends)) or self.low > self.high:
            raise LearnkitError(f"Interval{ends} needs two finite numbers, the lower first.")

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "interval", "low": self.low, "high": self.high}


Attribute = Options | Taxonomy | Interval


def is_finite(value: Any) -> bool:
    return isinstance(value, numbers.Real) and math.isfinite(value)


def declare(attributes: Mapping[str, Any]) -> dict[str, Attribute]:
    """Check the attributes that a user gave, and turn lists and graphs into taxonomies."""
    if not isinstance(attributes, Mapping) or not attributes:
        raise LearnkitError('A space needs a mapping of attributes, such as {"sky": ["sun", "rain"]}.')
    declared = {}
    for name, given in attributes.items():
        if not isinstance(name, str):
            raise LearnkitError(f"The attribute name {name!r} is not text. Use {str(name)!r}.")
        with blaming(f"The attribute {name!r}"):
            declared[name] = _attribute(given)
    return declared


def require_distinct_texts(values: Iterable[Hashable]) -> None:
    """Refuse values such as 1 and "1", which a written rule could not tell apart."""
    seen: dict[str, Hashable] = {}
    for value in values:
        if (first := seen.setdefault(str(value), value)) is not value:
            raise LearnkitError(f"{first!r} and {value!r} print alike. Use one type.")


def _attribute(given: Any) -> Attribute:
    if isinstance(given, Interval):
        return given
    attribute = given
    if hasattr(given, "is_directed"):
        attribute = _taxonomy(given)
    elif isinstance(given, Iterable) and not isinstance(given, str | Mapping):
        attribute = Taxonomy(distinct(given))
    if not isinstance(attribute, Options | Taxonomy) or not attribute.values:
        raise LearnkitError(
            "Give a list of one or more values, Options([...]), Interval(low, high) or a networkx.DiGraph, "
            f"not {given!r:.80}."
        )
    require_distinct_texts(attribute.values)
    return attribute


def _taxonomy(graph: Any) -> Taxonomy:
    import networkx as nx

    if not nx.is_directed_acyclic_graph(graph):
        raise LearnkitError(
            "A taxonomy must be a networkx.DiGraph without cycles, "
            "with an edge from each kind to each of its subkinds and values."
        )
    kinds = {node: (node, *in_order(nx.descendants(graph, node))) for node in graph if graph.out_degree(node)}
    return Taxonomy(tuple(graph), kinds)
