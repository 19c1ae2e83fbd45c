"""How a stage's evaluations and seconds are divided between the search and the gate."""

import math
from collections import deque
from collections.abc import Iterable

import attrs

from learnkit.engine.ledger import Ledger
from learnkit.evaluation.gate import PILOT_CASES, USUAL_CASES, Gate, fewest_cases

_FINALISTS = 3
_GATE_SHARE = 0.3
_LEAST_TIME_SHARE = 0.02  # for the gate, however fast the evaluations: it has work of its own
_MOST_TIME_SHARE = 0.8  # and however slow
_MOST_USEFUL_CASES = 8 * USUAL_CASES  # enough to show a gain on a few cases in a hundred
_GUESSED_PACE = 1e4  # evaluations a second, at most, until a strategy's own pace has been timed


def default_budget(subdomains: int, repeats: int) -> int:
    return 750 * max(subdomains, 4) * repeats


def least_for_gate(gate: Gate, subdomains: int, repeats: int, finalists: int = 1) -> int:
    return fewest_cases(gate) * subdomains * (finalists + 1) * repeats


def affordable_finalists(gate: Gate, subdomains: int, repeats: int, allowance: float) -> int:
    """Up to three, as long as each and the incumbent can have four times the fewest cases."""
    each = 4 * fewest_cases(gate) * subdomains * repeats
    return int(min(max(allowance / each - 1, 1), _FINALISTS))


def least_for_search(subdomains: int, repeats: int) -> int:
    """One candidate and the incumbent, on one case of each subdomain."""
    return 2 * subdomains * repeats


def most_for_gate(gate: Gate, pools: Iterable[float], repeats: int) -> int:
    """What the gate could put to good use, given the number of fresh cases in each subdomain."""
    cases = PILOT_CASES + (gate.max_cases or max(_MOST_USEFUL_CASES, fewest_cases(gate)))
    return int(sum(min(size, cases) for size in pools)) * (_FINALISTS + 1) * repeats


@attrs.define(kw_only=True)
class Limits:
    """Where a search must stop: at a count of the ledger's, and at a time on its clock."""

    evaluations: float = math.inf
    seconds: float = math.inf


class SearchBudget:
    """The search's part of a stage: all but the gate's reserve, which is at most 30% unless the gate's least is more.

    Under a time limit, what `remaining` says depends on the clock. Each such reading goes into the journal and is given
    back on resuming, so that the strategy takes the same path.
    """

    def __init__(self, ledger: Ledger, stage: Limits, *, least: int, most: int, readings: Iterable[int] = ()) -> None:
        self._ledger, self._least, self._most = ledger, least, most
        self._seconds = stage.seconds
        self._readings = deque(readings)
        self._mark: tuple[int, float] | None = None
        self.reserve = max(least, int(min(_GATE_SHARE * (stage.evaluations - ledger.spent), most)))
        self.limits = Limits(evaluations=stage.evaluations - self.reserve)

    @property
    def timed(self) -> bool:
        return self._seconds < math.inf

    @property
    def evaluations_left(self) -> float:
        return self.limits.evaluations - self._ledger.spent

    @property
    def end(self) -> float:
        """The time at which the search stops. It moves as the speed of evaluations becomes known."""
        if not self.timed:
            return math.inf
        speed, seconds = self._ledger.speed, self._seconds
        kept = _GATE_SHARE * seconds
        if speed < math.inf:
            useful = self._most / 2 / speed  # as a rule there is one finalist, not three
            needed = 1.5 * self._least / speed  # with room for slow cases
            kept = max(min(kept, useful), _LEAST_TIME_SHARE * seconds, min(needed, _MOST_TIME_SHARE * seconds))
        return min(seconds - kept, self.limits.seconds)

    @property
    def out_of_time(self) -> bool:
        return self.timed and not self._ledger.replaying and self._ledger.clock.elapsed >= self.end

    def warmed_up(self) -> None:
        self._mark = (self._ledger.spent, self._ledger.clock.elapsed)

    @property
    def cold(self) -> bool:
        return self.timed and self._mark is None

    def remaining(self) -> int:
        if self._mark is None:
            return int(max(self.evaluations_left, 0))
        if self._readings:
            return self._readings.popleft()
        ledger = self._ledger
        done, taken = ledger.spent - self._mark[0], ledger.clock.elapsed - self._mark[1]
        pace = done / taken if done and taken > 0 else min(ledger.speed, _GUESSED_PACE)
        reading = int(max(min(pace * (self.end - ledger.clock.elapsed), self.evaluations_left), 0))
        ledger.keep_reading(reading)
        return reading

    def share(self, part: float) -> Limits:
        """Limits that end a part of the way from here to the present ones."""
        spent, now = self._ledger.spent, 0.0 if self._ledger.replaying else self._ledger.clock.elapsed
        return Limits(evaluations=spent + part * self.evaluations_left, seconds=now + part * (self.end - now))
