"""What a search may still spend: evaluations, seconds and cost."""

import math
from collections import deque
from collections.abc import Callable, Iterable

import attrs

from learnkit.engine.running.clock import Clock
from learnkit.engine.running.scheduler import Plan, Scheduler
from learnkit.engine.session.allocation import GATE_SHARE
from learnkit.engine.store.store import Store

_LEAST_TIME_SHARE = 0.02  # The gate has work of its own, however fast the evaluations.
_LEAST_SECONDS = 1.0  # A strategy's last step, an import or a busy machine can take about so long.
_MOST_TIME_SHARE = 0.8  # The search keeps the rest, however slow they are.
_GUESSED_PACE = 1e4  # The most evaluations a second to count on, until a strategy's own pace has been timed.


@attrs.frozen(kw_only=True)
class Limits:
    """Where to stop: at a count of the store's, at a time on the stage's clock, and at a total cost."""

    evaluations: float = math.inf
    seconds: float = math.inf
    cost: float = math.inf


@attrs.frozen(kw_only=True)
class Reserve:
    """The evaluations that are kept for the gate, the `least` that it needs, and the `most` that it could use."""

    evaluations: int = 0
    least: int = 0
    most: int = 0


class SearchBudget:
    """The search's part of a stage.

    Under a time limit, what remains depends on the clock. So it is estimated only at set points, by `take_reading`.
    Each reading is journalled, and given back on resuming, so that the strategy takes the same path.
    """

    def __init__(
        self,
        store: Store,
        scheduler: Scheduler,
        clock: Clock,
        limits: Limits,
        reserve: Reserve,
        *,
        readings: Iterable[int] = (),
        stop_after: Callable[[], int | None] = lambda: None,
    ) -> None:
        self.limits, self.reserve = limits, reserve
        self._store, self._scheduler, self._clock = store, scheduler, clock
        self._seconds = limits.seconds
        self._readings, self._stop_after = deque(readings), stop_after
        self._reading = math.inf
        self._spent_at_start, self._elapsed_at_start = store.spent, clock.elapsed
        self.take_reading()

    @property
    def timed(self) -> bool:
        return self._seconds < math.inf

    @property
    def remaining(self) -> int:
        """The evaluations left; an estimate, under a limit on time or cost."""
        return int(max(min(self._left, self._reading), 0))

    @property
    def end(self) -> float:
        """The time at which the search stops. It moves as the speed of evaluations becomes known."""
        if not self.timed:
            return math.inf
        speed, seconds = self._scheduler.speed, self._seconds
        kept = GATE_SHARE * seconds
        if speed < math.inf:
            useful = _LEAST_SECONDS + self.reserve.most / 2 / speed  # As a rule there is one finalist, not three.
            needed = 1.5 * self.reserve.least / speed  # This leaves room for slow cases.
            least = max(_LEAST_TIME_SHARE * seconds, min(needed, _MOST_TIME_SHARE * seconds))
            kept = max(min(kept, useful), least)
        return min(seconds - kept, self.limits.seconds)

    @property
    def seconds_left(self) -> float:
        return self.end - self._clock.elapsed

    @property
    def cost_left(self) -> float:
        return self.limits.cost - self._scheduler.cost

    @property
    def stopped(self) -> bool:
        """Whether a callback has ended the search."""
        batch = self._stop_after()
        return batch is not None and self._scheduler.batches >= batch

    @property
    def over(self) -> bool:
        return self.stopped or (self.timed and not self._clock.replaying and self.seconds_left <= 0)

    def affords(self, plan: Plan) -> bool:
        """Results that wait to be replayed do not count yet, so that a resumed search decides as it did before."""
        return len(plan) <= self._left

    def affords_run(self) -> bool:
        return self._scheduler.evaluations_for({}) + 1 <= self._left and not self.over

    def take_reading(self, *, journalled: bool = True) -> None:
        if not self.timed:
            return
        if journalled and self._readings:
            self._reading = self._readings.popleft()
            return
        done = self._store.spent - self._spent_at_start
        taken = self._clock.elapsed - self._elapsed_at_start
        pace = done / taken if done and taken > 0 else min(self._scheduler.speed, _GUESSED_PACE)
        self._reading = reading = int(max(pace * self.seconds_left, 0))
        if journalled:
            for listener in self._store.listeners:
                listener.on_reading(reading)

    def share(self, part: float) -> Limits:
        """Limits that end a part of the way from here to the present ones."""
        spent, cost = self._store.spent, self._scheduler.cost
        now = 0.0 if self._clock.replaying else self._clock.elapsed
        return Limits(
            evaluations=spent + part * (self.limits.evaluations - spent),
            seconds=now + part * (self.end - now),
            cost=cost + part * (self.limits.cost - cost),
        )

    @property
    def _left(self) -> float:
        """The evaluations left. Under a total cost, they are taken to cost as much as those so far."""
        left = self.limits.evaluations - self._store.spent
        if not self._scheduler.cost:
            return left
        mean_cost = self._scheduler.cost / self._store.spent
        return min(left, self.cost_left / mean_cost)
