"""Whole rule lists that breed, as in Smith's LS-1, and the hybrid that also pays each rule."""

from __future__ import annotations

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import attrs
import numpy as np

import learnkit as lk
from learnkit.checks import check_count, field_check
from learnkit.credit import Episode, ProfitSharing
from learnkit.spaces import Classifier, Classifiers

from .episodes import feedback, method_factory, require_space

__all__ = ["HybridRuleLists", "RuleLists"]

_PLANNED_GENERATIONS = 60
_FEWEST_GENERATIONS_LEFT = 5  # The rest of the budget is spread over so many, or one lucky round could decide.
_FEWEST_CASES_PER_SUBDOMAIN, _MOST_CASES_PER_SUBDOMAIN = 2, 64
_SURVIVING_SHARE = 0.25

_CROSSOVER_RATE = 0.5
_INVERSION_RATE = 0.1
_REPAIR_RATE = 0.5
_EXPLORATION_RATE = 0.3  # Some replayed decisions are random, since credit needs to see other actions tried.

_DEFAULT_RULE = Classifier(mask=0, bits=0, action=0)  # It takes the credit where none of a list's rules matches.


@attrs.frozen
class RuleLists:
    """Evolves whole lists of `Classifiers` rules by a genetic algorithm, as Smith's LS-1 does.

    Credit is implicit: only whole lists are scored, and rules that stand together tend to be inherited together.
    Crossover passes on runs of neighbours, and inversion changes who the neighbours are.

    Attributes:
        size: the number of lists in a generation.
    """

    size: int = attrs.field(default=24, validator=field_check(check_count, least=4), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        """Breed lists in the `lab`, and yield each generation's survivors, best first. `learn` calls this."""
        require_space(lab, Classifiers, self)
        yield from _evolve(lab, self.size, _ListBreeder(lab))

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "rule lists", "size": self.size}


