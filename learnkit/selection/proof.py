"""A selector's rules at the gate. Each hypothesis meets the incumbent on the unseen cases that are sent to it."""

import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence

import attrs
import numpy as np

from learnkit.engine.confirmation.runner import Runner
from learnkit.engine.running.scheduler import Plan
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry, Stage
from learnkit.engine.store.scoring import objective_of
from learnkit.evaluation import SubdomainVerdict, Verdict, pwin
from learnkit.evaluation.looks import MOST_CASES, Look
from learnkit.evaluation.trial import Trial, judge
from learnkit.evaluation.wording import reason
from learnkit.problem.cases import Slot, slots_of
from learnkit.selection.conditions import contains
from learnkit.selection.rules import Rule, routes
from learnkit.selection.sample import Sample

ITS_CASES = "its cases"
"""The one subdomain of a rule's verdict."""


class RuleTrial:
    """One look at as many unseen cases as the stage can pay for. Rules name their hypotheses by entry numbers.

    Args:
        planned: the rules to test.
        standing: the proven rules of an earlier call, which the new ones must beat.
    """

    def __init__(
        self, session: Session, stage: Stage, unseen: Sample, planned: Sequence[Rule], standing: Sequence[Rule]
    ) -> None:
        self.runner = Runner(session, stage)
        self._session, self._store, self._gate = session, session.store, session.settings.gate
        self._planned, self._standing = planned, standing
        self._sample = self._run(unseen, math.inf if stage.allowance is None else stage.allowance)

    def judged(self, searched: Sample) -> list[Rule]:
        """The planned rules with their verdicts. All hypotheses share one risk, by Hochberg's procedure."""
        store, scoring = self._store, self._store.scoring
        entries = {str(rule.hypothesis): store.entries[int(rule.hypothesis)] for rule in self._planned}
        if not entries:
            return []
        sent_to = routes(self._planned, self._sample.table, -1)
        slots = {name: self._slots(sent_to == entry.number) for name, entry in entries.items()}
        gains = {name: self._gains(entry, slots[name]) for name, entry in entries.items()}
        trial = Trial(
            self._gate,
            entries,
            objective=objective_of(self._session.problem),
            margins=scoring.margins,
            before=self._seen(searched, entries),
        )
        trial.look(
            {name: (rows, Look(cases=len(rows), share=1.0, last=True)) for name, rows in gains.items()},
            {name: scoring.paired(entry.results, store.first.results, slots[name]) for name, entry in entries.items()},
        )
        failures = {name: self._failure(entry, slots[name]) for name, entry in entries.items()}
        for name, entry in entries.items():
            if failure := failures[name]:
                trial.fail(name, failure)
            elif {entry, store.first} & self.runner.cut_short:  # The case that is missing is a slow one.
                trial.withhold(name)
        found = trial.verdict().subdomains
        return [self._with_verdict(rule, found[rule.hypothesis], failures[rule.hypothesis]) for rule in self._planned]

    def beats_standing(self, proven: Sequence[Rule]) -> bool:
        """Whether these rules win against the standing ones, on the cases where the two differ."""
        store, table = self._store, self._sample.table
        new, old = (routes(rules, table, store.first.number).tolist() for rules in (proven, self._standing))
        gains = [
            self._gains(store.entries[ours], case.slots, store.entries[theirs])[:, 0]
            for case, ours, theirs in zip(self._sample.cases, new, old, strict=True)
            if ours != theirs
        ]
        known = np.concatenate([[], *gains])
        return judge(attrs.evolve(self._gate, tolerance=0.0), {ITS_CASES: known}).accepted

    def _run(self, unseen: Sample, evaluations: float) -> Sample:
        """Run the first cases that can be paid for, and return them. Those of the incumbent are passed over."""
        store, first = self._store, self._store.first.number
        new, old = (routes(rules, unseen.table, first).tolist() for rules in (self._planned, self._standing))
        plan: Plan = {}
        taken = np.zeros(len(unseen), dtype=bool)
        counts: Counter[int] = Counter()
        for row, case in enumerate(unseen.cases):
            rivals = [store.entries[number] for number in dict.fromkeys([new[row], old[row]]) if number != first]
            if not rivals or counts[new[row]] >= (self._gate.max_cases or MOST_CASES):
                continue
            jobs = self._session.scheduler.plan(rivals, store.first, [case])
            if len(plan) + len(jobs) > evaluations:
                break
            plan |= jobs
            taken[row] = True
            counts[new[row]] += 1
        self.runner.run(plan)
        return unseen.take(taken)

    def _seen(self, searched: Sample, entries: Mapping[str, Entry]) -> dict[str, np.ndarray]:
        """What the search saw of each hypothesis, for the guard.

        Its own cases were picked for looking good, so a bad tail among the other cases counts as a warning.
        """
        sent_to = routes(self._planned, searched.table, -1)
        seen = {}
        for name, entry in entries.items():
            own = sent_to == entry.number
            seen[name] = self._gains(entry, slots_of(searched.take(own).cases))
            seen[f"{name} elsewhere"] = self._gains(entry, slots_of(searched.take(~own).cases))
        return seen

    def _slots(self, mask: np.ndarray) -> list[Slot]:
        return slots_of(itertools.compress(self._sample.cases, mask))

    def _gains(self, entry: Entry, slots: Sequence[Slot], baseline: Entry | None = None) -> np.ndarray:
        """By case and measure, where there is a number. By default the baseline is the incumbent."""
        (gains,), _ = self._store.scoring.gains([entry.known], (baseline or self._store.first).results, slots)
        return gains[~np.isnan(gains[:, 0])]

    def _failure(self, entry: Entry, slots: Sequence[Slot]) -> str | None:
        """Only its own cases count. It may well fail on those that the rules keep from it."""
        if self._store.scoring.penalty is not None:
            return None
        own = set(slots)
        return next((failure.summary for slot, failure in entry.faults(self._store.first) if slot in own), None)

    def _with_verdict(self, rule: Rule, found: SubdomainVerdict, failure: str | None) -> Rule:
        """A rule is dropped if its own cases show a loss, though its hypothesis won on all of its rules together."""
        inside = self._slots(contains(rule.conditions, self._sample.table))
        own = self._gains(self._store.entries[int(rule.hypothesis)], inside)[:, 0]
        loses = own.size > 1 and pwin(own + self._gate.tolerance) < self._gate.risk
        measure, failures = self._store.scoring.measures[0], {ITS_CASES: failure} if failure else {}
        why = reason({ITS_CASES: found}, measure, self._gate.tolerance, failures, accepted=found.proven)
        if found.proven and loses:
            why = "It lost on the cases of this rule."
        elif found.proven:
            why = "It won on its cases." if found.status == "won" else "It is within the tolerance on its cases."
        elif found.passed:
            why = "It passed, but not by enough to be proven beside the other hypotheses."
        verdict = Verdict(accepted=found.proven and not loses, reason=why, subdomains={ITS_CASES: found})
        return attrs.evolve(rule, verdict=verdict)
