"""The rounds of the strategy: explore around the rule, assign credit, take a step."""

import math
from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

import learnkit as lk
from learnkit.spaces import ExploringRule

from .explanation import note_fallback, note_findings
from .kind import Kind
from .learner import Learner
from .runs import Group, gain_on, run_groups
from .sample import Sample
from .steering import Steering
from .temporal import TemporalCredit

_MOST_PAIRS = 4  # of perturbations on a case in one round
_RUNS_A_CASE = 7  # A case serves for at least so many runs, since the incumbent has to run on each.
_RECORDED = 500_000  # A search records about so many decisions in all, which bounds the size of its journal.
_FEWEST_RECORDED, _MOST_RECORDED = 1024, 16_384  # in one run
_SECOND_LOOK = 1 / 4  # The share of the budget after which the terms are chosen again, if some were left out.
_PATIENCE = 1 / 3  # The share of the budget after which direct tests must show a gain,
_FEWEST_TESTS = 30  # if there have been this many,
_LEAST_SIGNIFICANCE = 0.5  # of so many standard errors.


class Search:
    """One search. It depends on nothing but the lab, so that a journal can replay it."""

    def __init__(self, lab: lk.Lab, method: Any) -> None:
        self._lab, self._method = lab, method
        self._nothing = lab.space.joined(space.parse("0") for space in lab.space.spaces)
        self._rule = lab.start if lab.starts else lab.incumbent
        if not _fits(self._rule, self._nothing):
            self._rule = self._nothing
        self._learner: Learner | None = None
        self._steering = Steering(lab.subdomains, lab.gate.tolerance)
        self._cases: dict[str, lk.Case] = {}
        self._uses = dict.fromkeys(lab.subdomains, _RUNS_A_CASE)
        self._budget = max(self._runs_left, 1)
        self._recorded = int(np.clip(_RECORDED // self._budget, _FEWEST_RECORDED, _MOST_RECORDED))

    def run(self) -> Iterator[list[Any]]:
        lab = self._lab
        yield [self._rule]  # So that the lab, if time runs out at once, never makes a finalist of an explorer.
        trouble = None
        try:
            trouble = yield from self._rounds()
        finally:  # The lab may end the search at any test.
            if trouble:
                note_fallback(lab, trouble)
            elif self._learner:
                note_findings(lab, self._learner, self._rule)
        if trouble:
            yield from lab.delegate("population")

    @property
    def _runs_left(self) -> int:
        return self._lab.remaining // self._lab.problem.repeats

    def _rounds(self) -> Generator[list[Any], None, str | None]:
        """Returns why credit assignment is of no use here, if so it proves."""
        lab, steering = self._lab, self._steering
        # With few runs, many small rounds do best. With many, larger ones keep workers busy.
        pairs = int(np.clip(math.sqrt(self._budget) / 4, 1, _MOST_PAIRS))
        cases_a_round = max(int(math.sqrt(self._budget) / 15), 1)
        group_cost, checks = 2 * pairs + 2, min(len(lab.subdomains), 1 + self._budget // 30)
        if self._budget < 2 + group_cost + checks:
            return "The budget was too small for a round of exploring"
        if (learner := self._first_learner()) is None:
            return "No recorded run both succeeded and gave the rule a choice between options that differ"
        has_looked_again = False
        while count := min(cases_a_round, max(self._runs_left - checks, 0) // group_cost):
            progress = 1 - self._runs_left / self._budget
            if progress > _SECOND_LOOK and not has_looked_again:
                has_looked_again, learner = True, self._renewed(learner)
            learner.survey(steering.emphasis, progress, steering.significance(learner.noise))
            plans = [(learner.explorers(pairs), self._next_case(2 * pairs + 1)) for _ in range(count)]
            self._learner = learner
            self._learn(learner, run_groups(lab, plans))
            if (
                steering.tests >= _FEWEST_TESTS
                and progress >= _PATIENCE
                and steering.significance(learner.noise) < _LEAST_SIGNIFICANCE
            ):
                return "Direct tests showed no gain from the steps that credit assignment proposed"
            yield [self._rule]
        self._check(learner, checks)
        yield [self._rule]
        return None

    def _next_case(self, runs: int) -> lk.Case:
        name = self._steering.next_subdomain()
        if self._uses[name] >= _RUNS_A_CASE:
            self._cases[name], self._uses[name] = self._lab.cases(1, name)[0], 0
        self._uses[name] += runs
        return self._cases[name]

    def _first_learner(self) -> Learner | None:
        """Record the starting rule until it meets a choice, since the terms and their scales come from its options."""
        lab, spaces = self._lab, self._lab.space.spaces
        count = min(len(lab.subdomains), 1 + self._budget // 16)
        for is_retry in (False, True):
            plans = [([self._recording()], self._next_case(_RUNS_A_CASE if is_retry else 0)) for _ in range(count)]
            runs = [(group.subdomain, run) for group in run_groups(lab, plans) for run in group.runs]
            samples: list[dict[str, Sample]] = [{} for _ in spaces]
            for name, run in runs:
                for found, own in zip(samples, run.trace.kinds, strict=True):
                    if (sample := Sample(own.options, own.counts)).has_choice():
                        found[name] = sample
            if any(samples):
                kinds = [Kind(*given, lab.rng) for given in zip(spaces, self._rule.rules, samples, strict=True)]
                temporal = TemporalCredit(self._method, lab.subdomains)
                temporal.has_feedback = any(run.trace.has_feedback for _, run in runs)
                return Learner(lab, kinds, temporal, self._recorded)
            self._uses = dict.fromkeys(lab.subdomains, _RUNS_A_CASE)
        return None

    def _recording(self) -> ExploringRule:
        return ExploringRule(rule=self._rule, perturbation=self._nothing, label=int(self._lab.rng.integers(2**53)))

    def _renewed(self, learner: Learner) -> Learner:
        """A learner whose compounds are those of the features that have proved useful, if not all had room."""
        if all(kind.is_complete for kind in learner.kinds):
            return learner
        pairs = zip(learner.kinds, self._rule.rules, strict=True)
        kinds = [Kind(kind.space, rule, kind.samples, self._lab.rng) for kind, rule in pairs]
        return Learner(self._lab, kinds, learner.temporal, self._recorded)

    def _learn(self, learner: Learner, groups: list[Group]) -> None:
        tests = [(group.subdomain, group.gain) for group in groups]
        if not (self._steering.is_disaster(tests, learner.noise) and learner.take_back()):
            learner.learn(groups, self._steering.emphasis)
            self._steering.record([(name, gain) for name, gain in tests if math.isfinite(gain)], learner.noise)
        former, self._rule = self._rule, learner.short_rule()
        self._lab.derive(self._rule, former)

    def _check(self, learner: Learner, count: int) -> None:
        """The last step has met no direct test yet. It is taken back if it does very badly."""
        lab, cases = self._lab, list(self._cases.values())[:count]
        tests = zip(cases, lab.test_each([([self._rule], [case]) for case in cases]), strict=True)
        gains = [(case.subdomain, gain_on(lab, scores, self._rule, case)) for case, scores in tests]
        known = [(name, gain) for name, gain in gains if gain is not None]
        if self._steering.is_disaster(known, learner.noise) and learner.take_back():
            self._rule = learner.short_rule()


def _fits(rule: Any, example: Any) -> bool:
    """Whether it is a rule of the example's space, of any size."""
    if type(rule) is not type(example) or rule.kinds != example.kinds:
        return False
    return [one.features for one in rule.rules] == [one.features for one in example.rules]