@attrs.frozen
class HybridRuleLists:
    """Evolves lists as `RuleLists` does, guided by explicit credit for the survivors' decisions.

    Crossover passes on the run of rules that earned most, and mutation goes to decisions that did harm.

    Attributes:
        method: makes the temporal credit method that judges the decisions, as the class `credit.ProfitSharing` does.
        size: the number of lists in a generation.
    """

    method: Callable[[], Any] = attrs.field(default=ProfitSharing, validator=method_factory)
    size: int = attrs.field(default=24, validator=field_check(check_count, least=4), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        """Breed lists in the `lab`, and yield each generation's survivors, best first. `learn` calls this."""
        require_space(lab, Classifiers, self)
        yield from _evolve(lab, self.size, _CreditedListBreeder(lab, self.method()))

    def journal_identity(self) -> dict[str, Any]:
        """What a journal knows it by."""
        return {"kind": "hybrid rule lists", "method": self.method, "size": self.size}


def _evolve(lab: lk.Lab, size: int, breeder: _ListBreeder) -> Iterator[list[Any]]:
    """Each generation meets fresh cases, survivors too, so that luck does not last. The shorter list wins a tie."""
    lists = [lab.start, *(lab.space.sample(lab.rng) for _ in range(size - 1))]
    for generation in itertools.count():
        to_come = max(_PLANNED_GENERATIONS - generation, _FEWEST_GENERATIONS_LEFT)
        affordable = lab.remaining // (to_come * size * len(lab.subdomains))
        cases = lab.cases(min(max(affordable, _FEWEST_CASES_PER_SUBDOMAIN), _MOST_CASES_PER_SUBDOMAIN))
        rivals = sorted(dict.fromkeys(lists), key=lambda rules: len(rules.rules))
        survivors = lab.test(rivals, cases).ranked()[: round(size * _SURVIVING_SHARE)]
        yield survivors
        breeder.assign_credit(survivors, cases)
        lists = [*survivors, *(breeder.child(survivors) for _ in range(size - len(survivors)))]


class _ListBreeder:
    """Makes children by crossover, mutation and inversion, knowing only how the lists rank."""

    def __init__(self, lab: lk.Lab) -> None:
        self.lab, self.space, self.rng = lab, lab.space, lab.rng

    def assign_credit(self, survivors: list[Any], cases: list[lk.Case]) -> None:
        """Implicit credit needs no look inside a list."""

    def child(self, survivors: list[Any]) -> Any:
        parent, mate = self._tournament(survivors), self._tournament(survivors)
        crossed = self.rng.random() < _CROSSOVER_RATE
        child = self.mutate(self.cross(parent, mate) if crossed else parent, parent)
        if self.rng.random() < _INVERSION_RATE:
            start, stop = self._span(child)
            child = self.space.policy(child.rules[:start] + child.rules[start:stop][::-1] + child.rules[stop:])
        self.lab.derive(child, *([parent, mate] if crossed else [parent]))
        return child

    def cross(self, parent: Any, mate: Any) -> Any:
        return self.space.crossover(parent, mate, self.rng)

    def mutate(self, child: Any, parent: Any) -> Any:
        return self.space.mutate(child, self.rng)

    def _tournament(self, ranked: list[Any]) -> Any:
        """The better of two at random."""
        return ranked[self.rng.integers(len(ranked), size=2).min()]

    def _span(self, policy: Any) -> list[int]:
        """The start and stop of a random run of rules."""
        return sorted(self.rng.integers(len(policy.rules) + 1, size=2))


class _Decision(NamedTuple):
    """A decision that a rule made, and its effect."""

    message: int
    rule: Classifier
    effect: float


class _CreditedListBreeder(_ListBreeder):
    """Breeds by the effect of each decision. One method learns from all lists, and so sees rival actions tried."""

    def __init__(self, lab: lk.Lab, method: Any) -> None:
        super().__init__(lab)
        self.method = method
        self.effects: dict[Any, list[_Decision]] = {}

    def assign_credit(self, survivors: list[Any], cases: list[lk.Case]) -> None:
        """Replay a third of the cases with each survivor, now and then exploring, to find each decision's effect."""
        self.effects = {}
        for rules in survivors:
            chosen = self.rng.permutation(len(cases))[: len(cases) // 3 + 1]
            self.effects[rules] = [found for place in chosen for found in self._play(rules, cases[place])]

    def cross(self, parent: Any, mate: Any) -> Any:
        """Insert into the parent the better of two runs of the mate's rules."""
        earned: dict[Classifier, float] = defaultdict(float)
        for _, rule, effect in self.effects[mate]:
            earned[rule] += effect
        runs = [mate.rules[slice(*self._span(mate))] for _ in range(2)]
        run = max(runs, key=lambda rules: sum(earned[rule] for rule in rules))
        start, stop = self._span(parent)
        return self.space.policy(parent.rules[:start] + run + parent.rules[stop:])

    def mutate(self, child: Any, parent: Any) -> Any:
        """Put an exception before a rule that did harm: narrower, true of that message, and with another action."""
        harmful = [decision for decision in self.effects[parent] if decision.effect < 0]
        if not harmful or self.rng.random() > _REPAIR_RATE:
            return super().mutate(child, parent)
        harm = np.array([decision.effect for decision in harmful])
        message, rule, _ = harmful[self.rng.choice(len(harmful), p=harm / harm.sum())]
        mask = rule.mask
        for place in self.rng.integers(self.space.width, size=self.rng.integers(1, 4)).tolist():
            mask |= 1 << place
        action = (rule.action + int(self.rng.integers(1, len(self.space.actions)))) % len(self.space.actions)
        place = next((at for at, other in enumerate(child.rules) if other.matches(message)), len(child.rules))
        exception = Classifier(mask, message & mask, action)
        return self.space.policy([*child.rules[:place], exception, *child.rules[place:]])

    def _play(self, rules: Any, case: lk.Case) -> list[_Decision]:
        """Learn from one episode, and judge those of its decisions that followed the rules."""
        messages, winners, actions = [], [], []

        def policy(observation: Any) -> Any:
            messages.append(self.space.read(observation))
            winners.append(rules.winner(messages[-1]) or _DEFAULT_RULE)
            explore = self.rng.random() < _EXPLORATION_RATE
            actions.append(int(self.rng.integers(len(self.space.actions))) if explore else winners[-1].action)
            return self.space.actions[actions[-1]]

        outcome = self.lab.run(policy, case)
        if not actions:
            return []
        played = feedback(self.lab, outcome, len(actions))
        final = None if played.final_state is None else self.space.read(played.final_state)
        episode = Episode(messages, actions, played.rewards, final_state=final, truncated=played.truncated)
        self.method.update(episode)
        decisions = map(_Decision, messages, winners, self.method.effects(episode))
        return [one for one, action in zip(decisions, actions, strict=True) if action == one.rule.action]
