"""The rules of a classifier system: their accuracy, their breeding within niches, and their deletion.

The scheme and its constants follow Butz and Wilson's description of XCS (2002), with tournament selection. Two
departures: what a rule is worth comes from the temporal method, so only its accuracy is kept here; and most mutation
is directed by the latest decisions, which about halves the trials that a large multiplexer needs.
"""

from __future__ import annotations

import math
import random
from typing import Any

import attrs

from learnkit.spaces import Classifier, Classifiers

from .memory import Memory

_RATE = 0.2  # of every running mean

# Accuracy is 1 up to a negligible error. Beyond it, it drops to _INACCURATE and then falls as a power of the error.
_NEGLIGIBLE_ERROR = 0.01  # of the range of payoffs
_INACCURATE = 0.1
_ACCURACY_POWER = 5
_LEAST_ACCURACY = 1e-30
_EXPERIENCED = 20  # firings, before a rule may absorb others or be judged unfit

_BREEDING_INTERVAL = 0.06  # decisions between breedings in a niche, as a share of the pool's size
_TOURNAMENT = 0.4  # the chance that a copy enters one
_CROSSOVER = 0.8
_DIRECTED = 0.8  # the share of mutations that are not blind
_MUTATION = 0.04  # the chance that a blind one changes a bit, and that a child's action is drawn anew
_INHERITED_FITNESS = 0.1
_COVER_SPECIFICITY = 0.4  # the share of the bits that a covering rule tests

_UNFIT = 0.1  # of the mean fitness
_DELETION_RIVALS = 6


@attrs.define(eq=False)
class Member:
    """A rule and its record.

    `last_bred` is when its niche last bred, and `niche_size` is the usual number of copies there. `fitness` is the
    share of its niches' accuracy that all its copies hold together.
    """

    rule: Classifier
    last_bred: int
    copies: int = 0
    firings: int = 0
    payoff: float = 0.0
    error: float = 0.0
    fitness: float = 0.01
    niche_size: float = 1.0

    def observe(self, payoff: float, niche_size: int, negligible: float) -> float:
        """Take in one firing, and return the rule's accuracy. The first few firings are averaged."""
        self.firings += 1
        rate = _RATE if self.firings * _RATE > 1 else 1 / self.firings
        surprise = payoff - self.payoff
        self.payoff += rate * surprise
        self.niche_size += rate * (niche_size - self.niche_size)
        self.error = error = self.error + rate * (abs(surprise) - self.error)
        if error <= negligible:
            return 1.0
        return _INACCURATE * (negligible / error) ** _ACCURACY_POWER + _LEAST_ACCURACY


