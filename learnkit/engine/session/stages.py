"""A run's stages: which are over, which the journal has next, and what each may spend."""

import math
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import attrs

from learnkit.engine.journal import Contents
from learnkit.engine.journal.task import Task, cases_digest
from learnkit.engine.running.clock import Clock
from learnkit.engine.running.scheduler import Scheduler
from learnkit.engine.session.holdout import has_left
from learnkit.engine.session.settings import Settings
from learnkit.engine.store.record import Champion, Entry, Kind, Stage, champions, standing, total_cost
from learnkit.engine.store.store import Store
from learnkit.evaluation import Verdict
from learnkit.evaluation.gate import fewest_cases
from learnkit.evaluation.rules import rule_of
from learnkit.problem.cases import CaseId, CasePool, FreshCases, Slot
from learnkit.problem.jobs import Observation


class Stages:
    """The stages of one call. If the journal's last call was the same, its stages are taken up where they stopped.

    Attributes:
        past: those that are over, in earlier calls too.
        call: what tells this call from another.
        concluded: whether this call has reached a verdict of its own, and not only repeated the journal's.
        interrupted: an earlier call's stage that stopped at the gate, and should be finished before anything new.
    """

    def __init__(
        self,
        settings: Settings,
        task: Task,
        store: Store,
        scheduler: Scheduler,
        clock: Clock,
        pools: Mapping[str, CasePool],
        contents: Contents,
    ) -> None:
        old = contents.stages
        self._settings, self._store, self._scheduler, self._clock = settings, store, scheduler, clock
        self._pools = pools
        self.current: Stage | None = None
        self.concluded = False
        # A call is numbered, so that going back to earlier settings is a new call and not the old one resumed.
        last: dict[str, Any] = old[-1].call if old else {"number": -1}
        self.call = {**settings.to_dict(), "task": None, "cases": None, "number": last["number"]}
        if settings.journal:
            self.call |= {"task": task.digest(store), "cases": cases_digest(pools)}
        if "space changes" in contents.facts:
            self.call["space"] = contents.facts["space changes"]
        if store.first.number:
            self.call["incumbent"] = store.first.number
        self.interrupted = old[-1] if self.call != last and _only_limits_raised(old, self.call) else None
        if self.call != last:
            self.call["number"] += 1
            if not self.interrupted:
                scheduler.absorb()
        self.past = [stage for stage in old if stage.call != self.call and stage is not self.interrupted]
        self._waiting = deque(stage for stage in old if stage.call == self.call)

    @property
    def resuming(self) -> Kind | None:
        """The kind of the stage that the journal has next."""
        return self._waiting[0].kind if self._waiting else None

    @property
    def repeating(self) -> bool:
        """Whether the journal's last call was this one, and came to its end."""
        return bool(self._waiting) and self._waiting[-1].verdicts is not None

    @property
    def stopped(self) -> bool:
        """Whether a callback has ended this call's searching."""
        return any(stage.stop_after is not None for stage in self.past if stage.call == self.call)

    @property
    def incumbent(self) -> Entry:
        found = standing(self.past)
        return self._store.entries[found.hypothesis] if found else self._store.first

    @property
    def champions(self) -> dict[str, Champion]:
        """Those whose proofs hold for this call."""
        return champions(self.past, self._store.first.number, self._settings.gate.tolerance)

    def with_fresh_cases(self) -> list[str]:
        """The subdomains that have enough unspent confirmation cases for an attempt."""
        return [name for name in self._pools if self.fresh_count(name) >= fewest_cases(self._settings.gate)]

    def unaudited(self) -> list[str]:
        """The subdomains that were added after the standing incumbent passed."""
        found = standing(self.past)
        return [name for name in self._pools if name not in found.subdomains] if found else []

    def begin(
        self,
        kind: Kind,
        *,
        share: float = 1.0,
        least: int = 0,
        rounds_left: int = 1,
        attempts: int = 1,
        tested: Sequence[str] | None = None,
        baseline: Entry | None = None,
    ) -> Stage:
        """The stage that the journal has next, or else a new one.

        Args:
            share: of the evaluations, seconds and cost that are left; but it gets at `least` so many evaluations.
            rounds_left: into how many parts the unspent confirmation cases are divided.
            attempts: into how many parts the gate's risk is divided.
            tested: its subdomains, if not all.
            baseline: the hypothesis to beat, if not the standing incumbent.
        """
        while self._waiting and self._waiting[0].abandoned and len(self._waiting) > 1:
            self.past.append(self._waiting.popleft())
        if not self._waiting:
            stage = self._new(kind, share, least, rounds_left)
            stage.attempts, stage.risk = attempts, rule_of(self._settings.gate).risk(attempts)
            stage.untested = [name for name in self._pools if tested is not None and name not in tested]
            stage.incumbent = baseline.number if baseline else stage.incumbent
            return self.enter(stage)
        stage = self.enter(self._waiting.popleft())
        return self.restart(stage) if stage.abandoned else stage

    def restart(self, stage: Stage) -> Stage:
        """Give up a search that cannot be replayed. A new stage gets what it had left, and knows all that it ran."""
        self._scheduler.absorb()
        stage.abandoned, stage.elapsed = True, self._clock.elapsed
        self.save(stage)
        self.past.append(stage)
        seconds = stage.seconds and max(stage.seconds - stage.elapsed, 1e-9)
        afresh: dict[str, Any] = {"abandoned": False, "elapsed": 0.0, "notes": {}, "estimates": {}, "late": []}
        stop_after = None if stage.stop_after is None else 0
        return self.enter(attrs.evolve(stage, number=len(self.past), seconds=seconds, stop_after=stop_after, **afresh))

    def stop(self) -> None:
        """End the search after the present batch, and begin no other."""
        stage = self.current
        last_gate = stage and stage.kind is Kind.SEARCH and not stage.searching and stage.rounds_left == 1
        if stage and stage.stop_after is None and not last_gate:
            stage.stop_after = self._scheduler.batches
            self.save(stage)

    def add_late(self, entry: Entry, slot: Slot, observation: Observation) -> None:
        """Keep the result of a job from an earlier call. A replay of this search will count it in the same batch."""
        stage = self.current
        if stage and stage.searching:
            stage.late.append([self._scheduler.batches, entry.number, *slot])
            self.save(stage)
        self._store.add(entry, slot, observation)

    def save(self, stage: Stage) -> None:
        if not stage.searching:
            stage.elapsed = self._clock.elapsed
        for listener in self._store.listeners:
            listener.on_stage(stage)

    def conclude(
        self, stage: Stage, verdicts: list[Verdict], accepted: Verdict | None, held: dict[str, Champion]
    ) -> None:
        """Record the gate's verdicts, that of whoever is the incumbent from now on, and the champions."""
        self._scheduler.absorb()
        self.concluded = True
        stage.verdicts, stage.standing, stage.champions = verdicts, accepted, held
        counts = {name: self.fresh_count(name, [*self.past, stage]) for name in self._pools}
        stage.fresh = {name: int(count) for name, count in counts.items() if count < math.inf}
        self.save(stage)

    def fresh_count(self, name: str, stages: Sequence[Stage] | None = None) -> float:
        """The number of a subdomain's unspent confirmation cases."""
        if self._pools[name].endless or self._settings.gate.fresh_seeds:
            return math.inf
        return sum(1 for _ in self._fresh_ids(name, self.past if stages is None else stages))

    def fresh(self, stage: Stage, name: str) -> FreshCases:
        """This round's part of them."""
        count = self.fresh_count(name)
        size = min(max(count / stage.rounds_left, fewest_cases(self._settings.gate)), count)
        cases = map(self._pools[name].case, self._fresh_ids(name, self.past))
        return FreshCases(cases, size if size == math.inf else int(size))

    def _fresh_ids(self, name: str, stages: Sequence[Stage]) -> Iterator[CaseId]:
        """A confirmation case is spent once anyone has run on it, under any seed."""
        pool = self._pools[name]
        judged = {number for stage in stages for number in (*stage.baselines, *(stage.finalists or ()))}
        met = {slot[:2] for number in judged for slot in self._store.entries[number].results}
        spent = {id_ for home, id_ in met if home == name or (pool.digests and has_left(self._pools, home, id_))}
        if self._settings.gate.fresh_seeds and not pool.endless:
            return (id_ for id_ in pool.reseeded_ids() if id_ not in spent and id_ not in pool.barred)
        spent = set(map(pool.instance_of, spent))
        return (id_ for id_ in pool.ids("confirmation") if id_ not in spent and id_ not in pool.barred)

    def _new(self, kind: Kind, share: float, least: int, rounds_left: int) -> Stage:
        settings, spent = self._settings, self._store.spent
        used = sum(stage.elapsed for stage in self.past if stage.call == self.call)
        cost = total_cost(self._store.entries) if settings.total_cost else 0.0
        return Stage(
            number=len(self.past),
            call=self.call,
            kind=kind,
            incumbent=self.incumbent.number,
            first=self._store.first.number,
            subdomains=list(self._pools),
            budget=settings.budget and spent + max(int(share * (settings.budget - spent)), least),
            seconds=settings.seconds and max(share * (settings.seconds - used), 1e-9),
            total_cost=settings.total_cost and cost + share * (settings.total_cost - cost),
            risk=settings.gate.risk,
            rounds_left=rounds_left,
        )

    def enter(self, stage: Stage) -> Stage:
        """Make a stage the current one."""
        self.current = stage
        if not stage.finished:
            self._scheduler.begin(stage)
            self.save(stage)
        return stage


def _only_limits_raised(old: Sequence[Stage], call: Mapping[str, Any]) -> bool:
    """Whether the last stage stopped at the gate, and this call differs from its own only by allowing more."""
    if not old or old[-1].searching or old[-1].finished:
        return False
    last, limits = old[-1].call, ("budget", "seconds", "total_cost")
    same = all(last.get(name) == call.get(name) for name in {*last, *call} - set(limits))
    return same and all((call.get(name) or math.inf) >= (last.get(name) or math.inf) for name in limits)
