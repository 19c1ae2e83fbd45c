"""What a run knows, as plain data: what a journal stores, and what a result is made from."""

from array import array
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Literal

import attrs

from learnkit.engine.cases import Slot
from learnkit.engine.evaluator import Failure, Measurement
from learnkit.evaluation import SubdomainVerdict, Verdict

FIRST = 0
"""The number of the problem's own incumbent."""

Kind = Literal["search", "confirm", "audit"]


class Packed(Mapping[Slot, Measurement]):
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
    """A hypothesis and all its results. `baseline` is the number of the incumbent that it first faced."""

    number: int
    key: str
    hypothesis: Any
    baseline: int
    first_evaluation: int
    parents: tuple[int, ...] = ()
    results: dict[Slot, Measurement] | Packed = attrs.field(factory=dict)
    failures: dict[Slot, Failure] = attrs.field(factory=dict)

    def keep(self, slot: Slot, measurement: Measurement) -> None:
        if not isinstance(self.results, dict):
            self.results = dict(self.results)
        self.results[slot] = measurement
        if type(measurement) is Failure:
            self.failures[slot] = measurement

    def fault(self, baseline: "Entry | None" = None) -> tuple[str, Failure] | None:
        """The subdomain and the failure of a case that it failed on, unless the baseline failed there too."""
        if not self.failures:
            return None
        excused = {slot[:2] for slot in baseline.failures} if baseline else ()
        # The least slot, not the first to arrive, so that the number of workers makes no difference.
        slot = min((slot for slot in self.failures if slot[:2] not in excused), key=repr, default=None)
        return slot and (slot[0], self.failures[slot])


def alike(entries: Iterable[Entry]) -> Iterable[list[Entry]]:
    """Groups that faced the same incumbent on the same cases, as a generation does."""
    groups: dict[tuple[int, frozenset[Slot]], list[Entry]] = {}
    for entry in entries:
        groups.setdefault((entry.baseline, frozenset(entry.results)), []).append(entry)
    return groups.values()


def pack(entries: Iterable[Entry]) -> None:
    """Shrink the results of entries that are unlikely to run again. Only plain numbers are packed."""
    for group in alike(entry for entry in entries if entry.results and not entry.failures):
        if len(group) > 1 and type(next(iter(group[0].results.values()))) is float:
            places = {slot: place for place, slot in enumerate(group[0].results)}
            for entry in group:
                entry.results = Packed(places, entry.results)


@attrs.define(kw_only=True)
class Stage:
    """One search and one attempt at the gate. Hypotheses are entry numbers here, in the verdicts too.

    Attributes:
        call: the settings of the call that it belongs to, and that call's number.
        kind: an "audit" tests the standing incumbent in subdomains that were added after it passed.
        budget: the count of all the journal's evaluations that it may not pass.
        seconds: its own time.
        risk: its share of the gate's.
        finalists: fixed when the search ends, as are `runs` (uncached evaluations) and the gate's `allowance`.
        standing: after the gate, the verdict of the standing incumbent against the first, if they differ.
    """

    number: int
    call: dict[str, Any]
    kind: Kind
    incumbent: int
    subdomains: list[str]
    budget: int | None
    seconds: float | None
    risk: float
    rounds_left: int = 1
    elapsed: float = 0.0
    notes: dict[str, Any] = attrs.field(factory=dict)
    finalists: list[int] | None = None
    runs: int = 0
    allowance: int | None = None
    verdicts: list[Verdict] | None = None
    standing: Verdict | None = None

    def to_dict(self) -> dict[str, Any]:
        return attrs.asdict(self)

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> "Stage":
        verdicts = data["verdicts"] and [_verdict(one) for one in data["verdicts"]]
        return cls(**{**data, "verdicts": verdicts, "standing": data["standing"] and _verdict(data["standing"])})


def standing(stages: list[Stage]) -> Verdict | None:
    """The verdict that the standing incumbent rests on; None while that is the problem's own."""
    return next((stage.standing for stage in reversed(stages) if stage.verdicts is not None), None)


def _verdict(data: Mapping[str, Any]) -> Verdict:
    return Verdict(
        **{**data, "subdomains": {name: SubdomainVerdict(**one) for name, one in data["subdomains"].items()}}
    )
