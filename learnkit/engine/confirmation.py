"""Running finalists through the gate: which cases, how many, and who goes on when the budget is short."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence

import attrs
import numpy as np

from learnkit.engine.cases import Case
from learnkit.engine.ledger import Ledger, Plan
from learnkit.engine.record import Entry
from learnkit.evaluation import Gate, Verdict
from learnkit.evaluation.gate import PILOT_CASES, USUAL_CASES, Look, fewest_cases, plan_looks
from learnkit.evaluation.trial import Trial

_MOST_CASES = 32 * USUAL_CASES
_WORTH_A_LOOK = 1.5  # with less than this times a look's cost left, it takes all and is the last


class Fresh:
    """A subdomain's unspent confirmation cases, in a fixed order; at most `size` of them."""

    def __init__(self, cases: Iterator[Case], size: float) -> None:
        self.size = size
        self._cases = cases
        self._drawn: list[Case] = []

    def between(self, start: int, stop: int) -> list[Case]:
        self._drawn += itertools.islice(self._cases, max(stop - len(self._drawn), 0))
        return self._drawn[start:stop]


@attrs.define(eq=False)
class _Finalist:
    entry: Entry
    trial: Trial
    looks: dict[str, list[Look]]  # those still to come
    used: dict[str, int]


_Step = dict[_Finalist, dict[str, Look]]


