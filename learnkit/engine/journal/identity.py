"""Whether a journal's results are results of this problem."""

import hashlib
import math
import os
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

import attrs

from learnkit.digest import TooDeep, fingerprint, old_digest, portable_digest, settings_digest, settings_of
from learnkit.engine.executors import Executor
from learnkit.engine.journal import Journal
from learnkit.engine.store.record import Entry
from learnkit.engine.store.scoring import Scoring
from learnkit.engine.store.store import Store
from learnkit.errors import LearnkitError
from learnkit.problem.cases import CaseId, CasePool, Slot
from learnkit.problem.jobs import Censored, Failure, Job, Observation, Traced
from learnkit.problem.problem import Problem
from learnkit.spaces.codec import encode

_SPOT_CHECKS = 2  # So many of the incumbent's results are checked in each subdomain, and so many of others'.
_REMEMBERED = 100  # So many fingerprints are kept, besides the first.


@attrs.define
class Identity:
    """Compares a problem with what a journal knows of it, and writes down what is new.

    Attributes:
        trusted: the user says that the problem is the same, so a doubt becomes a remark.
        remarks: what the result should say.
    """

    journal: Journal
    problem: Problem
    store: Store
    pools: Mapping[str, CasePool]
    trusted: bool
    remarks: list[str]
    _facts: dict[str, Any] = attrs.field(factory=dict)  # These are written only once every check has passed.
    _case_code: list[str] = attrs.field(factory=list)

    def check_settings(self) -> None:
        contents, scoring = self.journal.contents, self.store.scoring
        if not contents.facts:
            self._facts["scoring"] = attrs.asdict(scoring)
            return
        stored = Scoring.from_dict(contents.facts["scoring"])
        if stored != scoring:
            # Zeros stop a run until it has a floor or another normalization, so these may change in an unfinished one.
            if _unscaled(stored) != _unscaled(scoring) or (
                contents.stages and contents.stages[-1].verdicts is not None
            ):
                what = "direction, normalization, floor, objective, constraints, penalty or repeats"
                raise self._changed(f"its {what} differ")
            self._facts["scoring"] = attrs.asdict(scoring)
        # A built-in space that has grown names its `predecessors`, whose hypotheses it reads with the same results.
        spaces, space = contents.facts["spaces"], self.problem.space
        if not any(
            settings_digest(form) in spaces or self._as_of_old(partial(old_digest, settings_of(form)), spaces)
            for form in (space, *getattr(space, "predecessors", tuple)())
        ):
            self._doubt("its rule space differs")
        first = contents.entries[0]
        if (
            self.store.incumbent_belongs
            and first.key != self.store.entries[0].key
            and portable_digest(first.hypothesis.data) != portable_digest(encode(space, self.problem.incumbent))
        ):
            raise self._changed("its incumbent differs (keep the first one: the journal knows who replaced it)")

    def keep_old_ids(self) -> dict[str, set[CaseId]]:
        """Give cases the ids that they had under format version 1. Returns those whose side may have been lost."""
        contents, lost = self.journal.contents, {}
        aliases = {name: dict(found) for name, found in contents.facts.get("old ids", {}).items()}
        for name, pool in self.pools.items() if contents.from_version_1 else ():
            known, names = contents.cases.get(name, {}), aliases.setdefault(name, {})
            present = {names.get(id_, id_) for id_ in pool.positions}
            if pool.digests and present - known.keys() and known.keys() - present:
                names |= {id_: old for id_, old in pool.old_ids().items() if old in known and id_ not in known}
                self._facts["old ids"] = aliases
            pool.rename(names)
            coded = {id_ for id_, at in pool.positions.items() if pool.digests and len(set(pool.digests[at])) > 1}
            if contents.version == 1 and coded - known.keys() and known.keys() - pool.positions.keys():
                self._doubt(
                    f"it knows the cases of {name!r} by their bytecode, which differs; resume it once under the "
                    "Python that wrote it"
                )
                lost[name] = coded - known.keys()
        return lost

    def check_cases(self) -> list[tuple[str, list[Any]]]:
        """An id must go on meaning the same content. Returns the rows that are new, by subdomain."""
        rows = []
        for name, pool in self.pools.items():
            known = self.journal.contents.cases.get(name, {})
            if known and ("#0" in known) != pool.endless:
                raise self._changed(f"subdomain {name!r} was a list of cases and is a function, or the reverse")
            # A function is known by its first two cases.
            ids: dict[CaseId, CaseId] = {f"#{i}": i for i in range(2)} if pool.endless else {i: i for i in pool.sides}
            new = []
            for label, id_ in ids.items():
                case = pool.case(id_)
                content = self._content(label, case.data, pool.digests[case.position] if pool.digests else None)
                stored = known[label][1] if label in known else None
                if stored == content or (stored is not None and getattr(case.data, "id_has_content", False) is True):
                    continue  # A program's instance has its content in its id, and also a path, which may change.
                if stored is not None and not self._as_of_old(partial(_old_content, case.data), [stored]):
                    self._doubt(f"case {label!r} of subdomain {name!r} has other content")
                new.append((label, pool.sides.get(label, "search"), content))
            rows.append((name, new))
        return rows

    def check_behaviour(self, executor: Executor) -> None:
        """If the code or the data behind `evaluate` look different, run a few stored evaluations again and compare."""
        facts, subject = self.journal.contents.facts, (self.problem.evaluate, self.problem.incumbent)
        known = facts.get("behaviours")
        if (
            known is None
            or self._behaviour() in known
            or self._as_of_old(lambda: fingerprint(subject, old=True), known)
        ):
            return
        checks = self._spot_checks()
        jobs = [job for job, _ in checks]
        now = _measure(executor, jobs)
        for (job, stored), found in zip(checks, now, strict=True):
            if _same(found, stored):
                continue
            # A version 1 journal has no steady fingerprint to go by.
            unedited = "steady" not in facts or fingerprint(subject, steady=True) in facts["steady"]
            if unedited and _is_value(found) and not all(map(_same, now, _measure(executor, jobs))):
                self.remarks.append(
                    "evaluate does not repeat its results, so those in the journal could not be checked against it."
                )
            else:
                gives = found.summary if isinstance(found, Failure) else found
                self._doubt(f"evaluate has changed: a case of {job.subdomain!r} gave {stored}, and now gives {gives}")
            return

    def remember(self, *, behaviour: bool) -> None:
        """Called before and after a run, since running may change what the space or `evaluate` carries."""
        facts = self.journal.contents.facts
        if not facts:
            self.journal.on_entry(self.store.entries[0])
        while self._facts:
            self.journal.add_fact(*self._facts.popitem())
        digests = {"spaces": settings_digest(self.problem.space)}
        if behaviour:
            steady = fingerprint((self.problem.evaluate, self.problem.incumbent), steady=True)
            digests |= {"behaviours": self._behaviour(), "steady": steady}
        for name, now in digests.items():
            known = facts.get(name, [])
            if now not in known:
                self.journal.add_fact(name, [*known[:1], *known[1:][-_REMEMBERED:], now])

    def _behaviour(self) -> str:
        """Ids and the space's digest leave bytecode out, so that of functions among cases and options counts here."""
        options = portable_digest(settings_of(self.problem.space))
        code = {*self._case_code, *(options[1:] if len(set(options)) > 1 else ())}
        return fingerprint((self.problem.evaluate, self.problem.incumbent, *sorted(code)))

    def _content(self, label: CaseId, case: Any, digests: tuple[str, str] | None) -> str:
        """For a case that is a path to a file, the file's bytes count."""
        if isinstance(case, os.PathLike) and Path(case).is_file():
            with Path(case).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()[:20]
        try:
            portable, exact = digests or portable_digest(case)
        except TooDeep:  # It has an id from the user, which must do.
            return ""
        if portable != exact:
            self._case_code.append(fingerprint((label, case)))
        return portable

    def _as_of_old(self, digest: Callable[[], str], known: list[str]) -> bool:
        return self.journal.contents.from_version_1 and digest() in known

    def _spot_checks(self) -> list[tuple[Job, Observation]]:
        entries = self.store.entries
        stored = [(entry, entry.results) for entry in [entries[0], *reversed(entries[1:])]]
        stored += [(entry, {slot: found[-1]}) for (entry, slot), found in self.journal.contents.unfinished.items()]
        chosen: dict[tuple[str, bool], list[tuple[Job, Observation]]] = {}
        for entry, results in stored:
            for slot, found in results.items():
                group = chosen.setdefault((slot[0], entry.number == 0), [])
                if len(group) < _SPOT_CHECKS and _is_value(found) and (job := self._job(entry, slot)):
                    group.append((job, found))
        return [check for group in chosen.values() for check in group]

    def _job(self, entry: Entry, slot: Slot) -> Job | None:
        name, id_, repeat = slot
        if name not in self.pools or self.pools[name].side_of(id_) is None:
            return None
        case = self.pools[name].case(id_)
        return Job(entry.hypothesis, name, case.position, case.calls[repeat][1])

    def _doubt(self, how: str) -> None:
        if not self.trusted:
            raise self._changed(how, " If you know that they do, set trust_journal=True (--trust-journal).")
        if not any(remark.startswith("The journal was trusted") for remark in self.remarks):
            self.remarks.append(f"The journal was trusted, although {how}.")

    def _changed(self, how: str, override: str = "") -> LearnkitError:
        return LearnkitError(
            f"The problem has changed since the journal {self.journal.path} was written: {how}. "
            f"Its results would not hold, so undo the change or start a new journal.{override}"
        )


def _unscaled(scoring: Scoring) -> Scoring:
    measures = tuple(attrs.evolve(measure, normalization="") for measure in scoring.measures)
    return attrs.evolve(scoring, measures=measures, floor=None)


def _old_content(case: Any) -> str:
    return fingerprint(case, old=True) if callable(case) else old_digest(case)


def _measure(executor: Executor, jobs: list[Job]) -> list[Observation]:
    found = dict(executor.run(jobs, math.inf))
    return [one.observation if isinstance(one, Traced) else one for _, one in sorted(found.items())]


def _is_value(observation: Observation) -> bool:
    return not isinstance(observation, Failure | Censored)


def _same(now: Observation, stored: Observation) -> bool:
    a, b = (found if isinstance(found, tuple) else (found,) for found in (now, stored))
    return len(a) == len(b) and all(
        isinstance(x, float) and isinstance(y, float) and math.isclose(x, y, rel_tol=1e-9)
        for x, y in zip(a, b, strict=True)
    )
