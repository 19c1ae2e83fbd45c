"""The search for hypotheses that complement each other.

A small space is simply run in full. Otherwise a few varied hypotheses show which kinds of case disagree, and the
strategy searches each kind apart, much as in ISAC (Kadioglu et al., 2010). Its winners then run on common cases.
"""

import math
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from typing import Any

import numpy as np

from learnkit.engine.search.lab import Lab
from learnkit.engine.session.opening import Session
from learnkit.engine.store.record import Entry
from learnkit.problem.cases import Case
from learnkit.selection.conditions import contains
from learnkit.selection.fitting import differing_regions
from learnkit.selection.sample import Sample
from learnkit.spaces import Sampled

_SURVEY_SHARE = 0.2  # The share of the search that goes to finding the kinds of case.
_STRATEGY_SHARE = 0.7  # The strategy's share of the rest. What it leaves goes to the common cases.
_CASES_PER_PROBE = 8  # A survey has this many times as many cases as hypotheses.
_FEWEST_PROBES, _MOST_PROBES = 3, 12
_MOST_REGIONS = 6
_LEAST_FOR_REGION = 100  # A search with fewer evaluations would find little.
_LEAST_SUBDOMAIN_SHARE = 0.1  # A subdomain with less of a region's cases is left out, or it would block the search.
_CASES_IN_FULL = 50  # A space is run in full if each hypothesis can have so many cases, or all.
_MOST_IN_FULL = 200
_DRAWS_PER_HYPOTHESIS = 20  # After so many draws for each one known, a further one has been missed with e^-20.


class PortfolioSearch:
    """Runs evaluations only. `members` are the hypotheses to choose among, as far as the search has come."""

    def __init__(self, session: Session, strategy: Any, sample: Sample, known: Sequence[Any]) -> None:
        self.members: list[Entry] = []
        self._store, self._repeats = session.store, session.problem.repeats
        self._strategy, self._sample, self._known = strategy, sample, known

    def __deepcopy__(self, memo: object) -> "PortfolioSearch":
        """The lab copies a strategy before it runs it, but this one holds the run itself."""
        return self

    def search(self, lab: Lab) -> Iterator[list[Any]]:
        self.members = []
        self._add([*self._known, *lab.starts])
        affordable = lab.remaining // (self._repeats * min(len(self._sample), _CASES_IN_FULL)) - 1
        if whole_space := self._whole_space(lab, min(affordable, _MOST_IN_FULL)):
            self._add(whole_space)
        else:
            yield from self._search_regions(lab)
        if self.members:
            hypotheses = [entry.hypothesis for entry in self.members]
            count = affordable_cases(self._sample.cases, [self._store.first, *self.members], lab.remaining)
            yield lab.test(hypotheses, self._sample.cases[:count]).ranked()

    def _add(self, hypotheses: Sequence[Any]) -> None:
        entries = dict.fromkeys([*self.members, *map(self._store.entry, hypotheses)])
        self.members = [entry for entry in entries if entry is not self._store.first and not entry.is_probe]

    def _whole_space(self, lab: Lab, most: int) -> list[Any]:
        """Every hypothesis that sampling and mutation can reach; nothing if there are more than `most`."""
        if not isinstance(lab.space, Sampled):
            return []
        found: dict[str, Any] = {}
        draws = 0
        while draws < _DRAWS_PER_HYPOTHESIS * (len(found) + 1):
            draws += 1
            parent = list(found.values())[lab.rng.integers(len(found))] if found else lab.space.sample(lab.rng)
            for hypothesis in lab.space.sample(lab.rng), lab.space.mutate(parent, lab.rng):
                found.setdefault(self._store.key(hypothesis), hypothesis)
            if len(found) > most:
                return []
        return list(found.values())

    def _search_regions(self, lab: Lab) -> Generator[list[Any], None, None]:
        probes = self._probes(lab)
        regions = self._regions(lab, probes)
        for number, region in enumerate(regions):
            part = lab.within(_without_strays(region.cases))
            _, gains = region.measured(self._store, probes)
            totals = np.nan_to_num(gains.sum(axis=0))
            if totals.max(initial=0.0) > 0:
                part.start = probes[int(totals.argmax())].hypothesis
            own = _STRATEGY_SHARE / len(regions)
            shortlist = yield from part.delegate(self._strategy, own / (1 - number * own))
            # Near twins would only give the rules a choice that does not matter.
            self._add(shortlist[:1] if len(regions) > 1 else shortlist[:3])

    def _probes(self, lab: Lab) -> list[Entry]:
        """Run varied hypotheses on common cases: random ones, and neighbours of the incumbent."""
        if not isinstance(lab.space, Sampled):
            return []
        runs = _SURVEY_SHARE * lab.remaining / self._repeats
        count = min(max(round(math.sqrt(runs / _CASES_PER_PROBE)), _FEWEST_PROBES), _MOST_PROBES)
        hypotheses = [lab.space.sample(lab.rng) for _ in range(count - count // 3)]
        hypotheses += [lab.space.mutate(lab.start, lab.rng) for _ in range(count // 3)]
        lab.test(hypotheses, self._sample.cases[: int(runs / (count + 1))])
        return list(dict.fromkeys(map(self._store.entry, hypotheses)))

    def _regions(self, lab: Lab, probes: Sequence[Entry]) -> list[Sample]:
        """The kinds of case that disagree about the probes. If there are no probes, the subdomains stand in."""
        most = min(int(_STRATEGY_SHARE * lab.remaining / (_LEAST_FOR_REGION * self._repeats)), _MOST_REGIONS)
        surveyed, gains = self._sample.measured(self._store, probes)
        if gains.size:
            regions = differing_regions(surveyed.table, gains, max(most, 2), lab.rng)
            return [self._sample.take(contains(region, self._sample.table)) for region in regions]
        homes = np.array([case.subdomain for case in self._sample.cases])
        names = dict.fromkeys(homes.tolist())
        return [self._sample.take(homes == name) for name in names] if len(names) <= most else [self._sample]


def affordable_cases(cases: Sequence[Case], entries: Sequence[Entry], evaluations: float) -> int:
    """On how many of the first cases all these hypotheses can be run."""
    missing = [sum(slot not in entry.results for entry in entries for slot in case.slots) for case in cases]
    return int(np.searchsorted(np.cumsum(missing), evaluations, side="right"))


def _without_strays(cases: Sequence[Case]) -> list[Case]:
    counts = Counter(case.subdomain for case in cases)
    least = _LEAST_SUBDOMAIN_SHARE * max(counts.values())
    return [case for case in cases if counts[case.subdomain] >= least]
