"""Whether `evaluate` still gives the results that a journal holds.

A few stored evaluations are made again whenever a journal is built on, since `evaluate` may read files and services
that no fingerprint covers. If the code has changed, so are all those that a verdict rests on.
"""

import itertools
import math
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import attrs
import numpy as np

from learnkit.engine.executors import Executor
from learnkit.engine.journal.doubts import Doubts
from learnkit.engine.journal.fingerprint import fingerprint
from learnkit.engine.journal.identity import remembered
from learnkit.engine.journal.writer import Journal
from learnkit.engine.store.record import Entry, Recorded, all_champions, last_attempt, standing
from learnkit.engine.store.store import Store
from learnkit.problem.cases import CasePool, Slot
from learnkit.problem.jobs import Censored, Failure, Job, Observation, Traced
from learnkit.problem.problem import Problem
from learnkit.spaces import Parameters
from learnkit.spaces.identity import functions_in

_SPOT_CHECKS = 2  # So many of the incumbent's results are checked in each subdomain, and so many of others'.
_UNCHECKED = "evaluate does not repeat its results, so those in the journal could not be checked against it."


class _Check(NamedTuple):
    job: Job
    stored: Observation


@attrs.define
class Behaviour:
    """Compares the problem's code with the journal's fingerprints of it, and its results with the stored ones.

    Attributes:
        confirmed: how many stored results were measured again and came out the same.
    """

    journal: Journal
    problem: Problem
    store: Store
    pools: Mapping[str, CasePool]
    doubts: Doubts
    confirmed: int = 0
    _sources: dict[Any, Any] = attrs.field(factory=dict)

    def check(self, executor: Executor, *, resuming: bool) -> None:
        """Refuse a problem whose results have changed.

        Args:
            executor: makes the evaluations, which are outside the budget.
            resuming: whether this call takes up one that was interrupted, so that unchanged code needs no check.
        """
        code, surroundings = self._code(), self._surroundings()
        facts = self.journal.contents.facts
        known = facts.get("code", {})
        changed = [part for part in code.keys() & known.keys() if code[part] not in known[part]]
        edited = any(known[part] for part in changed)  # A part with no fingerprint on record may be unedited.
        looks_different = changed or surroundings not in facts.get("surroundings", [surroundings])
        if looks_different or not (resuming or facts.get("noisy")):
            facts["noisy"] = False
            spot_checks = self._spot_checks()
            if self._verify(executor, list(spot_checks.values()), edited=edited) and changed:
                evidence = {key: self._check(*key) for key in self._evidence()}
                others = [check for key, check in evidence.items() if check and key not in spot_checks]
                self._verify(executor, others, edited=edited)
                judged = self.pools.keys() & {subdomain for _, (subdomain, _, _) in evidence}
                unchecked = judged - {check.job.subdomain for check in evidence.values() if check}
                if edited and unchecked:
                    self.doubts.doubt(f"its code differs, and the cases of its verdict in {min(unchecked)!r} are gone")
            if facts["noisy"] and looks_different:
                self.doubts.remarks.append(_UNCHECKED)
        for part in changed:  # From now on, going back to the earlier code is a change too.
            del known[part]
        self._remember(code, surroundings)

    def remember(self) -> None:
        """Called after a run, which may have changed what `evaluate` carries, such as a cache."""
        self._remember(self._code(), self._surroundings())
        self.journal.save_facts()

    def _remember(self, code: Mapping[str, str], surroundings: str) -> None:
        facts = self.journal.contents.facts
        known = facts.setdefault("code", {})
        for part, now in code.items():
            known[part] = remembered(known.get(part, []), now)
        facts["surroundings"] = remembered(facts.get("surroundings", []), surroundings)

    def _verify(self, executor: Executor, checks: list[_Check], *, edited: bool) -> bool:
        """Whether the stored results come out again. If not, that is a doubt, unless unedited code is just noisy."""
        differing = []
        for check, found in zip(checks, _measure(executor, checks), strict=True):
            if _same(found, check.stored):
                self.confirmed += 1
            elif edited or not _met_a_limit(found):  # The machine may be busier, or the limit lower.
                differing.append((check, found))
        if not differing:
            return True

        self.confirmed = 0
        sample = differing[: 2 * _SPOT_CHECKS * len(self.pools)]
        if not edited:
            again = _measure(executor, [check for check, _ in sample])
            if not all(map(_same, again, (found for _, found in sample))):
                self.journal.contents.facts["noisy"] = True
                return False
        (job, stored), found = differing[0]
        gives = found.summary if isinstance(found, Failure) else found
        self.doubts.doubt(f"evaluate has changed: a case of {job.subdomain!r} gave {stored}, and now gives {gives}")
        return False

    def _code(self) -> dict[str, str]:
        """A fingerprint for each part of the problem that holds code. Ids and identities leave code out."""
        space = self.problem.space
        growing = space if isinstance(space, Parameters) else None  # Its ranges are no part of what is computed.
        parts = {"evaluate": [self.problem.evaluate]}
        if not self.store.incumbent_belongs:
            parts[f"incumbent {self.store.first.number}"] = [self.problem.incumbent]
        for function, name in functions_in(space).items():
            parts.setdefault(f"function {name}", []).append(function)
        for pool in self.pools.values():
            for label, case in pool.labelled():
                portable, exact = pool.content_digests(case)
                if portable != exact:
                    parts[f"case {label} of {pool.name}"] = [case.data]
        steady = partial(fingerprint, steady=True, ignore=growing, sources=self._sources)
        return {part: " ".join(sorted(map(steady, values))) for part, values in parts.items()}

    def _surroundings(self) -> str:
        """This also covers what may differ without an edit, such as a temporary folder or learnkit's own code."""
        return fingerprint(self.problem.evaluate, sources=self._sources)

    def _evidence(self) -> Iterator[tuple[Entry, Slot]]:
        """The gate's evaluations for the standing winner, the champions and the latest finalists, newest first."""
        contents = self.journal.contents
        stages = contents.stages
        current = {champion.hypothesis for champion in all_champions(stages).values()}
        if winner := standing(stages):
            current.add(winner.hypothesis)
        latest = (last_attempt(stages), *stages[-1:])
        for stage in reversed(stages):
            if any(stage is one for one in latest) or current.intersection(stage.finalists or ()):
                yield from contents.confirming.get(stage.number, ())

    def _spot_checks(self) -> dict[tuple[Entry, Slot], _Check]:
        """A few for each subdomain, each on another case, and from the verdicts if there are any."""
        entries = [self.store.first, *reversed(self.store.entries)]
        others = ((entry, slot) for entry in entries for slot in entry.results)
        groups: dict[tuple[str, bool], int] = {}
        chosen: dict[tuple[Entry, Slot], _Check] = {}
        taken: set[Slot] = set()
        for entry, slot in itertools.chain(self._evidence(), others, self.journal.contents.unfinished):
            subdomain, *_ = slot
            group = (subdomain, entry is self.store.first)
            if groups.get(group, 0) < _SPOT_CHECKS and slot not in taken and (check := self._check(entry, slot)):
                groups[group] = groups.get(group, 0) + 1
                taken.add(slot)
                chosen[entry, slot] = check
            if len(chosen) == 2 * _SPOT_CHECKS * len(self.pools):
                break
        return chosen

    def _check(self, entry: Entry, slot: Slot) -> _Check | None:
        """None if the evaluation gave no number, or cannot be made again."""
        subdomain, id_, repeat = slot
        pool = self.pools.get(subdomain)
        stored = self.journal.contents.unfinished.get((entry, slot), [entry.results.get(slot)])[-1]
        if stored is None or isinstance(stored, Failure | Censored):
            return None
        if isinstance(entry.hypothesis, Recorded) or pool is None:
            return None
        if not pool.endless and pool.instance_of(id_) not in pool.positions:
            return None
        case = pool.case(id_)
        _, seed = case.calls[repeat]
        return _Check(Job(entry.hypothesis, subdomain, case.position, seed), stored)


def _measure(executor: Executor, checks: list[_Check]) -> list[Observation]:
    found = dict(executor.run([check.job for check in checks], math.inf)) if checks else {}
    return [one.observation if isinstance(one, Traced) else one for _, one in sorted(found.items())]


def _met_a_limit(observation: Observation) -> bool:
    return isinstance(observation, Failure) and observation.kind in ("timed out", "out of memory")


def _same(now: Observation, other: Observation) -> bool:
    if isinstance(now, Failure | Censored) or isinstance(other, Failure | Censored):
        return type(now) is type(other)
    return bool(np.allclose(now, other, rtol=1e-9, atol=0))
