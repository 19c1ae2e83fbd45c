"""What a run knows, as plain data: what a journal stores, and what a result is made from."""

import enum
import math
from array import array
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import attrs

from learnkit.evaluation import Gate, SubdomainVerdict, Verdict
from learnkit.problem.cases import Slot
from learnkit.problem.jobs import Censored, Failure, Observation, cost_of, is_recording


class Kind(enum.StrEnum):
    """The kinds of stage, as a journal names them. `engine.kinds` has a class for each but the selector's."""

    SEARCH = "search"
    CONFIRM = "confirm"
    AUDIT = "audit"
    RETEST = "retest"
    REVIEW = "review"
    HANDOVER = "handover"
    DEFENCE = "defence"
    SELECT = "select"

    @property
    def is_second_chance(self) -> bool:
        """Whether such a stage judges an earlier near miss again."""
        return self in (Kind.RETEST, Kind.REVIEW)


@attrs.frozen
class Recorded:
    """A hypothesis as a journal holds it: JSON values, and its description."""

    data: Any
    text: str

    def __str__(self) -> str:
        return self.text


class Packed(Mapping[Slot, Observation]):
    """Results at eight bytes each. The `places` of the slots are shared by all that ran on the same cases."""

    __slots__ = ("_places", "_values")

    def __init__(self, places: Mapping[Slot, int], results: Mapping[Slot, Any]) -> None:
        self._places = places
        self._values = array("d", [results[slot] for slot in places])

    def __getitem__(self, slot: Slot) -> float:
        return self._values[self._places[slot]]

    def __iter__(self) -> Iterator[Slot]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)


@attrs.define(eq=False, kw_only=True)
class Entry:
    """A hypothesis and all its results.

    Attributes:
        key: the digest of its hypothesis when it was first stored. Job ids are made from it, so it never changes.
        baseline: the number of the incumbent that it first faced.
        results: exact values, and failures.
        censored: runs that reached their cap, where nothing better is known.
        superseded: censored runs that were made again.
    """

    number: int
    key: str
    hypothesis: Any
    baseline: int
    first_evaluation: int
    parents: tuple[int, ...] = ()
    results: dict[Slot, Observation] | Packed = attrs.field(factory=dict)
    failures: dict[Slot, Failure] = attrs.field(factory=dict)
    censored: dict[Slot, Censored] = attrs.field(factory=dict)
    superseded: tuple[Censored, ...] = ()

    def keep(self, slot: Slot, observation: Observation) -> None:
        if self.censored and slot in self.censored:
            self.superseded += (self.censored.pop(slot),)
        if type(observation) is Censored:
            self.censored[slot] = observation
            return
        if not isinstance(self.results, dict):
            self.results = dict(self.results)
        self.results[slot] = observation
        if type(observation) is Failure:
            self.failures[slot] = observation

    @property
    def known(self) -> Mapping[Slot, Observation]:
        """Its results, with the censored ones."""
        return {**self.censored, **self.results} if self.censored else self.results

    @property
    def is_probe(self) -> bool:
        """Whether it is never an answer: it only explores and records, or it is an earlier incumbent from outside the
        space, of which only a text is left."""
        hypothesis = self.hypothesis
        return is_recording(hypothesis) or (type(hypothesis) is Recorded and hypothesis.data is None)

    @property
    def evaluations(self) -> int:
        return len(self.results) + len(self.censored) + len(self.superseded)

    def faults(self, baseline: "Entry | None" = None) -> list[tuple[Slot, Failure]]:
        """Its failures on cases where the baseline did not fail, in an order that is not that of their arrival."""
        if not self.failures:
            return []
        excused = {slot[:2] for slot in baseline.failures} if baseline else ()
        return [(slot, self.failures[slot]) for slot in sorted(self.failures, key=repr) if slot[:2] not in excused]


def charge(entry: Entry, slot: Slot, baseline: Entry) -> float:
    """What an evaluation adds to the total cost. A failure is charged its cap, or else the incumbent's result."""
    found = entry.censored.get(slot) or entry.results[slot]
    if not isinstance(found, Failure) or found.cap is not None:
        return cost_of(found)
    if slot in baseline.results and slot not in baseline.failures:
        return cost_of(baseline.results[slot])
    return mean_cost(baseline)


