"""Ordered lists of condition-action rules over bits, as in Holland's classifier systems."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import attrs
import numpy as np

from learnkit.checks import check_count
from learnkit.errors import LearnkitError
from learnkit.spaces.signals import as_actions, as_names, as_numbers

_MOST_SAMPLED_RULES = 8
_MOST_SAMPLED_CONDITIONS = 3


class Classifier(NamedTuple):
    """One condition-action rule of a `Classifiers` space.

    Attributes:
        mask: the bits of a message that the rule tests.
        bits: the values that those bits must have.
        action: the index of its action in the space's `actions`.
    """

    mask: int
    bits: int
    action: int

    def matches(self, message: int) -> bool:
        """Return whether a `message`, as `Classifiers.read` gives it, meets the rule's condition."""
        return message & self.mask == self.bits

    def subsumes(self, other: Classifier) -> bool:
        """Return whether this rule matches wherever the `other` does, and takes the same action."""
        return self.action == other.action and self.mask & other.mask == self.mask and self.matches(other.bits)


@attrs.frozen(repr=False)
class ClassifierList:
    """A policy: call it with an observation. The first rule that matches acts, else the first action is taken."""

    space: Classifiers = attrs.field(hash=False)
    rules: tuple[Classifier, ...]

    def __call__(self, observation: Any) -> Any:
        rule = self.winner(self.space.read(observation))
        return self.space.actions[0 if rule is None else rule.action]

    def winner(self, message: int) -> Classifier | None:
        """Return the first rule that matches the `message`, or None."""
        for rule in self.rules:
            if message & rule.mask == rule.bits:  # This runs at every decision, so it saves the call to `matches`.
                return rule
        return None

    def __repr__(self) -> str:
        return f"ClassifierList({self.space.encode(self)})"


