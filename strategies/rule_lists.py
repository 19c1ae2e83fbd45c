"""Whole rule lists that breed, as in Smith's LS-1, and the hybrid that also pays each rule."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import attrs
import numpy as np

import learnkit as lk
from learnkit.credit import Episode, ProfitSharing
from learnkit.spaces import Classifier, Classifiers

from .episodes import feedback, method_factory, require_space, within

__all__ = ["HybridRuleLists", "RuleLists"]

_GENERATIONS = 60
_FEWEST_CASES, _MOST_CASES = 2, 64
_SURVIVORS = 0.25
_CROSSOVER = 0.5
_INVERSION = 0.1
_REPAIR = 0.5
_DEVIATION = 0.3


@attrs.frozen
class RuleLists:
    """Implicit credit: only whole lists are scored, and rules that stand together tend to be inherited together.

    Crossover passes on runs of neighbours, and inversion changes who the neighbours are. `size` is the number of lists.
    """

    size: int = attrs.field(default=24, validator=within(4, whole=True), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        require_space(lab, Classifiers, self)
        yield from _evolve(lab, self.size, _Breeder(lab))


@attrs.frozen
class HybridRuleLists:
    """Implicit and explicit credit: lists breed as in `RuleLists`, while `method` judges the survivors' decisions.

    Crossover passes on the run of rules that earned most, and mutation goes to decisions that did harm.
    """

    method: Callable[[], Any] = attrs.field(default=ProfitSharing, validator=method_factory)
    size: int = attrs.field(default=24, validator=within(4, whole=True), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        require_space(lab, Classifiers, self)
        yield from _evolve(lab, self.size, _CreditedBreeder(lab, self.method()))


def _evolve(lab: lk.Lab, size: int, breeder: _Breeder) -> Iterator[list[Any]]:
    """Each generation meets fresh cases, survivors too, so that luck does not last. The shorter list wins a tie."""
    lists = [lab.start, *(lab.space.sample(lab.rng) for _ in range(size - 1))]
    generation = 0
    while True:
        affordable = lab.remaining // (max(_GENERATIONS - generation, 5) * size * len(lab.subdomains))
        cases = lab.cases(min(max(affordable, _FEWEST_CASES), _MOST_CASES))
        rivals = sorted(dict.fromkeys(lists), key=lambda rules: len(rules.rules))
        survivors = lab.test(rivals, cases).ranked()[: round(size * _SURVIVORS)]
        yield survivors
        breeder.study(survivors, cases)
        lists = [*survivors, *(breeder.child(survivors) for _ in range(size - len(survivors)))]
        generation += 1


class _Breeder:
    """Breeds blindly."""

    def __init__(self, lab: lk.Lab) -> None:
        self.lab, self.space, self.rng = lab, lab.space, lab.rng

    def study(self, survivors: list[Any], cases: list[lk.Case]) -> None:
        """Implicit credit needs no look inside a list."""

    def child(self, survivors: list[Any]) -> Any:
        parent, mate = (survivors[self.rng.integers(len(survivors), size=2).min()] for _ in range(2))
        crossed = self.rng.random() < _CROSSOVER
        child = self.mutate(self.cross(parent, mate) if crossed else parent, parent)
        if self.rng.random() < _INVERSION:
            start, stop = sorted(self.rng.integers(len(child.rules) + 1, size=2))
            child = self.space.policy(child.rules[:start] + child.rules[start:stop][::-1] + child.rules[stop:])
        self.lab.derive(child, *([parent, mate] if crossed else [parent]))
        return child

    def cross(self, parent: Any, mate: Any) -> Any:
        return self.space.crossover(parent, mate, self.rng)

    def mutate(self, child: Any, parent: Any) -> Any:
        return self.space.mutate(child, self.rng)


class _CreditedBreeder(_Breeder):
    """Breeds by the effect of each decision. One method learns from all lists, and so sees rival actions tried."""

    def __init__(self, lab: lk.Lab, method: Any) -> None:
        super().__init__(lab)
        self.method = method
        self.effects: dict[Any, list[tuple[int, Classifier, float]]] = {}

    def study(self, survivors: list[Any], cases: list[lk.Case]) -> None:
        """Replay a third of the cases with each survivor, now and then deviating, to find each decision's effect."""
        self.effects = {}
        for rules in survivors:
            chosen = self.rng.permutation(len(cases))[: len(cases) // 3 + 1]
            self.effects[rules] = [found for place in chosen for found in self._play(rules, cases[place])]

    def cross(self, parent: Any, mate: Any) -> Any:
        """Insert into the parent the better of two runs of the mate's rules."""
        earned: Counter[Classifier] = Counter()
        for _, rule, effect in self.effects[mate]:
            earned[rule] += effect  # type: ignore[assignment]
        runs = [mate.rules[slice(*sorted(self.rng.integers(len(mate.rules) + 1, size=2)))] for _ in range(2)]
        run = max(runs, key=lambda rules: sum(earned[rule] for rule in rules))
        start, stop = sorted(self.rng.integers(len(parent.rules) + 1, size=2))
        return self.space.policy(parent.rules[:start] + run + parent.rules[stop:])

    def mutate(self, child: Any, parent: Any) -> Any:
        """Put an exception before a rule that did harm: narrower, true of that message, and with another action."""
        harmful = [decision for decision in self.effects[parent] if decision[2] < 0]
        if not harmful or self.rng.random() > _REPAIR:
            return super().mutate(child, parent)
        harm = np.array([effect for _, _, effect in harmful])
        message, rule, _ = harmful[self.rng.choice(len(harmful), p=harm / harm.sum())]
        mask = rule.mask
        for place in self.rng.integers(self.space.width, size=self.rng.integers(1, 4)).tolist():
            mask |= 1 << place
        action = (rule.action + int(self.rng.integers(1, len(self.space.actions)))) % len(self.space.actions)
        place = next((at for at, other in enumerate(child.rules) if other.matches(message)), len(child.rules))
        return self.space.policy([*child.rules[:place], Classifier(mask, message & mask, action), *child.rules[place:]])

    def _play(self, rules: Any, case: lk.Case) -> list[tuple[int, Classifier, float]]:
        """The message, the rule and the effect of each decision that a rule made in one episode."""
        decisions: list[tuple[int, Classifier, int]] = []

        def policy(observation: Any) -> Any:
            message = self.space.read(observation)
            rule = rules.winner(message) or Classifier(0, 0, 0)
            deviate = self.rng.random() < _DEVIATION
            decisions.append(
                (message, rule, int(self.rng.integers(len(self.space.actions))) if deviate else rule.action)
            )
            return self.space.actions[decisions[-1][2]]

        played = feedback(self.lab, self.lab.run(policy, case), len(decisions))
        episode = Episode(
            states=[message for message, _, _ in decisions],
            actions=[action for _, _, action in decisions],
            rewards=played.rewards,
            final_state=None if played.beyond is None else self.space.read(played.beyond),
            truncated=played.truncated,
        )
        self.method.update(episode)
        effects = zip(decisions, self.method.effects(episode), strict=True)
        return [(message, rule, effect) for (message, rule, action), effect in effects if action == rule.action]