def total_cost(entries: Sequence[Entry]) -> float:
    """The sum of the charges of all a run's entries. It is exactly rounded, so their order makes no difference."""
    charges = [charge(entry, slot, entries[entry.baseline]) for entry in entries for slot in entry.known]
    repeated = [run.cost for entry in entries for run in entry.superseded]
    return math.fsum(charges + repeated)


def mean_cost(entry: Entry) -> float:
    """What one of its evaluations costs when it does not fail; zero if that is not known."""
    costs = [cost_of(found) for found in entry.known.values() if not isinstance(found, Failure)]
    return math.fsum(costs) / max(len(costs), 1)


def alike(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    """Groups that faced the same incumbent on the same cases, as a generation does."""
    groups: dict[tuple[int, frozenset[Slot]], list[Entry]] = {}
    for entry in entries:
        groups.setdefault((entry.baseline, frozenset(entry.known)), []).append(entry)
    return groups.values()


def compact(entries: Iterable[Entry]) -> None:
    """Shrink the results of entries that are unlikely to run again. Only plain numbers are packed."""
    for group in alike(entry for entry in entries if entry.results and not entry.failures and not entry.censored):
        if len(group) > 1 and type(next(iter(group[0].results.values()))) is float:
            places = {slot: place for place, slot in enumerate(group[0].results)}
            for entry in group:
                entry.results = Packed(places, entry.results)


@attrs.frozen(kw_only=True)
class Champion:
    """The hypothesis that is proven in one subdomain.

    Attributes:
        hypothesis: its entry number.
        against: the entry number of the problem's incumbent, when it was proven.
        evidence: what the gate found against that incumbent.
        tolerance: the gate's at that time.
        call: the number of the call that proved it.
    """

    hypothesis: int
    against: int
    evidence: SubdomainVerdict
    tolerance: float
    call: int


@attrs.define(kw_only=True)
class Stage:
    """One search and one attempt at the gate. Hypotheses are entry numbers here, in the verdicts too.

    Attributes:
        call: the settings of the call that it belongs to, and that call's number.
        untested: those of the problem's `subdomains` in which it runs nothing.
        incumbent: the hypothesis to beat: the problem's own incumbent, or the winner of an earlier stage.
        first: the problem's own incumbent at that time. A later call may name another.
        budget: the count of all the journal's evaluations that it may not pass; `total_cost` likewise.
        seconds: its own time.
        risk: its share of the gate's, which is divided among so many `attempts`.
        estimates: the strategy's own, as a mean and a standard error by entry number and subdomain.
        stop_after: the batch after which a callback ended its search.
        late: the results that a user told though its search had not asked for them, as batch, entry number and slot.
        abandoned: its search took another path when it was resumed, so the next stage took over.
        finalists: fixed when the search ends, as are `runs` (uncached evaluations) and the gate's `allowance`.
        standing: after the gate, the verdict of the standing winner against the problem's incumbent, if there is one.
        champions: after the gate, by subdomain.
        selector: in a stage of `learn_selector`, its rules as JSON. They are fixed with the finalists.
        fresh: after the gate, the unspent confirmation cases of each list.
        reviewable: whether its verdicts hold all that it takes to judge them again under a tolerance.
    """

    number: int
    call: dict[str, Any]
    kind: Kind = attrs.field(converter=Kind)
    incumbent: int
    subdomains: list[str]
    budget: int | None
    seconds: float | None
    risk: float
    first: int = 0
    attempts: int = 1
    untested: list[str] = attrs.field(factory=list)
    total_cost: float | None = None
    rounds_left: int = 1
    elapsed: float = 0.0
    notes: dict[str, Any] = attrs.field(factory=dict)
    estimates: dict[str, dict[str, list[float]]] = attrs.field(factory=dict)
    stop_after: int | None = None
    late: list[list[Any]] = attrs.field(factory=list)
    abandoned: bool = False
    finalists: list[int] | None = None
    runs: int = 0
    allowance: int | None = None
    verdicts: list[Verdict] | None = None
    standing: Verdict | None = None
    champions: dict[str, Champion] = attrs.field(factory=dict)
    selector: dict[str, Any] | None = None
    fresh: dict[str, int] | None = None
    reviewable: bool = True

    @property
    def searching(self) -> bool:
        """Whether its finalists have yet to be fixed."""
        return self.finalists is None

    @property
    def finished(self) -> bool:
        return self.verdicts is not None

    @property
    def tested(self) -> list[str]:
        return [name for name in self.subdomains if name not in self.untested]

    @property
    def baselines(self) -> list[int]:
        """Whom a finalist must beat: the standing winner if there is one, and the problem's incumbent."""
        return list(dict.fromkeys([self.incumbent, self.first]))

    @property
    def gate(self) -> Gate:
        """The usual holdout is stored as its number, and reads back as the default."""
        return Gate(**{name: value for name, value in self.call["gate"].items() if (name, value) != ("holdout", 0.5)})

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Stage":
        verdicts = data["verdicts"] and [read_verdict(one) for one in data["verdicts"]]
        standing = data["standing"] and read_verdict(data["standing"])
        champions = {name: _champion(one) for name, one in data["champions"].items()}
        # A setting that the gate has gained since has its default, so the same call is still the same.
        call = {**data["call"], "gate": attrs.asdict(Gate(**data["call"]["gate"]))}
        return cls(**{**data, "call": call, "verdicts": verdicts, "standing": standing, "champions": champions})


def standing(stages: Sequence[Stage]) -> Verdict | None:
    """The verdict that the standing incumbent rests on; None while that is the problem's own."""
    return next((stage.standing for stage in reversed(stages) if stage.finished), None)


def last_attempt(stages: Sequence[Stage]) -> Stage | None:
    """The latest stage that judged a finalist, since the problem's incumbent last changed."""
    return next((stage for stage in reversed(since_handover(stages)) if stage.verdicts), None)


def since_handover(stages: Sequence[Stage]) -> Sequence[Stage]:
    """The stages since the problem's incumbent last changed."""
    handovers = [index for index, stage in enumerate(stages) if stage.kind is Kind.HANDOVER]
    return stages[max(handovers, default=0) :]


def latest_selector(stages: Sequence[Stage]) -> dict[str, Any] | None:
    """That of the latest finished stage that has one, since the problem's incumbent last changed."""
    finished = [stage for stage in since_handover(stages) if stage.finished]
    return next((stage.selector for stage in reversed(finished) if stage.selector), None)


def all_champions(stages: Sequence[Stage]) -> dict[str, Champion]:
    """By subdomain, those that wait to meet a new incumbent included."""
    return next((stage.champions for stage in reversed(stages) if stage.finished), {})


def champions(stages: Sequence[Stage], incumbent: int, tolerance: float) -> dict[str, Champion]:
    """The champions whose proofs hold against this incumbent, and under this tolerance."""
    winner = standing(stages)

    def holds(champion: Champion) -> bool:
        accepted = winner is not None and winner.hypothesis == champion.hypothesis
        strict_enough = champion.evidence.status == "won" or champion.tolerance <= tolerance
        return champion.against == incumbent and (accepted or strict_enough)

    return {name: champion for name, champion in all_champions(stages).items() if holds(champion)}


def near_miss(stages: Sequence[Stage]) -> Verdict | None:
    """While nothing is accepted, the verdict of the last attempt that came nearest."""
    attempt = None if standing(stages) else last_attempt(stages)
    return max(attempt.verdicts or (), key=_nearness) if attempt else None


def worth_retesting(miss: Verdict) -> bool:
    """Whether more cases could still get it accepted."""
    return all(one.status != "lost" for one in miss.subdomains.values())


def unsettled(miss: Verdict) -> dict[str, SubdomainVerdict]:
    """Where a retest must run: where nothing is proven and, if it has won nowhere yet, where it gains most."""
    found = miss.subdomains
    best = max(found, key=lambda name: found[name].mean)
    hope = best if found[best].mean > 0 and all(one.status != "won" for one in found.values()) else None
    return {name: one for name, one in found.items() if not one.proven or name == hope}


def _nearness(verdict: Verdict) -> tuple[bool, int, float, float]:
    found = verdict.subdomains.values()
    lost = any(one.status == "lost" for one in found)
    return not lost, sum(one.passed for one in found), verdict.pwin, verdict.mean


def _champion(data: Mapping[str, Any]) -> Champion:
    return Champion(**{**data, "evidence": SubdomainVerdict(**data["evidence"])})


def read_verdict(data: Mapping[str, Any]) -> Verdict:
    found = {name: SubdomainVerdict(**one) for name, one in data["subdomains"].items()}
    return Verdict(**{**data, "subdomains": found})