@attrs.frozen(init=False)
class Classifiers:
    """A space of ordered lists of rules such as `01#1## -> 1`, where `#` matches either bit.

    A hypothesis is a policy: call it with an observation to get an action. The first rule that matches acts, and
    where none does, the first action is taken.

    Args:
        inputs: a number of bits, their names, or a mapping from each real input's name to its cut points. Each cut
            gives one bit, which is set when the input is above it.
        actions: their number, or the actions themselves.
        max_rules: the most rules in a list.
    """

    inputs: tuple[str, ...]
    cuts: tuple[tuple[float, ...] | None, ...]
    actions: tuple[Any, ...]
    max_rules: int
    _tests: tuple[tuple[int, float, int], ...] = attrs.field(eq=False, repr=False)
    """For each bit of a message: the position of its input, its cut point, and the bit itself."""

    def __init__(
        self,
        inputs: int | Sequence[str] | Mapping[str, Iterable[float]],
        actions: int | Sequence[Any] = 2,
        *,
        max_rules: int = 64,
    ) -> None:
        check_count("Classifiers: max_rules", max_rules)
        names = as_names(inputs, "Classifiers")
        cuts = tuple(_cut_points(name, inputs[name]) if isinstance(inputs, Mapping) else None for name in names)
        tests = [(position, cut) for position, points in enumerate(cuts) for cut in points or (0.5,)]
        self.__attrs_init__(
            names,
            cuts,
            as_actions(actions, "Classifiers"),
            max_rules,
            tuple((position, cut, 1 << place) for place, (position, cut) in enumerate(tests)),
        )

    @property
    def width(self) -> int:
        """The number of bits in a message."""
        return len(self._tests)

    def read(self, observation: Any) -> int:
        """Return the message for an `observation`: its bits as one integer, the first the least significant."""
        values = as_numbers(observation, self.inputs)
        return sum([bit for position, cut, bit in self._tests if values[position] > cut])

    def policy(self, rules: Iterable[Classifier]) -> ClassifierList:
        """Return the hypothesis with these `rules`, less any that an earlier one hides or that exceed `max_rules`."""
        kept: list[Classifier] = []
        for rule in rules:
            hidden = any(mask & rule.mask == mask and rule.bits & mask == bits for mask, bits, _ in kept)
            if not hidden:
                kept.append(rule)
        return ClassifierList(self, tuple(kept[: self.max_rules]))

    def predict(self, hypothesis: ClassifierList, observation: Any) -> Any:
        """Return the action that the `hypothesis` takes on an `observation`."""
        return hypothesis(observation)

    def contains(self, hypothesis: Any) -> bool:
        """Return whether the `hypothesis` is a list of rules of this space."""
        return isinstance(hypothesis, ClassifierList) and hypothesis.space == self

    def sample(self, rng: np.random.Generator) -> ClassifierList:
        """Return a list of up to eight random rules, drawn with `rng`."""
        return self.policy(self._random_rule(rng) for _ in range(rng.integers(1, _MOST_SAMPLED_RULES + 1)))

    def mutate(self, hypothesis: ClassifierList, rng: np.random.Generator) -> ClassifierList:
        """Return the `hypothesis` with one change, drawn with `rng`.

        A rule is inserted (25%), deleted (15%) or changed (40%), or an exception is put before one (20%).
        """
        rules = list(hypothesis.rules)
        move = rng.random()
        if move < 0.25 or not rules:
            rules.insert(rng.integers(len(rules) + 1), self._random_rule(rng))
            return self.policy(rules)
        place = rng.integers(len(rules))
        if move < 0.4:
            del rules[place]
        elif move < 0.8:
            rules[place] = self._mutated_rule(rules[place], rng)
        else:
            rules.insert(place, self._exception(rules[place], rng))
        return self.policy(rules)

    def crossover(self, a: ClassifierList, b: ClassifierList, rng: np.random.Generator) -> ClassifierList:
        """Return `a` with a run of its rules replaced by a run of `b`'s: two-point crossover, drawn with `rng`."""
        start, stop = sorted(rng.integers(len(a.rules) + 1, size=2))
        first, last = sorted(rng.integers(len(b.rules) + 1, size=2))
        return self.policy(a.rules[:start] + b.rules[first:last] + a.rules[stop:])

    def parts(self, hypothesis: ClassifierList) -> list[str]:
        """Return each rule of the `hypothesis` in words, as the parts among which credit is shared."""
        return list(dict.fromkeys(map(self._in_words, hypothesis.rules)))

    def keep(
        self, hypothesis: ClassifierList, parts: Collection[str], baseline: ClassifierList | None
    ) -> ClassifierList:
        """Return the `hypothesis` with only these `parts`. If any is left out, the `baseline`'s rules follow them."""
        kept = tuple(rule for rule in hypothesis.rules if self._in_words(rule) in parts)
        if kept == hypothesis.rules:
            return hypothesis
        return self.policy(kept + (() if baseline is None else baseline.rules))

    def encode(self, hypothesis: ClassifierList) -> list[str]:
        """Return the rules of the `hypothesis` as texts such as `01#1## -> 1`."""
        return [self._pattern(rule) for rule in hypothesis.rules]

    def decode(self, data: Sequence[str]) -> ClassifierList:
        """Return the hypothesis for `data`, a list of texts such as `01#1## -> 1`."""
        if not isinstance(data, list | tuple):
            raise LearnkitError(f"Expected a list of rules such as {self._example()!r}, not {data!r:.60}.")
        if len(data) > self.max_rules:
            raise LearnkitError(f"{len(data)} rules are more than this space's {self.max_rules}. Raise max_rules.")
        return self.policy(self._parse(line, number) for number, line in enumerate(data, 1))

    def describe(self, hypothesis: ClassifierList) -> str:
        """Return the rules of the `hypothesis` in words, one a line."""
        lines = [self._in_words(rule) for rule in hypothesis.rules if rule.mask]
        default = next((rule.action for rule in hypothesis.rules if not rule.mask), 0)
        return "\n".join([*lines, f"{'otherwise' if lines else 'always'} {self.actions[default]}"])

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "classifiers",
            "inputs": self.inputs,
            "cuts": self.cuts,
            "actions": self.actions,
            "max_rules": self.max_rules,
        }

    def _random_rule(self, rng: np.random.Generator) -> Classifier:
        places = rng.integers(self.width, size=rng.integers(1, _MOST_SAMPLED_CONDITIONS + 1)).tolist()
        chosen = [1 << place for place in dict.fromkeys(places)]
        bits = sum(bit for bit in chosen if rng.random() < 0.5)
        return Classifier(sum(chosen), bits, int(rng.integers(len(self.actions))))

    def _mutated_rule(self, rule: Classifier, rng: np.random.Generator) -> Classifier:
        """The rule with another action, or with one condition added, dropped or reversed."""
        mask, bits, action = rule
        if rng.random() < 0.2:
            return Classifier(mask, bits, self._other_action(action, rng))
        bit = 1 << int(rng.integers(self.width))
        if not mask & bit:
            return Classifier(mask | bit, bits | bit * int(rng.integers(2)), action)
        if rng.random() < 0.7:
            return Classifier(mask & ~bit, bits & ~bit, action)
        return Classifier(mask, bits ^ bit, action)

    def _exception(self, rule: Classifier, rng: np.random.Generator) -> Classifier:
        """The rule with another action, and with one more condition unless it already tests the bit drawn."""
        bit = (1 << int(rng.integers(self.width))) & ~rule.mask
        return Classifier(rule.mask | bit, rule.bits | bit * int(rng.integers(2)), self._other_action(rule.action, rng))

    def _other_action(self, action: int, rng: np.random.Generator) -> int:
        return (action + int(rng.integers(1, len(self.actions)))) % len(self.actions)

    def _pattern(self, rule: Classifier) -> str:
        symbols = ("#" if not rule.mask & bit else "1" if rule.bits & bit else "0" for _, _, bit in self._tests)
        return f"{''.join(symbols)} -> {self.actions[rule.action]}"

    def _example(self) -> str:
        return self._pattern(Classifier(1, 1, 1))

    def _parse(self, line: Any, number: int) -> Classifier:
        pattern, _, action = (part.strip() for part in str(line).partition("->"))
        labels = [str(label).strip() for label in self.actions]
        if len(pattern) != self.width or set(pattern) - set("01#") or action not in labels:
            raise LearnkitError(
                f"Rule {number} is {line!r:.80}. Write {self.width} of the symbols 0, 1 and #, an arrow and one of "
                f"the actions {', '.join(labels)}, as in {self._example()!r}."
            )
        mask = sum(1 << place for place, symbol in enumerate(pattern) if symbol != "#")
        bits = sum(1 << place for place, symbol in enumerate(pattern) if symbol == "1")
        return Classifier(mask, bits, labels.index(action))

    def _in_words(self, rule: Classifier) -> str:
        """The rule in words; of several cuts on one input only the tightest are shown."""
        words = []
        for position, name in enumerate(self.inputs):
            tested = [(cut, rule.bits & bit) for at, cut, bit in self._tests if at == position and rule.mask & bit]
            above, below = [cut for cut, on in tested if on], [cut for cut, on in tested if not on]
            plain = self.cuts[position] is None
            if above:
                words.append(name if plain else f"{name} > {max(above):.15g}")
            if below:
                words.append(f"not {name}" if plain else f"{name} <= {min(below):.15g}")
        action = self.actions[rule.action]
        return f"if {' and '.join(words)} then {action}" if words else f"otherwise {action}"


def _cut_points(name: str, points: Iterable[float]) -> tuple[float, ...]:
    try:
        cuts = tuple(sorted({float(point) for point in points}))
    except (TypeError, ValueError):
        cuts = ()
    if not cuts or isinstance(points, str) or not all(map(math.isfinite, cuts)):
        raise LearnkitError(f"Classifiers: input {name!r} has {points!r:.60}. Give its cut points, as in [-1, 0, 1].")
    return cuts
