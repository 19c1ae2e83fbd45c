"""What a run knows, as plain data: what a journal stores, and what a result is made from."""

from collections.abc import Mapping
from typing import Any, Literal

import attrs

from learnkit.engine.cases import Slot
from learnkit.engine.evaluator import Failure, Measurement
from learnkit.evaluation import SubdomainVerdict, Verdict

FIRST = 0
"""The number of the problem's own incumbent."""


@attrs.define(eq=False, kw_only=True)
class Entry:
    """A hypothesis and all its results. `baseline` is the number of the incumbent that it first faced."""

    number: int
    key: str
    hypothesis: Any
    baseline: int
    first_evaluation: int
    parents: tuple[int, ...] = ()
    results: dict[Slot, Measurement] = attrs.field(factory=dict)
    failures: dict[Slot, Failure] = attrs.field(factory=dict)

    def keep(self, slot: Slot, measurement: Measurement) -> None:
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
    kind: Literal["search", "confirm", "audit"]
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
