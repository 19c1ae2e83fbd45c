"""What is known: every hypothesis and result of a run. The store tells its listeners of each new fact."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from learnkit.digest import digest
from learnkit.engine.store.record import Entry, Recorded, Stage, compact
from learnkit.engine.store.scoring import Scoring
from learnkit.evaluation import Verdict
from learnkit.problem.cases import Slot
from learnkit.problem.jobs import Observation
from learnkit.problem.problem import Problem
from learnkit.problem.provenance import key_of
from learnkit.spaces.codec import belongs

_RECENT = 500  # An entry is packed once at least so many newer ones exist.


class Listener:
    """Hears what happens in a run. The journal, the progress bar and a user's callback are listeners."""

    def on_entry(self, entry: Entry) -> None:
        """A hypothesis is new, or its parents are."""

    def on_observation(self, entry: Entry, slot: Slot, observation: Observation, trace: bytes | None) -> None:
        """An evaluation has ended."""

    def on_stage(self, stage: Stage) -> None:
        """A stage has begun, or has been taken up again, or has changed."""

    def on_reading(self, remaining: int) -> None:
        """A timed search has estimated the evaluations that it has left."""

    def on_shortlist(self, shortlist: Sequence[Any]) -> None:
        """The strategy has named its best so far."""

    def on_look(self, verdict: Callable[[], Verdict]) -> None:
        """The gate has looked at a finalist. Its `verdict` so far is worked out on request."""


class Store:
    """The cache and the count.

    Attributes:
        spent: the number of evaluations.
        zeros: how many of them gave exactly zero.
        first: the problem's own incumbent.
        baseline: the incumbent that new hypotheses face.
    """

    def __init__(self, problem: Problem) -> None:
        self.scoring = Scoring.of(problem)
        self.entries: list[Entry] = []
        self.spent = self.zeros = 0
        self.listeners: list[Listener] = []
        self.incumbent_belongs = belongs(problem.space, problem.incumbent)
        self._problem = problem
        self._by_key: dict[str, Entry] = {}
        self.restore([], 0)

    def restore(self, entries: list[Entry], spent: int, incumbent: Entry | None = None) -> None:
        """Take over a journal's entries. The problem's `incumbent` is found among them if it is not given, or added."""
        self.entries, self.spent = entries, spent
        readable = [entry for entry in entries if not isinstance(entry.hypothesis, Recorded)]
        self._by_key = {self.key(entry.hypothesis): entry for entry in readable}
        key = self.key(self._problem.incumbent)
        incumbent = incumbent or self._by_key.get(key)
        if incumbent is None:
            number = len(entries)
            incumbent = Entry(number=number, key=key, hypothesis=None, baseline=number, first_evaluation=spent)
            entries.append(incumbent)
        incumbent.hypothesis = self._problem.incumbent
        self.first = self.baseline = self._by_key[key] = incumbent
        self.zeros = sum(has_zero(found) for entry in entries for found in entry.results.values())

    def find(self, hypothesis: Any) -> Entry | None:
        """The entry of this hypothesis, or of an equal one."""
        if hypothesis is self._problem.incumbent:
            return self.first
        return self._by_key.get(self.key(hypothesis))

    def entry(self, hypothesis: Any) -> Entry:
        """As `find`, but a new hypothesis gets an entry."""
        if hypothesis is self._problem.incumbent:
            return self.first
        key = self.key(hypothesis)
        found = self._by_key.get(key)
        if found is None:
            found = self._by_key[key] = Entry(
                number=len(self.entries),
                key=key,
                hypothesis=hypothesis,
                baseline=self.baseline.number,
                first_evaluation=self.spent,
            )
            self.entries.append(found)
            for listener in self.listeners:
                listener.on_entry(found)
            if len(self.entries) % _RECENT == 0:
                compact(self.entries[-2 * _RECENT : -_RECENT])
        elif found is not self.first:
            found.hypothesis = hypothesis  # The earlier object may have been changed in place since.
        return found

    def derive(self, child: Any, parents: Iterable[Any]) -> None:
        numbers = tuple(dict.fromkeys(self.entry(parent).number for parent in parents))
        entry = self.entry(child)
        if numbers and not entry.parents and entry.number > max(numbers):  # No one may be their own ancestor.
            entry.parents = numbers
            for listener in self.listeners:
                listener.on_entry(entry)

    def add(
        self, entry: Entry, slot: Slot, observation: Observation, trace: bytes | None = None, *, new: bool = True
    ) -> None:
        """Keep and count an evaluation. Listeners do not hear again of one that comes from the journal."""
        entry.keep(slot, observation)
        self.spent += 1
        if not observation or (type(observation) is tuple and has_zero(observation)):
            self.zeros += 1
        if new:
            for listener in self.listeners:
                listener.on_observation(entry, slot, observation, trace)

    def count_run(self) -> None:
        """Count an evaluation whose result is not kept."""
        self.spent += 1

    @property
    def stored(self) -> int:
        """The number of evaluations whose results are kept."""
        return sum(entry.evaluations for entry in self.entries)

    def failed(self, entry: Entry) -> bool:
        """Whether it has failed where the baseline did not, with no penalty to score instead."""
        return bool(entry.failures and self.scoring.penalty is None and entry.faults(self.baseline))

    def key(self, hypothesis: Any) -> str:
        """A digest that is the same for equal hypotheses."""
        if hypothesis is self._problem.incumbent and not self.incumbent_belongs:
            return digest(hypothesis)
        return key_of(self._problem.space, hypothesis)


def has_zero(observation: Observation) -> bool:
    return 0 in observation if isinstance(observation, tuple) else observation == 0
