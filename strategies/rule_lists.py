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

_GENERATIONS = 60  # the budget is spread over about so many
_LAST_GENERATIONS = 5  # and what is left always over at least so many more
_FEWEST_CASES, _MOST_CASES = 2, 64  # in each subdomain, for one generation
_SURVIVORS = 0.25

# How often a child is crossed, inverted, or repaired where it did harm; and how often a replayed decision is random.
_CROSSOVER = 0.5
_INVERSION = 0.1
_REPAIR = 0.5
_DEVIATION = 0.3

_DEFAULT_RULE = Classifier(mask=0, bits=0, action=0)  # what a list does where none of its rules matches


@attrs.frozen
class RuleLists:
    """Implicit credit: only whole lists are scored, and rules that stand together tend to be inherited together.

    Crossover passes on runs of neighbours, and inversion changes who the neighbours are. `size` is the number of lists.
    """

    size: int = attrs.field(default=24, validator=field_check(check_count, least=4), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        require_space(lab, Classifiers, self)
        yield from _evolve(lab, self.size, _Breeder(lab))


@attrs.frozen
class HybridRuleLists:
    """Implicit and explicit credit: lists breed as in `RuleLists`, while `method` judges the survivors' decisions.

    Crossover passes on the run of rules that earned most, and mutation goes to decisions that did harm.
    """

    method: Callable[[], Any] = attrs.field(default=ProfitSharing, validator=method_factory)
    size: int = attrs.field(default=24, validator=field_check(check_count, least=4), kw_only=True)

    def search(self, lab: lk.Lab) -> Iterator[list[Any]]:
        require_space(lab, Classifiers, self)
        yield from _evolve(lab, self.size, _CreditedBreeder(lab, self.method()))


def _evolve(lab: lk.Lab, size: int, breeder: _Breeder) -> Iterator[list[Any]]:
    """Each generation meets fresh cases, survivors too, so that luck does not last. The shorter list wins a tie."""
    lists = [lab.start, *(lab.space.sample(lab.rng) for _ in range(size - 1))]
    for generation in itertools.count():
        to_come = max(_GENERATIONS - generation, _LAST_GENERATIONS)
        affordable = lab.remaining // (to_come * size * len(lab.subdomains))
        cases = lab.cases(min(max(affordable, _FEWEST_CASES), _MOST_CASES))
        rivals = sorted(dict.fromkeys(lists), key=lambda rules: len(rules.rules))
        survivors = lab.test(rivals, cases).ranked()[: round(size * _SURVIVORS)]
        yield survivors
        breeder.study(survivors, cases)
        lists = [*survivors, *(breeder.child(survivors) for _ in range(size - len(survivors)))]


class _Breeder:
    """Breeds blindly."""

    def __init__(self, lab: lk.Lab) -> None:
        self.lab, self.space, self.rng = lab, lab.space, lab.rng

    def study(self, survivors: list[Any], cases: list[lk.Case]) -> None:
        """Implicit credit needs no look inside a list."""

    def child(self, survivors: list[Any]) -> Any:
        parent, mate = self._pick(survivors), self._pick(survivors)
        crossed = self.rng.random() < _CROSSOVER
        child = self.mutate(self.cross(parent, mate) if crossed else parent, parent)
        if self.rng.random() < _INVERSION:
            start, stop = self._span(child)
            child = self.space.policy(child.rules[:start] + child.rules[start:stop][::-1] + child.rules[stop:])
        self.lab.derive(child, *([parent, mate] if crossed else [parent]))
        return child

    def cross(self, parent: Any, mate: Any) -> Any:
        return self.space.crossover(parent, mate, self.rng)

    def mutate(self, child: Any, parent: Any) -> Any:
        return self.space.mutate(child, self.rng)

    def _pick(self, ranked: list[Any]) -> Any:
        """The better of two at random."""
        return ranked[self.rng.integers(len(ranked), size=2).min()]

    def _span(self, policy: Any) -> list[int]:
        """The start and stop of a random run of rules."""
        return sorted(self.rng.integers(len(policy.rules) + 1, size=2))


class _Judged(NamedTuple):
    """A decision that a rule made, and its effect."""

    message: int
    rule: Classifier
    effect: float


class _CreditedBreeder(_Breeder):
    """Breeds by the effect of each decision. One method learns from all lists, and so sees rival actions tried."""

    def __init__(self, lab: lk.Lab, method: Any) -> None:
        super().__init__(lab)
        self.method = method
        self.effects: dict[Any, list[_Judged]] = {}

    def study(self, survivors: list[Any], cases: list[lk.Case]) -> None:
        """Replay a third of the cases with each survivor, now and then deviating, to find each decision's effect."""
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
        if not harmful or self.rng.random() > _REPAIR:
            return super().mutate(child, parent)
        harm = np.array([decision.effect for decision in harmful])
        message, rule, _ = harmful[self.rng.choice(len(harmful), p=harm / harm.sum())]
        mask = rule.mask
        for place in self.rng.integers(self.space.width, size=self.rng.integers(1, 4)).tolist():
            mask |= 1 << place
        action = (rule.action + int(self.rng.integers(1, len(self.space.actions)))) % len(self.space.actions)
        place = next((at for at, other in enumerate(child.rules) if other.matches(message)), len(child.rules))
        return self.space.policy([*child.rules[:place], Classifier(mask, message & mask, action), *child.rules[place:]])

    def _play(self, rules: Any, case: lk.Case) -> list[_Judged]:
        """Learn from one episode, and judge those of its decisions that followed the rules."""
        messages, winners, actions = [], [], []

        def policy(observation: Any) -> Any:
            messages.append(self.space.read(observation))
            winners.append(rules.winner(messages[-1]) or _DEFAULT_RULE)
            deviate = self.rng.random() < _DEVIATION
            actions.append(int(self.rng.integers(len(self.space.actions))) if deviate else winners[-1].action)
            return self.space.actions[actions[-1]]

        outcome = self.lab.run(policy, case)
        if not actions:
            return []
        played = feedback(self.lab, outcome, len(actions))
        beyond = None if played.beyond is None else self.space.read(played.beyond)
        episode = Episode(messages, actions, played.rewards, final_state=beyond, truncated=played.truncated)
        self.method.update(episode)
        judged = map(_Judged, messages, winners, self.method.effects(episode))
        return [one for one, action in zip(judged, actions, strict=True) if action == one.rule.action]
