"""Whether a journal's results are results of this problem: its scoring, its space and its cases."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import attrs

from learnkit.digest import digest
from learnkit.engine.journal import migrations
from learnkit.engine.journal.doubts import Doubts
from learnkit.engine.journal.hypotheses import find_incumbent, stored_data
from learnkit.engine.journal.task import Task
from learnkit.engine.journal.writer import Journal
from learnkit.engine.store.record import Entry
from learnkit.engine.store.scoring import Scoring
from learnkit.engine.store.store import Store
from learnkit.errors import LearnkitError
from learnkit.problem.cases import CasePool
from learnkit.problem.problem import Problem
from learnkit.spaces.codec import decode
from learnkit.spaces.identity import identity_of
from learnkit.spaces.parameters.growth import NotGrown, carried_over

_REMEMBERED = 100  # So many digests of one thing are kept, besides the first.


@attrs.define
class Identity:
    """Compares a problem with what a journal knows of it. Nothing is written until `record` is called."""

    journal: Journal
    problem: Problem
    store: Store
    pools: Mapping[str, CasePool]
    doubts: Doubts
    _changed_entries: list[Entry] = attrs.field(factory=list)

    def restore(self, task: Task) -> None:
        """Check the scoring and the space, and fill the store with the journal's entries."""
        contents = self.journal.contents
        if not contents.facts:
            contents.facts["scoring"] = attrs.asdict(self.store.scoring)
            self._changed_entries.append(self.store.first)
            return
        kinds = migrations.translators(contents.facts)
        translators = [kind(contents, self.problem, self.pools, self.doubts.doubt) for kind in kinds]
        self._check_scoring()
        for translator in translators:
            translator.space()
            translator.cases()
        self._restore_entries()
        for translator in translators:
            translator.calls(task, self.store)
            if self.problem.evaluate is not None:
                translator.code(self.store)

    def check_cases(self) -> dict[str, list[Any]]:
        """An id must go on meaning the same content. Returns the rows that are new, by subdomain."""
        return {name: self._new_rows(pool) for name, pool in self.pools.items()}

    def record(self, new_cases: Mapping[str, list[Any]]) -> None:
        """Write what is new, now that every check has passed."""
        for entry in self._changed_entries:
            self.journal.add_entry(entry, outside=entry is self.store.first and not self.store.incumbent_belongs)
        for name, rows in new_cases.items():
            self.journal.add_cases(name, rows)
        self.remember_space()

    def remember_space(self) -> None:
        """Called before and after a run, since running may change the attributes of a user's space."""
        facts = self.journal.contents.facts
        facts["space"] = identity_of(self.problem.space)
        facts["space digests"] = remembered(facts.get("space digests", []), digest(facts["space"]))
        self.journal.save_facts()

    def _check_scoring(self) -> None:
        contents, scoring = self.journal.contents, self.store.scoring
        stored = Scoring.from_dict(contents.facts["scoring"])
        if stored == scoring:
            return
        # Zeros stop a run until it has a floor or another normalization, so these may change in an unfinished one.
        finished = contents.stages and contents.stages[-1].finished
        if finished or _unscaled(stored) != _unscaled(scoring):
            what = "direction, normalization, floor, objective, constraints, penalty or repeats"
            raise self.doubts.refusal(f"its {what} differ")
        contents.facts["scoring"] = attrs.asdict(scoring)

    def _restore_entries(self) -> None:
        contents, space = self.journal.contents, self.problem.space
        incumbent = find_incumbent(contents, self.problem)
        stored = {entry: entry.hypothesis.data for entry in contents.entries}
        same_space = digest(identity_of(space)) in contents.facts.get("space digests", ())
        current = stored_data(contents, space) if same_space else self._data_for_new_space()
        for entry, data in current.items():
            entry.hypothesis = decode(space, data)
            if data != stored[entry]:
                self._changed_entries.append(entry)
        self.store.restore(contents.entries, contents.spent, incumbent)
        first = self.store.first
        was_outside = first in stored and stored[first] is None
        if first not in stored or (was_outside and not same_space):  # It may have new parameters, or lie inside now.
            self._changed_entries.append(first)

    def _data_for_new_space(self) -> dict[Entry, Any]:
        """The stored hypotheses, as those of a space that has grown. Any other change of the space is in doubt."""
        contents, space = self.journal.contents, self.problem.space
        contents.facts["space digests"] = []  # The earlier space may not hold the hypotheses that come now.
        data = stored_data(contents, space)
        try:
            grown = carried_over(list(data.values()), space, contents.facts.get("space"), self.problem.incumbent)
        except NotGrown as reason:
            self.doubts.doubt(f"its rule space differs{reason}")
            return data
        contents.facts["space changes"] = contents.facts.get("space changes", 0) + 1
        return dict(zip(data, grown, strict=True))

    def _new_rows(self, pool: CasePool) -> list[Any]:
        known = self.journal.contents.cases.get(pool.name, {})
        if known and ("#0" in known) != pool.endless:
            raise self.doubts.refusal(f"subdomain {pool.name!r} was a list of cases and is a function, or the reverse")
        cases = dict(pool.labelled())
        names_files = not pool.endless and all(_is_file(case.data) for case in cases.values())
        rows = []
        for label, case in cases.items():
            _, stored = known.get(label, (None, None))
            if stored is not None and getattr(case.data, "id_has_content", False) is True:
                continue  # A program's instance has its content in its id, and also a path, which may change.
            own, _ = pool.content_digests(case)
            counts_as_file = names_files or (isinstance(case.data, os.PathLike) and _is_file(case.data))
            content = _file_digest(case.data) if counts_as_file else own
            if stored == content:
                continue
            if not counts_as_file and stored is not None and _is_file(case.data) and stored == _file_digest(case.data):
                continue  # The list has gained a case that is no file.
            if stored not in (None, own):  # A case that was known by its name adopts the bytes of its file.
                self.doubts.doubt(f"case {_shown(label, case.data)} of subdomain {pool.name!r} has other content")
            rows.append((label, pool.roles.get(label, "search"), content))
        return rows


def remembered(known: list[str], now: str) -> list[str]:
    """The digests that one thing has had, with this one. The first stays, since a new process starts from it."""
    return known if now in known else [*known[:1], *known[1:][-_REMEMBERED:], now]


def _unscaled(scoring: Scoring) -> Scoring:
    measures = tuple(attrs.evolve(measure, normalization="") for measure in scoring.measures)
    return attrs.evolve(scoring, measures=measures, floor=None)


def _is_file(case: Any) -> bool:
    # Unlike `Path.is_file`, this never raises for a text that is too long to be a path.
    return isinstance(case, str | os.PathLike) and os.path.isfile(case)  # noqa: PTH113


def _file_digest(path: Any) -> str:
    try:
        with Path(path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:20]
    except OSError as error:
        raise LearnkitError(f"The case {path} is a file that cannot be read: {error.strerror}.") from error


def _shown(label: Any, case: Any) -> str:
    return f"{os.fspath(case)!r:.200}" if isinstance(case, str | os.PathLike) else repr(label)