class Pool:
    """At most `size` copies of rules. A niche is the rules that advocate one action for one message."""

    def __init__(self, space: Classifiers, size: int, method: Any, rng: random.Random) -> None:
        self.space, self.size, self.method, self.rng = space, size, method, rng
        self.by_action: list[dict[tuple[int, int], Member]] = [{} for _ in space.actions]  # by mask and bits
        self._memories = [Memory(space.width) for _ in space.actions]
        self._copies: list[Member] = []
        self._total_fitness = 0.0
        self._clock = 0
        self._lowest, self._highest = math.inf, -math.inf

    def advocates(self, message: int, action: int) -> list[Member]:
        """The niche. If it is empty, a random generalization of the message covers it."""
        niche = [member for (mask, bits), member in self.by_action[action].items() if message & mask == bits]
        if niche:
            return niche
        mask = self._random_bits(_COVER_SPECIFICITY)
        return [self._add(Member(Classifier(mask, message & mask, action), last_bred=self._clock))]

    def expect(self, niche: list[Member]) -> float:
        """The payoff that a niche predicts: its rules' values, weighted by fitness."""
        value = self.method.value
        return sum([value(m.rule) * m.fitness for m in niche]) / sum([m.fitness for m in niche])

    def reinforce(self, niche: list[Member], message: int, payoff: float) -> None:
        """Record how well the niche's rules predicted the payoff, and breed there if it is due."""
        self._clock += 1
        self._memories[niche[0].rule.action].add(message, payoff)
        self._lowest, self._highest = min(self._lowest, payoff), max(self._highest, payoff)
        negligible = self._negligible()
        niche_size = sum([member.copies for member in niche])
        accuracies = [member.observe(payoff, niche_size, negligible) * member.copies for member in niche]
        total, before, last_bred = sum(accuracies), 0.0, 0  # One pass also sums the old fitness and the breeding times.
        for member, accuracy in zip(niche, accuracies, strict=True):
            before += member.fitness
            last_bred += member.last_bred * member.copies
            member.fitness += _RATE * (accuracy / total - member.fitness)
        self._total_fitness += _RATE * (1 - before)
        if self._clock - last_bred / niche_size > _BREEDING_INTERVAL * self.size:
            self._breed(niche, message)

    def trim(self) -> None:
        """Delete down to size, mostly from large niches and among rules that have proved unfit."""
        copies = self._copies
        while len(copies) > self.size:
            places = self.rng.choices(range(len(copies)), k=_DELETION_RIVALS)
            (place,) = self.rng.choices(places, [self._deletion_vote(copies[place]) for place in places])
            member, copies[place] = copies[place], copies[-1]
            copies.pop()
            member.copies -= 1
            if not member.copies:
                del self.by_action[member.rule.action][member.rule[:2]]
                self._total_fitness -= member.fitness
                if hasattr(self.method, "forget"):
                    self.method.forget(member.rule)

    def _breed(self, niche: list[Member], message: int) -> None:
        for member in niche:
            member.last_bred = self._clock
        parents = self._select(niche), self._select(niche)
        differences = parents[0].rule.mask ^ parents[1].rule.mask
        swapped = differences & self.rng.getrandbits(self.space.width) if self.rng.random() < _CROSSOVER else 0
        for parent in parents:
            mask = self._mutated(parent, parent.rule.mask ^ swapped, message)
            action = self.rng.randrange(len(self.by_action)) if self.rng.random() < _MUTATION else parent.rule.action
            child = Classifier(mask, message & mask, action)
            self._add(self._subsumer(child, niche) or self._newborn(child, parent))

    def _mutated(self, parent: Member, mask: int, message: int) -> int:
        """Blind, or directed: an inaccurate parent's child gains a condition, and an accurate one's loses one."""
        if self.rng.random() > _DIRECTED:
            return mask ^ self._random_bits(_MUTATION)
        if parent.error > self._negligible():
            return mask | self._memories[parent.rule.action].telling_bit(mask, message)
        conditions = [1 << place for place in range(self.space.width) if mask >> place & 1]
        return mask ^ self.rng.choice(conditions) if conditions else mask

    def _select(self, niche: list[Member]) -> Member:
        """The fittest of a tournament that each copy enters by chance."""
        ranked = sorted(niche, key=lambda member: member.fitness / member.copies, reverse=True)
        return next((m for m in ranked if self.rng.random() > (1 - _TOURNAMENT) ** m.copies), ranked[0])

    def _subsumer(self, child: Classifier, niche: list[Member]) -> Member | None:
        """The most general proven rule that subsumes the child, or else its twin: either gains a copy instead."""
        negligible = self._negligible()
        proven = [m for m in niche if m.error <= negligible and m.firings > _EXPERIENCED and m.rule.subsumes(child)]
        twin = self.by_action[child.action].get(child[:2])
        return min(proven, key=lambda member: member.rule.mask.bit_count(), default=twin)

    def _newborn(self, rule: Classifier, parent: Member) -> Member:
        if hasattr(self.method, "inherit"):
            self.method.inherit(rule, parent.rule)
        fitness = _INHERITED_FITNESS * parent.fitness / parent.copies
        return Member(
            rule, self._clock, payoff=parent.payoff, error=parent.error, fitness=fitness, niche_size=parent.niche_size
        )

    def _add(self, member: Member) -> Member:
        if not member.copies:
            self.by_action[member.rule.action][member.rule[:2]] = member
            self._total_fitness += member.fitness
        member.copies += 1
        self._copies.append(member)
        return member

    def _deletion_vote(self, member: Member) -> float:
        relative = member.fitness / member.copies * len(self._copies) / self._total_fitness
        unfit = member.firings > _EXPERIENCED and relative < _UNFIT
        return member.niche_size / max(relative, 1e-9) if unfit else member.niche_size

    def _negligible(self) -> float:
        return _NEGLIGIBLE_ERROR * (self._highest - self._lowest)

    def _random_bits(self, chance: float) -> int:
        draw = self.rng.random
        return sum([1 << place for place in range(self.space.width) if draw() < chance])
