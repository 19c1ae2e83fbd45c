"""The one queue: tests become jobs here, in a fair order, and go to an executor unless their results are known."""

import itertools
import math
import time
from collections.abc import Callable, Iterable, Sequence

import attrs

from learnkit.engine.executors import Executor
from learnkit.engine.running.clock import Clock
from learnkit.engine.store.record import Entry, Stage, charge, total_cost
from learnkit.engine.store.store import Store
from learnkit.engine.store.zeros import ZeroWatch
from learnkit.errors import LearnkitError
from learnkit.problem.cases import Case, Slot
from learnkit.problem.jobs import Censored, Failure, Job, Measurement, Observation, Traced, cost_of, is_recording
from learnkit.problem.secrets import without_secrets

Key = tuple[Entry, Slot]
Plan = dict[Key, Job]
"""The evaluations that a request still needs, in the order in which to run them."""

_GOLDEN = 0x9E3779B1  # Multiplying by it mixes a seed's bits, so that the order of runs is unrelated to the seed.


@attrs.define
class Replay:
    """The journalled results of the step that was interrupted, oldest first, and a way to read their traces.

    They answer the same jobs again, and are charged as if they were new, so the strategy or the gate takes the same
    path. `late` holds, by batch, results that the user told although the search had not asked for them.
    """

    results: dict[Key, list[Observation]] = attrs.field(factory=dict)
    trace_of: Callable[[Entry, Slot], bytes | None] = lambda entry, slot: None
    late: dict[int, list[tuple[Key, Observation]]] = attrs.field(factory=dict)

    def take(self, key: Key) -> Observation:
        """Remove the first result of this job, and return it."""
        observation = self.results[key].pop(0)
        if not self.results[key]:
            del self.results[key]
        return observation

    def __bool__(self) -> bool:
        return bool(self.results)


class Diverged(BaseException):
    """A resumed search went on, or ended, before it had asked for all of its old work. A strategy cannot catch this."""