@attrs.define(kw_only=True)
class Confirmation:
    """One attempt at the gate. All finalists meet the same cases, and advance together look by look.

    The number of cases N is fixed beforehand, counting on most subdomains being won early. If the `allowance` of
    evaluations then runs short, the look that it can still pay for is the last, and spends all the risk that is left.
    """

    ledger: Ledger
    gate: Gate
    baseline: Entry
    fresh: Mapping[str, Fresh]
    rivals: int
    allowance: float
    seconds: float = math.inf
    _pilot: dict[str, int] = attrs.field(factory=dict)

    def judge(self, entries: Sequence[Entry], before: Sequence[Mapping[str, np.ndarray]]) -> list[Verdict]:
        """The verdicts of these finalists, given what was seen of each `before`. Hypotheses are entry numbers."""
        sizes = self._plan_cases(len(entries))
        self._run({entry: {name: (0, count) for name, count in self._pilot.items()} for entry in entries})
        finalists = [self._finalist(entry, seen, sizes) for entry, seen in zip(entries, before, strict=True)]
        while going := self._going(finalists):
            self._look(self._affordable(going))
        return [finalist.trial.verdict(finalist.entry.number) for finalist in finalists]

    def _plan_cases(self, finalists: int) -> dict[str, int]:
        """Set the pilots' sizes, and return each subdomain's N."""
        fewest, count = fewest_cases(self.gate), len(self.fresh)
        cases = self.allowance / self.ledger.scoring.repeats
        even = cases / (finalists + 1) / count
        sizes = {}
        for name, pool in self.fresh.items():
            pilot = min(PILOT_CASES, pool.size / 5, even / 3, pool.size - fewest, even - fewest)
            self._pilot[name] = pilot = 0 if self.gate.delta is not None else max(int(pilot), 0)
            if cases == math.inf:
                wanted = min(pool.size, _MOST_CASES) if pool.size < math.inf else USUAL_CASES
                wanted = self.gate.max_cases or wanted
            elif self.gate.delta is not None:
                wanted = min(even, self.gate.max_cases or _MOST_CASES)
            else:
                spare = (even - pilot) * count * (finalists + 1) / 2  # cases, were one finalist left
                hoped = max((even - pilot) * min(count, 4), min(USUAL_CASES, spare - fewest * (count - 1)))
                wanted = min(hoped, self.gate.max_cases or _MOST_CASES)
            sizes[name] = int(min(max(wanted, fewest), pool.size - pilot))
        return sizes

    def _finalist(self, entry: Entry, seen: Mapping[str, np.ndarray], sizes: Mapping[str, int]) -> _Finalist:
        before = {name: self._gains(entry, name, 0, count) for name, count in self._pilot.items()}
        before |= {name: np.concatenate([before[name], seen[name]]) for name in seen if name in before}
        trial = Trial(self.gate, self.fresh, rivals=self.rivals, margins=self.ledger.scoring.margins, before=before)
        looks = {name: plan_looks(self.gate, size) for name, size in sizes.items()}
        finalist = _Finalist(entry, trial, looks, dict.fromkeys(sizes, 0))
        self._check_failure(finalist)
        return finalist

    def _going(self, finalists: list[_Finalist]) -> list[_Finalist]:
        """Those who can still pass. If none has, the others go on, so that the result can say where they win."""
        going = [finalist for finalist in finalists if finalist.trial.open_subdomains()]
        hopeful = [finalist for finalist in going if not finalist.trial.hopeless]
        return hopeful if hopeful or any(finalist.trial.passed for finalist in finalists) else going

    def _affordable(self, going: list[_Finalist]) -> _Step:
        """The next looks. The least likely finalists wait if not all can be paid; then the looks shrink."""
        step = {one: {name: one.looks[name][0] for name in one.trial.open_subdomains()} for one in going}
        begun = all(any(one.used.values()) for one in going)
        # Keep something back for a later look: better one finalist decided than three left undecided.
        while begun and len(step) > 1 and 2 * self._cost(step) > self.allowance:
            del step[min(reversed(step), key=lambda one: one.trial.verdict().pwin)]
        ends = any(look.last for looks in step.values() for look in looks.values())
        if self._cost(step) * (1 if ends else _WORTH_A_LOOK) <= self.allowance:
            return step

        fewest = fewest_cases(self.gate)
        floor = fewest if self._cost(_last_looks(step, 0.0, fewest)) <= self.allowance else 0
        low, high = 0.0, 1.0 if ends else _WORTH_A_LOOK
        for _ in range(12):
            middle = (low + high) / 2
            fits = self._cost(_last_looks(step, middle, floor)) <= self.allowance
            low, high = (middle, high) if fits else (low, middle)
        return _last_looks(step, low, floor)

    def _look(self, step: _Step) -> None:
        if not self._run(self._spans(step)):
            return  # out of time: the next step is a last look at what there was before
        for one, looks in step.items():
            samples = {}
            for name, look in looks.items():
                one.used[name] = look.cases
                one.looks[name].pop(0)
                samples[name] = (self._gains(one.entry, name, self._pilot[name], self._pilot[name] + look.cases), look)
            one.trial.look(samples)
            self._check_failure(one)

    def _check_failure(self, finalist: _Finalist) -> None:
        if self.ledger.failed(finalist.entry) and (fault := finalist.entry.fault(self.baseline)):
            finalist.trial.fail(fault[0], fault[1].summary)

    def _spans(self, step: _Step) -> dict[Entry, dict[str, tuple[int, int]]]:
        pilot = self._pilot
        return {
            one.entry: {name: (pilot[name] + one.used[name], pilot[name] + look.cases) for name, look in looks.items()}
            for one, looks in step.items()
        }

    def _plan(self, spans: Mapping[Entry, Mapping[str, tuple[int, int]]]) -> Plan:
        together: dict[tuple[str, int, int], list[Entry]] = {}
        for entry, wanted in spans.items():
            for name, (start, stop) in wanted.items():
                if not self.ledger.failed(entry):
                    together.setdefault((name, start, stop), []).append(entry)
        plan: Plan = {}
        for (name, start, stop), entries in together.items():
            plan |= self.ledger.plan(entries, self.baseline, self.fresh[name].between(start, stop))
        return plan

    def _cost(self, step: _Step) -> int:
        return len(self._plan(self._spans(step)))

    def _run(self, spans: Mapping[Entry, Mapping[str, tuple[int, int]]]) -> bool:
        plan = self._plan(spans)
        self.allowance -= len(plan)
        if not (completed := self.ledger.run(plan, self.seconds)):
            self.allowance = 0
        return completed

    def _gains(self, entry: Entry, name: str, start: int, stop: int) -> np.ndarray:
        slots = [slot for case in self.fresh[name].between(start, stop) for slot, _ in case._calls]
        gains = self.ledger.scoring.gains([entry.results], self.baseline.results, slots)[0][0]
        return gains[~np.isnan(gains[:, 0])]


def _last_looks(step: _Step, part: float, floor: int) -> _Step:
    """Looks that go only `part` of the way to the planned ones, and take the risk of all that would have followed."""
    return {
        one: {
            name: Look(
                cases=max(one.used[name] + int(part * (look.cases - one.used[name])), floor),
                share=sum(later.share for later in one.looks[name]),
                last=True,
            )
            for name, look in looks.items()
        }
        for one, looks in step.items()
    }
