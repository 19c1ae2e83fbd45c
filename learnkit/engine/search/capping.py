"""Adaptive capping: a search run is cut off once its hypothesis is known to be worse than the incumbent."""

import itertools
import math
from collections import defaultdict
from collections.abc import Iterable

import numpy as np

from learnkit.engine.running.scheduler import Plan
from learnkit.engine.store.record import Entry
from learnkit.engine.store.store import Store
from learnkit.problem.cases import Slot
from learnkit.problem.jobs import Failure, cost_of

_SLACK = 2.0  # A first cap is this many times the incumbent's result.
_RAISES = 2.0 ** np.arange(1, 11)  # A second cap is one of these times the first.


class Caps:
    """Sets the caps of a search, from finished batches only.

    A run's first cap is twice the incumbent's result on its case, or twice the incumbent's mean in the subdomain if
    that is more, since the incumbent may have been lucky. A hypothesis that still looks better than the incumbent in
    a subdomain, with its censored runs counted at their caps, has them made again under a cap that would settle it. So
    a strategy may take a bound for a value: whatever stays censored is known to lose in that subdomain.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._seen: set[Slot] = set()
        self._sums: dict[str, list[float]] = defaultdict(lambda: [0.0, 0])

    def first(self, plan: Plan) -> Plan:
        """The rivals' jobs with their caps, once the incumbent has run on their cases."""
        results, penalised = self._store.baseline.results, self._store.scoring.penalty is not None
        plan = {key: job for key, job in plan.items() if penalised or not isinstance(results.get(key[1]), Failure)}
        for slot in dict.fromkeys(slot for _, slot in plan if slot not in self._seen and slot in results):
            self._seen.add(slot)
            self._sums[slot[0]][0] += cost_of(results[slot])
            self._sums[slot[0]][1] += 1
        return {key: job._replace(cap=self._first_cap(key[1])) for key, job in plan.items()}

    def raised(self, plan: Plan) -> Plan:
        """Of jobs whose results are censored, those that matter after all, with higher caps."""
        factors = {
            (entry, name): factor
            for entry in dict.fromkeys(entry for entry, _ in plan)
            for name, factor in self._factors(entry)
        }
        raised = {}
        for (entry, slot), job in plan.items():
            if slot in entry.censored and (factor := factors.get((entry, slot[0]))):
                cap = factor * entry.censored[slot].bound
                raised[entry, slot] = job._replace(cap=cap if cap < math.inf else None)
        return raised

    def _first_cap(self, slot: Slot) -> float | None:
        total, count = self._sums[slot[0]]
        own = cost_of(self._store.baseline.results.get(slot, 0.0))
        return _SLACK * max(own, total / (count or 1), self._store.scoring.floor or 0.0) or None

    def _factors(self, entry: Entry) -> Iterable[tuple[str, float]]:
        """Where it leads: by how much one censored result must be larger for the lead to be gone."""
        scoring, baseline = self._store.scoring, self._store.baseline
        leads = {name: gains[:, 0].sum() for name, gains in scoring.common(entry.known, baseline.results).items()}
        by_subdomain = itertools.groupby(sorted(entry.censored, key=repr), key=lambda slot: slot[0])
        for name, slots in by_subdomain:
            if leads.get(name, 0.0) > 0:
                slot = next(slots)
                bounds = entry.censored[slot].bound * np.append(1.0, _RAISES)
                gains = scoring.objective_gains(bounds, np.array(cost_of(baseline.results.get(slot, 0.0))))
                settles = _RAISES[(gains[0] - gains[1:]) / scoring.repeats >= leads[name]]
                yield name, float(settles[0]) if settles.size else math.inf
