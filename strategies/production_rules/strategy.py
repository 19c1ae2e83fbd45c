"""The learner that holds the examples and the rules."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping
from typing import Any

import attrs

from learnkit import Lab, LearnkitError
from learnkit.checks import check_number, field_check, unpack_example
from learnkit.evaluation.bounds import supported_error
from learnkit.spaces import DecisionList, Rules

from .checking import check_examples
from .refinement import Refiner
from .revision import Reviser
from .training_set import TrainingSet

Advice = Iterable[str] | None
_GROWTH_BETWEEN_RESTARTS = 1.25


@attrs.define(eq=False)
class ProductionRules:
    """Learns ordered rules from labelled examples, by repairing the rule behind each error (after Waterman).

    A repair changes the rule's values, variables or action, or inserts a rule above it. It is kept if it shortens the
    description of rules and errors together. Give the learner to `learn`, or feed it with `update` and `extend`.

    Attributes:
        space: a `Rules`; under `learn`, the problem's.
        rules: written rules to start from, which change only where the examples speak against them. Under `learn`,
            the incumbent.
        simplicity: the weight of a rule's length against its errors. Raise it for fewer rules; 0 trusts every label.
        teacher: called with an example that the rules get wrong and its label; names the attributes that decide it.
    """

    space: Any = None
    rules: DecisionList | str | None = attrs.field(default=None, kw_only=True)
    simplicity: float = attrs.field(default=1.0, kw_only=True, validator=field_check(check_number, least=0))
    teacher: Callable[[Any, Any], Advice] | None = attrs.field(default=None, kw_only=True)

    _examples: list[tuple[Any, Hashable]] = attrs.field(init=False, factory=list, repr=False)
    _advice: dict[int, frozenset[str]] = attrs.field(init=False, factory=dict, repr=False)
    _current: DecisionList | None = attrs.field(init=False, default=None, repr=False)
    _examples_revised: int = attrs.field(init=False, default=0, repr=False)
    _examples_at_restart: int = attrs.field(init=False, default=0, repr=False)

    @property
    def hypotheses(self) -> list[DecisionList]:
        """The one list of rules that it holds. Repairs wait until it is asked for, so a run of updates is cheap."""
        if self._current is None:
            self._current = self._given() or self.space.constant(self.space.labels[0])
        if any(self._current.predict(x) != label for x, label in self._examples[self._examples_revised :]):
            self._current = self._revised(self._current)
        self._examples_revised = len(self._examples)
        return [self._current]

    def predict(self, x: Mapping[str, Any]) -> Any:
        """Return the label that the rules learned so far give to the example `x`."""
        return self.hypotheses[0].predict(x)

    def update(self, x: Mapping[str, Any], label: Hashable, advice: Advice = None) -> None:
        """Learn from one example.

        Args:
            x: the example's values, by attribute.
            label: its label.
            advice: the attributes that decide that label, if they are known.
        """
        relevant = self._relevant(advice)
        self.extend([(dict(x) if isinstance(x, Mapping) else x, label)])
        if relevant:
            self._advice[len(self._examples) - 1] = relevant

    def extend(self, examples: Iterable[tuple[Mapping[str, Any], Hashable]]) -> None:
        """Learn from `examples`, which are `(x, label)` pairs. If any is refused, none is learned."""
        space, pairs = self._rule_space(), list(map(unpack_example, examples))
        check_examples(space, pairs)
        self._examples += pairs

    def search(self, lab: Lab) -> Iterator[list[DecisionList]]:
        """Learn from the `lab`'s examples, and yield the one list of rules for the gate. `learn` calls this."""
        learner = attrs.evolve(self, space=lab.space)
        if learner._rule_space().contains(lab.incumbent) and learner.rules is None:
            learner.rules = lab.incumbent
        learner.extend(lab.examples())
        [best] = learner.hypotheses
        errors = sum(best.predict(x) != label for x, label in learner._examples)
        lab.derive(best, lab.incumbent)
        count = len(learner._examples)
        bound = None if errors else supported_error(count, size=2 ** lab.space.bits(best))
        summary = {"examples": count, "errors": errors, "error_bound": bound, "advised": len(learner._advice)}
        lab.note("concept", summary, show=[])
        yield [best]

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {
            "kind": "production rules",
            "space": self.space,
            "rules": self.rules,
            "simplicity": self.simplicity,
            "teacher": self.teacher,
        }

    def _revised(self, rules: DecisionList) -> DecisionList:
        training, given = TrainingSet(self.space, self._examples), self._given()
        self._ask_teacher(rules)
        refiner = Refiner(training, self.simplicity, given.rules if given else (), self._advice.values())
        reviser = Reviser(training, refiner)
        advised = rules
        for row, relevant in self._advice.items():
            x, label = self._examples[row]
            if row >= self._examples_revised and advised.predict(x) != label:
                advised = reviser.advised(advised, row, label, relevant)
        starts = [advised]
        # Repairs keep to one way of seeing the concept, so now and then they compete with a fresh start. Of two
        # labels, either may be the one that is simple to describe.
        if training.size >= _GROWTH_BETWEEN_RESTARTS * self._examples_at_restart and not self._advice:
            self._examples_at_restart = training.size
            commonest = Counter(label for _, label in self._examples).most_common(2 if training.n_labels == 2 else 1)
            fresh = [self.space.constant(label) for label, _ in commonest]
            starts = [advised, *fresh] if advised.rules else fresh
        return min(map(reviser.revise, starts), key=reviser.length)

    def _ask_teacher(self, rules: DecisionList) -> None:
        """Ask the teacher about each new example that the rules get wrong."""
        if self.teacher is None:
            return
        for row, (x, label) in enumerate(self._examples[self._examples_revised :], self._examples_revised):
            if row in self._advice or rules.predict(x) == label:
                continue
            if relevant := self._relevant(self.teacher(x, label)):
                self._advice[row] = relevant

    def _relevant(self, advice: Advice) -> frozenset[str]:
        names = frozenset([advice] if isinstance(advice, str) else advice or ())
        if unknown := names - self._rule_space().attributes.keys():
            raise LearnkitError(
                f"The advice names {min(unknown, key=str)!r}, which is no attribute. "
                f"Choose from {', '.join(self.space.attributes):.200}."
            )
        return names

    def _given(self) -> DecisionList | None:
        space = self._rule_space()
        rules = space.parse(self.rules) if isinstance(self.rules, str) else self.rules
        if rules is not None and not space.contains(rules):
            raise LearnkitError(f"The starting rules {rules!r:.80} are not of this space. Give them as text.")
        return rules

    def _rule_space(self) -> Rules:
        if not isinstance(self.space, Rules):
            raise LearnkitError(
                f"production-rules needs a learnkit.spaces.Rules(attributes, labels); got {self.space!r:.80}. "
                "On a space ordered by generality, use depth-first, breadth-first or version-space."
            )
        return self.space
