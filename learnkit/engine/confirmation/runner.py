"""Running the gate's plans within a stage's limits of time and cost."""

import math

from learnkit.engine.running.scheduler import Plan
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry, Stage, mean_cost

_COSTED_BATCH = 32  # Under a total cost, the sum is checked after at most so many runs, or one for each worker.
_COST_RESERVE = 2.0  # No run is started with less of the total cost left than this times the incumbent's mean.


class Runner:
    """Carries out plans, and remembers whether a limit stopped one.

    Attributes:
        out_of_time, out_of_cost: whether that limit ended the runs before the plan did.
        cut_short: those who had a run capped by what was left of the total cost.
    """

    def __init__(self, session: Session, stage: Stage) -> None:
        self.out_of_time = self.out_of_cost = False
        self.cut_short: set[Entry] = set()
        self._session, self._stage = session, stage
        self._store, self._scheduler = session.store, session.scheduler

    @property
    def stopped(self) -> bool:
        return self.out_of_time or self.out_of_cost

    def run(self, plan: Plan) -> None:
        until = self._stage.seconds or math.inf
        if self._stage.total_cost:
            self._run_within(plan, self._stage.total_cost, until)
        elif not self._scheduler.run(plan, until):
            self.out_of_time = True

    def _run_within(self, plan: Plan, total_cost: float, until: float) -> None:
        """Run in batches that shrink toward the limit, so that only a run that is unusually slow can reach it."""
        waiting, most = list(plan.items())[::-1], max(_COSTED_BATCH, self._session.settings.workers)
        reserve = _COST_RESERVE * mean_cost(self._store.baseline)
        while waiting and not self.stopped:
            left = total_cost - self._scheduler.cost
            if left <= reserve:
                self.out_of_cost = True
                return
            size = math.ceil(min(left / reserve / 2, most)) if reserve else most
            batch = dict(waiting.pop() for _ in range(min(size, len(waiting))))
            if self._session.problem.capping:
                done = self._scheduler.run_within(batch, total_cost, until)
                self.cut_short |= {entry for entry, slot in batch if slot in entry.censored}
            else:
                done = self._scheduler.run(batch, until)
            if not done:
                self.out_of_cost = bool(self.cut_short) or self._scheduler.cost >= total_cost
                self.out_of_time = not self.out_of_cost