class Scheduler:
    """Plans evaluations, and runs them in batches.

    Attributes:
        batches: how many this stage has begun.
        traces: those of the batches since someone last emptied it.
        cost: the total cost so far, where that is counted. It includes a charge for each failure.
    """

    def __init__(self, store: Store, executor: Executor, clock: Clock, replay: Replay | None = None) -> None:
        self.replay = replay if replay is not None else Replay()
        self.batches = 0
        self.traces: dict[Key, bytes] = {}
        self.cost = 0.0
        self._counts_cost = False
        self._caller_measures = hasattr(executor, "offer")
        self._store, self._executor, self._clock = store, executor, clock
        self._zeros = ZeroWatch(store)
        self._searching = False
        self._timed_evaluations, self._timed_seconds = 0, 0.0

    def begin(self, stage: Stage) -> None:
        """From now on, compare with this stage's incumbent, and count its batches, its cost and its time."""
        self._store.baseline = self._store.entries[stage.incumbent]
        self._counts_cost = bool(stage.total_cost)
        self.batches = 0
        self.cost = total_cost(self._store.entries) if self._counts_cost else 0.0
        self._clock.restart(stage.elapsed, replaying=bool(self.replay))

    def plan(self, rivals: Sequence[Entry], baseline: Entry, cases: Iterable[Case], *, bounds: bool = False) -> Plan:
        """What it takes to compare. With `bounds`, a rival's censored result will do.

        Jobs go case by case, and on each case in an order that is drawn at random: a rotation, reversed or not. Any two
        hypotheses are then as likely to have each other's places, so no effect of order favours one.
        """
        entries = list(dict.fromkeys([baseline, *rivals]))
        # Jobs are made by `tuple.__new__`, which takes half as long as calling their class.
        count, plan, new = len(entries), {}, tuple.__new__
        forwards_and_backwards = (entries * 2, entries[::-1] * 2)
        skip_failures = baseline.failures and self._store.scoring.penalty is None
        for case in cases:
            if skip_failures and any(slot in baseline.failures for slot, _ in case.calls):
                continue
            subdomain, position = case.subdomain, case.position
            for slot, seed in case.calls:
                mixed = seed * _GOLDEN & 0xFFFFFFFF
                order = mixed * 2 * count >> 32  # One of the 2 * count orders.
                start, direction = divmod(order, 2)
                for entry in forwards_and_backwards[direction][start : start + count]:
                    if slot not in entry.results and not (bounds and slot in entry.censored and entry is not baseline):
                        plan[entry, slot] = new(Job, (entry.hypothesis, subdomain, position, seed, None))
        return plan

    def evaluations_for(self, plan: Plan) -> int:
        """How much the count would rise, with the journalled results that have not been asked for again."""
        if not self.replay:
            return len(plan)
        return len(self.replay.results) + sum(key not in self.replay.results for key in plan)

    def run(self, plan: Plan, until: float = math.inf, *, searching: bool = False) -> bool:
        """Carry out a plan, until the stage's clock shows `until` seconds. Returns whether it was completed.

        While `searching`, a plan that departs from the journal raises `Diverged`.
        """
        if not plan:
            return True
        self.batches += 1
        self._take_late(self.batches)
        self._searching = searching
        censored_before = {key: key[0].censored.get(key[1]) for key in plan} if self._counts_cost else {}
        if self.replay:
            plan = self._replayed(plan)
            if plan and self.replay and searching:
                raise Diverged
            if plan or not self.replay:
                self._clock.caught_up()
        if plan and not self._store.first.results and not self._caller_measures:
            plan = self._run_first_case(plan)
        done = not plan or self._execute(plan, self._clock.deadline(until))
        if self._counts_cost:
            self.cost += self._cost_since(censored_before)
        self._zeros.check()
        return done

    def run_within(self, plan: Plan, limit: float, until: float = math.inf) -> bool:
        """As `run`, but each job is capped by what is left of a total cost. A job that is cut short ends the plan.

        Only as many jobs are started together as can run at once, since each of them may use all that is left.
        """
        waiting = iter(plan.items())
        while batch := list(itertools.islice(waiting, max(self._executor.width, 1))):
            left = limit - self.cost
            if left <= 0 or not self.run({key: job._replace(cap=left) for key, job in batch}, until):
                return False
            if any(slot in entry.censored for (entry, slot), _ in batch):
                return False
        return True

    def _cost_since(self, censored_before: dict[Key, Censored | None]) -> float:
        """The cost of those of these jobs that have run. One that did not has no result, or its old censored one."""
        entries = self._store.entries
        return math.fsum(
            charge(entry, slot, entries[entry.baseline])
            for (entry, slot), before in censored_before.items()
            if slot in entry.results or entry.censored.get(slot) is not before
        )

    def absorb(self) -> None:
        """Take in the journalled results that were not asked for again."""
        for batch in list(self.replay.late):
            self._take_late(batch)
        for (entry, slot), observations in self.replay.results.items():
            for observation in observations:
                self._store.add(entry, slot, observation, new=False)
        self.replay.results = {}
        self._clock.caught_up()

    def note_run(self, seconds: float, read: Callable[[], Observation]) -> None:
        """Count the time and the cost of an evaluation that did not pass through the queue."""
        self.batches += 1
        self._note_speed(1, seconds)
        if self._counts_cost:
            self.cost += cost_of(read())

    def _take_late(self, batch: int) -> None:
        for key, observation in self.replay.late.pop(batch, ()):
            self._store.add(*key, observation, new=False)

    def _note_speed(self, evaluations: int, seconds: float) -> None:
        """The very first evaluation is left out: it pays for imports and compilation."""
        if self._store.spent > 1:
            self._timed_evaluations += evaluations
            self._timed_seconds += seconds

    @property
    def speed(self) -> float:
        """Evaluations a second; infinite until it is known."""
        known = self._timed_evaluations and self._timed_seconds
        return self._timed_evaluations / self._timed_seconds if known else math.inf

    def _replayed(self, plan: Plan) -> Plan:
        """Answer what the journal can, and return the rest."""
        rest = {}
        for key, job in plan.items():
            if key not in self.replay.results:
                rest[key] = job
                continue
            observation = self.replay.take(key)
            self._store.add(*key, observation, new=False)
            if isinstance(observation, Censored) and job.cap is None:  # Capping has been turned off since.
                rest[key] = job
            elif is_recording(job.hypothesis) and (trace := self.replay.trace_of(*key)) is not None:
                self.traces[key] = trace
        return rest

    def _run_first_case(self, plan: Plan) -> Plan:
        """A broken `evaluate` must stop the run, not fill the journal with failures.

        So the incumbent's first job runs alone. At the gate, whose order must stay fair, those before it run with it,
        and are kept only if it works. Returns the rest of the plan.
        """
        keys = list(plan)
        last = next((index for index, (entry, _) in enumerate(keys) if entry is self._store.first), None)
        if last is None:
            return plan
        if self._searching:
            keys.insert(0, keys.pop(last))
            last = 0
        found = dict(self._executor.run([plan[key] for key in keys[: last + 1]], math.inf))
        own = found[last]
        if isinstance(own, Failure) and (self._store.scoring.penalty is None or own.kind == "raised"):
            raise LearnkitError(
                f"The incumbent failed on its first case, in subdomain {plan[keys[last]].subdomain!r} ({own.kind}). "
                f"Nothing can be compared with it until that is mended.\n{without_secrets(own.detail).rstrip()}"
            )
        for index in range(last + 1):
            self._keep(keys[index], plan[keys[index]], found[index])
        return {key: plan[key] for key in keys[last + 1 :]}

    def _execute(self, plan: Plan, deadline: float) -> bool:
        keys, before, start, add = list(plan), self._store.spent, time.monotonic(), self._store.add
        if hasattr(self._executor, "offer"):  # The caller measures, and knows each job by a name.
            self._executor.offer(keys)
        for index, found in self._executor.run(list(plan.values()), deadline):
            if type(found) is float:
                entry, slot = keys[index]
                add(entry, slot, found)
            else:
                self._keep(keys[index], plan[keys[index]], found)
        self._note_speed(self._store.spent - before, time.monotonic() - start)
        return self._store.spent - before >= len(keys)

    def _keep(self, key: Key, job: Job, found: Measurement) -> None:
        if isinstance(found, Traced):
            self.traces[key] = found.trace
            self._store.add(*key, found.observation, found.trace)
        elif isinstance(found, Failure):
            cap = job.cap if self._searching else None  # The gate's cap is all that is left, which is no fair charge.
            # The failure may come from `tell`, or from a machine that does not know this one's secrets.
            self._store.add(*key, attrs.evolve(found, detail=without_secrets(found.detail), cap=cap))
        else:
            self._store.add(*key, found)
