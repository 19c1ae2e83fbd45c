"""Adaptive capping: a search run is cut off once its hypothesis is known to be worse than the incumbent."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np

from learnkit.engine.running.scheduler import Plan
from learnkit.engine.store.record import Entry
from learnkit.engine.store.store import Store
from learnkit.problem.cases import Slot
from learnkit.problem.jobs import cost_of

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
        # The sum and the number of the incumbent's results in each subdomain.
        self._totals: dict[str, float] = defaultdict(float)
        self._counts: Counter[str] = Counter()

    def first(self, plan: Plan) -> Plan:
        """The rivals' jobs with their caps, once the incumbent has run on their cases."""
        baseline = self._store.baseline
        if self._store.scoring.penalty is None:  # Nothing can be compared where the incumbent has failed.
            plan = {(entry, slot): job for (entry, slot), job in plan.items() if slot not in baseline.failures}
        for _, slot in plan:
            if slot in baseline.results and slot not in self._seen:
                self._seen.add(slot)
                self._totals[slot[0]] += cost_of(baseline.results[slot])
                self._counts[slot[0]] += 1
        return {(entry, slot): job._replace(cap=self._first_cap(slot)) for (entry, slot), job in plan.items()}

    def raised(self, plan: Plan, cost_left: float = math.inf) -> Plan:
        """Of jobs whose results are censored, those that matter after all, with higher caps.

        Together the caps stay within `cost_left`. A job whose cap cannot be raised within that is left out.
        """
        factors = {entry: dict(self._factors(entry)) for entry in {entry for entry, _ in plan}}
        wanted = {}
        for entry, slot in plan:
            if slot in entry.censored and slot[0] in factors[entry]:
                wanted[entry, slot] = factors[entry][slot[0]] * entry.censored[slot].bound
        raised = {}
        for (entry, slot), settling_cap in wanted.items():
            cap = min(settling_cap, cost_left / len(wanted))
            if cap > entry.censored[slot].bound:
                raised[entry, slot] = plan[entry, slot]._replace(cap=cap if cap < math.inf else None)
        return raised

    def _first_cap(self, slot: Slot) -> float | None:
        mean = self._totals[slot[0]] / max(self._counts[slot[0]], 1)
        own = cost_of(self._store.baseline.results.get(slot, 0.0))
        return _SLACK * max(own, mean, self._store.scoring.floor or 0.0) or None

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
